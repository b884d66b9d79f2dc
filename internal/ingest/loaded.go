package ingest

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

// Loaded is the tables of some files, by name. It is never changed.
type Loaded struct {
	Files      []duckdb.File
	Reports    map[string]Report
	Unreadable map[string]*fault.Error

	// versions has each item by its key, with nil for the pending ones. origins has the same by their tables.
	versions, origins map[string]*version
	pending           []item
	passedOver        []string
}

// StillLoading is the error for a table whose file has not been read yet.
func StillLoading() *fault.Error {
	return fault.New(fault.Busy, "a file that this needs is still being loaded").WithHint("That goes on in the background. Send the same again later.")
}

// Lacks reports whether any of the wanted tables has yet to be read.
func (l *Loaded) Lacks(want Want) bool { return slices.ContainsFunc(l.pending, want.has) }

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

func (o Options) loaded(listed listing, versions map[string]*version) *Loaded {
	l := &Loaded{
		Reports: map[string]Report{}, Unreadable: map[string]*fault.Error{},
		versions: versions, origins: map[string]*version{}, passedOver: listed.passedOver,
	}
	for _, key := range listed.unused {
		l.Unreadable[key] = fault.New(fault.InvalidConfig, "files has settings for %s, which is not among the data", key).
			WithHint("Use the name of the file or of its table.")
	}
	claims := map[string][]part{}
	for _, it := range listed.items {
		v := versions[it.key]
		if v == nil {
			l.pending = append(l.pending, it)
			continue
		}
		for _, p := range v.Parts {
			_, hasSettings := o.Files[p.Table]
			if key := facts.FoldASCII(p.Table); o.Tables == nil && (!p.OnRequest || hasSettings) || slices.Contains(o.Tables, p.Table) {
				claims[key], l.origins[p.Table] = append(claims[key], p), v
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(claims)) {
		l.settle(claims[key])
	}
	unclaimed := func(table string, why *fault.Error) {
		if claims[facts.FoldASCII(table)] == nil {
			l.Unreadable[table] = why
		}
	}
	for _, folder := range listed.passedOver {
		if name := filepath.Base(folder); o.Tables == nil {
			unclaimed(name, fault.New(fault.UnreadableFile, "the subfolder %s has data files, and is passed over", name).
				WithHint("The operator can add it to the source's paths, or make one table of its files with a pattern under files."))
		}
	}
	for _, it := range l.pending {
		for _, table := range o.granted(it.path, it.name) {
			unclaimed(table, StillLoading())
		}
	}
	return l
}

// settle takes the parts that would have one name.
func (l *Loaded) settle(claims []part) {
	switch p := claims[0]; {
	case len(claims) > 1:
		l.Unreadable[p.Table] = fault.New(fault.UnreadableFile, "%s and %s would each be the table %s", p.Report.Name, claims[1].Report.Name, p.Table).
			WithHint("Rename one, or pass only the files that you mean.")
	case p.Failure != nil:
		l.Unreadable[p.Table] = p.Failure
	default:
		l.Files, l.Reports[p.Table] = append(l.Files, p.File), p.Report
	}
}
