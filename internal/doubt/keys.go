package doubt

import (
	"slices"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// link is a condition that a column of one source equals a column of another.
type link struct {
	condition *shape.Expr
	from, to  *shape.Expr
}

func (l link) reversed() link { return link{l.condition, l.to, l.from} }

// equalities returns the conditions with = that a block's joins and WHERE require.
func equalities(b *shape.Block) []*shape.Expr {
	conditions := slices.Clone(b.Where.Split("and"))
	for _, s := range b.From {
		conditions = append(conditions, s.On...)
	}
	return slices.DeleteFunc(conditions, func(e *shape.Expr) bool { return !e.Is(shape.Operator, "=") })
}

// linksOf returns a block's links, those to an outer block included.
func linksOf(b *shape.Block) (links []link) {
	for _, e := range equalities(b) {
		if from, to := e.Args[0], e.Args[1]; from.Is(shape.Column) && to.Is(shape.Column) && from.Source != to.Source {
			links = append(links, link{e, from, to})
		}
	}
	return links
}

// bothWays returns each link, and each reversed.
func bothWays(links []link) []link {
	return append(slices.Clip(links), lists.Map(links, link.reversed)...)
}

func sourcesOf(columns []*shape.Expr) []*shape.Source {
	return lists.Union(nil, lists.Map(columns, func(e *shape.Expr) *shape.Source { return e.Source })...)
}

// undetermined returns the sources of a block that may have several rows for one row of each given
// source and one value of each given key. It goes by what is unique, and so may name too many.
func (c *check) undetermined(b *shape.Block, given []*shape.Source, keys []*shape.Expr) []*shape.Source {
	open := slices.DeleteFunc(slices.Clone(b.From), func(s *shape.Source) bool { return slices.Contains(given, s) })
	isFixed := func(e *shape.Expr) bool {
		return slices.ContainsFunc(keys, e.Same) ||
			!slices.ContainsFunc(e.Columns(), func(column *shape.Expr) bool { return slices.Contains(open, column.Source) })
	}
	isDetermined := func(s *shape.Source) bool {
		var fixed, joined []string
		for _, key := range keys {
			if key.Is(shape.Column) && key.Source == s {
				fixed = append(fixed, key.Name)
			}
		}
		for _, e := range equalities(b) {
			for side, own := range e.Args {
				if other := e.Args[1-side]; own.Is(shape.Column) && own.Source == s && isFixed(other) {
					fixed = append(fixed, own.Name)
					if other.Columns() != nil {
						joined = lists.Union(joined, own.Name)
					}
				}
			}
		}
		return c.isDeclaredUnique(s, fixed) || c.driver.Immutable && c.isFoundUnique(s, joined) // whose answer is kept for other queries
	}
	for {
		i := slices.IndexFunc(open, isDetermined)
		if i < 0 {
			return open
		}
		open = slices.Delete(open, i, i+1)
	}
}

// isDeclaredUnique reports whether a key, or the way that a subquery is built, leaves one row for each value of some columns.
func (c *check) isDeclaredUnique(s *shape.Source, names []string) bool {
	if t := s.Table; t != nil && t.Key != nil && !slices.ContainsFunc(t.Key, func(name string) bool { return !slices.Contains(names, name) }) &&
		c.keyHolds(s) {
		return true
	}
	inner := s.Inner()
	if inner == nil || inner.Odd {
		return false
	}
	var given []*shape.Expr
	for _, name := range names {
		if e := s.Column(name).Definition(); e != nil {
			given = append(given, e)
		}
	}
	switch {
	case inner.Query.Limit == 1 || inner.Distinct && len(given) >= len(inner.Outputs):
		return true
	case inner.Grouped:
		return !slices.ContainsFunc(inner.Keys, func(key *shape.Expr) bool { return !slices.ContainsFunc(given, key.Same) })
	default:
		return len(given) > 0 && len(inner.From) == 1 && len(c.undetermined(inner, nil, given)) == 0
	}
}

// keyHolds trusts a table's key only if the engine enforces it. One that dbt or the operator claims is put to the data.
func (c *check) keyHolds(s *shape.Source) bool {
	return c.View.Granted(s.Table.Name).KeyEnforced || c.isFoundUnique(s, s.Table.Key)
}

// isFoundUnique asks the data whether no two of a source's rows agree in some columns.
func (c *check) isFoundUnique(s *shape.Source, names []string) bool {
	if names == nil || s.Table == nil && (s.Query == nil || s.Query.Correlated()) {
		return false
	}
	if first := s.Columns[0].Name; len(names) > 1 && slices.Contains(names, first) && c.isFoundUnique(s, []string{first}) {
		return true
	}
	with, from, columns := s.Block.Query.With(), s.SQL, lists.Map(names, func(name string) string { return s.Column(name).SQL() })
	if s.Table != nil {
		with, from, columns = "", s.Table.SQLName, lists.Map(slices.Sorted(slices.Values(names)), c.View.Grammar().Quote)
	}
	present := lists.Map(columns, func(column string) string { return column + " IS NOT NULL" })
	return c.ask(with + "SELECT 1 FROM " + from + where(present...) + groupBy(columns...) + " HAVING count(*) > 1 LIMIT 1").isEmpty()
}

// referent follows declared references from a table's column to the one whose values it holds.
func (c *check) referent(column *shape.Expr) [2]string {
	home := column.Home()
	at := [2]string{home.Source.Table.Name, home.Name}
	for seen := map[[2]string]bool{}; !seen[at]; {
		seen[at] = true
		if next, refers := c.tableNamed(at[0]).References[at[1]]; refers {
			at = next
		}
	}
	return at
}

// refers reports whether a column is declared to hold the values of another.
func refers(column *shape.Expr) bool {
	home := column.Home()
	return home.Source.Table != nil && home.Source.Table.References[home.Name] != [2]string{}
}

// leadsToChild reports whether a link goes from a row to those that belong to it.
func (l link) leadsToChild() bool {
	if refers(l.from) != refers(l.to) {
		return refers(l.to)
	}
	return isIdentity(l.from) && !isIdentity(l.to)
}
