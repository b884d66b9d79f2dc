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
}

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

// Texts returns the values of the first column.
func (a *Answer) Texts() (texts []string) {
	for i := 0; a != nil && i < a.Len(); i++ {
		texts = append(texts, table.Text(a.Row(i)[0]))
	}
	return texts
}
