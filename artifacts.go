package rowseal

import (
	"context"
	"io"

	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/evidence/browse"
	"github.com/rowseal/rowseal/internal/evidence/upkeep"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Artifact is a stored result whose hashes have been checked.
type Artifact struct {
	Record
	Status
	// Rows, Partial, Summary and Note are those of a [Preview], for a table.
	Rows    [][]any         `json:"rows,omitzero"`
	Offset  int             `json:"offset,omitempty"`
	Partial bool            `json:"partial_preview,omitempty"`
	Summary []ColumnSummary `json:"column_summary,omitempty"`
	Note    string          `json:"preview_note,omitempty"`
	// Result is that of a step whose result is not a table.
	Result *Result `json:"result,omitempty"`
	// Text is that of a report.
	Text string `json:"text,omitempty"`
	// IsShared says that the caller has this report only as it was shared with its role.
	IsShared bool `json:"shared,omitempty"`
	// Content is the stored bytes, of the record's MediaType.
	Content []byte `json:"-"`
}

// ReadArtifact returns an artifact with its provenance. One that was retracted says so.
func (r *Run) ReadArtifact(ctx context.Context, request ReadRequest) (*Artifact, error) {
	shown, err := browse.Read(ctx, r.run, request)
	if err != nil {
		return nil, err
	}
	a := &Artifact{Record: *shown.Public(), Status: shown.Status, Text: shown.Text, Content: shown.Content, IsShared: shown.IsShared}
	if shown.IsShared {
		a.Content, a.Reads = nil, nil
	}
	switch {
	case shown.Rows != nil:
		page := r.preview(shown.Rows, request.Offset, request.Limit)
		a.Rows, a.Offset = page.Rows, request.Offset
		a.Partial, a.Summary, a.Note = page.Partial, page.Summary, page.Note
	case shown.ResultType != "" && !request.RecordOnly:
		a.Result = resultOf(shown.Artifact)
	}
	return a, nil
}

// ExportArtifact writes the whole of an artifact to w, and returns its record. format is a file
// extension without the dot: csv, json, parquet or xlsx for a table; html, md or json for a report;
// and for anything else the one that fits what is stored.
func (r *Run) ExportArtifact(ctx context.Context, ref, format string, w io.Writer) (*Record, error) {
	a, err := browse.Export(ctx, r.run, ref, format, w)
	if err != nil {
		return nil, err
	}
	return a.Public(), nil
}

// Formats lists those that [Run.ExportArtifact] takes for this artifact.
func (a *Artifact) Formats() []string {
	return browse.Formats(&a.Record)
}

// ListArtifacts lists those that the run may read, latest first.
func (r *Run) ListArtifacts(ctx context.Context, request ListRequest) (*ArtifactList, error) {
	return browse.List(ctx, r.run, request)
}

// SearchArtifacts finds the reports and results that the run may read and that have at least half of some words, best first.
func (r *Run) SearchArtifacts(ctx context.Context, request SearchRequest) (*ArtifactList, error) {
	return browse.Search(ctx, r.run, request)
}

// Lineage returns the tree above and below an artifact, less what the run may not read.
func (r *Run) Lineage(ctx context.Context, ref string) (*Lineage, error) {
	return browse.Lineage(ctx, r.run, ref)
}

// Replay says whether an artifact came out the same when it was made again.
type Replay struct {
	Same        bool     `json:"same"`
	Differences []string `json:"differences,omitempty"`
	// Notes give likely causes, and what limits the comparison.
	Notes []string `json:"notes,omitempty"`
}

// Replay runs a step again on its stored inputs, a query again on its source, or for a report all
// of those behind it. It stores nothing.
func (r *Run) Replay(ctx context.Context, ref string) (*Replay, error) {
	verdict, err := r.service.makers.Replay(ctx, r.run, ref)
	if err != nil {
		return nil, err
	}
	return &Replay{Same: verdict.Differences == nil, Differences: verdict.Differences, Notes: verdict.Notes}, nil
}

// Retract marks an artifact as wrong, with all that was derived from it, and lists those that the
// run may read. They can still be looked at, and can no longer be used or cited.
func (r *Run) Retract(ctx context.Context, ref, reason string) (*ArtifactList, error) {
	return r.RetractAll(ctx, []string{ref}, reason)
}

// RetractAll is [Run.Retract] for several, all or none.
func (r *Run) RetractAll(ctx context.Context, refs []string, reason string) (*ArtifactList, error) {
	marked, err := upkeep.Retract(ctx, r.run, reason, refs...)
	if err != nil {
		return nil, err
	}
	return &ArtifactList{Artifacts: lists.Map(marked, (*evidence.Artifact).Summary)}, nil
}
