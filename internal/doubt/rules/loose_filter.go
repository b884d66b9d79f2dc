package rules

import (
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:  fault.LooseFilter,
		Doc:   "a filter lets through rows that it seems meant to stop",
		Topic: "the reach of filters",
		Order: 150,
		Check: doubt.EachBlock(looseFilters),
	})
}

func looseFilters(p *doubt.Pass, b *shape.Block) (verdict rule.Verdict) {
	if !b.RunsAlone() {
		return rule.Clear
	}
	branches := b.Where.Split("or")
	for i := 1; i < len(branches); i++ {
		before, after := branches[i-1].Split("and"), branches[i].Split("and")
		if !branches[i-1].Bracketed {
			verdict = rule.All(verdict, orWithoutBrackets(p, b, before, before[len(before)-1], branches[i]))
		}
		if !branches[i].Bracketed {
			verdict = rule.All(verdict, orWithoutBrackets(p, b, after, after[0], branches[i-1]))
		}
	}
	return rule.All(verdict, rule.Each(b.Where.Split("and"), func(condition *shape.Expr) rule.Verdict { return excludedRowByRow(p, b, condition) }))
}

// orWithoutBrackets doubts a AND x = 1 OR x = 2, in which a does not hold for the second value.
// There joined is a and x = 1, beside is x = 1, and alone is x = 2.
func orWithoutBrackets(p *doubt.Pass, b *shape.Block, joined []*shape.Expr, beside, alone *shape.Expr) rule.Verdict {
	rest, isMatch := lists.Without(joined, beside), shape.Of(shape.Operator, "=", "like")
	if rest == nil || !isMatch(beside) || !isMatch(alone) || !beside.Args[0].Same(alone.Args[0]) {
		return rule.Clear
	}
	a := p.SeekIn(b, probe.OverRows(b, "count(*), "+probe.CountIf(probe.And(probe.SQLOf(rest)...)), alone.SQL()), probe.Differ)
	letIn := a.Count(0) - a.Count(1)
	if letIn == 0 {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: alone.Span, Probe: a.SQL,
		Message: a.Qualify(rule.Say("AND binds more tightly than OR, so %s lets in %s that fail %s", alone, letIn.Of("row"), rest[0])),
		Hint:    rule.Say("Write (%s OR %s) in brackets.", beside, alone),
	})
}

// excludedRowByRow doubts a list of owners with no row of some value, which is written as those with a row of another.
func excludedRowByRow(p *doubt.Pass, b *shape.Block, condition *shape.Expr) rule.Verdict {
	column := doubt.Excluded(condition)
	if !p.IsRoot(b) || b.Grouped || column == nil || column.Source.Table == nil {
		return rule.Clear
	}
	owner := ownerListed(b, column.Source)
	if owner == nil {
		return rule.Clear
	}
	counts := probe.CountIf(condition.SQL()) + " AS kept, " + probe.CountIf("NOT ("+condition.SQL()+")") + " AS left_out"
	byOwner := probe.OverRows(b, counts, probe.Filters(b, condition)...) + probe.GroupBy(owner.SQL())
	a := p.SeekIn(b, probe.Around("count(*), "+probe.CountIf("left_out > 0"), byOwner)+" WHERE kept > 0", probe.Counts(1))
	if a.Count(1) == 0 {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: condition.Span, Probe: a.SQL,
		Message: a.Qualify(rule.Say("%s is tested row by row, so %s of the %s listed also have a row of %s that fails it",
			condition, a.Count(1), a.Count(0), doubt.LabelOf(column.Source))),
		Hint: rule.Say("To list those with no such row, write NOT EXISTS or EXCEPT."),
	})
}

// ownerListed returns the column by which a source's rows belong to something, if that is all that a block lists.
func ownerListed(b *shape.Block, child *shape.Source) *shape.Expr {
	if only := b.OnlyOutput(); only.Is(shape.Column) && only.Source == child && doubt.Refers(only) {
		return only
	}
	for _, l := range doubt.LinksBothWays(b) {
		isOwners := func(o shape.Output) bool { return o.Expr.Is(shape.Column) && o.Expr.Source == l.From.Source }
		if l.To.Source == child && l.LeadsToChild() && lists.Every(b.Outputs, isOwners) {
			return l.To
		}
	}
	return nil
}
