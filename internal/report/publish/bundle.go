package publish

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/bundle"
	"github.com/rowseal/rowseal/internal/report/render"
)

// bundled returns a report and all that it came from, as the caller is shown them. Each follows those that it was made from.
func bundled(ctx context.Context, c *caller.Call, report *evidence.Artifact) (all []*evidence.Artifact, _ error) {
	lineage, err := c.Store.Ancestry(ctx, report)
	if err != nil {
		return nil, err
	}
	for _, a := range lineage {
		shown, err := c.Record(ctx, a.Ref)
		if err != nil {
			return nil, err
		}
		all = append(all, shown)
	}
	slices.SortFunc(all, func(a, b *evidence.Artifact) int { return cmp.Compare(a.Position, b.Position) })
	var ordered []*evidence.Artifact
	var add func(a *evidence.Artifact)
	add = func(a *evidence.Artifact) {
		if slices.Contains(ordered, a) {
			return
		}
		for _, parent := range lists.Filter(all, func(other *evidence.Artifact) bool { return slices.Contains(a.Parents(), other.Ref) }) {
			add(parent)
		}
		ordered = append(ordered, a)
	}
	add(all[len(all)-1])
	return ordered, nil
}

// Contents says which results the bundle of a report would hold.
func Contents(ctx context.Context, run *caller.Run, ref string) (*api.Bundled, error) {
	return caller.Logged(ctx, run, readReport, caller.ByRef{Ref: ref}, func(c *caller.Call) (*api.Bundled, error) {
		report, err := c.Record(ctx, ref)
		if err != nil {
			return nil, err
		}
		all, err := bundled(ctx, c, report)
		contents := &api.Bundled{Results: []api.BundledResult{}}
		for _, a := range lists.Filter(all, func(a *evidence.Artifact) bool { return a.Ref != ref }) {
			columns := lists.Map(a.Columns, func(column api.Column) string { return column.Name })
			contents.Results = append(contents.Results, api.BundledResult{Ref: a.Ref, Kind: a.Kind, About: a.Summary().About, Size: a.Size, Rows: a.RowCount, Columns: columns})
		}
		return contents, err
	})
}

func writeBundle(ctx context.Context, c *caller.Call, view *render.View, w io.Writer) (err error) {
	b := bundle.Bundle{Heading: bundle.Heading{Report: view.Stored.Ref, Signed: evidence.Now(), By: c.Principal, Status: view.Stored.Status}}
	b.Definitions = lists.Union(nil, lists.Map(view.Beneath, func(beneath render.Beneath) api.Definition { return beneath.Definition })...)
	b.Artifacts, err = bundled(ctx, c, view.Stored)
	if err != nil {
		return err
	}
	size := int64(0)
	for _, a := range b.Artifacts {
		size += a.Size
		if size > bundle.MostBytes {
			return fault.New(fault.OutputLimit, "a bundle may have %d MB", bundle.MostBytes>>20).WithHint("Aggregate more in SQL, and publish the report anew.")
		}
		if err := c.Store.Load(ctx, a); err != nil {
			return err
		}
	}
	var page bytes.Buffer
	if err := view.WritePage(&page); err != nil {
		return err
	}
	b.Page = page.Bytes()
	key, err := c.Store.SigningKey(ctx)
	if err != nil {
		return err
	}
	return b.Write(w, key)
}
