// Package ingest turns files into tables that the DuckDB engine can open. Start with [NewLoader].
//
// A source file is only ever read. Text and workbooks are converted once, into the cache, by a worker process.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Options says what to load.
type Options struct {
	// Paths are data files, and folders whose own data files are meant.
	Paths []string
	// Tables, unless it is nil, names all the tables that may be read.
	Tables []string
	// Format holds for every file. Files overrides it for one, by its name or its table's.
	Format     Format
	Files      map[string]Format
	AsWorkbook AsWorkbook
	// Describe finds the columns of the tables that are read in place.
	Describe func(context.Context, []duckdb.File) ([]duckdb.Description, error)
	Cache    string
	// MaxMemory bounds the conversion of one file, in bytes.
	MaxMemory int64
	Progress  func(string)
}

// AsWorkbook turns an .xls, .xlsb or .ods file into an .xlsx file.
type AsWorkbook func(ctx context.Context, content []byte) ([]byte, error)

// Report says how a table was read.
type Report api.FileReport

func (r *Report) note(format string, args ...any) {
	r.Inferred = append(r.Inferred, fmt.Sprintf(format, args...))
}

func (r *Report) warn(code, format string, args ...any) {
	r.Warnings = append(r.Warnings, fault.Warning{Code: code, Message: r.Name + ": " + fmt.Sprintf(format, args...)})
}

// mostQuoted is how many rows of one kind are quoted.
const mostQuoted = 3

// leaveOut quotes some rows that are no data.
func (r *Report) leaveOut(rows []row) (quotes []string) {
	quotes = lists.Map(rows[:min(len(rows), mostQuoted)], row.quote)
	r.LeftOut = append(slices.Clip(r.LeftOut), quotes...)
	return quotes
}

// warnOfLeaving is for rows that may have been data after all.
func (r *Report) warnOfLeaving(rows []row, format string, args ...any) {
	r.warn("rows_skipped", format, args...)
	r.Warnings[len(r.Warnings)-1].Hint = "Left out: " + strings.Join(r.leaveOut(rows), "; ")
}

// Unreadable is the error for a file that cannot be used.
func Unreadable(path string, cause error) *fault.Error {
	if pathError, ok := errors.AsType[*fs.PathError](cause); ok {
		cause = pathError.Err
	}
	if flaw, ok := errors.AsType[*flaw](cause); ok {
		return fault.New(fault.UnreadableFile, "%s cannot be read: %s", path, flaw.cause).WithHint("%s", flaw.hint)
	}
	return fault.New(fault.UnreadableFile, "%s cannot be read: %v", path, cause)
}

// flaw is a fault in a file's content, which trying again would meet again.
type flaw struct{ cause, hint string }

func (f *flaw) Error() string { return f.cause }

func flawed(hint, format string, args ...any) error { return &flaw{fmt.Sprintf(format, args...), hint} }
