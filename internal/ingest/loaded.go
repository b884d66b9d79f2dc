package ingest

import (
	"maps"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

// Loaded is the tables of some files, by name. It is never changed.
type Loaded struct {
	Files      []duckdb.File
	Unreadable map[string]*fault.Error
	// Origins has every table, readable or not.
	Origins map[string]*Origin

	options Options
	listed  *listing
	// versions has each item by its key, with nil for the pending ones. read has those of files by their paths.
	versions, read map[string]*version
	pending        []*item
	byName         map[string]*File
}

// Origin says where a table comes from.
type Origin struct {
	Report
	Files []*File
	// IsFurther marks a table that is not the main one of its file or sheet.
	IsFurther bool
	// IsDeferred marks one whose file is not read until a caller names it.
	IsDeferred bool
	// Family is set for the table of a family. PartOf names the family that has the file, if that can be used.
	Family *Family
	PartOf string

	version *version
}

// IsFound is [File.IsFound] for the table's files.
func (o *Origin) IsFound() bool { return len(o.Files) > 0 && o.Files[0].IsFound() }

// StillLoading is the error for a table whose file has not been read yet.
func StillLoading() *fault.Error {
	return fault.New(fault.Busy, "a file that this needs is still being loaded").WithHint("That goes on in the background. Send the same again later.")
}

// IsWhole reports whether every file has been read.
func (l *Loaded) IsWhole() bool { return l.pending == nil }

// Lacks reports whether any of the wanted tables has yet to be read.
func (l *Loaded) Lacks(want Want) bool {
	if want.All && !l.IsWhole() {
		return l.plan(want).due != nil
	}
	return slices.ContainsFunc(l.pending, want.named())
}

func (l *Loaded) plan(want Want) plan {
	return want.plan(l.listed, func(it *item, _ bool) *version { return l.versions[it.key] })
}

// Outdated reports whether the file of any of the tables has changed since it was loaded.
func (l *Loaded) Outdated(tables []string) bool {
	return slices.ContainsFunc(tables, func(table string) bool {
		v := l.versionOf(table)
		return v != nil && !v.current()
	})
}

// Torn reports whether any of the tables is read in place from a file that has changed, so that a query
// may have met two versions of it.
func (l *Loaded) Torn(tables []string) bool {
	return slices.ContainsFunc(tables, func(table string) bool {
		v := l.versionOf(table)
		return v != nil && v.Parts[0].IsReadInPlace() && !v.current()
	})
}

func (l *Loaded) versionOf(table string) *version {
	if origin := l.Origins[table]; origin != nil {
		return origin.version
	}
	return nil
}

// claim is a table that would have a name.
type claim struct {
	part
	origin *Origin
}

// rank is lowest for the claims that keep their name. A main table does so against a further one, and both against a subfolder's.
func (c claim) rank() (rank int) {
	if c.origin.IsFound() || c.origin.Family != nil {
		rank += 2
	}
	if c.IsFurther {
		rank++
	}
	return rank
}

func (o Options) loaded(listed *listing, versions map[string]*version) *Loaded {
	l := &Loaded{
		Unreadable: map[string]*fault.Error{}, Origins: map[string]*Origin{},
		options: o, listed: listed, versions: versions, read: map[string]*version{}, byName: map[string]*File{},
	}
	for _, f := range listed.files {
		l.byName[f.Name] = f
	}
	for _, key := range listed.unused {
		l.Unreadable[key] = fault.New(fault.InvalidConfig, "files has settings for %s, which is not among the data", key).
			WithHint("Use the name of the file or of its table.")
	}
	planned, claims := l.plan(Want{All: true}), map[string][]claim{}
	for _, it := range planned.items {
		v := versions[it.key]
		if v == nil {
			l.pending = append(l.pending, it)
			continue
		}
		l.noteRead(it, v)
		for _, p := range v.Parts {
			_, hasSettings := o.Files[p.Table]
			if key := facts.FoldASCII(p.Table); o.Tables == nil && (!p.OnRequest || hasSettings) || slices.Contains(o.Tables, p.Table) {
				origin := it.origin()
				origin.Report, origin.IsFurther, origin.version = p.Report, p.IsFurther, v
				claims[key] = append(claims[key], claim{p, origin})
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(claims)) {
		l.settle(claims[key])
	}
	for _, it := range l.pending {
		l.addPending(it, planned.deferred[it], claims)
	}
	l.markMembers()
	return l
}

func (it *item) origin() *Origin {
	origin := &Origin{Files: it.files}
	if it.family != nil {
		origin.Family = &it.family.Family
	}
	return origin
}

func (l *Loaded) noteRead(it *item, v *version) {
	switch it.form {
	case oneFile:
		l.read[v.Path] = v
	case patternOfFiles:
		for _, member := range v.members {
			l.read[member.Path] = member
		}
	}
}

// settle takes the parts that would have one name.
func (l *Loaded) settle(claims []claim) {
	slices.SortStableFunc(claims, func(a, b claim) int { return a.rank() - b.rank() })
	p := claims[0]
	l.Origins[p.Table] = p.origin
	switch {
	case len(claims) > 1 && claims[1].rank() == p.rank():
		l.Unreadable[p.Table] = fault.New(fault.UnreadableFile, "%s and %s would each be the table %s", p.Report.Name, claims[1].Report.Name, p.Table).
			WithHint("Rename one, or pass only the files that you mean.")
		p.origin.Files = slices.Concat(p.origin.Files, claims[1].origin.Files)
	case p.Failure != nil:
		l.Unreadable[p.Table] = p.Failure
	default:
		l.Files = append(l.Files, p.File)
	}
}

func (l *Loaded) addPending(it *item, isDeferred bool, claims map[string][]claim) {
	if it.form == surveyOfFolder {
		return
	}
	path := ""
	if it.form == oneFile {
		path = it.files[0].path
	}
	for _, table := range l.options.granted(path, it.name) {
		if claims[facts.FoldASCII(table)] == nil && l.Origins[table] == nil {
			l.Unreadable[table], l.Origins[table] = StillLoading(), it.origin()
			l.Origins[table].IsDeferred = isDeferred
		}
	}
}

func (l *Loaded) markMembers() {
	families := map[string]string{}
	for name, origin := range l.Origins {
		if failure := l.Unreadable[name]; origin.Family != nil && (failure == nil || failure.Code == fault.Busy) {
			for _, f := range origin.Files {
				families[f.path] = name
			}
		}
	}
	for _, origin := range l.Origins {
		if len(origin.Files) == 1 {
			origin.PartOf = families[origin.Files[0].path]
		}
	}
}
