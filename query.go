package rowseal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/table"
)

// reviewed is a query that a view has approved.
type reviewed struct {
	request   SQLRequest
	forScript bool
	view      *catalog.View
	query     *guard.Query
	// spent is the part of the query's time that its review took.
	spent time.Duration
}

func (r *Run) review(ctx context.Context, request SQLRequest, forScript bool) (*reviewed, error) {
	source, err := r.source(request.Source)
	if err != nil {
		return nil, err
	}
	r.service.catalog.Loaded(ctx, source)
	began := time.Now()
	ctx, cancel := engine.WithTimeout(ctx, r.service.config.SQL.Timeout)
	defer cancel()
	view, query, err := r.service.catalog.Review(ctx, source, r.options.Principal, request.SQL, forScript)
	if err != nil {
		return nil, err
	}
	return &reviewed{request: request, forScript: forScript, view: view, query: query, spent: time.Since(began)}, nil
}

// timeLeft bounds what follows a review by the rest of the query's time.
func (r *Run) timeLeft(ctx context.Context, q *reviewed) (context.Context, context.CancelFunc) {
	return engine.WithTimeLeft(ctx, r.service.config.SQL.Timeout, q.spent)
}

// fetch runs a query in its turn. If a file changes beneath it, q becomes the review of the new version.
func (r *Run) fetch(ctx context.Context, q *reviewed) (result *engine.Result, took time.Duration, err error) {
	ctx, cancel := r.timeLeft(ctx, q)
	defer cancel()
	limits := engine.Limits{Timeout: r.service.config.SQL.Timeout, MaxBytes: r.service.config.SQL.MaxResultMB << 20}
	const attempts = 5
	for attempt := 1; ; attempt++ {
		err = q.view.Source.Queue.Do(ctx, r.caller, r.options.MaxWait, func(ctx context.Context) (err error) {
			began := time.Now()
			result, err = q.view.Run(ctx, q.query, limits)
			took = time.Since(began)
			return err
		})
		if !errors.Is(err, catalog.ErrOutdated) || attempt == attempts {
			return result, took, err
		}
		again, err := r.review(ctx, q.request, q.forScript)
		if err != nil {
			return nil, 0, err
		}
		*q = *again
	}
}

// query is the only way to data. The caller fills and stores the artifact before it shows any of the rows.
func (r *Run) query(ctx context.Context, q *reviewed) (*evidence.Artifact, *table.Table, error) {
	result, took, err := r.fetch(ctx, q)
	if err != nil {
		return nil, nil, placeIn(q.request.SQL, fault.From(err))
	}
	asked, view, query, limits := q.request.SQL, q.view, q.query, r.service.config.SQL
	artifact := evidence.OutlineTable(evidence.Ref{Run: r.name, Name: fmt.Sprint("q", r.made.queries.Add(1))}, evidence.KindQuery, result.Table)
	approval := validationOf(query)
	artifact.Source, artifact.Engine, artifact.Tables = view.Source.Name, view.Version, approval.Tables
	artifact.SQL, artifact.SafeSQL, artifact.Warnings = asked, approval.SafeSQL, approval.Warnings
	artifact.Limits = fmt.Appendf(nil, `{"max_rows":%d,"max_result_mb":%d,"timeout_s":%g}`, query.MaxRows(), limits.MaxResultMB, limits.Timeout.Seconds())
	artifact.Usage = &Usage{WallSeconds: took.Round(time.Millisecond).Seconds()}
	if query.SQL() != query.Logical() {
		artifact.SentSQL = query.SQL()
	}
	artifact.Reads = readsOf(view, query)
	for _, t := range view.Reads(query) {
		artifact.Warnings = union(artifact.Warnings, t.Warnings)
	}
	for _, m := range query.Metrics() {
		artifact.MetricContext = append(artifact.MetricContext, MetricVersion{MetricID: m.ID, Version: r.service.config.Metrics[m.ID].Version})
	}
	if artifact.Truncated = result.Truncated; result.Truncated {
		limit := fmt.Sprintf("the cap of %d rows", query.MaxRows())
		if int64(result.Table.Len()) < query.MaxRows() {
			limit = fmt.Sprintf("%d rows by the cap of %d MB", result.Table.Len(), limits.MaxResultMB)
		}
		artifact.Warnings = append(artifact.Warnings, fault.Warning{
			Code: "truncated", Message: "the result was cut at " + limit + ", so totals over it are partial; filter or aggregate in SQL",
		})
	}
	return artifact, result.Table, nil
}

func readsOf(view *catalog.View, query *guard.Query) (reads []evidence.Read) {
	for _, t := range view.Reads(query) {
		reads = append(reads, evidence.Read{SourceID: view.Source.ID, Table: t.String(), Grant: t.Grant.Hash})
	}
	if reads == nil {
		return []evidence.Read{{SourceID: view.Source.ID}}
	}
	return reads
}

// placeIn moves an engine's error from the text that was sent to the text that the caller wrote.
// The excerpt is made anew, since the text that was sent may hold definitions that are not the caller's to see.
func placeIn(sql string, failure *fault.Error) *fault.Error {
	if failure.Excerpt == nil {
		return failure
	}
	before, at := strings.TrimPrefix(failure.Excerpt.Before, "…"), failure.Excerpt.At
	failure.Line, failure.Column, failure.Excerpt = 0, 0, nil
	for i := range before + " " {
		if tail := before[min(i, len(before)):]; strings.Count(sql, tail+at) == 1 {
			start := strings.Index(sql, tail+at) + len(tail)
			return failure.At(sql, start, start+len(at))
		}
	}
	return failure
}
