package query

import (
	"context"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/engine"
)

var validate = caller.NewAction("validate_sql", caller.Reviews)

// Validate reviews a query without running it.
func (m *Maker) Validate(ctx context.Context, run *caller.Run, request Request) (*api.Validation, error) {
	return m.approve(ctx, run, request, func(q *Reviewed, approval *api.Validation) (err error) {
		planner, plans := q.View.Engine.(engine.Planner)
		if !plans {
			return nil
		}
		ctx, cancel := m.timeLeft(ctx, q)
		defer cancel()
		approval.Cost, err = engine.Promptly(ctx, func() (float64, error) { return planner.Cost(ctx, q.Query) })
		// A mistake is for running to report, as on any engine, and with its care for what is private.
		if IsMistake(err) {
			return nil
		}
		return err
	})
}

// Rehearse is [Maker.Validate], and also has the engine find the query's columns and types. It fetches no row.
func (m *Maker) Rehearse(ctx context.Context, run *caller.Run, request Request) (*api.Validation, error) {
	return m.approve(ctx, run, request, func(q *Reviewed, _ *api.Validation) error {
		ctx, cancel := m.timeLeft(ctx, q)
		defer cancel()
		err := q.View.Source.Queue.Do(ctx, run.Principal, run.MaxWait, func(ctx context.Context) error {
			_, err := q.View.Probe(ctx, "SELECT 1 FROM ("+q.Query.Logical()+") AS rehearsed LIMIT 0")
			return err
		})
		// The guard may refuse the wrapping, and MySQL two columns of one name within it. Neither is the query's own fault.
		failure := fault.From(err)
		if failure == nil || !slices.Contains(ownFaults, failure.Code) || strings.Contains(failure.Message, "Duplicate column") {
			return nil
		}
		return placedIn(request.SQL, failure)
	})
}

// placedIn moves an error from its place in a wrapped query to the same words in the caller's own text.
func placedIn(sql string, failure *fault.Error) *fault.Error {
	moved := fault.New(failure.Code, "%s", failure.Message).WithHint("%s", failure.Hint)
	if failure.Excerpt == nil || failure.Excerpt.At == "" {
		return moved
	}
	before, at := failure.Excerpt.Before, failure.Excerpt.At
	for cut := range len(before) + 1 { // the more of what comes before is the same, the surer the place
		if start := strings.Index(sql, before[cut:]+at); start >= 0 {
			start += len(before) - cut
			return moved.At(sql, start, start+len(at))
		}
	}
	return moved
}

var ownFaults = []fault.Code{fault.ColumnNotFound, fault.QueryFailed, fault.SourceUnavailable, fault.Busy, fault.Cancelled}

// approve has the guard review a query, and then asks the engine about it.
func (m *Maker) approve(ctx context.Context, run *caller.Run, request Request, askEngine func(*Reviewed, *api.Validation) error) (*api.Validation, error) {
	return caller.Logged(ctx, run, validate, request, func(c *caller.Call) (*api.Validation, error) {
		d := derive.Begin(c, request.AllowTruncated)
		defer d.End()
		q, err := m.reviewWithInputs(ctx, d, request)
		if err != nil {
			return nil, err
		}
		approval := ApprovalOf(q.Query)
		err = askEngine(q, approval)
		if slices.ContainsFunc(q.View.Reads(q.Query), (*catalog.Table).IsFiltered) { // the cost would count the hidden rows
			approval.Cost = 0
		}
		return approval, err
	})
}

// IsMistake reports whether an engine has found fault with a query that the guard approved.
func IsMistake(err error) bool {
	failure := fault.From(err)
	return failure != nil && (failure.Code == fault.QueryFailed || failure.Code == fault.ColumnNotFound)
}
