package doubt

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// emptiness warns of a result with no rows, or of aggregates over none, and finds the condition that emptied it.
func (c *check) emptiness(b *shape.Block) {
	root := c.Statement.Query
	if b != root.Blocks[0] || root.Limit == -1 && strings.HasSuffix(root.Ending, " 0") {
		return
	}
	f := finding{code: "empty_result", message: "the result has no rows", hint: "Check the filters against the data before you say that there is none."}
	isEmpty := c.Rows.Len() == 0
	if !isEmpty && c.isRoot(b) && isOneGroup(b) && !c.hasRows[b] && runsAlone(b) && b.Where != nil && !c.hasFound(fault.NoSuchValue) {
		isEmpty, f.message = c.askIn(b, overRows(b, "1", filtersOf(b)...)+" LIMIT 1").isEmpty(), "the result is worked out from no rows"
	}
	if !isEmpty {
		return
	}
	if c.isRoot(b) {
		c.findEmptier(b, &f)
	}
	c.warn(f)
}

// findEmptier adds the conditions one by one, until no row is left.
func (c *check) findEmptier(b *shape.Block, f *finding) {
	conditions := b.Where.Split("and")
	if len(conditions) == 1 && len(b.From) == 1 && b.From[0].Query == nil && b.Having == nil && b.Qualify == nil && b.Query.Limit >= 0 {
		f.at, f.message = conditions[0].Span, f.message+fmt.Sprintf(": none meets %s", conditions[0])
		return
	}
	if !runsAlone(b) {
		return
	}
	joining := lists.Map(linksOf(b), func(l link) *shape.Expr { return l.condition })
	conditions = slices.DeleteFunc(slices.Clone(conditions), func(e *shape.Expr) bool { return slices.Contains(joining, e) })
	for n := range len(conditions) + 1 {
		f.by = c.askIn(b, overRows(b, "1", filtersOf(b, conditions[n:]...)...)+" LIMIT 1")
		switch {
		case f.by == nil:
			return
		case f.by.hasRow():
			continue
		case n > 0:
			f.at, f.message = conditions[n-1].Span, f.message+fmt.Sprintf(": none is left after %s", conditions[n-1])
		case len(b.From) > 1:
			f.at, f.message = b.From[len(b.From)-1].Span, f.message+": the joins give none"
		default:
			f.at, f.message = b.From[0].Span, f.message+fmt.Sprintf(": %s has none", b.From[0].Label())
		}
		return
	}
	if b.Having != nil && b.Query.Limit >= 0 {
		f.at, f.message = b.Having.Span, f.message+fmt.Sprintf(": no group meets %s", b.Having)
	}
}

// ties warns where the first row beyond a limit ranks with the last row within it.
func (c *check) ties(b *shape.Block) {
	// A longer list is a page of rows, and no ranking.
	const longestRanking = 10
	limit := b.Query.Limit
	if limit <= 0 || limit > longestRanking || b.Order() == nil || !runsAlone(b) ||
		b.Distinct || b.Qualify != nil || isOneGroup(b) || c.isRoot(b) && c.Rows.Len() < limit {
		return
	}
	var keys []*shape.Expr
	var items []string
	for i, order := range b.Order() {
		keys, items = append(keys, order.Expr), append(items, fmt.Sprint(order.SQL(), " AS key", i+1))
	}
	isAmongKeys := func(key *shape.Expr) bool { return slices.ContainsFunc(keys, key.Same) }
	if b.Grouped && !slices.ContainsFunc(b.Keys, func(key *shape.Expr) bool { return !isAmongKeys(key) }) ||
		!b.Grouped && len(c.undetermined(b, nil, keys)) == 0 {
		return
	}
	if slices.ContainsFunc(keys, func(key *shape.Expr) bool { return key.Columns() == nil && !key.Has((*shape.Expr).IsAggregate) }) {
		return // ALL, or a random order
	}
	a := c.askIn(b, overOutput(b, strings.Join(items, ", "))+orderBy(b)+" LIMIT "+strconv.Itoa(limit+1))
	if a != nil && a.Len() > limit && reflect.DeepEqual(a.Row(limit - 1)[:len(keys)], a.Row(limit)[:len(keys)]) {
		c.warn(finding{
			"tie_at_limit", keys[0].Span, a, fmt.Sprintf("LIMIT %d cuts through a tie: the next row has the same %s as the last one", limit, keys[0]),
			"Keep all that tie, with rank() or a comparison with the extreme value, or add a key to ORDER BY.",
		})
	}
}
