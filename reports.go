package rowseal

import (
	"context"
	"html/template"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report"
	"github.com/rowseal/rowseal/internal/report/publish"
)

// ReportRequest is a text in which {{REF#PATH}} cites a value. docs/reports.md has the rules.
type ReportRequest struct {
	Markdown string `json:"markdown"`
	// Question is what a person asked. Its numbers may be repeated, so a model must not be the one to set it.
	Question string `json:"-"`
	// Explanations is a pointer so that requests can be compared.
	Explanations *[]Explanation `json:"explanations,omitempty" jsonschema_description:"Why a cited result is right despite a doubt. The reader sees both."`
	// HoldDoubted refuses, with [fault.Doubted], a report that has a doubt and no explanation of it.
	HoldDoubted bool `json:"-"`
}

// Explanation is what an author says of the doubt with a Code on the result Ref.
type Explanation struct {
	Ref    string `json:"ref"`
	Code   string `json:"code"`
	Reason string `json:"reason"`
}

// Report is a published report.
type Report struct {
	Ref string `json:"report_ref"`
	// Text is Markdown with the values filled in, and notes on those that need one.
	Text string `json:"text"`
	// Page is set when it is published: its URL under [RunOptions.ServerURL], or else the path of its HTML file.
	Page    string `json:"page,omitempty"`
	Version int    `json:"version"`
	// Latest is the ref of the newest version, where that is another.
	Latest string `json:"latest,omitempty"`
	Status
	// Cites lists the artifacts that the values came from.
	Cites    []string        `json:"cites"`
	Warnings []fault.Warning `json:"warnings"`
	// Previous is the version that a refresh made this one from, and Moved what differs from it.
	Previous string `json:"previous,omitempty"`
	Moved    []Move `json:"moved,omitempty"`
}

// Refresh is a new version of a report, with the values that Moved.
type Refresh struct {
	*Report
	Previous string `json:"previous"`
	Moved    []Move `json:"moved"`
}

// Move is a citation whose value is not what it was.
type Move struct {
	Line   int      `json:"line"`
	Ref    string   `json:"ref"`
	Path   string   `json:"path,omitempty"`
	Labels []string `json:"labels,omitempty"`
	Before string   `json:"before"`
	After  string   `json:"after"`
}

// PublishReport fills in a text's citations from evidence, and stores it. It refuses a text with a
// number of its author's own. What the report cites no longer expires.
func (r *Run) PublishReport(ctx context.Context, request ReportRequest) (*Report, error) {
	internal := publish.Request{Markdown: request.Markdown, Question: request.Question, HoldDoubted: request.HoldDoubted}
	if request.Explanations != nil {
		internal.Explanations = lists.Map(*request.Explanations, func(e Explanation) report.Explanation { return report.Explanation(e) })
	}
	published, err := publish.Publish(ctx, r.run, internal)
	if err != nil {
		return nil, err
	}
	return reportOf(published), nil
}

// ReadReport returns a report as it was published, and what has become of it.
func (r *Run) ReadReport(ctx context.Context, ref string) (*Report, error) {
	stored, err := publish.Read(ctx, r.run, ref)
	if err != nil {
		return nil, err
	}
	return reportOf(stored), nil
}

// RenderReport returns a report and its evidence as a part of a page. link gives the address of an artifact's own page.
func (r *Run) RenderReport(ctx context.Context, ref string, link func(ref string) string) (template.HTML, error) {
	return r.RenderReportWith(ctx, ref, Rendering{Link: link})
}

// Rendering fits a report into a page.
type Rendering struct {
	// Link, if it is set, gives the address of an artifact's own page.
	Link func(ref string) string
	// Prefix starts each of its IDs, so that a page can have several reports.
	Prefix string
	// Language is en or zh, for the words around the report. The default is the report's own.
	Language string
}

// RenderReportWith is [Run.RenderReport] with more choices.
func (r *Run) RenderReportWith(ctx context.Context, ref string, how Rendering) (template.HTML, error) {
	return publish.Render(ctx, r.run, ref, report.Rendering(how))
}

// RefreshReport runs all that a report came from again, on today's data and under its maker's
// present grant, and publishes the same text as a new version. The old one stays as it is.
func (r *Run) RefreshReport(ctx context.Context, ref string) (*Refresh, error) {
	next, err := publish.Refresh(ctx, r.run, r.service.makers, ref)
	if err != nil {
		return nil, err
	}
	public := reportOf(next)
	return &Refresh{Report: public, Previous: public.Previous, Moved: public.Moved}, nil
}

// RetireReport ends one version's hold on what it cites, which may then expire. Its text stays.
func (r *Run) RetireReport(ctx context.Context, ref string) (*ArtifactSummary, error) {
	retired, err := publish.Retire(ctx, r.run, ref)
	if err != nil {
		return nil, err
	}
	return new(summarize(retired.Artifact)), nil
}

func reportOf(r *publish.Report) *Report {
	public := &Report{Ref: r.Ref, Text: r.Text.Text(), Page: r.Page, Version: r.Version, Status: Status(r.Status)}
	public.Cites, public.Warnings = append([]string{}, r.Cites...), slices.Clone(r.Warnings)
	public.Previous, public.Moved = r.Text.Previous, lists.Map(r.Text.Moved, func(m report.Move) Move { return Move(m) })
	if r.Latest != r.Ref {
		public.Latest = r.Latest
	}
	return public
}
