// Package ingest turns files into tables that the DuckDB engine can open. Start with [Load].
//
// A source file is only ever read. Text and workbooks are converted once, into the cache.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/facts"
)

// Options says what to load.
type Options struct {
	// Paths are data files, and folders whose own data files are meant.
	Paths []string
	// Tables, unless it is nil, names the tables that are wanted.
	Tables []string
	// Format holds for every file. Files overrides it for one, by its name or its table's.
	Format     Format
	Files      map[string]Format
	AsWorkbook AsWorkbook
	Cache      string
	Progress   func(string)
	// Earlier is what the same options gave before. The files that have not changed since are not looked into.
	Earlier *Loaded
}

// AsWorkbook turns an .xls, .xlsb or .ods file into an .xlsx file.
type AsWorkbook func(ctx context.Context, content []byte) ([]byte, error)

// Loaded is the tables of some files, by name.
type Loaded struct {
	Files      []duckdb.File
	Reports    map[string]Report
	Unreadable map[string]*fault.Error

	// versions has each file that was read, by its path. origins has the same by its tables.
	versions, origins map[string]*version
}

// Outdated reports whether the file of any of the tables has changed since it was loaded.
func (l *Loaded) Outdated(tables []string) bool {
	return slices.ContainsFunc(tables, func(table string) bool { return l.origins[table] != nil && !l.origins[table].current() })
}

// Torn reports whether any of the tables is read in place from a file that has changed, so that a query
// may have met two versions of it.
func (l *Loaded) Torn(tables []string) bool {
	return slices.ContainsFunc(tables, func(table string) bool {
		v := l.origins[table]
		return v != nil && v.Parts[0].IsReadInPlace() && !v.current()
	})
}

// Report says how a table was read. It names lines and columns, and quotes no cell.
type Report struct {
	// Name is that of the file, and of the sheet in a workbook.
	Name string `json:"name"`
	// ContentHash is the file's. A Parquet file that is read in place has none.
	ContentHash string   `json:"content_hash,omitempty"`
	Inferred    []string `json:"inferred,omitempty"`
	// Warnings is what was left out or left open.
	Warnings []fault.Warning `json:"warnings,omitempty"`
}

func (r *Report) note(format string, args ...any) {
	r.Inferred = append(r.Inferred, fmt.Sprintf(format, args...))
}

func (r *Report) warn(code, format string, args ...any) {
	r.Warnings = append(r.Warnings, fault.Warning{Code: code, Message: r.Name + ": " + fmt.Sprintf(format, args...)})
}

// Load returns a table for each file or sheet, named after it. A file that cannot be read does not
// stop the others: its error is listed under its table's name. If nothing has changed, it returns Earlier.
func Load(ctx context.Context, options Options) (*Loaded, error) {
	found, err := find(options.Paths)
	if err != nil {
		return nil, err
	}
	groups := options.groups(&found)
	names := tableNames(found.files)
	l := &Loaded{Reports: map[string]Report{}, Unreadable: map[string]*fault.Error{}, versions: map[string]*version{}, origins: map[string]*version{}}
	for key, format := range options.Files {
		isFor := func(path string) bool { return key == filepath.Base(path) || mayName(key, path, names[path]) }
		if format.Pattern == "" && !slices.ContainsFunc(found.files, isFor) {
			l.Unreadable[key] = fault.New(fault.InvalidConfig, "files has settings for %s, which is not among the data",
				key).WithHint("Use the name of the file or of its table.")
		}
	}
	c := converter{Options: options}
	defer c.close()
	for _, path := range found.files {
		if options.Tables == nil || slices.ContainsFunc(options.Tables, func(table string) bool { return mayName(table, path, names[path]) }) {
			l.versions[path], err = c.load(ctx, path, names[path])
		}
		if err != nil {
			return nil, fault.From(err)
		}
	}
	for name, members := range groups {
		if options.Tables == nil || slices.Contains(options.Tables, name) {
			l.versions[groupKey(name)], err = c.loadGroup(ctx, name, members)
		}
		if err != nil {
			return nil, fault.From(err)
		}
	}
	claims := map[string][]part{}
	for _, path := range slices.Sorted(maps.Keys(l.versions)) {
		for _, p := range l.versions[path].Parts {
			if key := facts.FoldASCII(p.Table); options.Tables == nil || slices.Contains(options.Tables, p.Table) {
				claims[key], l.origins[p.Table] = append(claims[key], p), l.versions[path]
			}
		}
	}
	for _, folder := range found.passedOver {
		if name := filepath.Base(folder); options.Tables == nil && claims[facts.FoldASCII(name)] == nil {
			l.Unreadable[name] = fault.New(fault.UnreadableFile, "the subfolder %s has data files, and is passed over", name).
				WithHint("The operator can add it to the source's paths, or make one table of its files with a pattern under files.")
		}
	}
	if options.Earlier != nil && maps.Equal(l.versions, options.Earlier.versions) {
		return options.Earlier, nil
	}
	for _, key := range slices.Sorted(maps.Keys(claims)) {
		switch p := claims[key][0]; {
		case len(claims[key]) > 1:
			l.Unreadable[p.Table] = fault.New(fault.UnreadableFile, "%s and %s would each be the table %s", p.Report.Name, claims[key][1].Report.Name, p.Table).
				WithHint("Rename one, or pass only the files that you mean.")
		case p.Failure != nil:
			l.Unreadable[p.Table] = p.Failure
		default:
			l.Files, l.Reports[p.Table] = append(l.Files, p.File), p.Report
		}
	}
	return l, nil
}

// mayName reports whether table may be that of a file, or of one of its sheets.
func mayName(table, path, name string) bool {
	return table == name || kindOf(path) >= workbookFile && strings.HasPrefix(table, name+"_")
}

// wanted names the tables that a file was to give.
func (o Options) wanted(path, name string) []string {
	if o.Tables == nil {
		return []string{name}
	}
	return slices.DeleteFunc(slices.Clone(o.Tables), func(table string) bool { return !mayName(table, path, name) })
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
