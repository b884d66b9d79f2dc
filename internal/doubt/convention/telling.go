package convention

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// telling is the columns by which a convention tells rows apart, such as is_test, and not those that only lead to them.
// They go by name, since a flag is often copied into other tables.
type telling struct {
	names []string
	// lists are the tables that it looks into for nothing but a row's presence, as in NOT IN (SELECT id FROM test_accounts).
	lists []string
}

// telling leaves out the columns of a condition that the place's rows all meet, where a convention has several.
// To filter by a date is not to ask for the rows whose amount fails.
func (p *place) telling() telling {
	t, conditions := tellingOf(p.convention), p.convention.Conditions()
	if len(conditions) == 1 {
		return t
	}
	var failed []*shape.Expr
	for _, condition := range conditions {
		failing := p.rows.send(p.convention.Only(condition).FailingRows, "1", p.rows.filters, probe.Limit(1), (*probe.Answer).HasRow)
		if !failing.IsEmpty() {
			failed = append(failed, condition.Behind()...)
		}
	}
	t.names = lists.Filter(t.names, func(name string) bool {
		return slices.ContainsFunc(failed, func(column *shape.Expr) bool { return strings.EqualFold(column.Name, name) })
	})
	return t
}

func tellingOf(c *catalog.Convention) (t telling) {
	var links, columns []*shape.Expr
	for _, b := range c.Shape.Blocks {
		for _, e := range b.Find((*shape.Expr).IsLink) {
			links = append(links, e.Args...)
		}
		for _, e := range b.Find(isInSubquery) {
			links = slices.Concat(links, e.Args[:1], e.Args[1].Givers())
		}
		columns = append(columns, (&shape.Expr{Args: b.Conditions()}).Columns()...)
		for _, subquery := range b.Find(func(e *shape.Expr) bool { return e.Is(shape.Subquery, "") }) {
			columns = append(columns, (&shape.Expr{Args: subquery.Givers()}).Columns()...)
		}
	}
	for _, column := range columns {
		if !slices.ContainsFunc(links, column.Same) {
			t.names = lists.Union(t.names, strings.ToLower(column.Name))
		}
	}
	for _, b := range c.Shape.Blocks {
		if b.Query != c.Shape.Query && lists.Every(b.Conditions(), isLinkOrNotNull) {
			t.lists = append(t.lists, lists.Map(b.From, (*shape.Source).Label)...)
		}
	}
	return t
}

func isInSubquery(e *shape.Expr) bool {
	return e.Is(shape.Operator, "in", "not in") && len(e.Args) == 2 && e.Args[1].Is(shape.Subquery)
}

func isLinkOrNotNull(e *shape.Expr) bool { return e.IsLink() || e.Is(shape.Operator, "is not null") }

func (t telling) isNamed(column *shape.Expr) bool {
	return slices.Contains(t.names, strings.ToLower(column.Name))
}

// isIn reports whether an expression goes by any of the columns. A join on one of them does not.
func (t telling) isIn(e *shape.Expr) bool {
	return slices.ContainsFunc(e.Behind(), func(column *shape.Expr) bool {
		return t.isNamed(column) && !e.IsLink() || column.Source.Table != nil && slices.Contains(t.lists, column.Source.Table.Name)
	})
}

// filters reports whether a block, or a subquery or a view that it reads, has a condition on any of the columns.
func (t telling) filters(b *shape.Block) bool {
	return slices.ContainsFunc(b.Conditions(), t.isIn) || slices.ContainsFunc(b.From, func(s *shape.Source) bool {
		return slices.ContainsFunc(s.On, t.isIn) || s.Inner() != nil && t.filters(s.Inner())
	})
}

// isWholeOf reports whether an aggregate is over the same values as one that asks for the failing rows, as the total beside a part is.
func (t telling) isWholeOf(aggregate, part *shape.Expr) bool {
	valuesOf := func(e *shape.Expr) []*shape.Expr {
		return slices.DeleteFunc(doubt.ValueColumns(e.Aggregated()...), func(column *shape.Expr) bool {
			return t.isIn(column) || e.Does(facts.Counts) && doubt.IsIdentity(column)
		})
	}
	return aggregate.Does(facts.Averages) == part.Does(facts.Averages) && slices.EqualFunc(valuesOf(part), valuesOf(aggregate), (*shape.Expr).Same)
}
