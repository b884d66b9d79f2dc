package catalog

import (
	"context"
	"errors"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
)

// ErrOutdated says that a file changed between a query's review and its end. Review it again.
var ErrOutdated = errors.New("a file has changed")

// Run runs a query that the view has approved. The caller holds a place in the source's queue.
func (v *View) Run(ctx context.Context, query *guard.Query, limits engine.Limits) (*engine.Result, error) {
	result, err := engine.Run(ctx, v.engine, query, limits)
	if v.isOutdated(ctx, query, err) {
		return nil, outdated()
	}
	failedInEngine := err != nil && quotesEngine(fault.From(err))
	if v.files == nil && (failedInEngine || err == nil) {
		if broken := v.confirm(ctx, query, failedInEngine); broken != nil {
			result, err = nil, broken
		}
	}
	if failedInEngine && v.files == nil {
		v.source.connection.suspect()
	}
	if err != nil {
		return nil, v.withoutHiddenNames(fault.From(err), query)
	}
	return result, nil
}

// isOutdated takes a query that has run, and its error.
func (v *View) isOutdated(ctx context.Context, query *guard.Query, err error) bool {
	if v.files == nil || ctx.Err() != nil {
		return false
	}
	return v.files.Torn(engine.StoredTables(query)) || err != nil && fault.From(err).Code == fault.SourceUnavailable
}

func outdated() error {
	changing := fault.New(fault.SourceUnavailable, "a file that the query reads keeps changing").WithHint("Try again once it has been written.")
	return errors.Join(ErrOutdated, changing)
}

func justChanged(t *Table) error {
	return fault.New(fault.SourceUnavailable, "the table %s has just changed in the database", t).
		WithHint("Try again in a moment. If it goes on, the operator sees why with `rowseal doctor`.")
}

// confirm proves a query's definitions again, since the database may have changed since they were made.
// That tells whose fault a failure is. After a success it matters too: within a subquery, the name of a
// column that has gone would mean one of the caller's, who could then make a filter true.
func (v *View) confirm(ctx context.Context, query *guard.Query, failed bool) error {
	for _, t := range v.Reads(query) {
		if t.definition == nil || !failed && (!t.ownSQL || !v.source.Driver.AlwaysLateral && !v.hasSubquery(query)) {
			continue
		}
		alone, err := v.standalone(t.definition, noRows, 0)
		if err == nil {
			_, err = engine.Run(ctx, v.engine, alone, engine.Limits{Timeout: v.source.options.Timeout, MaxBytes: probeBytes})
		}
		if err != nil && passing(err) {
			return err
		}
		if err != nil {
			v.source.connection.suspect()
			return justChanged(t)
		}
	}
	return nil
}

func (v *View) hasSubquery(query *guard.Query) bool {
	text := v.scan(query.Logical())
	for i, token := range text.Tokens {
		if token.Depth > 0 && text.Is(i, "select", "from", "table", "join") || text.Is(i-1, "in") && !text.Is(i, "(") {
			return true
		}
	}
	return false
}

// probeBytes bounds the result of a query that the catalog makes for itself.
const probeBytes = 4 << 20

// runInTurn runs a query of the catalog's own.
func (snap *snapshot) runInTurn(ctx context.Context, line string, query *guard.Query, timeout time.Duration) (result *engine.Result, _ error) {
	ctx, cancel := engine.WithTimeout(ctx, timeout)
	defer cancel()
	err := snap.source.Queue.Do(ctx, line, 0, func(ctx context.Context) (err error) {
		result, err = engine.Run(ctx, snap.engine, query, engine.Limits{Timeout: timeout, MaxBytes: probeBytes})
		return err
	})
	if err != nil && !passing(err) && snap.files == nil {
		snap.source.connection.suspect()
	}
	return result, err
}
