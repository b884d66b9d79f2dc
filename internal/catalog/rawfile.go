package catalog

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
)

// File is one that a principal may read as it is, or may at least know of.
type File struct {
	*ingest.File
	// Sheets are those that it may read, and IsWhole says that they are all.
	Sheets  []ingest.Sheet
	IsWhole bool
	view    *View
}

// Files returns the source's files that the principal has, of those that it is known for.
func (v *View) Files() []*File {
	if v.files == nil {
		return nil
	}
	return v.shown(v.files.Found())
}

func (v *View) shown(found []*ingest.File) (files []*File) {
	for _, f := range found {
		if sheets, isWhole := v.access.sheetsOf(f); sheets != nil {
			files = append(files, &File{f, sheets, isWhole, v})
		}
	}
	return files
}

// restsOnTables reports whether a file's tables have to be read before it is known who may read it.
func (v *View) restsOnTables(f *ingest.File) bool {
	return f.Tables() != nil && (f.Use == ingest.HasSheets || v.access.isRestricted())
}

// chooseFiles returns those of the chosen files that a principal has, once their tables are read as far as that needs.
func (c *Catalog) chooseFiles(ctx context.Context, source *Source, principal string, choose func(*ingest.Loaded) []*ingest.File) (*View, []*File, error) {
	if c.serving.Load() { // a command that gave up would have to begin again
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.options.Timeout)
		defer cancel()
	}
	want := source.needs(principal, nil)
	load := func(ctx context.Context) (*reading, error) { return source.connection.loadOnly(ctx, want) }
	view, err := c.view(ctx, source, principal, load)
	if err != nil {
		return nil, nil, err
	}
	for _, f := range choose(view.files) {
		if view.access.hasFile(f) && view.restsOnTables(f) {
			want.Tables = append(want.Tables, f.Tables()...)
		}
	}
	view, err = c.view(ctx, source, principal, load)
	if err != nil {
		return nil, nil, err
	}
	return view, view.shown(choose(view.files)), nil
}

// FilesNamed returns those of some files that a principal has.
func (c *Catalog) FilesNamed(ctx context.Context, source *Source, principal string, names []string) ([]*File, error) {
	_, files, err := c.chooseFiles(ctx, source, principal, func(all *ingest.Loaded) []*ingest.File {
		return lists.Without(lists.Map(names, all.File), nil)
	})
	return files, err
}

// longestPattern is in bytes. Each pair of braces in one multiplies the work of matching it.
const longestPattern, mostBraces = 4096, 4

// FindFiles returns the file with a path, or else those that it matches as a pattern, of those that can be opened.
// A file that the principal lacks is refused just as one that does not exist.
func (c *Catalog) FindFiles(ctx context.Context, source *Source, principal, written string) (_ []*File, isPattern bool, _ error) {
	if len(written) > longestPattern || strings.Count(written, "{") > mostBraces {
		return nil, false, fault.New(fault.InvalidArgument, "a path may have %d bytes, and %d pairs of braces", longestPattern, mostBraces)
	}
	name := path.Clean(norm.NFC.String(written))
	view, files, err := c.chooseFiles(ctx, source, principal, func(all *ingest.Loaded) []*ingest.File {
		return lists.Filter(all.Found(), func(f *ingest.File) bool { return f.Name == name || doublestar.MatchUnvalidated(name, f.Name) })
	})
	if err != nil {
		return nil, false, err
	}
	isPattern = true
	if i := slices.IndexFunc(files, func(f *File) bool { return f.Name == name }); i >= 0 {
		files, isPattern = files[i:i+1], false
	}
	open := lists.Filter(files, func(f *File) bool { return f.Use > ingest.Closed })
	for _, f := range files {
		if open == nil || f.IsLink { // without a link's rows, a part would pass for the whole
			return nil, false, fault.New(fault.UnreadableFile, "%s is %s", f.Name, f.Reason)
		}
	}
	if files == nil {
		return nil, false, view.noSuchFile(name)
	}
	return open, isPattern, nil
}

func (v *View) noSuchFile(name string) error {
	var near []string
	names := lists.Map(v.Files(), func(f *File) string { return f.Name })
	for _, known := range names {
		if strings.HasPrefix(known, name+"/") || strings.EqualFold(path.Base(known), path.Base(name)) {
			near = append(near, known)
		}
	}
	missing := fault.New(fault.NotFound, "there is no file %.200q that you may read", name)
	near = lists.Union(near, suggest.Nearest(name, names)...)
	if near != nil {
		return missing.WithChoices("There are", near)
	}
	return missing.WithHint("Give its path within the source, as list_tables has it.")
}

// Open opens the file. If its tables decided who may read it, it must still be the file that they came from.
func (f *File) Open() (*ingest.Raw, error) {
	raw, err := f.view.source.connection.loader.Open(f.File)
	if err != nil {
		return nil, err
	}
	if f.view.restsOnTables(f.File) && !raw.IsAsRead(f.view.files) {
		return nil, errors.Join(ingest.Changing(f.Name), raw.Close())
	}
	return raw, nil
}

// HasConvention reports whether one holds for a table of the file, or of one sheet. If the tables cannot be read, one may.
func (f *File) HasConvention(ctx context.Context, sheet string) bool {
	source := f.view.source
	var tables []string
	for _, c := range source.options.Conventions {
		if c.Source == "" || c.Source == source.Name {
			tables = append(tables, c.Table)
		}
	}
	if tables == nil || f.Tables() == nil {
		return false
	}
	view, err := source.catalog.ViewOf(ctx, source, "", tables...)
	return err != nil || slices.ContainsFunc(tables, func(table string) bool { return view.ComesFrom(table, f.Name, sheet) })
}

// Sheet returns the one with a name, or the first for none.
func (f *File) Sheet(name string) (ingest.Sheet, error) {
	if name != "" && f.Use != ingest.HasSheets {
		return ingest.Sheet{}, fault.New(fault.InvalidArgument, "%s is no workbook, and has no sheets", f.Name).WithHint("Leave sheet out.")
	}
	for _, s := range f.Sheets {
		if name == "" || strings.EqualFold(strings.TrimSpace(norm.NFC.String(s.Name)), strings.TrimSpace(norm.NFC.String(name))) {
			return s, nil
		}
	}
	return ingest.Sheet{}, fault.New(fault.NotFound, "%s has no sheet %.100q that you may read", f.Name, name).WithChoices("There are", f.SheetNames())
}

// SheetNames is nil for a file that is no workbook.
func (f *File) SheetNames() []string {
	return lists.Without(lists.Map(f.Sheets, func(s ingest.Sheet) string { return s.Name }), "")
}

// Lines returns a page of the file, in a turn of the source's queue.
func (f *File) Lines(ctx context.Context, request api.FileRequest) (lines api.FileLines, _ error) {
	raw, err := f.Open()
	if err != nil {
		return lines, err
	}
	defer raw.Close()
	request.Path, request.Source = f.Name, f.view.source.NameInCalls()
	err = f.view.source.Queue.Do(ctx, f.view.principal, 0, func(ctx context.Context) (err error) {
		lines, err = raw.Lines(ctx, request)
		return err
	})
	return lines, err
}
