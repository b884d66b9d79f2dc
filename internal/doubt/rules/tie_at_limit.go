package rules

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:   "tie_at_limit",
		Doc:    "the LIMIT cuts through a tie",
		IsNote: true,
		Order:  180,
		Check:  doubt.EachBlock(tieAtLimit),
	})
}

// longestRanking is a limit. A longer list is a page of rows, and no ranking.
const longestRanking = 10

// tieAtLimit warns where the first row beyond a limit ranks with the last row within it.
func tieAtLimit(p *doubt.Pass, b *shape.Block) rule.Verdict {
	limit := b.Query.Limit
	if !isRanking(b) || limit > longestRanking || p.IsRoot(b) && p.Rows.Len() < limit {
		return rule.Clear
	}
	keys := lists.Map(b.Order(), func(o shape.Order) *shape.Expr { return o.Expr })
	canBeProbed := b.RunsAlone() && !b.Distinct && b.Qualify == nil && lists.Every(keys, readsData)
	if !canBeProbed || isTotalOrder(p, b, keys) {
		return rule.Clear
	}
	var items []string
	for i, key := range keys {
		items = append(items, fmt.Sprint(key.SQL(), " AS key", i+1))
	}
	a := p.AskIn(b, probe.OverOutput(b, strings.Join(items, ", "))+probe.OrderBy(b)+probe.Limit(limit+1))
	if a == nil || a.Len() <= limit || !reflect.DeepEqual(a.Row(limit - 1)[:len(keys)], a.Row(limit)[:len(keys)]) {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: keys[0].Span, Probe: a.SQL, Mild: true,
		Message: rule.Say("LIMIT %s cuts through a tie: the next row has the same %s as the last one", rule.Count(limit), keys[0]),
		Hint:    rule.Say("Keep all that tie, with rank() or a comparison with the extreme value, or add a key to ORDER BY."),
	})
}

// readsData is false of ORDER BY ALL, and of a random order.
func readsData(key *shape.Expr) bool {
	return key.Columns() != nil || key.Has((*shape.Expr).IsAggregate)
}

// isTotalOrder reports whether no two of a block's rows can have the same keys.
func isTotalOrder(p *doubt.Pass, b *shape.Block, keys []*shape.Expr) bool {
	if !b.Grouped {
		return len(p.Undetermined(b, nil, keys)) == 0
	}
	return lists.Every(b.Keys, func(key *shape.Expr) bool { return slices.ContainsFunc(keys, key.Same) })
}
