package ingest

import (
	"context"
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/plumbing/filestate"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
	"github.com/rowseal/rowseal/internal/table"
)

// mostMembers bounds the files of a pattern, each of which is opened by itself.
const mostMembers = 500

// groups returns the files of each table that has a pattern, and takes them and their folders out of what was found.
func (o Options) groups(f *listing) map[string][]string {
	groups := map[string][]string{}
	for name, format := range o.Files {
		if format.Pattern == "" {
			continue
		}
		members := o.matches(format.Pattern)
		groups[name] = members
		f.files = slices.DeleteFunc(f.files, func(path string) bool { return slices.Contains(members, path) })
		f.passedOver = slices.DeleteFunc(f.passedOver, func(folder string) bool {
			return slices.ContainsFunc(members, func(path string) bool { return strings.HasPrefix(path, folder+string(filepath.Separator)) })
		})
	}
	return groups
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

// loadGroup makes one table of like files, with the name of each in the column file_name.
func (c *converter) loadGroup(ctx context.Context, name string, paths []string) (*version, error) {
	pattern := c.Files[name].Pattern
	p := part{File: duckdb.File{Table: name, Path: pattern, Version: rand.Text()}, Report: Report{Name: pattern}}
	if len(paths) == 0 || len(paths) > mostMembers {
		p.Failure = fault.New(fault.InvalidConfig, "the pattern of %s matches %d files, and must match 1 to %d", name, len(paths), mostMembers)
		return &version{Parts: []part{p}}, nil
	}
	members, err := c.loadMembers(ctx, paths, name)
	if err != nil {
		return nil, err
	}
	p.Report.note("one table of %d files", len(paths))
	p = unite(p, members, func(path string) [][2]string {
		return [][2]string{{"file_name", sqltext.QuoteString(filepath.Base(path))}}
	})
	v := &version{Parts: []part{p}, stamps: filestate.Stamps{}, members: members}
	v.matches = func() []string { return c.matches(pattern) }
	return v, nil
}

func (c *converter) loadMembers(ctx context.Context, paths []string, name string) (members []*version, _ error) {
	for _, path := range paths {
		member, err := c.load(ctx, path, name)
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
		if len(member.Parts) > 1 || own.OnRequest {
			own.Failure = Unreadable(member.Path, flawed("Give the pattern files of one sheet each.", "it has several sheets, or a very hidden one"))
		}
		if own.Failure != nil {
			p.Failure = own.Failure
			return p
		}
		if first := members[0].Parts[0]; !slices.EqualFunc(own.Columns, first.Columns, isLike) {
			p.Report.warn("files_differ", "%s has other columns or types than %s, so they are matched by name, and some may be NULL or text; "+
				"set types, or a narrower pattern", own.Report.Name, first.Report.Name)
		}
		own.Constants = constants(member.Path)
		p.Members, p.Report.Warnings = append(p.Members, own.File), append(p.Report.Warnings, own.Report.Warnings...)
	}
	const mostWarnings = 10
	p.Report.Warnings = p.Report.Warnings[:min(len(p.Report.Warnings), mostWarnings)]
	return p
}

func isLike(a, b table.Column) bool {
	widen := strings.NewReplacer("BIGINT", "DOUBLE", "TIMESTAMP", "DATE").Replace
	return strings.EqualFold(a.Name, b.Name) && widen(a.Type) == widen(b.Type)
}
