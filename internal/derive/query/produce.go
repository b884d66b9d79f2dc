package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/rules"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/table"
)

// Produce runs a query. The caller fills and stores the artifact before it shows any of the rows.
func (m *Maker) Produce(ctx context.Context, run *caller.Run, q *Reviewed) (*derive.Product, error) {
	if q.chosen != nil {
		defer q.chosen.Remove()
	}
	result, err := m.fetch(ctx, run, q)
	if err != nil {
		return nil, q.errorAsAsked(placeIn(q.SQL, fault.From(err)))
	}
	for i, name := range q.View.PassedTypes {
		if i < len(result.Table.Columns) {
			result.Table.Columns[i].Type = name
		}
	}
	a := evidence.OutlineTable(run.NextRef("q"), api.KindQuery, result.Table)
	a.Usage = &api.Usage{WallSeconds: result.took.Round(time.Millisecond).Seconds()}
	m.describe(a, q)
	a.Outline = q.Shape.Outline(lists.Map(a.Columns, func(c table.Column) string { return c.Name }))
	result.Table.Filtered = a.Outline.Filters != nil || a.Outline.Limited
	a.Warnings = append(append(a.Warnings, result.notices...), result.doubts.Warnings...)
	a.Trusted = result.doubts.Trusted
	if err := describeMeaning(ctx, a, q, result.doubts); err != nil {
		return nil, err
	}
	if q.chosen != nil {
		describeReading(a, q)
		a.Warnings = append(a.Warnings, m.UncheckedConventions(ctx, q.found.sheet.Name, q.found.files...)...)
	}
	if result.Truncated {
		a.Truncated = true
		a.Warnings = append(a.Warnings, m.truncation(q, result.Table.Len()))
	}
	return &derive.Product{Artifact: a, Rows: result.Table}, nil
}

// fetched is a query's rows, and what the data says against them.
type fetched struct {
	*engine.Result
	took    time.Duration
	doubts  doubt.Outcome
	notices []fault.Warning
}

// fetch runs a query and its probes in one turn. If a file changes beneath it, q becomes the review of the new version.
func (m *Maker) fetch(ctx context.Context, run *caller.Run, q *Reviewed) (result fetched, _ error) {
	ctx, cancel := m.timeLeft(ctx, q)
	defer cancel()
	limits := engine.Limits{Timeout: m.Timeout, MaxBytes: m.MaxResultMB << 20}
	const attempts = 5
	for attempt := 1; ; attempt++ {
		if m.Doubts && !q.Replayed {
			q.View.PrepareChecks(ctx, q.Query)
		}
		err := q.View.Source.Queue.Do(ctx, run.Caller, run.MaxWait, func(ctx context.Context) (err error) {
			began := time.Now()
			if q.Replayed {
				result.Result, err = q.View.Run(ctx, q.Query, limits)
			} else {
				result.Result, q.Bases, err = q.View.RunRecorded(ctx, q.Query, limits)
			}
			result.took = time.Since(began)
			q.Shape = q.View.Shape(q.SQL)
			if err != nil || q.Replayed || q.chosen != nil {
				return err
			}
			result.notices = m.notices(ctx, q, result.Table.Columns)
			if m.Doubts {
				result.doubts = m.raise(ctx, q, result.Result, rules.All, doubt.Effort{Took: result.took})
			}
			return nil
		})
		if !errors.Is(err, catalog.ErrOutdated) || attempt == attempts {
			return result, err
		}
		again, err := m.Review(ctx, run, q.Request)
		if err != nil {
			return result, err
		}
		again.Replayed = q.Replayed
		*q = *again
	}
}

// raise tests a query that has given its rows. The caller holds a place in the source's queue.
func (m *Maker) raise(ctx context.Context, q *Reviewed, result *engine.Result, set rule.Set[*doubt.Pass], effort doubt.Effort) doubt.Outcome {
	effort.Budget = m.DoubtBudget
	subject := doubt.Subject{
		Statement: q.Shape, View: q.View, SQL: q.SQL, Rows: result.Table, IsTruncated: result.Truncated,
		Inputs: q.inputs, Tables: q.View.Reads(q.Query), MetricsCalled: q.View.MetricsCalled,
	}
	if q.OverInputs {
		subject.MetricsCalled = q.metricsBehind
	}
	outcome := doubt.Raise(ctx, set, subject, effort)
	q.warningsAsAsked(outcome.Warnings)
	return outcome
}

// Settle runs some rules to their end, on a query that has just given again what it gave at an earlier time.
func (m *Maker) Settle(ctx context.Context, run *caller.Run, q *Reviewed, again *derive.Product, codes []string, made time.Time) (outcome doubt.Outcome, _ error) {
	open := lists.Filter(rules.All, func(r *doubt.Rule) bool { return slices.Contains(codes, r.Code) })
	effort := doubt.Effort{Took: time.Duration(again.Usage.WallSeconds * float64(time.Second)), Settles: made}
	q.View.PrepareChecks(ctx, q.Query)
	err := q.View.Source.Queue.Do(ctx, run.Caller, run.MaxWait, func(ctx context.Context) error {
		outcome = m.raise(ctx, q, &engine.Result{Table: again.Rows, Truncated: again.Truncated}, open, effort)
		return nil
	})
	return outcome, err
}

func (m *Maker) describe(a *evidence.Artifact, q *Reviewed) {
	approval := ApprovalOf(q.Query)
	a.Source, a.Engine = q.View.Source.Name, q.View.Version
	a.SQL, a.SafeSQL, a.AsOf = q.Asked(), approval.SafeSQL, q.asOf
	if q.Query.SQL() != q.Query.Logical() {
		a.SentSQL = q.Query.SQL()
	}
	a.ByScript, a.Sealed = q.ForScript, q.OverInputs
	a.Limits = fmt.Appendf(nil, `{"max_rows":%d,"max_result_mb":%d,"timeout_s":%g}`, q.Query.MaxRows(), m.MaxResultMB, m.Timeout.Seconds())
	a.Tables, a.Reads = approval.Tables, q.Reads()
	a.Warnings = approval.Warnings
	for _, t := range q.View.Reads(q.Query) {
		a.Warnings = fault.AddWarnings(a.Warnings, t.Warnings...)
	}
}

func (m *Maker) truncation(q *Reviewed, rows int) fault.Warning {
	limit := fmt.Sprintf("the cap of %d rows", q.Query.MaxRows())
	if int64(rows) < q.Query.MaxRows() {
		limit = fmt.Sprintf("%d rows by the cap of %d MB", rows, m.MaxResultMB)
	}
	return fault.Warning{Code: "truncated", Message: "the result was cut at " + limit + ", so totals over it are partial; filter or aggregate in SQL"}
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
