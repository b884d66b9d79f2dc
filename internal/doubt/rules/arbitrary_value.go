package rules

import (
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:  fault.ArbitraryValue,
		Doc:   "one of several values was picked",
		Topic: "columns that are not grouped",
		Order: 110,
		Check: doubt.EachBlock(arbitraryValues),
	})
}

func arbitraryValues(p *doubt.Pass, b *shape.Block) rule.Verdict {
	picked := p.EachExpr(b, scalarSubqueries(b), func(e *shape.Expr) rule.Verdict { return firstRowOf(p, b, e) })
	if !p.Driver.Lax || !b.Grouped || !b.RunsAlone() || takesRowOfExtreme(p, b) {
		return picked
	}
	return rule.All(rule.Each(b.Items(), func(item *shape.Expr) rule.Verdict { return ungrouped(p, b, item) }), picked)
}

// takesRowOfExtreme holds in SQLite for a block with one min or max. Each column is then from the row that has that.
func takesRowOfExtreme(p *doubt.Pass, b *shape.Block) bool {
	extremes := b.Find(func(e *shape.Expr) bool { return e.IsAggregate() && e.Is(shape.Call, "min", "max") })
	return p.Driver.TypesByValue && extremes != nil && lists.Every(extremes, extremes[0].Same)
}

// ungroupedIn returns the columns of an item that are neither within an aggregate nor within a key.
func ungroupedIn(b *shape.Block, e *shape.Expr) (columns []*shape.Expr) {
	e = e.Meant()
	switch {
	case e.IsAggregate(), e.Is(shape.Call, "any_value"), slices.ContainsFunc(b.Keys, e.Same):
		return nil
	case e.Is(shape.Column):
		return []*shape.Expr{e}
	}
	for _, arg := range e.Args {
		columns = append(columns, ungroupedIn(b, arg)...)
	}
	return columns
}

func ungrouped(p *doubt.Pass, b *shape.Block, item *shape.Expr) rule.Verdict {
	columns := ungroupedIn(b, item)
	if columns == nil || !doubt.MayRead(&shape.Expr{Args: columns}, p.Undetermined(b, nil, b.Keys)) {
		return rule.Clear
	}
	if item.Has((*shape.Expr).IsAggregate) || item.Has(doubt.IsBeyondRow) {
		item = columns[0]
	}
	sql := probe.Around("max(n), "+probe.CountIf("n > 1")+", count(*)", probe.OverShown(b, "count(DISTINCT "+item.SQL()+") AS n"))
	a := p.SeekInOutput(b, sql, probe.Counts(1))
	if a.Count(0) < 2 {
		return rule.Clear
	}
	message := rule.Say("%s is not grouped: one of its %s was picked, and the aggregates are of all the rows", item, a.Count(0).Of("value"))
	if b.Keys != nil {
		message = rule.Say("%s is not grouped, and has several values in %s of %s: one was picked", item, a.Count(1), a.Count(2).Of("group"))
	}
	return rule.Found(rule.Finding{
		At: item.Span, Also: []shape.Span{doubt.Whole(b)}, Probe: a.SQL,
		Message: a.Qualify(message), Hint: rule.Say("Add %s to GROUP BY, or put it in an aggregate.", item),
	})
}

// scalarSubqueries returns those of one SELECT that stand for a value, and not for a list.
func scalarSubqueries(b *shape.Block) []*shape.Expr {
	subqueries := b.Find(func(e *shape.Expr) bool { return e.Is(shape.Subquery, "") && len(e.Query.Blocks) == 1 })
	for _, e := range b.Find(func(e *shape.Expr) bool {
		return e.Is(shape.Operator, "in", "not in") || e.Is(shape.Call, "any", "all", "some", "array")
	}) {
		subqueries = lists.Without(subqueries, e.Args[len(e.Args)-1])
	}
	return subqueries
}

// firstRowOf doubts a subquery that gives its first row in no stated order. Only SQLite does that without a limit.
func firstRowOf(p *doubt.Pass, b *shape.Block, e *shape.Expr) rule.Verdict {
	inner := e.Query.Blocks[0]
	item, takesFirst := inner.OnlyOutput(), e.Query.Limit == 1 || p.Driver.TypesByValue
	switch {
	case item == nil, inner.From == nil, inner.Unsupported != "", !takesFirst, e.Query.Order != nil:
		return rule.Clear
	case inner.IsOneGroup(), !inner.Grouped && len(p.Undetermined(inner, nil, nil)) == 0: // it has one row
		return rule.Clear
	}
	found := rule.Finding{At: e.Span, Hint: rule.Say("Write IN to match them all, or choose one with an aggregate or with ORDER BY and LIMIT 1.")}
	if !inner.Correlated {
		search := doubt.Search{SQL: inner.Query.With() + probe.Around("count(DISTINCT v)", probe.OverOutput(inner, item.SQL()+" AS v")), In: inner}
		if !inner.Grouped {
			search.Sampled, search.Shows = p.Required(inner), func(a *probe.Answer) bool { return a.Count(0) > 1 }
		}
		a := p.Seek(search)
		if a.Count(0) < 2 {
			return rule.Clear
		}
		found.Probe, found.Message = a.SQL, a.Qualify(rule.Say("the subquery has %s of %s, and one was picked", a.Count(0).Of("value"), item))
		return rule.Found(found)
	}
	if !b.RunsAlone() || inner.Grouped || inner.Query.OwnWith() != "" {
		return rule.Clear
	}
	hasSeveral := "(" + probe.OverRows(inner, "count(DISTINCT "+item.SQL()+")", probe.Filters(inner)...) + ") > 1"
	a := p.AskIn(b, probe.CountWhere(b, e, hasSeveral))
	if a.Count(1) == 0 {
		return rule.Clear
	}
	found.Probe = a.SQL
	found.Message = rule.Say("the subquery has several values of %s for %s of %s, and one was picked", item, a.Count(1), a.Count(0).Of("row"))
	return rule.Found(found)
}
