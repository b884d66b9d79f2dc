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

type queryRecipe struct {
	Makers
	stored *evidence.Artifact
}

func (r queryRecipe) renew(ctx context.Context, c *caller.Call, inputs []api.NamedRef) (*derive.Product, error) {
	request, err := query.RequestOf(c.Run, r.stored)
	if err != nil {
		return nil, err
	}
	request.Inputs = inputs
	return r.Queries.Execute(ctx, c.OnBehalfOf(r.stored.Principal), request)
}

func (r queryRecipe) replay(ctx context.Context, c *caller.Call, inputs []derive.Input) (none replay.Verdict, _ error) {
	before, err := r.stored.Rows(ctx)
	if err != nil {
		return none, err
	}
	request, err := query.RequestOf(c.Run, r.stored)
	if err != nil {
		return none, err
	}
	maker := c.OnBehalfOf(r.stored.Principal)
	var q *query.Reviewed
	if r.stored.Sealed {
		q, err = r.Queries.ReviewOver(ctx, c, request, inputs)
	} else {
		q, err = r.Queries.Review(ctx, maker, request)
	}
	if err != nil {
		return none, err
	}
	q.Replayed = true
	again, err := r.Queries.Produce(ctx, maker, q)
	if query.IsMistake(err) {
		return replay.Verdict{Differences: []string{"the query now fails with " + fault.From(err).Error()}}, nil
	}
	if err != nil {
		return none, err
	}
	if again.Truncated && again.Rows.Len() < before.Len() {
		return none, fault.New(fault.InvalidArgument, "%s has %d rows, which is over today's cap", r.stored.Ref, before.Len()).
			WithHint("Raise it with --max-rows.")
	}
	reading := replay.Reading{Written: q.Shape, Sent: q.View.Shape(q.Query.SQL()), Functions: q.View.Grammar().Functions}
	if r.stored.Sealed { // it had the same inputs, and so all that it inherits
		again.Reads, again.MetricContext = r.stored.Reads, r.stored.MetricContext
		return replay.Query(&r.stored.Record, &again.Record, before, again.Rows, reading), nil
	}
	for i, t := range q.View.Reads(q.Query) {
		if t.Indirect {
			reading.Views = append(reading.Views, t.String())
		}
		if i < len(r.stored.Reads) && t.Grant.Is(r.stored.Reads[i].Grant) { // an older record has another hash of the same grant
			again.Reads[i].Grant, again.Reads[i].Basis = r.stored.Reads[i].Grant, r.stored.Reads[i].Basis
		}
	}
	return replay.Query(&r.stored.Record, &again.Record, before, again.Rows, reading), nil
}
