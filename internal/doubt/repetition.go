package doubt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// repetition says that own rows of a table became joined rows, in so many groups.
type repetition struct {
	*answer
	of, by              string
	joined, own, groups count
	// isEven says that within each group, every row is repeated as often as the others.
	isEven bool
}

func (r *repetition) String() string {
	times := fmt.Sprintf("%.1f times on average", float64(r.joined)/float64(r.own))
	if strings.HasPrefix(times, "1.0 ") {
		times = "once or more"
	}
	own := r.own.of("row")
	if r.groups > 1 {
		own += ", counted group by group,"
	}
	return fmt.Sprintf("%s: %s became %s in the join to %s", times, own, r.joined, r.by)
}

// repetitionOf measures whether a block repeats the rows that some columns are of. It returns nil if it does not.
func (c *check) repetitionOf(b *shape.Block, columns []*shape.Expr, conditions []string) *repetition {
	by := c.repeaters(b, columns, b.Keys)
	if by == nil {
		return nil
	}
	if !runsAlone(b) {
		c.unchecked = lists.Union(c.unchecked, c.about)
		return nil
	}
	marker := &marker{check: c}
	from, ids := marker.mark(b, columns)
	if ids == nil {
		return nil
	}
	keys, items, names := keysOf(b), []string{"count(*) AS n"}, []string(nil)
	for i, key := range keys {
		names = append(names, fmt.Sprint("key", i+1))
		items = append(items, key+" AS "+names[i])
	}
	conditions = slices.Concat(filtersOf(b), conditions, []string{ids[0] + " IS NOT NULL"})
	byRow := "SELECT " + strings.Join(items, ", ") + " FROM " + from + where(conditions...) + groupBy(slices.Concat(keys, ids)...)
	byGroup := around("sum(n) AS joined_rows, count(*) AS own_rows, max(n) - min(n) AS spread", byRow) + groupBy(names...)
	a := c.askIn(b, around("sum(joined_rows), sum(own_rows), count(*), max(spread)", byGroup))
	if a.count(0) <= a.count(1) {
		return nil
	}
	a.quotesDataset = marker.enteredDataset
	return &repetition{a, strings.Join(marker.tables, " and "), by[0].Label(), a.count(0), a.count(1), a.count(2), a.count(3) == 0}
}

// repeaters returns the sources that may repeat the rows of some columns, in their block or in one that it reads.
func (c *check) repeaters(b *shape.Block, columns, keys []*shape.Expr) (by []*shape.Source) {
	sources := sourcesOf(columns)
	if len(c.undetermined(b, sources, keys)) > 0 {
		open := c.undetermined(b, sources, nil)
		isChild := func(s *shape.Source) bool {
			return slices.ContainsFunc(bothWays(linksOf(b)), func(l link) bool {
				return l.to.Source == s && !slices.Contains(open, l.from.Source) && !c.isDeclaredUnique(s, []string{l.to.Name}) && !isIdentity(l.to)
			})
		}
		if i := slices.IndexFunc(open, isChild); i >= 0 { // the others may only be looked up from it
			return open[i : i+1]
		}
		return largestFirst(open)
	}
	for _, s := range sources {
		if inner, innerColumns := c.inside(s, columns); inner != nil {
			by = append(by, c.repeaters(inner, innerColumns, nil)...)
		}
	}
	return by
}

// marker writes a FROM clause anew, so that the rows of some columns can be told apart after its joins.
type marker struct {
	*check
	// tables are those that the rows are of.
	tables         []string
	enteredDataset bool
	marks          int
}

// mark returns the clause, and the expressions that identify a row. There are none if it cannot be done.
func (m *marker) mark(b *shape.Block, columns []*shape.Expr) (from string, ids []string) {
	replaced := map[*shape.Source]string{}
	for _, s := range sourcesOf(columns) {
		switch inner, innerColumns := m.inside(s, columns); {
		case inner != nil:
			innerFrom, innerIDs := m.mark(inner, innerColumns)
			if innerIDs == nil {
				return "", nil
			}
			var items []string
			for _, column := range s.Columns {
				if column.Name != "" && s.Column(column.Name).Definition() == column.Expr.Meant() {
					items = append(items, column.Expr.SQL()+" AS "+column.Written)
				}
			}
			for _, id := range innerIDs {
				ids = append(ids, m.newName())
				items = append(items, id+" AS "+ids[len(ids)-1])
			}
			replaced[s] = "(" + inner.Query.OwnWith() + "SELECT " + strings.Join(items, ", ") +
				" FROM " + innerFrom + where(filtersOf(inner)...) + ") " + s.Qualifier
			m.enteredDataset = m.enteredDataset || s.Table != nil
			continue
		case !slices.Contains(b.From, s) || s.Table == nil && (s.Query == nil || s.Query.Correlated()):
			return "", nil
		case s.Table != nil && s.Table.Key != nil && m.keyHolds(s):
			ids = append(ids, lists.Map(s.Table.Key, func(name string) string { return s.Column(name).SQL() })...)
		default:
			ids = append(ids, m.newName())
			all := strings.TrimPrefix(s.Qualifier+".*", ".")
			replaced[s] = "(SELECT " + all + ", row_number() OVER () AS " + ids[len(ids)-1] + " FROM " + s.SQL + ") " + s.Qualifier
		}
		m.tables = lists.Union(m.tables, s.Label())
	}
	return b.FromSQL(replaced), ids
}

func (m *marker) newName() string {
	m.marks++
	return fmt.Sprint("rowseal_row", m.marks)
}
