package shape

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// edit puts a text in the place of some bytes.
type edit struct {
	Span
	text string
}

// edited returns a part of a text, with those of the edits that lie within it.
func edited(text string, part Span, edits []edit) string {
	var out strings.Builder
	from := part.Start
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	for _, e := range edits {
		if e.Start >= from && e.End <= part.End {
			out.WriteString(text[from:e.Start] + e.text)
			from = e.End
		}
	}
	return out.String() + text[from:part.End]
}

// Replacing returns the statement with a SELECT in the place of the table at the end of some routes.
// Each CTE and view on those is written out, so that its other readers still get the whole table.
func (s *Statement) Replacing(routes []Route, rowsOf func(*Source) string) string {
	return edited(s.text, s.span, editsFor(routes, rowsOf))
}

// FromReplacing is [Statement.Replacing] for the FROM clause in which a route starts, less that word.
func (r Route) FromReplacing(rowsOf func(*Source) string) string {
	return edited(r[0].Block.text, r[0].Block.from, editsFor([]Route{r}, rowsOf))
}

// SourceReplacing is [Route.FromReplacing] for the route's first source alone.
func (r Route) SourceReplacing(rowsOf func(*Source) string) string {
	return edited(r[0].Block.text, r[0].Span, editsFor([]Route{r}, rowsOf))
}

func editsFor(routes []Route, rowsOf func(*Source) string) (edits []edit) {
	for _, s := range lists.Union(nil, lists.Map(routes, func(r Route) *Source { return r[0] })...) {
		var onward []Route
		for _, r := range routes {
			if r[0] == s && len(r) > 1 {
				onward = append(onward, r[1:])
			}
		}
		switch {
		case onward == nil:
			edits = append(edits, s.replacedBy(rowsOf(s))...)
		case s.IsSubquery:
			edits = append(edits, editsFor(onward, rowsOf)...)
		default:
			edits = append(edits, s.replacedBy(s.named(edited(s.Query.text, s.Query.span, editsFor(onward, rowsOf))))...)
		}
	}
	return edits
}

// named gives a source's query the names that the source has for its columns.
func (s *Source) named(query string) string {
	if slices.EqualFunc(s.Columns, s.Query.outputs(), func(a, b Output) bool { return a.Name == b.Name }) {
		return query
	}
	names := strings.Join(lists.Map(s.Columns, func(c Output) string { return c.Written }), ", ")
	return "WITH rowseal_named (" + names + ") AS (" + query + ") SELECT * FROM rowseal_named"
}

// replacedBy also writes out what holds only of a table: its metrics, and the columns that follow from its key in GROUP BY.
func (s *Source) replacedBy(query string) []edit {
	b := s.Block
	edits := []edit{{s.Span, "(" + query + ") " + s.Qualifier}}
	for _, call := range b.Metrics {
		if call.Means != nil {
			edits = append(edits, edit{call.Span, "(" + call.Means.SQL() + ")"})
		}
	}
	isKey := func(name string) bool {
		return s.Column(name) != nil && slices.ContainsFunc(b.Keys, s.Column(name).Same)
	}
	if s.Table == nil || s.Table.Key == nil || !lists.Every(s.Table.Key, isKey) {
		return edits
	}
	aggregated := &Expr{Args: b.Find((*Expr).IsAggregate)}
	for _, column := range (&Expr{Args: b.Items()}).Columns() {
		if column.Source == s && !isKey(column.Name) && !aggregated.Contains(column) {
			edits = append(edits, edit{Span{b.keysAt, b.keysAt}, column.SQL() + ", "})
		}
	}
	return edits
}

// Unshadowed gives another name to each CTE that has a table's. SQL that is put into the query then means that table.
func (r Reader) Unshadowed(sql string) string {
	if r.Table == nil || !strings.Contains(strings.ToLower(sql), "with") {
		return sql
	}
	var edits []edit
	for _, b := range (Reader{Grammar: r.Grammar}).Read(sql).Blocks {
		for _, c := range b.Query.visible {
			if r.Table([]string{c.name}) != nil {
				edits = append(edits, edit{c.nameSpan, c.otherName()})
			}
		}
		for _, s := range b.From {
			if s.cte == nil || r.Table([]string{s.cte.name}) == nil {
				continue
			}
			name := s.cte.otherName()
			if s.Span == s.nameSpan {
				name += " " + s.Qualifier
			}
			edits = append(edits, edit{s.nameSpan, name})
		}
	}
	return edited(sql, Span{0, len(sql)}, edits)
}

func (c *cte) otherName() string { return fmt.Sprint("rowseal_cte", c.nameSpan.Start) }
