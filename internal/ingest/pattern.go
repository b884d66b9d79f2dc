package ingest

import (
	"cmp"
	"context"
	"crypto/rand"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/plumbing/filestate"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
	"github.com/rowseal/rowseal/internal/table"
)

// mostMembers bounds the files of a pattern, each of which is opened by itself.
const mostMembers = 500

// takePatterns returns an item for each table that has a pattern, and marks its files as no tables of their own.
func (o Options) takePatterns(listed *listing) (items []*item) {
	found := map[string]*File{}
	for _, name := range slices.Sorted(maps.Keys(o.Files)) {
		if o.Files[name].Pattern == "" {
			continue
		}
		if len(found) == 0 {
			for _, f := range listed.files {
				found[f.path] = f
			}
		}
		var members []*File
		for _, path := range o.matches(o.Files[name].Pattern) {
			f := cmp.Or(found[path], &File{Name: filepath.Base(path), Target: resolved(path), path: path})
			f.patterns, members = append(f.patterns, name), append(members, f)
		}
		items = append(items, newItem(patternOfFiles, name, name, members...))
		listed.stamps = nil // a pattern may lead where the search does not
	}
	return items
}

// matches lists the data files that a pattern matches in the source's folders.
func (o Options) matches(pattern string) (paths []string) {
	for _, given := range o.Paths {
		folder, _ := filepath.Abs(given) // find has refused a bad one, and CheckFormat a bad pattern
		names, _ := fs.Glob(os.DirFS(folder), filepath.ToSlash(filepath.Clean(pattern)))
		for _, name := range names {
			if kindOf(name) != otherFile && !isHidden(filepath.Base(name)) {
				paths = append(paths, filepath.Join(folder, name))
			}
		}
	}
	return paths
}

// loadPattern makes one table of like files, with the name of each in the column file_name.
func (c *converter) loadPattern(ctx context.Context, it *item) (*version, error) {
	name, files := it.name, it.files
	pattern := c.Files[name].Pattern
	p := part{File: duckdb.File{Table: name, Path: pattern, Version: rand.Text()}, Report: reportOn(pattern, "")}
	if len(files) == 0 || len(files) > mostMembers {
		p.Failure = fault.New(fault.InvalidConfig, "the pattern of %s matches %d files, and must match 1 to %d", name, len(files), mostMembers)
		return &version{Parts: []part{p}}, nil
	}
	members, err := c.loadMembers(ctx, files, name)
	if err != nil {
		return nil, err
	}
	p.Report.note("one table of %d files", len(files))
	p = unite(p, members, fileNameOf)
	v := &version{Parts: []part{p}, stamps: filestate.Stamps{}, members: members}
	v.matches = func() []string { return c.matches(pattern) }
	return v, nil
}

// FileName is the column that says which of a table's files a row is from.
const FileName = "file_name"

func fileNameOf(path string) [][2]string {
	return [][2]string{{FileName, sqltext.QuoteString(filepath.Base(path))}}
}

func (c *converter) loadMembers(ctx context.Context, files []*File, name string) (members []*version, _ error) {
	for _, f := range files {
		member, err := c.load(ctx, f, name)
		if err != nil {
			return nil, err
		}
		members = append(members, member)
	}
	return members, nil
}

// unite makes p the union of some files. If one cannot be read, neither can p, or a part would pass for the whole.
func unite(p part, members []*version, constants func(path string) [][2]string) part {
	p.Form = duckdb.Union
	for _, member := range members {
		own := member.Parts[0]
		if !member.hasOneSheet() {
			own.Failure = Unreadable(member.Path, flawed("Give the pattern files of one sheet each.", "it has several sheets, or a very hidden one"))
		}
		if own.Failure != nil {
			p.Failure = own.Failure
			return p
		}
		if first := members[0].Parts[0]; !slices.EqualFunc(own.Columns, first.Columns, isLike) {
			own.Report.warn("files_differ", "it has other columns or types than %s, so they are matched by name, and some may be NULL or text", first.Report.Name)
		}
		own.Constants = constants(member.Path)
		p.Members, p.Report.Notices = append(p.Members, own.File), append(p.Report.Notices, own.Report.Notices...)
	}
	p.Report.Notices = MergeFiles(p.Report.Notices)
	return p
}

func (v *version) hasOneSheet() bool {
	return lists.Every(v.Parts, func(p part) bool { return p.Sheet == v.Parts[0].Sheet && !p.OnRequest })
}

func isLike(a, b table.Column) bool {
	widen := strings.NewReplacer("BIGINT", "DOUBLE", "TIMESTAMP", "DATE").Replace
	return strings.EqualFold(a.Name, b.Name) && widen(a.Type) == widen(b.Type)
}
