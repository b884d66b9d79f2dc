package rowseal

import (
	"cmp"
	"context"
	"html/template"

	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/report"
)

// RenderReport returns a report and its evidence as a part of a page. link gives the address of an artifact's own page.
func (r *Run) RenderReport(ctx context.Context, ref string, link func(ref string) string) (template.HTML, error) {
	return logged(ctx, r, "read_report", byRef{ref}, func(c *call) (template.HTML, error) {
		stored, _, err := c.report(ctx, ref)
		if err != nil {
			return "", err
		}
		view, err := c.viewOf(ctx, stored)
		if err != nil {
			return "", err
		}
		view.Link = link
		return view.HTML()
	})
}

// viewOf gathers what a report's page shows.
func (c *call) viewOf(ctx context.Context, stored *evidence.Artifact) (*report.View, error) {
	text, textErr := report.Decode(stored.Content)
	latest, latestErr := c.store.Latest(ctx, stored.FirstVersion)
	cited, err := c.records(ctx, stored.Cites)
	view := &report.View{Report: text, Stored: stored, Latest: latest, Sources: map[string]*report.Source{}}
	for i := 0; i < len(cited) && err == nil; i++ {
		view.Sources[cited[i].Ref], err = c.citation(ctx, cited[i])
	}
	return view, cmp.Or(textErr, latestErr, err)
}
