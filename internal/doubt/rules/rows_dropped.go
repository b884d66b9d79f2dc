package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:  fault.RowsDropped,
		Doc:   "a join loses rows that have no partner",
		Topic: "rows lost in joins",
		Order: 140,
		Check: doubt.EachBlock(droppedRows),
	})
}

// droppedRows finds an inner join that only looks something up, and yet loses rows of what is measured.
func droppedRows(p *doubt.Pass, b *shape.Block) rule.Verdict {
	switch {
	case p.HasFound(fault.DoubtfulJoin), b.From == nil:
		return rule.Clear
	case b.Grouped:
		return rule.Each(doubt.MeasuresOf(b), func(m doubt.Measure) rule.Verdict { return droppedFrom(p, b, m.Columns) })
	}
	first := b.From[0]
	if holdsTotals := p.RepeatedBy != nil || first.Inner() != nil && first.Inner().Grouped; holdsTotals && p.IsRoot(b) {
		return droppedOf(p, b, first)
	}
	return rule.Clear
}

// droppedFrom tests the joins of the rows that some columns are of or, for none, of those that are counted.
func droppedFrom(p *doubt.Pass, b *shape.Block, columns []*shape.Expr) rule.Verdict {
	sources := doubt.SourcesOf(columns)
	if columns == nil {
		sources = b.From
	}
	isFinest := func(s *shape.Source) bool {
		leadsOn := func(l doubt.Link) bool {
			return l.From.Source == s && l.LeadsToChild() && slices.Contains(sources, l.To.Source)
		}
		return !slices.ContainsFunc(doubt.LinksBothWays(b), leadsOn)
	}
	finest := doubt.LargestFirst(lists.Filter(sources, isFinest))
	if len(finest) == 0 {
		return rule.Clear
	}
	verdict := droppedOf(p, b, finest[0])
	if inner, innerColumns := p.Inside(finest[0], columns); inner != nil && finest[0].Table == nil {
		return rule.All(verdict, droppedFrom(p, inner, innerColumns))
	}
	return verdict
}

// step is a source, with the links that reach it from one source before it.
type step struct {
	source *shape.Source
	links  []doubt.Link
}

// walk lists the sources that inner joins reach from one.
func walk(b *shape.Block, start *shape.Source) []step {
	inner := lists.Filter(doubt.LinksBothWays(b), func(l doubt.Link) bool {
		return l.To.Source.IsRequired() && slices.Contains(b.Conditions(), l.Condition)
	})
	steps := []step{{source: start}}
	for i := 0; i < len(steps); i++ {
		for _, l := range lists.Filter(inner, func(l doubt.Link) bool { return l.From.Source == steps[i].source }) {
			switch at := slices.IndexFunc(steps, func(s step) bool { return s.source == l.To.Source }); {
			case at < 0:
				steps = append(steps, step{l.To.Source, []doubt.Link{l}})
			case at > i && steps[at].links[0].From.Source == l.From.Source:
				steps[at].links = append(steps[at].links, l)
			}
		}
	}
	return steps
}

// lookup is a join to a partner, seen from the rows that it may lose.
type lookup struct {
	partner step
	// kept are the steps that do not lead through the partner, and beyond the sources of those that do.
	kept   []step
	beyond []*shape.Source
	// filters are the block's conditions that join nothing.
	filters []*shape.Expr
}

func droppedOf(p *doubt.Pass, b *shape.Block, measured *shape.Source) rule.Verdict {
	if !b.RunsAlone() || !measured.IsRequired() {
		return rule.Clear
	}
	steps, filters := walk(b, measured), b.Conditions()
	for _, s := range steps {
		filters = lists.Without(filters, doubt.ConditionsOf(s.links)...)
	}
	return rule.Each(steps[1:], func(partner step) rule.Verdict {
		l := lookupOf(steps, partner, filters)
		if l.isMeantToChoose(b) || alwaysMatches(p, partner) {
			return rule.Clear
		}
		return countDropped(p, b, l)
	})
}

func lookupOf(steps []step, partner step, filters []*shape.Expr) lookup {
	l := lookup{partner: partner, filters: filters}
	for _, s := range steps {
		if s.source == partner.source || s.links != nil && slices.Contains(l.beyond, s.links[0].From.Source) {
			l.beyond = append(l.beyond, s.source)
		} else {
			l.kept = append(l.kept, s)
		}
	}
	return l
}

func (l lookup) givesGroups(b *shape.Block) bool {
	return doubt.MayRead(&shape.Expr{Args: b.Keys}, l.beyond)
}

// isMeantToChoose reports whether the join is there to lose rows, or whether those that it loses cannot change the result.
func (l lookup) isMeantToChoose(b *shape.Block) bool {
	isFiltered := slices.ContainsFunc(l.beyond, filtersItself) || doubt.MayRead(&shape.Expr{Args: l.filters}, l.beyond)
	picksPartners := l.givesGroups(b) && (b.Having != nil || b.Query.Limit != 0)
	return isFiltered || picksPartners || l.partner.links[0].LeadsToChild()
}

// filtersItself reports whether a source may be a choice of rows.
func filtersItself(s *shape.Source) bool {
	inner := s.Inner()
	if inner == nil {
		return s.Table == nil
	}
	hasFilter := cmp.Or(inner.Where, inner.Having, inner.Qualify) != nil || inner.Query.Limit != 0
	return hasFilter || len(inner.From) != 1 || filtersItself(inner.From[0])
}

// alwaysMatches reports whether each row of one whole table has a partner in the other. It asks only
// where the answer is kept for other queries.
func alwaysMatches(p *doubt.Pass, partner step) bool {
	l := partner.links[0]
	if !p.Driver.Immutable || len(partner.links) > 1 || l.From.Source.Table == nil || l.To.Source.Table == nil {
		return false
	}
	from, to := p.HomeOf(l.From), p.HomeOf(l.To)
	itsPartner := "SELECT 1 FROM " + to.From + " b WHERE b." + to.Column + " = a." + from.Column
	return p.Ask("SELECT 1 FROM " + from.From + " a WHERE NOT EXISTS (" + itsPartner + ") LIMIT 1").IsEmpty()
}

// sql counts the rows before the join, those of them that find a partner, and those that have a key to look for.
func (l lookup) sql(b *shape.Block) string {
	from, leftOut := l.kept[0].source.SQL, lists.Without(b.From, l.kept[0].source)
	for _, s := range l.kept[1:] {
		from += " JOIN " + s.source.SQL + " ON " + strings.Join(probe.SQLOf(doubt.ConditionsOf(s.links)), " AND ")
		leftOut = lists.Without(leftOut, s.source)
	}
	var items, on []string
	for i, link := range l.partner.links {
		name := fmt.Sprint("rowseal_key", i+1)
		items, on = append(items, link.To.SQL()+" AS "+name), append(on, link.From.SQL()+" = "+name)
	}
	from += " LEFT JOIN (SELECT DISTINCT " + strings.Join(items, ", ") + " FROM " + l.partner.source.SQL + ") partners ON " + strings.Join(on, " AND ")
	filters := lists.Filter(l.filters, func(e *shape.Expr) bool { return !doubt.MayRead(e, leftOut) })
	return "SELECT count(*), count(rowseal_key1), count(" + l.partner.links[0].From.SQL() + ") FROM " + from + probe.Where(probe.SQLOf(filters)...)
}

// slightLoss is the share of rows below which a breakdown that lacks them is still a fair picture.
const slightLoss = 0.05

func countDropped(p *doubt.Pass, b *shape.Block, l lookup) rule.Verdict {
	partner, links := l.partner.source, l.partner.links
	a := p.AskIn(b, l.sql(b))
	all := a.Count(0)
	lost, keyless := all-a.Count(1), all-a.Count(2)
	if lost == 0 || !p.IsUnique(partner, lists.Map(links, func(link doubt.Link) string { return link.To.Name })) {
		return rule.Clear
	}
	// In a breakdown by the partner, a stray row, or rows that name no partner, leave each group's figure right.
	isStray := (lost == 1 || lost == keyless) && float64(lost)/float64(all) < slightLoss
	isMild := l.givesGroups(b) && (isStray || lost == keyless && p.IsUnique(partner, doubt.NamesIn(partner, b.Keys)))
	own := lists.Map(links, func(link doubt.Link) string { return link.From.String() })
	return rule.Found(rule.Finding{
		At: links[0].Condition.Span, Probe: a.SQL, Mild: isMild,
		Message: rule.Say("the join to %s loses %s of %s of %s, whose %s has no partner there",
			doubt.LabelOf(partner), lost, all.Of("row"), doubt.LabelOf(l.kept[0].source), rule.Name(strings.Join(own, " with "))),
		Hint: rule.Say("Write LEFT JOIN to keep them, or say that they are left out. To see them, add WHERE %s IS NULL to that.", links[0].To),
	})
}
