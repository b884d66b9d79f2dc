package catalog

import (
	"context"
	"slices"

	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// isWhole reports whether the principal has every row and value that the database has under the table's name.
func (t *Table) isWhole() bool { return t.definition == nil && !t.pending && !t.RowSecurity }

// Size is about how many rows a scan of a table reads, or zero if that is not known. It is rounded where rows are held back.
func (v *View) Size(t *Table) float64 { return float64(t.forGuard().Rows) }

// Work is the engine's estimate for a query, as in [engine.Estimator], or zero if it has none.
// There is none where rows are held back, since it would tell of them.
func (v *View) Work(ctx context.Context, sql string) float64 {
	estimator, estimates := v.engine.(engine.Estimator)
	if !estimates {
		return 0
	}
	return lately(v, "work", sql, func() (float64, error) {
		if v.source.Driver.PlansByRunning && mayNestOneRow(v.ShapeThroughViews(ctx, sql).Query) {
			return 0, nil
		}
		query, err := v.check(ctx, sql, true)
		if err != nil || slices.ContainsFunc(v.Reads(query), func(t *Table) bool { return t.private || t.RowSecurity }) {
			return 0, err
		}
		work, err := engine.Promptly(ctx, func() (float64, error) { return estimator.Work(ctx, query) })
		if err != nil {
			return 0, ctx.Err() // a refusal is worth remembering
		}
		return max(work, 1), nil
	})
}

// mayNestOneRow reports whether a query has a subquery, at any depth, that gives one row.
func mayNestOneRow(q *shape.Query) bool {
	if q == nil {
		return true
	}
	var nested []*shape.Query
	for _, b := range q.Blocks {
		for _, s := range b.From {
			nested = append(nested, s.Query)
		}
		for _, e := range b.Find(shape.Of(shape.Subquery)) {
			nested = append(nested, e.Query)
		}
	}
	return slices.ContainsFunc(lists.Without(nested, nil), func(inner *shape.Query) bool {
		return inner.Limit == 1 || slices.ContainsFunc(inner.Blocks, (*shape.Block).IsOneGroup) || mayNestOneRow(inner)
	})
}

// Statistics returns the server's for a column, if the principal has the whole table. Otherwise it returns nil.
func (v *View) Statistics(ctx context.Context, t *Table, column string) *engine.Statistics {
	analyser, analyses := v.engine.(engine.Analyser)
	if !analyses || !t.isWhole() {
		return nil
	}
	return lately(v, "statistics", t.String()+"\x00"+column, func() (*engine.Statistics, error) {
		return engine.Promptly(ctx, func() (*engine.Statistics, error) { return analyser.Statistics(ctx, t.Table, column) })
	})
}
