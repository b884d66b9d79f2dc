package engine

import (
	"context"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
)

// withoutHiddenRows follows up the failure of a query on a private table, whose text may quote a hidden row.
// A mistake in the query shows again over no rows, and is reported from there. Otherwise a hidden
// row may be to blame, so the query runs again where it cannot meet one.
func withoutHiddenRows(ctx context.Context, e Engine, query *guard.Query, maxBytes int64, cause error) (*Result, error) {
	quotesEngine := func(err error) bool {
		return err != nil && slices.Contains([]fault.Code{fault.QueryFailed, fault.ColumnNotFound, fault.Internal}, fault.From(err).Code)
	}
	attempt := func(variant *guard.Query, err error) (*Result, error) {
		if err != nil {
			return nil, err
		}
		return e.Query(ctx, variant, maxBytes)
	}
	if !quotesEngine(cause) {
		return nil, cause
	}
	if _, err := attempt(query.Emptied()); err != nil {
		return nil, err
	}
	result, err := attempt(query.Fenced())
	if quotesEngine(err) {
		return nil, fault.New(fault.QueryFailed, "the query failed on a value in the data; the engine's words are withheld, as the table is restricted").
			WithHint("Look for a cast that not every value survives, a division by zero, an overflow, or a subquery that gives several rows.")
	}
	return result, err
}
