package doubt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// droppedRows finds an inner join that only looks something up, and yet loses rows of what is measured.
func (c *check) droppedRows(b *shape.Block) {
	if c.hasFound(fault.DoubtfulJoin) {
		return
	}
	for _, m := range measuresOf(b) {
		c.droppedFrom(b, m.columns)
	}
	if b.Grouped || len(b.From) < 2 || !c.isRoot(b) {
		return
	}
	if first := b.From[0]; c.RepeatedBy != nil || first.Inner() != nil && first.Inner().Grouped { // its rows are totals already
		c.droppedOf(b, first)
	}
}

// droppedFrom tests the joins of the rows that some columns are of or, for none, of those that are counted.
func (c *check) droppedFrom(b *shape.Block, columns []*shape.Expr) {
	sources := sourcesOf(columns)
	if columns == nil {
		sources = b.From
	}
	for _, s := range largestFirst(sources) {
		hasChild := slices.ContainsFunc(bothWays(linksOf(b)), func(l link) bool {
			return l.from.Source == s && l.leadsToChild() && slices.Contains(sources, l.to.Source)
		})
		if hasChild {
			continue
		}
		c.droppedOf(b, s)
		if inner, innerColumns := c.inside(s, columns); inner != nil && s.Table == nil {
			c.droppedFrom(inner, innerColumns)
		}
		return
	}
}

// step is a source, with the links that reach it from one source before it.
type step struct {
	source *shape.Source
	links  []link
}

// walk lists the sources that inner joins reach from one.
func walk(b *shape.Block, start *shape.Source) []step {
	steps := []step{{source: start}}
	for i := 0; i < len(steps); i++ {
		for _, l := range bothWays(linksOf(b)) {
			if l.from.Source != steps[i].source || l.to.Source.Block != b || !isRequired(l.to.Source) || !slices.Contains(b.Conditions(), l.condition) {
				continue
			}
			switch at := slices.IndexFunc(steps, func(s step) bool { return s.source == l.to.Source }); {
			case at < 0:
				steps = append(steps, step{l.to.Source, []link{l}})
			case at > i && steps[at].links[0].from.Source == l.from.Source:
				steps[at].links = append(steps[at].links, l)
			}
		}
	}
	return steps
}

func (c *check) droppedOf(b *shape.Block, measured *shape.Source) {
	if !runsAlone(b) || !isRequired(measured) {
		return
	}
	steps := walk(b, measured)
	var joining []*shape.Expr
	for _, s := range steps {
		joining = append(joining, lists.Map(s.links, func(l link) *shape.Expr { return l.condition })...)
	}
	filters := slices.DeleteFunc(slices.Clone(b.Conditions()), func(e *shape.Expr) bool { return slices.Contains(joining, e) })
	for _, partner := range steps[1:] {
		kept, beyond := cutAt(steps, partner)
		isFiltered := slices.ContainsFunc(beyond, filtersItself) || slices.ContainsFunc(filters, func(e *shape.Expr) bool { return mayRead(e, beyond) })
		isByPartner := slices.ContainsFunc(b.Keys, func(key *shape.Expr) bool { return mayRead(key, beyond) })
		choosesPartners := isByPartner && (b.Having != nil || b.Query.Limit != 0) // which rows without one cannot change
		if !isFiltered && !choosesPartners && !partner.links[0].leadsToChild() && !c.alwaysMatches(partner) {
			c.countDropped(b, kept, partner, filters, isByPartner)
		}
	}
}

// cutAt parts the steps into those that do not lead through one, and the sources of those that do.
func cutAt(steps []step, cut step) (kept []step, beyond []*shape.Source) {
	for _, s := range steps {
		if s.source == cut.source || s.links != nil && slices.Contains(beyond, s.links[0].from.Source) {
			beyond = append(beyond, s.source)
		} else {
			kept = append(kept, s)
		}
	}
	return kept, beyond
}

// filtersItself reports whether a source may be a choice of rows, so that a join to it is meant to lose some.
func filtersItself(s *shape.Source) bool {
	inner := s.Inner()
	if inner == nil {
		return s.Table == nil
	}
	return inner.Where != nil || inner.Having != nil || inner.Qualify != nil || inner.Query.Limit != 0 || inner.Correlated ||
		len(inner.From) != 1 || filtersItself(inner.From[0])
}

func mayRead(e *shape.Expr, sources []*shape.Source) bool {
	return e.Has(func(part *shape.Expr) bool {
		return part.Is(shape.Column) && slices.Contains(sources, part.Source) || part.Is(shape.Subquery) && part.Query.Correlated()
	})
}

// alwaysMatches reports whether each row of one whole table has a partner in the other. It asks only
// where the answer is kept for other queries.
func (c *check) alwaysMatches(partner step) bool {
	l := partner.links[0]
	if !c.driver.Immutable || len(partner.links) > 1 || l.from.Source.Table == nil || l.to.Source.Table == nil {
		return false
	}
	from, to := c.homeOf(l.from), c.homeOf(l.to)
	return c.ask("SELECT 1 FROM " + from.from + " a WHERE NOT EXISTS (SELECT 1 FROM " +
		to.from + " b WHERE b." + to.column + " = a." + from.column + ") LIMIT 1").isEmpty()
}

func (c *check) countDropped(b *shape.Block, kept []step, partner step, filters []*shape.Expr, isByPartner bool) {
	from := kept[0].source.SQL
	for _, s := range kept[1:] {
		from += " JOIN " + s.source.SQL + " ON " + strings.Join(lists.Map(s.links, func(l link) string { return l.condition.SQL() }), " AND ")
	}
	var items, on, names, own []string
	for i, l := range partner.links {
		name := fmt.Sprint("rowseal_key", i+1)
		own = append(own, l.from.String())
		items, on, names = append(items, l.to.SQL()+" AS "+name), append(on, l.from.SQL()+" = "+name), append(names, l.to.Name)
	}
	from += " LEFT JOIN (SELECT DISTINCT " + strings.Join(items, ", ") + " FROM " + partner.source.SQL + ") partners ON " + strings.Join(on, " AND ")
	leftOut := slices.DeleteFunc(slices.Clone(b.From), func(s *shape.Source) bool {
		return slices.ContainsFunc(kept, func(k step) bool { return k.source == s })
	})
	filters = slices.DeleteFunc(slices.Clone(filters), func(e *shape.Expr) bool { return mayRead(e, leftOut) })
	l := partner.links[0]
	a := c.askIn(b, "SELECT count(*), count(rowseal_key1), count("+l.from.SQL()+") FROM "+from+where(sqlOf(filters)...))
	lost, keyless := a.count(0)-a.count(1), a.count(0)-a.count(2)
	if lost == 0 || !c.isDeclaredUnique(partner.source, names) && !c.isFoundUnique(partner.source, names) {
		return
	}
	// In a breakdown by the partner, a stray row, or rows that name none, leave each group's figure right.
	isSlight := isByPartner && (lost == keyless && c.isByIdentity(b, partner.source) || (lost == 1 || lost == keyless) && 20*lost < a.count(0))
	c.add(finding{
		fault.RowsDropped, l.condition.Span, a,
		fmt.Sprintf("the join to %s loses %s of %s of %s, whose %s has no partner there",
			partner.source.Label(), lost, a.count(0).of("row"), kept[0].source.Label(), strings.Join(own, " with ")),
		fmt.Sprintf("Write LEFT JOIN to keep them, or say that they are left out. To see them, add WHERE %s IS NULL to that.", l.to),
	}, !isSlight)
}

// isByIdentity reports whether a block has a group for each row of a source, as with uses for each coupon.
func (c *check) isByIdentity(b *shape.Block, s *shape.Source) bool {
	var names []string
	for _, key := range b.Keys {
		if key.Is(shape.Column) && key.Source == s {
			names = append(names, key.Name)
		}
	}
	return names != nil && (c.isDeclaredUnique(s, names) || c.isFoundUnique(s, names))
}
