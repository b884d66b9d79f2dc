// Package engine is what every database driver below it offers: a schema, and bounded, read-only
// execution of queries that the guard approved.
package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/table"
)

// Engine is one open database. It is safe for concurrent use.
type Engine interface {
	// Schema describes the database from its catalog and statistics.
	Schema(ctx context.Context) (*Schema, error)
	// Query runs an approved query, and must be safe even if the approval was a mistake.
	// When ctx ends, the work stops in the database too. Call it through [Run].
	Query(ctx context.Context, query *guard.Query, maxBytes int64) (*Result, error)
	Close() error
}

// MostConnections bounds an engine's connections or workers, which it opens as they are needed. The
// source's queue keeps their number lower, so that no query spends its time waiting for one.
const MostConnections = 65

// Server is an engine whose account has privileges, which may be more than it needs.
type Server interface {
	// Excess names the account's privileges beyond reading, and gives the SQL for an account without them.
	Excess(ctx context.Context) (privileges []string, remedy string, err error)
}

// Planner is an engine whose own plan gives a query's cost, and which holds it to the cap itself.
type Planner interface {
	Cost(ctx context.Context, query *guard.Query) (float64, error)
}

// Estimator is an engine that can tell the work of a query without running it.
type Estimator interface {
	// Work is in rows read by a plain scan, or what takes as long. It is for all the rows, whatever the query's LIMIT.
	Work(ctx context.Context, query *guard.Query) (float64, error)
}

// ViewReader is an engine that leaves the definitions of views out of its schema, since reading one may wait for a lock.
type ViewReader interface {
	ViewSQL(ctx context.Context, view Table) (string, error)
}

// Analyser is an engine that keeps statistics of its columns.
type Analyser interface {
	// Statistics returns nil for a column that has none.
	Statistics(ctx context.Context, t Table, column string) (*Statistics, error)
}

// Statistics describe a sample of a column's rows, which may be old.
type Statistics struct {
	// NullShare is from 0 to 1.
	NullShare float64
	// Common are its most frequent values.
	Common []string
}

// Result is the rows of a query, up to a cap.
type Result struct {
	Table *table.Table
	// Truncated says that the query had more rows.
	Truncated bool
}

// Limits bounds one query.
type Limits struct {
	Timeout  time.Duration
	MaxBytes int64
}

// Run runs query under limits. Every error that it returns is a [*fault.Error].
func Run(ctx context.Context, e Engine, query *guard.Query, limits Limits) (*Result, error) {
	bounded, cancel := WithTimeout(ctx, limits.Timeout)
	defer cancel()
	result, err := Promptly(bounded, func() (*Result, error) {
		result, err := e.Query(bounded, query, limits.MaxBytes)
		if err != nil && query.Private() && bounded.Err() == nil {
			return withoutHiddenRows(bounded, e, query, limits.MaxBytes, err)
		}
		return result, err
	})
	switch {
	case err != nil && bounded.Err() != nil:
		return nil, Ended(bounded)
	case errors.Is(err, context.DeadlineExceeded):
		return nil, timeUp(limits.Timeout).failure()
	case err != nil:
		return nil, advise(fault.From(err), query)
	case result.Truncated && result.Table.Len() == 0:
		return nil, RowTooLarge(limits.MaxBytes)
	default:
		return result, nil
	}
}

// RowTooLarge is the error for a row that is over the cap on bytes by itself.
func RowTooLarge(maxBytes int64) *fault.Error {
	return fault.New(fault.OutputLimit, "one row of the result is larger than the limit of %d bytes", maxBytes).
		WithHint("Start a new query that selects the length or a part of the large values.")
}

// Expect refuses a query that was reviewed for another engine.
func Expect(query *guard.Query, dialect guard.Dialect) error {
	if name := dialect.Grammar().Name; query.Dialect() != name {
		return fault.New(fault.Internal, "a query approved as %q was sent to %s", query.Dialect(), name)
	}
	return nil
}

// Text spells a value for a driver that binds text, which the engine converts to the type it needs.
func Text(value any) []byte {
	switch value {
	case nil:
		return nil
	case true:
		return []byte("1")
	case false:
		return []byte("0")
	default:
		return fmt.Append([]byte{}, value)
	}
}

// Backstop is a time limit for the server to keep by itself, in case this process dies. It lies a
// little beyond the deadline of ctx, so that otherwise the deadline is what ends a query.
func Backstop(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return max(time.Until(deadline), 0) + time.Second
	}
	return time.Minute
}

// StoredTables names the tables in the database that a query reads, through any definitions.
func StoredTables(query *guard.Query) []string {
	var names []string
	for pending := query.Tables(); len(pending) > 0; pending = pending[1:] {
		if t := pending[0]; t.Definition != nil {
			pending = append(pending, t.Definition.Tables()...)
		} else if !slices.Contains(names, t.String()) {
			names = append(names, t.String())
		}
	}
	return names
}
