package doubt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// marker writes a FROM clause anew, so that the rows of some columns can be told apart after its joins.
type marker struct {
	*Pass
	// tables are those that the rows are of. marked has their sources, and beside the others that are joined, as SQL writes them.
	tables, marked, beside []string
	// definition is the first view or dataset that was written out.
	definition *shape.Source
	marks      int
}

// mark returns the clause, and the expressions that identify a row. There are none if it cannot be done.
// around are the sources through which the block was entered.
func (m *marker) mark(b *shape.Block, columns []*shape.Expr, around []*shape.Source) (from string, ids []string) {
	replaced := map[*shape.Source]string{}
	for _, s := range SourcesOf(columns) {
		if !slices.Contains(b.From, s) || !canBeReadAlone(s) {
			return "", nil
		}
		text, own := m.markSource(s, columns, around)
		if own == nil {
			return "", nil
		}
		replaced[s], ids = text, append(ids, own...)
	}
	m.beside = append(m.beside, m.Required(b)...)
	return b.FromSQL(replaced), ids
}

func (m *marker) markSource(s *shape.Source, columns []*shape.Expr, around []*shape.Source) (text string, ids []string) {
	switch inner, innerColumns := m.Inside(s, columns); {
	case inner == nil:
	case !m.readsShadowed(inner):
		return m.markInside(s, inner, innerColumns, around)
	case inner.HasJoin():
		return "", nil
	}
	m.tables, m.marked = lists.Union(m.tables, s.Label()), append(m.marked, s.SQL)
	if s.Table != nil && m.keyHolds(s) {
		return s.SQL, lists.Map(s.Table.Key, func(name string) string { return s.Column(name).SQL() })
	}
	var used []string
	if m.IsLarge(s) {
		used = narrowing{around: around}.of(s)
	}
	id, all := m.newName(), strings.TrimPrefix(s.Qualifier+".*", ".")
	return "(SELECT " + all + ", row_number() OVER () AS " + id + " FROM " + s.SQL + probe.Where(used...) + ") " + s.Qualifier, []string{id}
}

// readsShadowed reports whether a block would read a CTE in the place of a table, if it were written elsewhere.
func (m *marker) readsShadowed(b *shape.Block) bool {
	isShadowed := func(s *shape.Source) bool {
		return s.IsSubquery && m.Shadowed != nil || len(s.Path) == 1 && slices.Contains(m.Shadowed, strings.ToLower(s.Path[0]))
	}
	return slices.ContainsFunc(b.From, isShadowed) || m.Shadowed != nil && b.Find(shape.Of(shape.Subquery)) != nil
}

// markInside writes out a subquery, a CTE, a view or a dataset, with the marks of its own sources as further columns.
func (m *marker) markInside(s *shape.Source, inner *shape.Block, columns []*shape.Expr, around []*shape.Source) (text string, ids []string) {
	if m.definition == nil && s.Table != nil {
		m.definition = s
	}
	from, innerIDs := m.mark(inner, columns, append(slices.Clip(around), s))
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
	query := inner.Query.OwnWith() + "SELECT " + strings.Join(items, ", ") + " FROM " + from + probe.Where(probe.Filters(inner)...)
	return "(" + query + ") " + s.Qualifier, ids
}

func (m *marker) newName() string {
	m.marks++
	return fmt.Sprint("rowseal_row", m.marks)
}
