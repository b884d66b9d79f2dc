package rerun

import (
	"context"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/query"
	"github.com/rowseal/rowseal/internal/derive/replay"
	"github.com/rowseal/rowseal/internal/evidence"
)

func (m Makers) renewQuery(ctx context.Context, c *caller.Call, stored *evidence.Artifact, inputs []api.NamedRef) (*derive.Product, error) {
	request, err := query.RequestOf(c.Run, stored)
	if err != nil {
		return nil, err
	}
	request.Inputs = inputs
	return m.Queries.Execute(ctx, c.OnBehalfOf(stored.Principal), request)
}

// replayed is a query that has run again, beside the verdict on that. It has no product if it failed.
type replayed struct {
	replay.Verdict
	query   *query.Reviewed
	product *derive.Product
}

func (m Makers) replayQuery(ctx context.Context, c *caller.Call, stored *evidence.Artifact, inputs []derive.Input) (none replayed, _ error) {
	before, err := stored.Rows(ctx)
	if err != nil {
		return none, err
	}
	request, err := query.RequestOf(c.Run, stored)
	if err != nil {
		return none, err
	}
	c = c.On(stored.AsOf)
	maker := c.OnBehalfOf(stored.Principal)
	var q *query.Reviewed
	if stored.Sealed {
		q, err = m.Queries.ReviewOver(ctx, c, request, inputs)
	} else {
		q, err = m.Queries.Review(ctx, maker, request)
	}
	if err != nil {
		return none, err
	}
	q.Replayed = true
	again, err := m.Queries.Produce(ctx, maker, q)
	if query.IsMistake(err) {
		return replayed{Verdict: replay.Verdict{Differences: []string{"the query now fails with " + fault.From(err).Error()}}}, nil
	}
	if err != nil {
		return none, err
	}
	if again.Truncated && again.Rows.Len() < before.Len() {
		return none, fault.New(fault.InvalidArgument, "%s has %d rows, which is over today's cap", stored.Ref, before.Len()).
			WithHint("Raise it with --max-rows.")
	}
	reading := replay.Reading{Written: q.Shape, Sent: q.View.Shape(q.Query.SQL()), Functions: q.View.Grammar().Functions}
	switch {
	case stored.Sealed: // it had the same inputs, and so all that it inherits
		again.Reads, again.MetricContext = stored.Reads, stored.MetricContext
	case stored.Reading == nil:
		for i, t := range q.View.Reads(q.Query) {
			if t.Indirect {
				reading.Views = append(reading.Views, t.String())
			}
			if i < len(stored.Reads) && t.Grant.Is(stored.Reads[i].Grant) { // an older record has another hash of the same grant
				again.Reads[i].Grant, again.Reads[i].Basis = stored.Reads[i].Grant, stored.Reads[i].Basis
			}
		}
	}
	return replayed{replay.Query(&stored.Record, &again.Record, before, again.Rows, reading), q, again}, nil
}
