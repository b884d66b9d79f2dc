package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"html/template"
	"io"
	"maps"
	"math"
	"os"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/render"
)

var (
	readReport   = caller.NewAction("read_report", caller.Looks)
	retireReport = caller.NewAction("retire_report", caller.Acts)
)

// Read returns a report as it was published, and what has become of it.
func Read(ctx context.Context, run *caller.Run, ref string) (*Report, error) {
	return caller.Logged(ctx, run, readReport, caller.ByRef{Ref: ref}, func(c *caller.Call) (*Report, error) { return load(ctx, c, ref) })
}

func load(ctx context.Context, c *caller.Call, ref string) (*Report, error) {
	a, isShared, err := c.Published(ctx, ref)
	if err != nil {
		return nil, err
	}
	if isShared {
		return decodeShared(ctx, c, a)
	}
	return decode(ctx, c, a)
}

// decodeShared keeps only what is for those who have the page, and not the results behind it.
func decodeShared(ctx context.Context, c *caller.Call, a *evidence.Artifact) (*Report, error) {
	r, err := decode(ctx, c, a)
	if err != nil {
		return nil, err
	}
	r.IsShared = true
	r.WithholdReasons()
	r.Text.Withhold()
	return r, nil
}

func decode(ctx context.Context, c *caller.Call, a *evidence.Artifact) (*Report, error) {
	if a.Kind != api.KindReport {
		return nil, fault.New(fault.InvalidArgument, "%s is not a report", a.Ref).WithHint("`rowseal report list` shows the reports.")
	}
	text, err := cite.Decode(a.Content)
	if err != nil {
		return nil, err
	}
	newest, err := c.List(ctx, evidence.Filter{VersionsOf: a.FirstVersion}, math.MaxInt64, 1)
	return &Report{Artifact: a, Text: text, Latest: append(newest, a)[0].Ref}, err
}

// Retire ends one version's hold on what it cites.
func Retire(ctx context.Context, run *caller.Run, ref string) (*Report, error) {
	return caller.Logged(ctx, run, retireReport, caller.ByRef{Ref: ref}, func(c *caller.Call) (*Report, error) {
		r, err := load(ctx, c, ref)
		if err != nil {
			return nil, err
		}
		if err := run.RequireMaker(r.Artifact); err != nil {
			return nil, err
		}
		r.State = cmp.Or(r.State, evidence.Retired)
		_ = os.Remove(pagePath(c, ref)) // which would keep what may now expire
		return r, c.Mark(ctx, api.Mark{Subject: ref, Kind: evidence.Retired})
	})
}

// Render returns a report and its evidence as a part of a page.
func Render(ctx context.Context, run *caller.Run, ref string, how api.Rendering) (template.HTML, error) {
	return caller.Logged(ctx, run, readReport, caller.ByRef{Ref: ref}, func(c *caller.Call) (template.HTML, error) {
		r, err := load(ctx, c, ref)
		if err != nil {
			return "", err
		}
		view, err := viewOf(ctx, c, r)
		if err != nil {
			return "", err
		}
		view.Rendering = how
		return view.HTML()
	})
}

// viewOf gathers what a report's page shows.
func viewOf(ctx context.Context, c *caller.Call, r *Report) (_ *render.View, err error) {
	view := &render.View{Report: r.Text, Stored: r.Artifact, Latest: r.Latest, IsShared: r.IsShared}
	view.Sources, err = sourcesOf(ctx, c, r.Cites)
	if err != nil {
		return nil, err
	}
	if r.IsShared {
		for _, source := range view.Sources {
			for _, a := range append(source.Lineage, source.Artifact) {
				a.WithholdReasons()
			}
		}
	}
	addDefinitions(ctx, c, view)
	addCharts(ctx, c, view)
	return view, nil
}

// sourcesOf takes the refs that an authorised report cites.
func sourcesOf(ctx context.Context, c *caller.Call, refs []string) (map[string]*cite.Source, error) {
	cited, err := c.Store.GetAll(ctx, refs)
	sources := map[string]*cite.Source{}
	for i := 0; i < len(cited) && err == nil; i++ {
		sources[cited[i].Ref], err = sourceOf(ctx, c, cited[i])
	}
	return sources, err
}

// addDefinitions adds those beneath the metrics that the reader may be shown.
func addDefinitions(ctx context.Context, c *caller.Call, view *render.View) {
	for _, ref := range view.Refs() {
		for _, query := range view.Sources[ref].Lineage {
			for _, id := range slices.Sorted(maps.Keys(query.Beneath)) {
				for _, d := range query.Beneath[id] {
					if c.MayKnow(ctx, query, d) {
						view.Beneath = lists.Union(view.Beneath, render.Beneath{Ref: ref, Metric: id, Definition: d})
					}
				}
			}
		}
	}
}

func wholeView(ctx context.Context, c *caller.Call, a *evidence.Artifact) (*render.View, error) {
	r, err := decode(ctx, c, a)
	if err != nil {
		return nil, err
	}
	return viewOf(ctx, c, r)
}

// Export writes a report, which has been authorised and loaded, as html, md, xlsx, zip or json.
func Export(ctx context.Context, c *caller.Call, a *evidence.Artifact, format string, w io.Writer) error {
	view, err := wholeView(ctx, c, a)
	if err != nil {
		return err
	}
	switch {
	case format == "html":
		return view.WritePage(w)
	case format == "zip":
		return writeBundle(ctx, c, view, w)
	case format == "xlsx":
		return view.WriteWorkbook(w)
	case format == "md":
		_, err = io.WriteString(w, view.Document())
	case a.Status == api.Status{} && view.Beneath == nil:
		_, err = w.Write(a.Content) // which has the record's hash
	default:
		err = json.NewEncoder(w).Encode(struct {
			api.Status
			*cite.Report
			Beneath []render.Beneath `json:"beneath,omitempty"`
		}{a.Status, view.Report, view.Beneath})
	}
	return err
}

// ExportShared writes a report as its page, or as Markdown, with no more than those get whom it is shared with.
func ExportShared(ctx context.Context, c *caller.Call, a *evidence.Artifact, format string, w io.Writer) error {
	r, err := decodeShared(ctx, c, a)
	if err != nil {
		return err
	}
	view, err := viewOf(ctx, c, r)
	if err != nil {
		return err
	}
	switch format {
	case "html":
		return view.WritePage(w)
	case "md":
		_, err = io.WriteString(w, view.Document())
		return err
	default:
		return fault.New(fault.Forbidden, "%s is shared with you as a page, without the results behind it", a.Ref).WithHint("Export it as html or md.")
	}
}
