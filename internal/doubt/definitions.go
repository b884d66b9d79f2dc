package doubt

import (
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// Definition is an expression within a view or a dataset, behind a column that the query uses.
type Definition struct {
	*shape.Expr
	Block *shape.Block

	used *shape.Expr
	at   shape.Span
}

// EachDefinition joins the verdicts on those behind a block's columns.
func (p *Pass) EachDefinition(b *shape.Block, check func(Definition) rule.Verdict) rule.Verdict {
	isDefined := func(e *shape.Expr) bool { return e.Is(shape.Column) && e.Source.Table != nil && e.Definition() != nil }
	return rule.Each(b.Find(isDefined), func(used *shape.Expr) rule.Verdict {
		at := used.Span
		if at == (shape.Span{}) || b.MetricOf(used) != nil { // it is not written in the query
			at = used.Source.Span
		}
		var follow func(*shape.Expr) rule.Verdict
		follow = func(column *shape.Expr) rule.Verdict {
			d := Definition{column.Definition(), column.Source.Inner(), used, at}
			if d.Expr == nil || d.Block == nil {
				return rule.Clear
			}
			return rule.All(check(d), rule.Each(d.Columns(), follow))
		}
		return p.About(at, func() rule.Verdict { return follow(used) })
	})
}

// Found says what the used column does. That may have no name or count from beneath the view, which not every reader of the result may know.
func (d Definition) Found(does rule.Text) rule.Verdict {
	view := LabelOf(d.used.Source)
	return rule.Found(rule.Finding{
		At: d.at, Message: rule.Say("%s.%s %s", view, rule.Name(d.used.Name), does),
		Hint: rule.Say("Work it out from the tables themselves, and tell whoever keeps %s.", view),
	})
}
