package doubt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// FanOut says that Own rows of some Tables became Joined rows, in so many Groups, by the join to another source.
type FanOut struct {
	Tables              []string
	By                  rule.Name
	Joined, Own, Groups rule.Count
	// IsEven says that within each group, every row is repeated as often as the others.
	IsEven bool
	// Probe is empty if it has a dataset's definition, which is not for every reader of the result.
	Probe string
}

// Of names the tables whose rows are repeated.
func (f *FanOut) Of() rule.Name { return rule.Name(strings.Join(f.Tables, " and ")) }

// Told ends a sentence such as "it counts each row …".
func (f *FanOut) Told() rule.Text {
	times := fmt.Sprintf("%.1f times on average", float64(f.Joined)/float64(f.Own))
	if strings.HasPrefix(times, "1.0 ") {
		times = "once or more"
	}
	own := f.Own.Of("row")
	if f.Groups > 1 {
		own = rule.Say("%s, counted group by group,", own)
	}
	return rule.Say("%s: %s became %s in the join to %s", rule.Name(times), own, f.Joined, f.By)
}

// FanOutOf measures whether a block repeats the rows that some columns are of, among those that meet some conditions.
// If it does, judge gives the verdict.
func (p *Pass) FanOutOf(b *shape.Block, columns []*shape.Expr, conditions []string, judge func(*FanOut) rule.Verdict) rule.Verdict {
	verdict := p.measureFanOut(b, columns, conditions, judge)
	if part := unreadJoinBehind(columns); part != "" {
		return rule.All(CannotFollow(part), verdict)
	}
	return verdict
}

// unreadJoinBehind names what keeps a subquery with a join from being looked into, if some columns take their rows from one.
func unreadJoinBehind(columns []*shape.Expr) string {
	for _, column := range columns {
		inner := column.Source.Inner()
		if inner == nil || inner.Grouped || inner.Distinct || !inner.HasJoin() {
			continue
		}
		if part := cmp.Or(inner.Unsupported, unreadJoinBehind(ValueColumns(column.Definition()))); part != "" {
			return part
		}
	}
	return ""
}

func (p *Pass) measureFanOut(b *shape.Block, columns []*shape.Expr, conditions []string, judge func(*FanOut) rule.Verdict) rule.Verdict {
	by := p.repeaters(b, columns, b.Keys)
	switch {
	case by == nil:
		return rule.Clear
	case b.Unsupported != "":
		return CannotFollow(b.Unsupported)
	case b.Correlated:
		return CannotFollow("a join in a correlated subquery")
	}
	marker := &marker{Pass: p}
	from, ids := marker.mark(b, columns)
	if ids == nil {
		return CannotFollow("the rows of " + columns[0].Source.Label())
	}
	keys, items, names := probe.Keys(b), []string{"count(*) AS n"}, []string(nil)
	for i, key := range keys {
		names = append(names, fmt.Sprint("key", i+1))
		items = append(items, key+" AS "+names[i])
	}
	conditions = slices.Concat(probe.Filters(b), conditions, []string{ids[0] + " IS NOT NULL"})
	byRow := "SELECT " + strings.Join(items, ", ") + " FROM " + from + probe.Where(conditions...) + probe.GroupBy(slices.Concat(keys, ids)...)
	byGroup := probe.Around("sum(n) AS joined_rows, count(*) AS own_rows, max(n) - min(n) AS spread", byRow) + probe.GroupBy(names...)
	a := p.AskIn(b, probe.Around("sum(joined_rows), sum(own_rows), count(*), max(spread)", byGroup))
	f := &FanOut{Tables: marker.tables, By: LabelOf(by[0]), Joined: a.Count(0), Own: a.Count(1), Groups: a.Count(2), IsEven: a.Count(3) == 0}
	if f.Joined <= f.Own {
		return rule.Clear
	}
	if !marker.enteredDataset {
		f.Probe = a.SQL
	}
	return judge(f)
}

// repeaters returns the sources that may repeat the rows of some columns, in their block or in one that it reads.
func (p *Pass) repeaters(b *shape.Block, columns, keys []*shape.Expr) (by []*shape.Source) {
	sources := SourcesOf(columns)
	if len(p.Undetermined(b, sources, keys)) > 0 {
		return p.likeliestFirst(b, p.Undetermined(b, sources, nil))
	}
	for _, s := range sources {
		if inner, innerColumns := p.Inside(s, columns); inner != nil {
			by = append(by, p.repeaters(inner, innerColumns, nil)...)
		}
	}
	return by
}

// likeliestFirst starts with a source that is reached by a column which is not its key. The others may only be looked up from it.
func (p *Pass) likeliestFirst(b *shape.Block, open []*shape.Source) []*shape.Source {
	for _, s := range open {
		for _, l := range LinksBothWays(b) {
			isReached := l.To.Source == s && !slices.Contains(open, l.From.Source)
			if isReached && !IsIdentity(l.To) && !p.IsDeclaredUnique(s, []string{l.To.Name}) {
				return []*shape.Source{s}
			}
		}
	}
	return LargestFirst(open)
}

// marker writes a FROM clause anew, so that the rows of some columns can be told apart after its joins.
type marker struct {
	*Pass
	// tables are those that the rows are of.
	tables         []string
	enteredDataset bool
	marks          int
}

// mark returns the clause, and the expressions that identify a row. There are none if it cannot be done.
func (m *marker) mark(b *shape.Block, columns []*shape.Expr) (from string, ids []string) {
	replaced := map[*shape.Source]string{}
	for _, s := range SourcesOf(columns) {
		if !slices.Contains(b.From, s) || !canBeReadAlone(s) {
			return "", nil
		}
		text, own := m.markSource(s, columns)
		if own == nil {
			return "", nil
		}
		replaced[s], ids = text, append(ids, own...)
	}
	return b.FromSQL(replaced), ids
}

func (m *marker) markSource(s *shape.Source, columns []*shape.Expr) (text string, ids []string) {
	if inner, innerColumns := m.Inside(s, columns); inner != nil {
		return m.markInside(s, inner, innerColumns)
	}
	m.tables = lists.Union(m.tables, s.Label())
	if s.Table != nil && m.keyHolds(s) {
		return s.SQL, lists.Map(s.Table.Key, func(name string) string { return s.Column(name).SQL() })
	}
	id, all := m.newName(), strings.TrimPrefix(s.Qualifier+".*", ".")
	return "(SELECT " + all + ", row_number() OVER () AS " + id + " FROM " + s.SQL + ") " + s.Qualifier, []string{id}
}

// markInside writes out a subquery, a CTE or a dataset, with the marks of its own sources as further columns.
func (m *marker) markInside(s *shape.Source, inner *shape.Block, columns []*shape.Expr) (text string, ids []string) {
	from, innerIDs := m.mark(inner, columns)
	var items []string
	for _, column := range s.Columns {
		if column.Name != "" && s.Column(column.Name).Definition() == column.Expr.Meant() {
			items = append(items, column.Expr.SQL()+" AS "+column.Written)
		}
	}
	for _, id := range innerIDs {
		name := m.newName()
		ids, items = append(ids, name), append(items, id+" AS "+name)
	}
	m.enteredDataset = m.enteredDataset || s.Table != nil
	query := inner.Query.OwnWith() + "SELECT " + strings.Join(items, ", ") + " FROM " + from + probe.Where(probe.Filters(inner)...)
	return "(" + query + ") " + s.Qualifier, ids
}

func (m *marker) newName() string {
	m.marks++
	return fmt.Sprint("rowseal_row", m.marks)
}
