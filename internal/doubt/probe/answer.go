// Package probe writes the queries by which a doubt is settled, from the clauses of the query that is doubted,
// and reads their answers. Start with [OverRows].
package probe

import (
	"strconv"

	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/table"
)

// Answer is the result of a probe. Nil stands for no answer, and has no rows to count.
type Answer struct {
	*table.Table
	SQL string
	// Sample is how many rows of a source it was worked out from, unless those were all.
	Sample rule.Count
}

// IsPartial reports whether the answer is of a sample.
func (a *Answer) IsPartial() bool { return a != nil && a.Sample > 0 }

// Qualify adds to a message that its counts are of a sample, if they are.
func (a *Answer) Qualify(message rule.Text) rule.Text {
	if !a.IsPartial() {
		return message
	}
	return rule.Say("%s, in a look at %s", message, a.Sample.Of("row"))
}

// Counts returns a test of whether a cell of the first row is above zero.
func Counts(column int) func(*Answer) bool {
	return func(a *Answer) bool { return a.Count(column) > 0 }
}

// Differ reports whether the first row's first count is above its second.
func Differ(a *Answer) bool { return a.Count(0) > a.Count(1) }

// IsEmpty is false where there is no answer.
func (a *Answer) IsEmpty() bool { return a != nil && a.Len() == 0 }

// HasRow is false where there is no answer.
func (a *Answer) HasRow() bool { return a != nil && a.Len() > 0 }

// Count returns a cell of the first row, or zero.
func (a *Answer) Count(column int) rule.Count {
	if !a.HasRow() {
		return 0
	}
	n, _ := strconv.ParseFloat(table.Text(a.Row(0)[column]), 64) // NULL counts nothing
	return rule.Count(n)
}

// Texts returns the values of the first column, but for NULL.
func (a *Answer) Texts() (texts []string) {
	for i := 0; a != nil && i < a.Len(); i++ {
		if value := a.Row(i)[0]; value != nil {
			texts = append(texts, table.Text(value))
		}
	}
	return texts
}
