package doubt

import (
	"fmt"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// arbitraryValues finds a place where one of several values was picked.
func (c *check) arbitraryValues(b *shape.Block) {
	if c.driver.Lax && b.Grouped && runsAlone(b) {
		c.ungrouped(b)
	}
	lists := b.Find(shape.Of(shape.Operator, "in", "not in"))
	quantified := b.Find(shape.Of(shape.Call, "any", "all", "some", "array"))
	for _, e := range b.Find(shape.Of(shape.Subquery, "")) {
		isList := slices.ContainsFunc(slices.Concat(lists, quantified), func(in *shape.Expr) bool { return in.Args[len(in.Args)-1] == e })
		if !isList && len(e.Query.Blocks) == 1 {
			c.scalarSubquery(b, e)
		}
	}
}

// ungroupedIn returns the columns of an item that are neither within an aggregate nor within a key.
func ungroupedIn(b *shape.Block, e *shape.Expr) (columns []*shape.Expr) {
	e = e.Meant()
	switch {
	case e.IsAggregate() || e.Is(shape.Call) && e.Extras != nil && !e.Window || slices.ContainsFunc(b.Keys, e.Same):
	case e.Is(shape.Column):
		return []*shape.Expr{e}
	default:
		for _, arg := range e.Args {
			columns = append(columns, ungroupedIn(b, arg)...)
		}
	}
	return columns
}

func (c *check) ungrouped(b *shape.Block) {
	extremes := b.Find(func(e *shape.Expr) bool { return e.IsAggregate() && e.Is(shape.Call, "min", "max") })
	if c.driver.TypesByValue && extremes != nil && !slices.ContainsFunc(extremes, func(e *shape.Expr) bool { return !e.Same(extremes[0]) }) {
		return // SQLite then takes each column from the row that has the extreme
	}
	for _, item := range b.Items() {
		columns := ungroupedIn(b, item)
		if columns == nil || item == b.Having ||
			!slices.ContainsFunc(c.undetermined(b, nil, b.Keys), func(s *shape.Source) bool { return slices.Contains(sourcesOf(columns), s) }) {
			continue
		}
		picked := item
		if item.Has((*shape.Expr).IsAggregate) || item.Has(func(e *shape.Expr) bool { return e.Window }) {
			picked = columns[0]
		}
		a := c.askIn(b, around("max(n), "+countIf("n > 1")+", count(*)", overShown(b, "count(DISTINCT "+picked.SQL()+") AS n")))
		if a.count(0) < 2 {
			continue
		}
		message := fmt.Sprintf("%s is not grouped: one of its %s was picked, and the aggregates are of all the rows", picked, a.count(0).of("value"))
		if b.Keys != nil {
			message = fmt.Sprintf("%s is not grouped, and has several values in %s of %s: one was picked", picked, a.count(1), a.count(2).of("group"))
		}
		c.doubt(finding{fault.ArbitraryValue, picked.Span, a, message, fmt.Sprintf("Add %s to GROUP BY, or put it in an aggregate.", picked)})
	}
}

// scalarSubquery doubts one that gives its first row in no stated order. Only SQLite does that without a limit.
func (c *check) scalarSubquery(b *shape.Block, e *shape.Expr) {
	inner := e.Query.Blocks[0]
	item := onlyOutput(inner)
	if item == nil || inner.From == nil || inner.Odd || isOneGroup(inner) || e.Query.Order != nil || e.Query.Limit != 1 && !c.driver.TypesByValue {
		return
	}
	if !inner.Grouped && len(c.undetermined(inner, nil, []*shape.Expr{item})) == 0 && len(c.undetermined(inner, nil, nil)) == 0 {
		return
	}
	var a *answer
	switch {
	case !inner.Correlated:
		a = c.askIn(inner, around("1, count(DISTINCT v)", overOutput(inner, item.SQL()+" AS v")))
		if a.count(1) < 2 {
			return
		}
	case runsAlone(b) && !inner.Grouped && inner.Query.OwnWith() == "":
		a = c.countWhere(b, e, "("+overRows(inner, "count(DISTINCT "+item.SQL()+")", filtersOf(inner)...)+") > 1")
	}
	message := fmt.Sprintf("the subquery has %s of %s, and one was picked", a.count(1).of("value"), item)
	if inner.Correlated {
		message = fmt.Sprintf("the subquery has several values of %s for %s of %s, and one was picked", item, a.count(1), a.count(0).of("row"))
	}
	if a.count(1) > 0 {
		c.doubt(finding{fault.ArbitraryValue, e.Span, a, message, "Write IN to match them all, or choose one with an aggregate or with ORDER BY and LIMIT 1."})
	}
}
