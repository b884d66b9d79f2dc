package affected

import (
	"context"
	"slices"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/query"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

// attempt runs one stored query again, under its maker's present grant. source is the maker's own.
type attempt struct {
	*caller.Run
	queries *query.Maker
	source  *catalog.Source
	stored  *evidence.Artifact
	// began is when the search did. Nothing that was learnt of the data before then is trusted.
	began time.Time
}

func (a *attempt) run(ctx context.Context, source *catalog.Source, sql string) (*query.Reviewed, *derive.Product, error) {
	run := a.Trying(source).On(a.stored.AsOf)
	q, err := a.queries.Review(ctx, run, query.Request{SQLRequest: api.SQLRequest{SQL: sql, Source: source.Name}, ForScript: a.stored.ByScript})
	if err != nil {
		return nil, nil, err
	}
	q.Replayed = true
	result, err := a.queries.Produce(ctx, run, q)
	return q, result, err
}

// under runs the same SQL on two variants of the source.
func (a *attempt) under(ctx context.Context, asItWas, mended *catalog.Source) (*pair, error) {
	q, today, err := a.run(ctx, asItWas, a.stored.SQL)
	if err != nil {
		return nil, failedAs("as it was", err)
	}
	_, corrected, err := a.run(ctx, mended, a.stored.SQL)
	if err != nil {
		return nil, failedAs("when it is corrected", err)
	}
	return &pair{today, corrected, q.Shape.IsSorted()}, nil
}

func failedAs(how string, err error) error {
	return fault.New(fault.From(err).Code, "it does not run %s: %s", how, fault.From(err).Message)
}

// underConvention takes a source that has only that one.
func (a *attempt) underConvention(ctx context.Context, held *catalog.Source) (*pair, error) {
	q, today, err := a.run(ctx, held, a.stored.SQL)
	if err != nil {
		return nil, failedAs("today", err)
	}
	timed, cancel := engine.WithTimeout(ctx, a.queries.Timeout)
	defer cancel()
	outcome, err := a.queries.Settle(timed, a.Trying(held), q, today, []string{fault.AgainstConvention}, a.began)
	switch {
	case err != nil:
		return nil, err
	case outcome.Conforming != nil:
	case outcome.Warnings != nil:
		return nil, fault.New(fault.CheckFailed, "%s", outcome.Warnings[0].Message)
	case facts.ReadsClock(q.Shape.Text) && outcome.Consulted != nil:
		return nil, fault.New(fault.InputChanged, "it reads the clock, so today's rows are not those that it counted")
	default:
		return nil, nil
	}
	_, corrected, err := a.run(ctx, held, outcome.Conforming())
	if err != nil {
		return nil, failedAs("when it is corrected", err)
	}
	corrected.Rows = corrected.Rows.Named(lists.Map(today.Columns, func(c api.Column) string { return c.Name }))
	return &pair{today, corrected, q.Shape.IsSorted()}, nil
}

// underMetric compares the definition that the query has used with the present one.
func (a *attempt) underMetric(ctx context.Context, used api.MetricVersion, present api.Metric) (*pair, error) {
	recorded := a.stored.Beneath[used.MetricID]
	asItWas, err := a.source.AsItWas(ctx, used, recorded)
	if err != nil {
		return nil, err
	}
	view, err := a.Catalog.ViewOf(ctx, asItWas, a.Grantee(), a.stored.Tables...)
	if err != nil {
		return nil, err
	}
	if view.MetricsCalled(ctx, used.MetricID) == nil {
		return nil, fault.New(fault.InvalidConfig, "version %s of the metric can no longer be computed", used.Version)
	}
	now, err := view.BeneathMetric(ctx, used.MetricID)
	switch {
	case err != nil:
		return nil, err
	case a.stored.Counted != nil && !slices.Equal(now.Definitions, recorded), a.stored.Counted == nil && now.Definitions != nil && used.Version != present.Version:
		return nil, fault.New(fault.InputChanged, "a view beneath the metric may have changed, and its old form cannot be run")
	case used.Version == present.Version:
		return nil, nil
	default:
		return a.under(ctx, asItWas, a.source)
	}
}
