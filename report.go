package rowseal

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/report"
)

// ReportRequest is a text in which {{REF#PATH}} cites a value. docs/reports.md has the rules.
type ReportRequest struct {
	Markdown string `json:"markdown"`
	// Question is what a person asked. Its numbers may be repeated, so a model must not be the one to set it.
	Question string `json:"-"`
}

// Report is a published report.
type Report struct {
	Ref string `json:"report_ref"`
	// Text is Markdown with the values filled in, and notes on those that need one.
	Text    string `json:"text"`
	Version int    `json:"version"`
	// Latest is the ref of the newest version, where that is another.
	Latest string `json:"latest,omitempty"`
	Status
	// Cites lists the artifacts that the values came from.
	Cites    []string        `json:"cites"`
	Warnings []fault.Warning `json:"warnings"`
}

// PublishReport fills in a text's citations from evidence, and stores it. It refuses a text with a
// number of its author's own. What the report cites no longer expires.
func (r *Run) PublishReport(ctx context.Context, request ReportRequest) (*Report, error) {
	return logged(ctx, r, "publish_report", request, func(c *call) (*Report, error) {
		text, err := report.Parse(request.Markdown, request.Question)
		if err != nil {
			return nil, err
		}
		sources := map[string]*report.Source{}
		for _, citation := range text.Citations {
			if sources[citation.Ref] != nil {
				continue
			}
			if sources[citation.Ref], err = c.citable(ctx, citation.Ref); err != nil {
				return nil, fault.From(err).At(text.Markdown, citation.Start, citation.End)
			}
		}
		if err := text.Fill(sources); err != nil {
			return nil, err
		}
		if err := text.Check(sources, func() []*report.Source { return c.recent(ctx, sources) }); err != nil {
			return nil, err
		}
		return c.publish(ctx, text, sources, "")
	})
}

func (c *call) citable(ctx context.Context, ref string) (*report.Source, error) {
	stored, err := c.usable(ctx, ref)
	if err != nil {
		return nil, err
	}
	return c.citation(ctx, stored)
}

func (c *call) citation(ctx context.Context, a *evidence.Artifact) (_ *report.Source, err error) {
	source := &report.Source{Artifact: a}
	if source.Lineage, err = c.ancestry(ctx, a); err != nil || a.Gone {
		return source, err
	}
	if a.RowCount == nil {
		return source, c.store.Load(ctx, a)
	}
	source.Table, err = c.rowsOf(ctx, a)
	return source, err
}

// recent gives the caller's latest small results, among which may be the value that a typed number was copied from.
func (c *call) recent(ctx context.Context, cited map[string]*report.Source) (sources []*report.Source) {
	latest, _ := c.store.List(ctx, "", false, math.MaxInt64, 100) // they only improve a hint
	for _, a := range latest {
		if cited[a.Ref] == nil && a.Principal == c.options.Principal && a.Size <= 1<<20 && (a.RowCount != nil || a.ResultType != "") && len(sources) < 30 {
			if source, err := c.citable(ctx, a.Ref); err == nil {
				sources = append(sources, source)
			}
		}
	}
	return sources
}

// publish stores a report as the next version after firstVersion, or as a first.
func (c *call) publish(ctx context.Context, text *report.Report, sources map[string]*report.Source, firstVersion string) (*Report, error) {
	content, err := json.Marshal(text)
	if err != nil {
		return nil, err
	}
	a := evidence.New(evidence.Ref{Run: c.name, Name: fmt.Sprint("report", c.made.reports.Add(1))}, evidence.KindReport, report.MediaType, content)
	a.Name, a.Cites, a.FirstVersion, a.Warnings = text.Title(), text.Refs(), cmp.Or(firstVersion, a.Ref), text.Notes
	for _, ref := range a.Cites {
		cited := sources[ref]
		a.Truncated, a.Reads, a.MetricContext = a.Truncated || cited.Truncated, union(a.Reads, cited.Reads), union(a.MetricContext, cited.MetricContext)
	}
	if err := c.keep(ctx, a); err != nil {
		return nil, err
	}
	return reportOf(a, text, a.Ref), nil
}

func reportOf(a *evidence.Artifact, text *report.Report, latest string) *Report {
	result := &Report{Ref: a.Ref, Text: text.Text(), Version: a.Version, Status: a.Status, Cites: append([]string{}, a.Cites...), Warnings: slices.Clone(a.Warnings)}
	if latest != a.Ref {
		result.Latest = latest
	}
	return result
}

// ReadReport returns a report as it was published, and what has become of it.
func (r *Run) ReadReport(ctx context.Context, ref string) (*Report, error) {
	return logged(ctx, r, "read_report", byRef{ref}, func(c *call) (*Report, error) {
		stored, text, err := c.report(ctx, ref)
		if err != nil {
			return nil, err
		}
		latest, err := c.store.Latest(ctx, stored.FirstVersion)
		return reportOf(stored, text, latest), err
	})
}

// RetireReport ends one version's hold on what it cites, which may then expire. Its text stays.
func (r *Run) RetireReport(ctx context.Context, ref string) (*ArtifactSummary, error) {
	return logged(ctx, r, "retire_report", byRef{ref}, func(c *call) (*ArtifactSummary, error) {
		stored, _, err := c.report(ctx, ref)
		if err == nil {
			err = r.mayChange(stored)
		}
		if err != nil {
			return nil, err
		}
		stored.State = cmp.Or(stored.State, evidence.Retired)
		return new(summarize(stored)), c.commit(c.store.Set(ctx, &c.entry, evidence.Mark{Subject: ref, Kind: evidence.Retired}))
	})
}

func (c *call) report(ctx context.Context, ref string) (*evidence.Artifact, *report.Report, error) {
	stored, err := c.whole(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	if stored.Kind != evidence.KindReport {
		return nil, nil, fault.New(fault.InvalidArgument, "%s is not a report", ref).WithHint("`rowseal report list` shows the reports.")
	}
	text, err := report.Decode(stored.Content)
	return stored, text, err
}
