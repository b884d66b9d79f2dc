package rules

import (
	"cmp"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:   fault.RowsDropped,
		Doc:    "a join loses rows that have no partner",
		Advice: "Write LEFT JOIN to keep them, or say that they are left out.",
		Topic:  "rows lost in joins",
		Order:  140,
		Check:  doubt.EachBlock(droppedRows),
	})
}

// droppedRows finds an inner join that only looks something up, and yet loses rows of what is measured.
func droppedRows(p *doubt.Pass, b *shape.Block) rule.Verdict {
	switch {
	case b.From == nil:
		return rule.Clear
	case b.Grouped:
		return rule.Each(doubt.MeasuresOf(b), func(m doubt.Measure) rule.Verdict { return droppedFrom(p, b, m.Columns, nil) })
	}
	first := b.From[0]
	if holdsTotals := p.Inputs != nil || first.Inner() != nil && first.Inner().Grouped; holdsTotals && p.IsRoot(b) {
		return droppedOf(p, b, first, nil)
	}
	return rule.Clear
}

// droppedFrom tests the joins of the rows that some columns are of or, for none, of those that are counted.
// around are the subqueries and views through which the block was entered.
func droppedFrom(p *doubt.Pass, b *shape.Block, columns []*shape.Expr, around []*shape.Source) rule.Verdict {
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
	finest := p.LargestFirst(lists.Filter(sources, isFinest))
	if len(finest) == 0 {
		return rule.Clear
	}
	s := finest[0]
	verdict := droppedOf(p, b, s, around)
	isDataset := s.Table != nil && !p.View.Granted(s.Table.Name).IsView // whose rows are those that the operator means
	if inner, innerColumns := p.Inside(s, columns); inner != nil && !isDataset {
		return rule.All(verdict, droppedFrom(p, inner, innerColumns, append(slices.Clip(around), s)))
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
	around  []*shape.Source
}

// outerFilters returns the conditions that the blocks around put on the block's own columns, in its own words.
// chooses says that some condition of theirs is about the partner.
func (l lookup) outerFilters(leftOut []*shape.Source) (filters []string, chooses bool) {
	own := func(column *shape.Expr) *shape.Expr { return shape.Within(l.around, column) }
	for _, s := range l.around {
		for _, condition := range s.Block.Conditions() {
			columns := lists.Map(condition.Columns(), own)
			isKept := func(column *shape.Expr) bool {
				return column.Source.Block == l.partner.source.Block && !slices.Contains(leftOut, column.Source)
			}
			isOfPartner := func(column *shape.Expr) bool {
				return doubt.MayRead(column, l.beyond) || slices.Contains(l.around, column.Source) && doubt.MayRead(column.Definition(), l.beyond)
			}
			isJoin := len(doubt.SourcesOf(condition.Columns())) > 1
			chooses = chooses || !isJoin && slices.ContainsFunc(columns, isOfPartner)
			if len(columns) > 0 && lists.Every(columns, isKept) && !condition.Has(doubt.IsBeyondRow) {
				filters = append(filters, condition.Rewrite(func(column *shape.Expr) string { return own(column).SQL() }))
			}
		}
	}
	return filters, chooses
}

func droppedOf(p *doubt.Pass, b *shape.Block, measured *shape.Source, around []*shape.Source) rule.Verdict {
	if p.HasFoundIn(b, fault.DoubtfulJoin) || !b.RunsAlone() || !measured.IsRequired() {
		return rule.Clear
	}
	steps, filters := walk(b, measured), b.Conditions()
	for _, s := range steps {
		filters = lists.Without(filters, doubt.ConditionsOf(s.links)...)
	}
	return rule.Each(steps[1:], func(partner step) rule.Verdict {
		l := lookupOf(steps, partner, filters)
		l.around = around
		if l.isMeantToChoose(b) || l.namesKeysThatMatch(p) || alwaysMatches(p, partner) {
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
	_, isFilteredOutside := l.outerFilters(nil)
	return isFiltered || isFilteredOutside || picksPartners || l.partner.links[0].LeadsToChild()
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
