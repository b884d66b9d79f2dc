package rules

import (
	"fmt"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

func init() {
	All.Add(&doubt.Rule{
		Code:  fault.RepeatedRows,
		Doc:   "a join lists some rows several times",
		Topic: "repeated rows",
		Order: 50,
		Check: repeatedRows,
	})
}

// repeatedRows finds a list of one table's rows in which a join has put some twice.
func repeatedRows(p *doubt.Pass) rule.Verdict {
	b := p.Query.Blocks[0]
	if !p.IsRoot(b) || b.Grouped || b.Qualify != nil || !b.HasJoin() {
		return rule.Clear
	}
	listed := &shape.Expr{Args: lists.Map(b.Outputs, func(o shape.Output) *shape.Expr { return o.Expr })}
	if listed.Has(doubt.IsBeyondRow) || len(doubt.SourcesOf(listed.Columns())) != 1 || b.Distinct || !mayHaveTwoAlike(p.Rows) {
		return rule.Clear
	}
	return p.FanOutOf(b, listed.Columns(), nil, func(f *doubt.FanOut) rule.Verdict {
		if len(f.Tables) > 1 {
			return rule.Clear
		}
		return rule.Found(rule.Finding{
			At: b.From[len(b.From)-1].Span, Probe: f.Probe,
			Message: rule.Say("the result lists each %s row %s", f.Of(), f.Told()),
			Hint:    rule.Say("Test for %s with EXISTS or IN in place of the join, or write SELECT DISTINCT.", f.By),
		})
	})
}

func mayHaveTwoAlike(rows *table.Table) bool {
	seen := map[string]bool{}
	for i := range min(rows.Len(), doubt.RowsCompared) {
		row := fmt.Sprintf("%q", lists.Map(rows.Row(i), table.Text))
		if seen[row] {
			return true
		}
		seen[row] = true
	}
	return rows.Len() > doubt.RowsCompared
}
