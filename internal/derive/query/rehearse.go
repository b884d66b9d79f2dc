package query

import (
	"context"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/caller"
	"github.com/rowseal/rowseal/internal/derive"
)

// Rehearse is [Maker.Validate], and also has the engine find the query's columns and types. It fetches no row.
func (m *Maker) Rehearse(ctx context.Context, run *caller.Run, request Request) (*Approval, error) {
	return caller.Logged(ctx, run, validate, request, func(c *caller.Call) (*Approval, error) {
		d := derive.Begin(c, request.AllowTruncated)
		defer d.End()
		q, err := m.reviewWithInputs(ctx, d, request)
		if err != nil {
			return nil, err
		}
		ctx, cancel := m.timeLeft(ctx, q)
		defer cancel()
		err = q.View.Source.Queue.Do(ctx, c.Principal, c.MaxWait, func(ctx context.Context) error {
			_, err := q.View.Probe(ctx, "SELECT 1 FROM ("+q.Query.Logical()+") AS rehearsed LIMIT 0")
			return err
		})
		// The guard may refuse the wrapping, and MySQL two columns of one name within it. Neither is the query's own fault.
		failure := fault.From(err)
		if failure == nil || !slices.Contains(ownFaults, failure.Code) || strings.Contains(failure.Message, "Duplicate column") {
			return ApprovalOf(q.Query), nil
		}
		return nil, fault.New(failure.Code, "%s", failure.Message).WithHint("%s", failure.Hint)
	})
}

var ownFaults = []fault.Code{fault.ColumnNotFound, fault.QueryFailed, fault.SourceUnavailable, fault.Busy, fault.Cancelled}
