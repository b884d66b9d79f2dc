package ingest

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/plumbing/filestate"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/table"
)

// Family is files of one folder that have the same columns, and whose names differ in one part.
type Family struct {
	// Members are the files' own tables.
	Members []string
	// Glob matches the files. Strays are those that are named like them, and are not among them.
	Glob   string
	Strays []*File
}

// family is what is needed to make a family's table.
type family struct {
	Family
	// pattern matches just its files, or is empty.
	pattern string
	// survey is the version that found it. read has its files' own versions, unless they are stacked.
	survey *version
	read   []*version
}

// header is what a survey finds of a file. It is zero for one that cannot be read, or has several sheets.
type header struct {
	// Names are those of its columns, in lower case and sorted.
	Names []string
	// Settings differ between files whose cells are not to be read alike.
	Settings string
	// IsNumbered says that it has no header row.
	IsNumbered bool
}

var familyName = regexp.MustCompile(`(?i)(^all_files|_all)(_\d+)?$`)

// MayBeFamily reports whether a table's name is one that a family could have.
func MayBeFamily(table string) bool { return familyName.MatchString(table) }

// isStacked reports whether the rows of a file are typed along with those of its family. Other formats have types of their own.
func isStacked(f *File) bool {
	return kindOf(f.path) == delimitedFile || kindOf(f.path) == workbookFile
}

// surveys returns an item for each folder and extension that has enough files for a family.
func (o Options) surveys(files []*File, found *walk) (items []*item) {
	if o.Tables != nil && !slices.ContainsFunc(o.Tables, MayBeFamily) {
		return nil
	}
	var keys []string
	groups, seen := map[string][]*File{}, map[string]bool{}
	for _, f := range files {
		stem, extension := split(f.path)
		key := filepath.Join(filepath.Dir(f.path), "*"+extension)
		if kindOf(f.path) == otherFile || seen[key+stem] { // a.csv.gz beside a.csv is the same rows
			continue
		}
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key], seen[key+stem] = append(groups[key], f), true
	}
	neighbours := map[string][]*File{}
	for _, f := range found.files {
		neighbours[filepath.Dir(f.path)] = append(neighbours[filepath.Dir(f.path)], f)
	}
	for _, key := range keys {
		own := groups[key]
		if len(own) < fewestMembers || !isStacked(own[0]) && len(own) > mostMembers {
			continue
		}
		it := newItem(surveyOfFolder, key, plainName(path.Dir(own[0].Name)), own...)
		it.folder, it.neighbours = filestate.Stamps{}, neighbours[filepath.Dir(key)]
		if stamp, isListed := found.stamps[filepath.Dir(key)]; isListed {
			it.folder[filepath.Dir(key)] = stamp
		}
		items = append(items, it)
	}
	return items
}

// surveyCost is in threes of files that must be converted.
func (it *item) surveyCost() int {
	if isStacked(it.files[0]) {
		return 1
	}
	return len(it.files) / fewestMembers
}

// survey finds the families among some files.
func (p *pass) survey(it *item) (v *version, err error) {
	files := it.files
	switch {
	case groupNames(files) == nil:
		v = &version{}
	case isStacked(files[0]):
		v, err = p.converter.surveyHeaders(p.life, it, files)
	default:
		v, err = p.surveyTables(files)
	}
	if err != nil {
		return nil, err
	}
	v.stamps = it.folder
	if v.Headers != nil {
		v.families = p.converter.familiesIn(it, v)
	}
	return v, nil
}

// surveyTables goes by the tables that the files give by themselves.
func (p *pass) surveyTables(files []*File) (*version, error) {
	items := lists.Map(files, func(f *File) *item { return newItem(oneFile, f.path, f.table, f) })
	if err := p.run(slices.Clone(items)); err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	v := &version{}
	for _, it := range items {
		member, h := p.ready[it.key], header{}
		if !member.failed() && member.hasOneSheet() {
			h.Names = sortedNames(lists.Map(member.Parts[0].Columns, func(c table.Column) string { return c.Name }))
		}
		if slices.Contains(h.Names, FileName) {
			h = header{}
		}
		v.members, v.Headers = append(v.members, member), append(v.Headers, h)
	}
	return v, nil
}

func sortedNames(names []string) []string {
	return slices.Sorted(slices.Values(lists.Map(names, strings.ToLower)))
}

// familiesIn gives each file to the largest family that it could be in.
func (o Options) familiesIn(survey *item, v *version) (families []*item) {
	headers, read, alike := map[*File]header{}, map[*File]*version{}, map[string][]*File{}
	for i, f := range survey.files {
		headers[f], read[f] = v.Headers[i], v.members[i]
		if h := v.Headers[i]; h.Names != nil {
			key := fmt.Sprintf("%q", h.Names) + h.Settings
			alike[key] = append(alike[key], f)
		}
	}
	var candidates, formed []namesakes
	for _, key := range slices.Sorted(maps.Keys(alike)) {
		candidates = append(candidates, groupNames(alike[key])...)
	}
	slices.SortStableFunc(candidates, func(a, b namesakes) int { return len(b.files) - len(a.files) })
	taken, names := map[*File]bool{}, map[string]bool{}
	for _, f := range survey.neighbours {
		names[facts.FoldASCII(f.table)] = true
	}
	for _, n := range candidates {
		n.files = lists.Filter(n.files, func(f *File) bool { return !taken[f] })
		if len(n.files) < fewestMembers || headers[n.files[0]].IsNumbered && n.before+n.after == "" {
			continue
		}
		own := &family{Family: Family{Glob: n.glob()}, pattern: n.exactPattern(survey.files), survey: v}
		for _, f := range n.files {
			taken[f], own.Members, own.read = true, append(own.Members, f.table), append(own.read, read[f])
		}
		name := n.tableName(survey, names)
		if o.granted("", name) != nil {
			it := newItem(familyOfFiles, survey.key+name, name, n.files...)
			it.family, families, formed = own, append(families, it), append(formed, n)
		}
	}
	for i, it := range families {
		it.family.Strays = formed[i].strays(survey.neighbours, headers, taken)
	}
	return families
}

// tableName is what the names have in common and _all, after the names of any folders. It adds that to those which are taken.
// Where files of another format are named the same way, it has the extension too.
func (n namesakes) tableName(survey *item, taken map[string]bool) string {
	before, after := n.common()
	_, ownExtension := split(n.files[0].Name)
	twins := lists.Filter(survey.neighbours, func(f *File) bool {
		_, extension := split(f.Name)
		return f.table != "" && extension != ownExtension && n.fits(f)
	})
	if len(twins) >= fewestMembers {
		after += ownExtension
	}
	base := strings.TrimPrefix(plainName(survey.name, before, after)+"_all", "_all")
	base = cmp.Or(base, "all_files")
	name := base
	for i := 2; taken[facts.FoldASCII(name)]; i++ {
		name = fmt.Sprint(base, "_", i)
	}
	taken[facts.FoldASCII(name)] = true
	return name
}

// strays returns the data files that a reader could take to be in the family. taken has those of any family.
func (n namesakes) strays(neighbours []*File, headers map[*File]header, taken map[*File]bool) []*File {
	stems, columns := map[string]bool{}, headers[n.files[0]].Names
	for _, f := range n.files {
		stem, _ := split(f.Name)
		stems[stem] = true
	}
	_, ownExtension := split(n.files[0].Name)
	return lists.Filter(neighbours, func(f *File) bool {
		stem, extension := split(f.Name)
		switch {
		case stems[stem], kindOf(f.Name) == otherFile, documentOf(f.Name) != nil: // a member, perhaps in another format, or no table
			return false
		case !n.fits(f):
			return !taken[f] && n.nearlyFits(stem) || slices.Equal(headers[f].Names, columns) && n.surrounds(stem)
		case n.before+n.after != "":
			return true
		default: // where the names have nothing in common, a file with other columns is simply another table
			return extension == ownExtension && (headers[f].Names == nil || 2*len(lists.Without(columns, headers[f].Names...)) < len(columns))
		}
	})
}

// loadFamily makes one table of a family's files, with the name of each in the column file_name.
func (c *converter) loadFamily(ctx context.Context, it *item) (v *version, err error) {
	if isStacked(it.files[0]) {
		v, err = c.stack(ctx, it)
	} else {
		p := part{File: duckdb.File{Table: it.name, Path: it.family.Glob, Version: rand.Text()}, Report: reportOn(it.family.Glob, "")}
		v = &version{Parts: []part{unite(p, it.family.read, fileNameOf)}, stamps: filestate.Stamps{}}
	}
	if err != nil {
		return nil, err
	}
	v.members = append(v.members, it.family.survey)
	v.Parts[0].Report.note("one table of %d files, each of which is a table too: %s", len(it.files), Some(it.family.Members))
	return v, nil
}

// Some lists a few names, or the first and the last of many.
func Some(names []string) string {
	const few = 6
	if len(names) > few {
		return names[0] + ", " + names[1] + " and so on to " + names[len(names)-1]
	}
	return strings.Join(names, ", ")
}
