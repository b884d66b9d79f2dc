package script

import (
	"context"
	"encoding/json"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/chart"
	"github.com/rowseal/rowseal/internal/sandbox"
)

// Chart is a step that drew one, and the same as Vega-Lite.
type Chart struct {
	*derive.Product
	Spec json.RawMessage
}

var makeChart = caller.NewAction("make_chart", caller.Acts)

// Chart lays a stored table out, and has the sandbox paint it.
func (m *Maker) Chart(ctx context.Context, run *caller.Run, request api.ChartRequest) (*Chart, error) {
	return caller.Logged(ctx, run, makeChart, request, func(c *caller.Call) (*Chart, error) {
		asked, _ := json.Marshal(request) // chart.New refuses the only thing that fails here, a line that is no number
		// A partial table may be drawn: the chart is marked as truncated, like all that derives from it.
		s := m.begin(c, api.PythonRequest{Inputs: []api.NamedRef{{Name: "data", Ref: request.Ref}}, AllowTruncated: true}, Origin{Chart: asked})
		defer s.End()
		if err := s.Load(ctx, s.request.Inputs, m.Timeout); err != nil {
			return nil, err
		}
		rows, err := s.Inputs[0].Table(ctx)
		if err != nil {
			return nil, err
		}
		drawn, err := chart.New(rows, request)
		if err != nil {
			return nil, err
		}
		drawn.IsTruncated = s.Inputs[0].Truncated
		s.request.Code = drawn.Script()
		outcome, err := m.Rehearse(ctx, run, &sandbox.Job{Code: s.request.Code}, nil)
		if err != nil {
			return nil, err
		}
		product, err := s.commit(ctx, outcome)
		return &Chart{product, drawn.Spec()}, err
	})
}
