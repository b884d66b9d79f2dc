package query

import (
	"cmp"
	"context"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

var readFile = caller.NewAction("read_file", caller.Acts)

// usualLines is how many a page of a data file has, unless the caller says. That of a document ends at its size.
const usualLines, mostLines = 40, 1000

// Lines returns a page of a file as it is.
func (m *Maker) Lines(ctx context.Context, run *caller.Run, request api.FileRequest) (*api.FileLines, error) {
	return caller.Logged(ctx, run, readFile, request, func(*caller.Call) (*api.FileLines, error) {
		if request.Offset < 0 || request.Limit < 0 {
			return nil, fault.New(fault.InvalidArgument, "offset and limit must not be negative")
		}
		found, err := findFiles(ctx, run, request.Source, request.Path, api.TableSettings{Sheet: request.Sheet, FileFormat: api.FileFormat{Encoding: request.Encoding}})
		if err != nil {
			return nil, err
		}
		f := found.files[0]
		if len(found.files) > 1 {
			names := lists.Map(found.files, func(f *catalog.File) string { return f.Name })
			return nil, fault.New(fault.InvalidArgument, "%d files match, and only one can be shown", len(names)).WithChoices("Give one of", names)
		}
		if request.Limit == 0 && f.Tables() != nil {
			request.Limit = usualLines
		}
		request.Sheet, request.Limit = found.sheet.Name, min(cmp.Or(request.Limit, mostLines), mostLines)
		ctx, cancel := engine.WithTimeout(ctx, m.Timeout)
		defer cancel()
		lines, err := f.Lines(ctx, request)
		lines.Path, lines.Sheet, lines.Sheets, lines.Lines = f.Name, request.Sheet, f.SheetNames(), append([]api.Line{}, lines.Lines...)
		return &lines, err
	})
}

// foundFiles are those that a call of read_file means. pattern is empty if it names one.
type foundFiles struct {
	source  *catalog.Source
	files   []*catalog.File
	pattern string
	sheet   ingest.Sheet
}

func findFiles(ctx context.Context, run *caller.Run, source, path string, settings api.TableSettings) (found foundFiles, err error) {
	if failure := fault.From(ingest.CheckFormat(ingest.Format(settings.FileFormat))); failure != nil {
		return found, fault.New(fault.InvalidArgument, "%s", failure.Message).WithHint("%s", failure.Hint)
	}
	found.source, err = run.FileSource(source)
	if err != nil {
		return found, err
	}
	isPattern := false
	found.files, isPattern, err = run.Catalog.FindFiles(ctx, found.source, run.Grantee(), path)
	if err != nil {
		return found, err
	}
	if isPattern {
		found.pattern = path
	}
	if f := found.files[0]; f.Use == ingest.ForScripts {
		return found, fault.New(fault.InvalidArgument, "%s has no lines", f.Name).WithHint("Query its table if it has one, or give it to run_python under files.")
	}
	found.sheet, err = found.files[0].Sheet(settings.Sheet)
	return found, err
}

// ReadAsTable reads a part of a file with the caller's settings, and stores the table as a query's result is stored.
func (m *Maker) ReadAsTable(ctx context.Context, run *caller.Run, request api.FileRequest) (*derive.Product, error) {
	return caller.Logged(ctx, run, readFile, request, func(c *caller.Call) (*derive.Product, error) {
		settings := *request.AsTable
		settings.Sheet, settings.Encoding = cmp.Or(settings.Sheet, request.Sheet), cmp.Or(settings.Encoding, request.Encoding)
		if request.Offset != 0 {
			return nil, fault.New(fault.InvalidArgument, "offset is for lines, and not for a table").WithHint("Give as_table a range such as 5:, or header_row.")
		}
		reading := api.FileRequest{Path: cmp.Or(settings.Pattern, request.Path), AsTable: &settings, Numbered: request.Numbered}
		settings.Pattern = ""
		return m.store(ctx, c, Request{SQLRequest: api.SQLRequest{Source: request.Source}, Reading: &reading})
	})
}

// reviewReading reads the files into a table, and approves the query of all its rows.
func (m *Maker) reviewReading(ctx context.Context, run *caller.Run, request Request) (*Reviewed, error) {
	found, err := findFiles(ctx, run, request.Source, request.Reading.Path, *request.Reading.AsTable)
	if err != nil {
		return nil, err
	}
	if len(found.files) > ingest.MostAtOnce {
		return nil, fault.New(fault.InputTooLarge, "%d files match, and one call may read %d", len(found.files), ingest.MostAtOnce).WithHint("Give a narrower pattern.")
	}
	ctx, cancel := engine.WithTimeout(ctx, m.Timeout)
	defer cancel()
	chosen, err := catalog.ReadAs(ctx, found.files, found.pattern, found.sheet, *request.Reading)
	if err != nil {
		return nil, err
	}
	request.SQL = chosen.Query.Logical()
	return &Reviewed{Request: request, View: chosen.View, Query: chosen.Query, chosen: chosen, found: found}, nil
}

// UncheckedConventions is the warning for files that are read as they are, if a query of their tables would be held to a convention.
func (m *Maker) UncheckedConventions(ctx context.Context, sheet string, files ...*catalog.File) []fault.Warning {
	if !m.Doubts || !slices.ContainsFunc(files, func(f *catalog.File) bool { return f.HasConvention(ctx, sheet) }) {
		return nil
	}
	const message = "a file was read as it is, so the conventions of its table were not checked"
	const hint = "Query the table, or keep to the conventions that list_tables gives for it."
	warning := fault.Warning{Code: fault.Unchecked, About: fault.AgainstConvention, Message: message, Hint: hint}
	return []fault.Warning{warning.WithSafeWords(message, hint)}
}

// describeReading takes the place of all that a record says of SQL.
func describeReading(a *evidence.Artifact, q *Reviewed) {
	a.SQL, a.SafeSQL, a.SentSQL, a.Tables, a.Outline, a.Reads = "", "", "", nil, nil, nil
	a.Counted = &api.Counted{Selections: []api.Selection{{Tables: []string{q.Reading.Path}}}}
	settings := *q.Reading.AsTable
	settings.Sheet = q.found.sheet.Name // the first may be another one day
	a.Reading = &api.FileRequest{Path: q.Reading.Path, AsTable: &settings, Numbered: q.Reading.Numbered}
	for i, f := range q.found.files {
		a.Reads = append(a.Reads, evidence.Read{SourceID: q.found.source.ID, File: f.Name, Sheet: settings.Sheet})
		a.Files = append(a.Files, api.FileRead{Path: f.Name, ContentHash: q.chosen.Hashes[i]})
	}
	for _, n := range q.chosen.Report.Notices {
		warning := n.Warning()
		if q.Reading.Numbered {
			warning = fault.Warning{Code: n.Code, Message: n.Message}
		} else if len(n.Columns) < len(a.Columns) {
			warning.Columns = n.Columns
		}
		a.Warnings = append(a.Warnings, warning)
	}
}
