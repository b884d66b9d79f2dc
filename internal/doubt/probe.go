package doubt

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// answer is the result of a probe.
type answer struct {
	*table.Table
	sql string
	// quotesDataset says that the SQL has a dataset's definition, which is not for every reader of the result.
	quotesDataset bool
}

// mostProbes bounds those of one query, however quick they are.
const mostProbes = 100

// ask runs a probe. If there is no answer, it returns nil, and the kind being tried is unchecked.
func (c *check) ask(sql string) *answer {
	a, known := c.asked[sql]
	if !known && len(c.asked) < mostProbes {
		if rows, err := c.View.Probe(c.ctx, sql); err == nil {
			a = &answer{Table: rows, sql: sql}
		}
		c.asked[sql] = a
	}
	if a == nil {
		c.unchecked = lists.Union(c.unchecked, c.about)
	}
	return a
}

// askIn runs a probe that may name the CTEs that a block can.
func (c *check) askIn(b *shape.Block, sql string) *answer { return c.ask(b.Query.With() + sql) }

// isEmpty and hasRow are both false where there is no answer.
func (a *answer) isEmpty() bool { return a != nil && a.Len() == 0 }
func (a *answer) hasRow() bool  { return a != nil && a.Len() > 0 }

// count returns a cell of the first row, or zero.
func (a *answer) count(column int) count {
	if !a.hasRow() {
		return 0
	}
	n, _ := strconv.ParseFloat(table.Text(a.Row(0)[column]), 64) // NULL counts nothing
	return count(n)
}

// texts returns the values of the first column.
func (a *answer) texts() (texts []string) {
	for i := 0; a != nil && i < a.Len(); i++ {
		texts = append(texts, table.Text(a.Row(i)[0]))
	}
	return texts
}

type count int64

func (n count) String() string {
	digits := strconv.FormatInt(int64(n), 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// of gives "1 row" or "2 rows".
func (n count) of(noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return n.String() + " " + noun + "s"
}

// runsAlone reports whether a probe can be built from a block's own clauses.
func runsAlone(b *shape.Block) bool { return b.From != nil && !b.Correlated && !b.Odd }

func sqlOf(exprs []*shape.Expr) []string { return lists.Map(exprs, (*shape.Expr).SQL) }

func where(conditions ...string) string {
	switch len(conditions) {
	case 0:
		return ""
	case 1:
		return " WHERE " + conditions[0]
	default:
		return " WHERE (" + strings.Join(conditions, ") AND (") + ")"
	}
}

func groupBy(keys ...string) string {
	if len(keys) == 0 {
		return ""
	}
	return " GROUP BY " + strings.Join(keys, ", ")
}

// filtersOf returns the conditions of a block's WHERE, but for some.
func filtersOf(b *shape.Block, but ...*shape.Expr) []string {
	return sqlOf(slices.DeleteFunc(slices.Clone(b.Where.Split("and")), func(e *shape.Expr) bool { return slices.Contains(but, e) }))
}

// keysOf returns what a block groups by, less any constant, which a probe could mistake for an item's number.
func keysOf(b *shape.Block) []string {
	return sqlOf(slices.DeleteFunc(slices.Clone(b.Keys), func(e *shape.Expr) bool { return e.Is(shape.Number) || e.Is(shape.Text) || e.Is(shape.Null) }))
}

// overRows selects items from a block's joined rows that meet some conditions.
func overRows(b *shape.Block, items string, conditions ...string) string {
	return "SELECT " + items + " FROM " + b.FromSQL(nil) + where(conditions...)
}

// overOutput selects other items for each row that a block gives, before any order or limit.
func overOutput(b *shape.Block, items string) string {
	if b.Grouped {
		items += ", count(*) AS group_size" // which keeps it grouped, whatever the items are
	}
	sql := overRows(b, items, filtersOf(b)...) + groupBy(keysOf(b)...)
	if b.Having != nil {
		sql += " HAVING " + b.Having.SQL()
	}
	return sql
}

// orderBy returns a block's order, in a form that holds whatever is selected.
func orderBy(b *shape.Block) string {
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
	if keys == nil {
		return ""
	}
	return " ORDER BY " + strings.Join(keys, ", ")
}

// overShown is [overOutput] for the rows that are within a block's limit.
func overShown(b *shape.Block, items string) string {
	if b.Query.Limit <= 0 || b.Order() == nil {
		return overOutput(b, items)
	}
	return overOutput(b, items) + orderBy(b) + " LIMIT " + strconv.Itoa(b.Query.Limit)
}

// around selects items from the rows of another query.
func around(items, sql string) string { return "SELECT " + items + " FROM (" + sql + ") probe" }

// countIf counts the rows that meet a condition, on any engine.
func countIf(condition string) string { return "count(CASE WHEN " + condition + " THEN 1 END)" }
