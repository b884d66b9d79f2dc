// Package replay says how a result that was made again differs from the stored one, and why it
// may. Start with [Query] or [Step]. It runs nothing.
package replay

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/table"
)

// Verdict has no Differences for a result that is the same. Notes give causes and limits.
type Verdict struct{ Differences, Notes []string }

func (v *Verdict) differ(format string, args ...any) {
	v.Differences = append(v.Differences, fmt.Sprintf(format, args...))
}

func (v *Verdict) note(format string, args ...any) {
	v.Notes = append(v.Notes, fmt.Sprintf(format, args...))
}

// Answer is what a script's query got: Rows, or an Error.
type Answer struct {
	SQL   string
	Rows  *table.Table
	Error error
}

// Recorded answers a script's queries with what they got before, each answer once.
func Recorded(answers []Answer) func(context.Context, string) (*table.Table, error) {
	left := slices.Clone(answers)
	return func(_ context.Context, sql string) (*table.Table, error) {
		i := slices.IndexFunc(left, func(a Answer) bool { return a.SQL == sql })
		if i < 0 {
			return nil, fault.New(fault.InputChanged, "the script makes a query for which there is no recorded result: %.300s", sql)
		}
		answer := left[i]
		left = slices.Delete(left, i, i+1)
		return answer.Rows, answer.Error
	}
}
