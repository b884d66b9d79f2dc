// Package publish makes reports from evidence, makes new versions of them, and shows them. Start with [Publish].
// Package report has the rules for their text.
package publish

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/rerun"
	"github.com/rowseal/rowseal/internal/derive/settled"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/drivers"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// Report is a stored report.
type Report struct {
	*evidence.Artifact
	Text *cite.Report
	// Latest is the ref of its newest version that the caller may read.
	Latest string
	// Page is the address or the path of its page, if it has just been published.
	Page string
	// IsShared says that the caller has it only as it was shared with its role.
	IsShared bool
}

var publishReport = caller.NewAction("publish_report", caller.Acts)

// Publish fills in a text's citations, checks it, settles the doubts that are open on them, and stores it.
func Publish(ctx context.Context, run *caller.Run, makers rerun.Makers, request api.ReportRequest) (*Report, error) {
	return caller.Logged(ctx, run, publishReport, request, func(c *caller.Call) (*Report, error) {
		text, err := cite.Parse(request.Markdown, request.Question, request.Readings...)
		if err != nil {
			return nil, err
		}
		sources := map[string]*cite.Source{}
		for _, citation := range text.Citations {
			if citation.Given || sources[citation.Ref] != nil {
				continue
			}
			sources[citation.Ref], err = citable(ctx, c, citation.Ref)
			if err != nil {
				return nil, fault.From(err).At(text.Markdown, citation.Start, citation.End)
			}
		}
		text, err = composeSettled(ctx, c, makers, func() (*cite.Report, error) { return compose(request, sources) })
		if err != nil {
			return nil, err
		}
		if err := text.RequireExplanations(); err != nil && request.HoldDoubted {
			return nil, err
		}
		return commit(ctx, c, text, sources, api.Record{}, gapsIn(ctx, c, makers, sources))
	})
}

func compose(request api.ReportRequest, sources map[string]*cite.Source) (*cite.Report, error) {
	text, err := cite.Parse(request.Markdown, request.Question, request.Readings...)
	if err != nil {
		return nil, err
	}
	if err := text.Explain(request.Explanations, sources); err != nil {
		return nil, err
	}
	return text, report.Compose(text, sources)
}

func citable(ctx context.Context, c *caller.Call, ref string) (*cite.Source, error) {
	a, err := c.Usable(ctx, ref)
	if err != nil {
		return nil, err
	}
	return sourceOf(ctx, c, a)
}

// sourceOf adds its lineage to an artifact that has been authorised, and its content unless that has expired.
func sourceOf(ctx context.Context, c *caller.Call, a *evidence.Artifact) (*cite.Source, error) {
	lineage, err := c.Store.Ancestry(ctx, a)
	if err != nil {
		return nil, err
	}
	for _, step := range lineage {
		outlineIfOld(step)
	}
	if err := settled.UpdateIn(ctx, c.Store, lineage, nil); err != nil {
		return nil, err
	}
	source := &cite.Source{Artifact: a, Lineage: lineage}
	if !a.Gone {
		source.Table, err = c.Store.LoadRows(ctx, a)
	}
	return source, err
}

// outlineIfOld reads the query of a record that an earlier release stored without its outline.
func outlineIfOld(a *evidence.Artifact) {
	engineName := strings.Replace(a.Engine, "MariaDB", "MySQL", 1)
	i := slices.IndexFunc(drivers.All, func(d *engine.Driver) bool { return strings.HasPrefix(engineName, d.Title) })
	if a.Outline != nil || a.SQL == "" || i < 0 {
		return
	}
	names := lists.Map(a.Columns, func(column api.Column) string { return column.Name })
	a.Outline = shape.Reader{Grammar: drivers.All[i].Dialect.Grammar()}.Read(a.SQL).Outline(names)
}

// commit stores a report as the next version of one, or as a first if that is zero.
func commit(ctx context.Context, c *caller.Call, text *cite.Report, sources map[string]*cite.Source, of api.Record, gaps []gap) (*Report, error) {
	content, err := json.Marshal(text)
	if err != nil {
		return nil, err
	}
	a := evidence.New(c.NextRef("report"), api.KindReport, cite.MediaType, content)
	a.Name, a.Question, a.Cites = text.Title(), text.Question, text.Refs()
	a.FirstVersion, a.EditionOf, a.Shortfalls = cmp.Or(of.FirstVersion, a.Ref), of.EditionOf, shortfallsOf(gaps)
	for _, ref := range a.Cites {
		derive.Inherit(a, sources[ref].Artifact)
	}
	a.Warnings = text.Notes // which say what its reader must know of the inherited ones
	if err := c.Keep(ctx, a); err != nil {
		return nil, err
	}
	published := &Report{Artifact: a, Text: text, Latest: a.Ref}
	published.deliver(ctx, c)
	return published, nil
}
