package doubt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/lists"
	"github.com/rowseal/rowseal/internal/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// doubleCounting finds a measure over rows that a join repeats within a group.
func (c *check) doubleCounting(b *shape.Block) {
	for _, m := range measuresOf(b) {
		if m.columns == nil {
			c.countedPairs(b, m)
			continue
		}
		r := c.repetitionOf(b, m.columns, m.contributes())
		if r == nil || r.isHarmlessTo(b, m) {
			continue
		}
		hint := fmt.Sprintf("Aggregate %s first and join that, test for it with EXISTS, or use one of its own columns.", r.by)
		if m.Is(shape.Call, "count") {
			hint = fmt.Sprintf("Write count(DISTINCT …) to count %s, or count(*) to count the joined rows.", r.of)
		}
		c.doubt(finding{fault.DoubleCounted, m.written.Span, r.answer, fmt.Sprintf("%s counts each %s row %s", m.written, r.of, r), hint})
	}
}

func (r *repetition) isHarmlessTo(b *shape.Block, m measure) bool {
	if m.Is(shape.Call, "count") { // with a group for each row, it is meant to count that row's partners
		isByOwnColumn := slices.ContainsFunc(b.Keys, func(key *shape.Expr) bool { return slices.Contains(sourcesOf(m.columns), key.Source) })
		return isByOwnColumn && 2*r.own < 3*r.groups
	}
	return m.Is(shape.Call, "avg", "mean", "median") && r.isEven
}

// countedPairs finds a count of rows that are no one table's, as when two joins each repeat the other's rows.
func (c *check) countedPairs(b *shape.Block, m measure) {
	labels := lists.Union(nil, lists.Map(b.From, (*shape.Source).Label)...)
	if len(b.From) < 2 || len(labels) < len(b.From) || len(linksOf(b)) < len(b.From)-1 { // pairs are then what is meant
		return
	}
	var first *repetition
	for _, s := range b.From {
		if s.Table == nil {
			return
		}
	}
	sources := largestFirst(b.From)
	if slices.ContainsFunc(sources, func(s *shape.Source) bool { return len(c.undetermined(b, []*shape.Source{s}, b.Keys)) == 0 }) {
		return
	}
	for _, s := range slices.Backward(sources) {
		first = c.repetitionOf(b, []*shape.Expr{s.Column(s.Columns[0].Name)}, m.contributes())
		if first == nil {
			return
		}
	}
	c.doubt(finding{
		fault.DoubleCounted, m.written.Span, first.answer,
		fmt.Sprintf("%s counts the rows of no one table, since the joins repeat them all. Each %s row is counted %s", m.written, first.of, first),
		"Count the DISTINCT keys of the table that you mean, or aggregate each table before you join.",
	})
}

// repeatedRows finds a list of one table's rows in which a join has put some twice.
func (c *check) repeatedRows(b *shape.Block) {
	if !c.isRoot(b) || b.Grouped || b.Distinct || b.Qualify != nil {
		return
	}
	var columns []*shape.Expr
	for _, output := range b.Outputs {
		if output.Expr.Has(func(e *shape.Expr) bool { return e.Window || e.Is(shape.Subquery) }) {
			return
		}
		columns = append(columns, output.Expr.Columns()...)
	}
	if len(sourcesOf(columns)) != 1 || len(b.From) == 1 && b.From[0].Query == nil || !hasTwoAlike(c.Rows) {
		return
	}
	if r := c.repetitionOf(b, columns, nil); r != nil && !strings.Contains(r.of, " and ") {
		c.doubt(finding{
			fault.RepeatedRows, b.From[len(b.From)-1].Span, r.answer, fmt.Sprintf("the result lists each %s row %s", r.of, r),
			fmt.Sprintf("Test for %s with EXISTS or IN in place of the join, or write SELECT DISTINCT.", r.by),
		})
	}
}

func hasTwoAlike(rows *table.Table) bool {
	const mostCompared = 10_000
	seen := map[string]bool{}
	for i := range min(rows.Len(), mostCompared) {
		row := fmt.Sprintf("%q", lists.Map(rows.Row(i), table.Text))
		if seen[row] {
			return true
		}
		seen[row] = true
	}
	return rows.Len() > mostCompared
}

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
	return fmt.Sprintf("%s: %s became %s in the join to %s", times, r.own.of("row"), r.joined, r.by)
}

// repetitionOf measures whether a block repeats the rows that some columns are of. It returns nil if it does not.
func (c *check) repetitionOf(b *shape.Block, columns []*shape.Expr, conditions []string) *repetition {
	by := c.repeaters(b, columns, b.Keys)
	if by == nil || !runsAlone(b) {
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
	if open := c.undetermined(b, sources, keys); len(open) > 0 {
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
			replaced[s] = "(" + inner.Query.OwnWith() + "SELECT " + strings.Join(items, ", ") + " FROM " + innerFrom + where(filtersOf(inner)...) + ") " + s.Qualifier
			m.enteredDataset = m.enteredDataset || s.Table != nil
			continue
		case s.Block != b || s.Table == nil && (s.Query == nil || s.Query.Correlated()):
			return "", nil
		case s.Table != nil && s.Table.Key != nil:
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
