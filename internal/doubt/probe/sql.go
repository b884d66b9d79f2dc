package probe

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// SQLOf writes each expression so that it holds in any clause of its block.
func SQLOf(exprs []*shape.Expr) []string { return lists.Map(exprs, (*shape.Expr).SQL) }

// And joins conditions.
func And(conditions ...string) string {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return "(" + strings.Join(conditions, ") AND (") + ")"
}

// Where gives the clause, or nothing for no conditions.
func Where(conditions ...string) string {
	if len(conditions) == 0 {
		return ""
	}
	return " WHERE " + And(conditions...)
}

// GroupBy gives the clause, or nothing for no keys.
func GroupBy(keys ...string) string {
	if len(keys) == 0 {
		return ""
	}
	return " GROUP BY " + strings.Join(keys, ", ")
}

// Limit gives the clause.
func Limit(rows int) string { return " LIMIT " + strconv.Itoa(rows) }

// Filters returns the conditions of a block's WHERE, but for some.
func Filters(b *shape.Block, but ...*shape.Expr) []string {
	return SQLOf(lists.Without(b.Where.Split("and"), but...))
}

// Keys returns what a block groups by, less any constant, which a probe could mistake for an item's number.
func Keys(b *shape.Block) []string {
	return SQLOf(lists.Filter(b.Keys, func(e *shape.Expr) bool { return !e.Is(shape.Number) && !e.Is(shape.Text) && !e.Is(shape.Null) }))
}

// OverRows selects items from a block's joined rows that meet some conditions.
func OverRows(b *shape.Block, items string, conditions ...string) string {
	return "SELECT " + items + " FROM " + b.FromSQL(nil) + Where(conditions...)
}

// OverGroups selects items for each of a block's groups, before its HAVING.
func OverGroups(b *shape.Block, items string) string {
	return OverRows(b, items, Filters(b)...) + GroupBy(Keys(b)...)
}

// OverOutput selects other items for each row that a block gives, before any order or limit. A grouped one has group_size too.
func OverOutput(b *shape.Block, items string) string {
	if b.Grouped {
		items += ", count(*) AS group_size" // which keeps it grouped, whatever the items are
	}
	if b.Having == nil {
		return OverGroups(b, items)
	}
	return OverGroups(b, items) + " HAVING " + b.Having.SQL()
}

// OverShown is [OverOutput] for the rows that are within a block's limit.
func OverShown(b *shape.Block, items string) string {
	if b.Query.Limit <= 0 || b.Order() == nil {
		return OverOutput(b, items)
	}
	return OverOutput(b, items) + OrderBy(b) + Limit(b.Query.Limit)
}

// OrderBy returns the order of a block that has one, in a form that holds whatever is selected.
func OrderBy(b *shape.Block) string {
	var keys []string
	for _, order := range b.Order() {
		key := order.SQL()
		if order.Descending {
			key += " DESC"
		}
		if order.Nulls != "" {
			key += " NULLS " + order.Nulls
		}
		keys = append(keys, key)
	}
	return " ORDER BY " + strings.Join(keys, ", ")
}

// Around selects items from the rows of another query.
func Around(items, sql string) string { return "SELECT " + items + " FROM (" + sql + ") probe" }

// CountIf counts the rows that meet a condition, on any engine.
func CountIf(condition string) string { return "count(CASE WHEN " + condition + " THEN 1 END)" }

// CountWhere counts the rows for which a block works an expression out, and those of them that meet a condition.
func CountWhere(b *shape.Block, e *shape.Expr, condition string) string {
	has := func(whole *shape.Expr) bool { return whole.Contains(e) }
	flag := "CASE WHEN " + condition + " THEN 1 END AS flag"
	isForEachRow := !b.Grouped || slices.ContainsFunc(b.Find((*shape.Expr).IsAggregate), has) || slices.ContainsFunc(b.Keys, has)
	var rows string
	switch {
	case b.From == nil:
		rows = "SELECT " + flag
	case has(b.Where):
		rows = OverRows(b, flag, Filters(b, lists.Filter(b.Where.Split("and"), has)...)...)
	case isForEachRow:
		rows = OverRows(b, flag, Filters(b)...)
	case has(b.Having):
		rows = OverGroups(b, flag+", count(*) AS group_size")
	default:
		rows = OverOutput(b, flag)
	}
	return Around("count(*), count(flag)", rows)
}
