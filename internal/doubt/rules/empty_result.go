package rules

import (
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:   "empty_result",
		Doc:    "no row meets the query's conditions",
		IsNote: true,
		Order:  170,
		Check:  emptyResult,
	})
}

// emptyResult warns of a result with no rows, or of aggregates over none, and finds the condition that emptied it.
func emptyResult(p *doubt.Pass) rule.Verdict {
	b := p.Query.Blocks[0]
	found := rule.Finding{Mild: true, Hint: rule.Say("Check the filters against the data before you say that there is none.")}
	switch {
	case p.WantsNoRows:
		return rule.Clear
	case p.Rows.Len() == 0:
		found.Message = rule.Say("the result has no rows")
	case isOverNoRows(p, b):
		found.Message = rule.Say("the result is worked out from no rows")
	default:
		return rule.Clear
	}
	if cause := causeOfEmptiness(p, b); cause != nil {
		found.At, found.Probe, found.Message = cause.At, cause.Probe, rule.Say("%s: %s", found.Message, cause.Message)
	}
	return rule.Found(found)
}

func isOverNoRows(p *doubt.Pass, b *shape.Block) bool {
	mayBe := p.IsRoot(b) && b.IsOneGroup() && b.Where != nil && !p.HasRows(b)
	if !mayBe || !b.RunsAlone() || p.HasFound(fault.NoSuchValue) {
		return false
	}
	return countsNone(p, b) || p.AskIn(b, probe.OverRows(b, "1", probe.Filters(b)...)+" LIMIT 1").IsEmpty()
}

// countsNone reports whether the result has a count of all its rows, which is then zero.
func countsNone(p *doubt.Pass, b *shape.Block) bool {
	return p.Shows(b) && slices.ContainsFunc(b.Outputs, func(o shape.Output) bool {
		return o.Expr.Is(shape.Call, "count") && o.Expr.Has(shape.Of(shape.Star)) && o.Expr.Extras == nil
	})
}

// causeOfEmptiness adds the conditions one by one, until no row is left. It returns nil if it cannot tell.
func causeOfEmptiness(p *doubt.Pass, b *shape.Block) *rule.Finding {
	if !p.IsRoot(b) || !b.RunsAlone() {
		return nil
	}
	conditions := lists.Without(b.Where.Split("and"), doubt.ConditionsOf(doubt.LinksOf(b))...)
	skipsRows := b.Query.Limit < 0
	hasOtherFilter := len(b.From) > 1 || b.From[0].Query != nil || b.Having != nil || b.Qualify != nil || skipsRows
	if len(conditions) == 1 && !hasOtherFilter {
		return &rule.Finding{At: conditions[0].Span, Message: rule.Say("none meets %s", conditions[0])}
	}
	for n := range len(conditions) + 1 {
		sql := b.Query.With() + probe.OverRows(b, "1", probe.Filters(b, conditions[n:]...)...) + " LIMIT 1"
		a := p.Seek(doubt.Search{SQL: sql, Sampled: p.Required(b), Shows: (*probe.Answer).HasRow, Optional: true}) // with fewer conditions, they are not its own rows
		switch {
		case a == nil, a.IsEmpty() && a.IsPartial():
			return nil
		case a.HasRow():
			continue
		case n > 0:
			return &rule.Finding{At: conditions[n-1].Span, Probe: a.SQL, Message: rule.Say("none is left after %s", conditions[n-1])}
		case len(b.From) > 1:
			return &rule.Finding{At: b.From[len(b.From)-1].Span, Probe: a.SQL, Message: rule.Say("the joins give none")}
		default:
			return &rule.Finding{At: b.From[0].Span, Probe: a.SQL, Message: rule.Say("%s has none", doubt.LabelOf(b.From[0]))}
		}
	}
	if b.Having == nil || skipsRows {
		return nil
	}
	return &rule.Finding{At: b.Having.Span, Message: rule.Say("no group meets %s", b.Having)}
}
