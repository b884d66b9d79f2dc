package publish

import (
	"context"
	"encoding/json"
	"html/template"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/chart"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/report/render"
)

var readChart = caller.NewAction("read_chart", caller.Looks)

// RenderChart returns a chart as a part of a page, or nothing if only its picture can be shown.
func RenderChart(ctx context.Context, run *caller.Run, ref string, link func(ref string) string) (template.HTML, error) {
	return caller.Logged(ctx, run, readChart, caller.ByRef{Ref: ref}, func(c *caller.Call) (template.HTML, error) {
		a, err := c.Whole(ctx, ref)
		if err != nil {
			return "", err
		}
		lineage, err := c.Store.Ancestry(ctx, a)
		if err != nil {
			return "", err
		}
		if drawn := chartOf(ctx, c, lineage); drawn != nil {
			return drawn.HTML(link)
		}
		return "", nil
	})
}

// SuggestChart is [chart.Suggest] for a stored table.
func SuggestChart(ctx context.Context, run *caller.Run, ref string) (*api.ChartRequest, error) {
	return caller.Logged(ctx, run, readChart, caller.ByRef{Ref: ref}, func(c *caller.Call) (*api.ChartRequest, error) {
		a, err := c.Whole(ctx, ref)
		if err != nil {
			return nil, err
		}
		rows, err := a.Rows(ctx)
		if rows == nil {
			return nil, err
		}
		suggested := chart.Suggest(rows)
		if suggested != nil {
			suggested.Ref = a.Ref
		}
		return suggested, nil
	})
}

// addCharts adds those that the page can draw from their tables.
func addCharts(ctx context.Context, c *caller.Call, view *render.View) {
	view.Charts = map[string]*render.Chart{}
	for _, cited := range view.Citations {
		if _, isDone := view.Charts[cited.Ref]; cited.Picture && !isDone {
			view.Charts[cited.Ref] = chartOf(ctx, c, view.Sources[cited.Ref].Lineage)
		}
	}
}

// chartOf takes the lineage of a picture that has been authorised. It returns nil unless make_chart drew that,
// and its table can still be drawn.
func chartOf(ctx context.Context, c *caller.Call, lineage []*evidence.Artifact) *render.Chart {
	named := func(ref string) *evidence.Artifact {
		if i := slices.IndexFunc(lineage, func(a *evidence.Artifact) bool { return a.Ref == ref }); i >= 0 {
			return lineage[i]
		}
		return lineage[0]
	}
	step := named(lineage[0].Step)
	var request api.ChartRequest
	if lineage[0].Gone || json.Unmarshal(step.Chart, &request) != nil {
		return nil
	}
	data := named(step.Inputs[0].Ref)
	rows, err := c.Store.LoadRows(ctx, data)
	if err != nil || rows == nil {
		return nil
	}
	drawn, err := chart.New(rows, request)
	if err != nil {
		return nil
	}
	drawn.IsTruncated = data.Truncated
	return &render.Chart{Chart: drawn, Table: data.Ref}
}
