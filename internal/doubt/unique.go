package doubt

import (
	"slices"

	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// Undetermined returns the sources of a block that may have several rows for one row of each given
// source and one value of each given key. It goes by what is unique, and so may name too many.
func (p *Pass) Undetermined(b *shape.Block, given []*shape.Source, keys []*shape.Expr) []*shape.Source {
	open := lists.Without(b.From, given...)
	isFixed := func(e *shape.Expr) bool {
		isOpen := func(column *shape.Expr) bool { return slices.Contains(open, column.Source) }
		return slices.ContainsFunc(keys, e.Same) || !slices.ContainsFunc(e.Columns(), isOpen)
	}
	isDetermined := func(s *shape.Source) bool {
		fixed, _ := fixedColumns(b, s, isFixed)
		return hasUniqueIndex(s, fixed) || p.IsDeclaredUnique(s, append(fixed, NamesIn(s, keys)...))
	}
	isFoundDetermined := func(s *shape.Source) bool {
		fixed, joined := fixedColumns(b, s, isFixed)
		from, sql := p.duplicates(s, joined, nil)
		if sql == "" {
			return false
		}
		if p.SeekFact(from, sql).HasRow() { // it may yet have one row for each date that a filter could pick, say
			return p.isFoundUnique(s, fixed, NamesIn(s, keys))
		}
		return p.Holds(from, sql)
	}
	for {
		i := slices.IndexFunc(open, isDetermined)
		if i < 0 {
			i = slices.IndexFunc(open, isFoundDetermined)
		}
		if i < 0 {
			return open
		}
		open = slices.Delete(open, i, i+1)
	}
}

// fixedColumns names a source's columns that must equal something fixed, and those of them for which that is another column.
func fixedColumns(b *shape.Block, s *shape.Source, isFixed func(*shape.Expr) bool) (fixed, joined []string) {
	for _, e := range equalities(b) {
		for side := range e.Args {
			own, other := uncast(e.Args[side]), e.Args[1-side]
			if !own.Is(shape.Column) || own.Source != s || !isFixed(other) {
				continue
			}
			fixed = append(fixed, own.Name)
			if other.Columns() != nil {
				joined = lists.Union(joined, own.Name)
			}
		}
	}
	return fixed, joined
}

// NamesIn names those of some expressions that are columns of a source.
func NamesIn(s *shape.Source, exprs []*shape.Expr) (names []string) {
	for _, e := range exprs {
		if e.Is(shape.Column) && e.Source == s {
			names = append(names, e.Name)
		}
	}
	return names
}

// IsUnique reports whether a source has one row for each value of some columns. It asks the data if it must.
func (p *Pass) IsUnique(s *shape.Source, names []string) bool {
	if hasUniqueIndex(s, names) || p.IsDeclaredUnique(s, names) {
		return true
	}
	from, sql := p.duplicates(s, names, nil)
	return sql != "" && p.Seek(Search{SQL: sql, Sampled: []string{from}, Shows: (*probe.Answer).HasRow}).IsEmpty()
}

// hasUniqueIndex reports whether one is on some of the columns. It admits any number of rows that have a NULL there.
func hasUniqueIndex(s *shape.Source, names []string) bool {
	return s.Table != nil && slices.ContainsFunc(s.Table.Unique, func(columns []string) bool { return lists.Without(columns, names...) == nil })
}

// IsDeclaredUnique reports whether a key, or the way that a subquery is built, leaves one row for each value of some columns.
func (p *Pass) IsDeclaredUnique(s *shape.Source, names []string) bool {
	if s.Table != nil && lists.Without(s.Table.Key, names...) == nil && p.keyHolds(s) {
		return true
	}
	if s.Table != nil && hasUniqueIndex(s, lists.Filter(names, func(name string) bool { return slices.Contains(s.Table.NotNull, name) })) {
		return true
	}
	inner := s.Inner()
	if inner == nil || inner.Unsupported != "" {
		return false
	}
	var given []*shape.Expr
	for _, name := range names {
		if e := s.Column(name).Definition(); e != nil {
			given = append(given, e)
		}
	}
	switch {
	case inner.Query.Limit == 1, inner.Distinct && len(given) >= len(inner.Outputs):
		return true
	case inner.Grouped:
		return lists.Every(inner.Keys, func(key *shape.Expr) bool { return slices.ContainsFunc(given, key.Same) })
	default:
		return len(given) > 0 && lists.Every(given, isUnpadded) && len(p.Undetermined(inner, nil, given)) == 0
	}
}

func isUnpadded(e *shape.Expr) bool { return !slices.ContainsFunc(e.Columns(), (*shape.Expr).IsPadded) }

// keyHolds trusts a table's key only if the engine enforces it. One that dbt or the operator claims is put to the data.
func (p *Pass) keyHolds(s *shape.Source) bool {
	return s.Table.Key != nil && (p.View.Granted(s.Table.Name).KeyEnforced || p.isFoundUnique(s, s.Table.Key, nil))
}

// isFoundUnique reports whether the data is known to have no two rows of a source that agree in some columns.
// A NULL agrees with none in those that are matched, and with another in those that are grouped.
func (p *Pass) isFoundUnique(s *shape.Source, matched, grouped []string) bool {
	from, sql := p.duplicates(s, matched, grouped)
	return sql != "" && p.Holds(from, sql)
}

// duplicates writes the probe for two such rows, or nothing if it cannot.
func (p *Pass) duplicates(s *shape.Source, matched, grouped []string) (from, sql string) {
	if matched == nil || !canBeReadAlone(s) {
		return "", ""
	}
	with, from, write := s.Block.Query.With(), s.SQL, func(name string) string { return s.Column(name).SQL() }
	if s.Table != nil {
		with, from, write = "", s.Table.SQLName, p.View.Grammar().Quote
	}
	inOrder := func(names ...[]string) []string {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(names...))))
	}
	present := lists.Map(inOrder(matched), func(name string) string { return write(name) + " IS NOT NULL" })
	groups := probe.GroupBy(lists.Map(inOrder(matched, grouped), write)...)
	return from, with + "SELECT 1 FROM " + from + probe.Where(present...) + groups + " HAVING count(*) > 1 LIMIT 1"
}

func canBeReadAlone(s *shape.Source) bool {
	return s.Table != nil || s.Query != nil && !s.Query.Correlated()
}
