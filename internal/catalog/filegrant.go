package catalog

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// fileGrant is what a role has of the files themselves.
type fileGrant struct {
	role api.Role
	// bypasses is true of a table that could lead round the role's rules.
	bypasses func(*entry) bool
	// restricted names the tables that have rules, and their files, in lower case. elsewhere has those files of other sources, by their targets.
	restricted []string
	elsewhere  map[string]bool
}

func (a *access) newFileGrant(role api.Role, beneathRules map[*entry]bool, bypasses func(*entry) bool) *fileGrant {
	g := &fileGrant{role: role, bypasses: bypasses, elsewhere: map[string]bool{}}
	if a.files == nil || role.Files == nil || !hasRules(role) {
		return g
	}
	for _, e := range a.outline {
		if a.rules[e] == nil && !beneathRules[e] {
			continue
		}
		g.restricted = append(g.restricted, Words(e.Name))
		if e.origin != nil && len(e.origin.Files) == 1 {
			stem, _, _ := strings.Cut(path.Base(e.origin.Files[0].Name), ".")
			g.restricted = append(g.restricted, Words(stem))
		}
	}
	for _, other := range a.source.catalog.Sources {
		if other.Name == a.source.Name || !other.HasFiles() {
			continue
		}
		restricted := other.restrictedBy(role)
		targets, err := other.connection.loader.Targets(other.withNamesBehind(restricted, nil))
		if err != nil && lists.Without(restricted, "") != nil { // any file could be one of those
			g.role.Files = nil
		}
		for _, target := range targets {
			g.elsewhere[target] = true
		}
	}
	return g
}

// grantsFile reports whether one of a role's patterns matches a file.
func (s *Source) grantsFile(role api.Role, f *ingest.File) bool {
	return f.Use != ingest.Private && slices.ContainsFunc(role.Files, func(written string) bool {
		pattern, here := s.local(norm.NFC.String(written))
		return here && doublestar.MatchUnvalidated(pattern, f.Name)
	})
}

// hasFile goes by the file's name alone.
func (a *access) hasFile(f *ingest.File) bool {
	g := a.fileGrant
	if g == nil {
		return f.Use != ingest.Private
	}
	return a.source.grantsFile(g.role, f) && !g.elsewhere[f.Target]
}

// hasFilesOf reports whether the role's patterns grant a table.
func (a *access) hasFilesOf(e *entry) bool {
	isGranted := func(f *ingest.File) bool { return a.hasFile(f) && !f.IsLink }
	return a.isStored(e) && len(e.origin.Files) > 0 && lists.Every(e.origin.Files, isGranted)
}

// isRestricted reports whether anything but a file's name and the role's patterns decides who may read it.
func (a *access) isRestricted() bool {
	if a.source.spec.Tables != nil || len(a.rules) > 0 {
		return true
	}
	return a.fileGrant != nil && slices.ContainsFunc(a.fileGrant.role.Within, func(other string) bool { return a.accessOf(other).isRestricted() })
}

// sheetsOf returns the sheets of a file that may be read as they are, and whether those are all. A file that is no workbook counts as one sheet.
func (a *access) sheetsOf(f *ingest.File) (shown []ingest.Sheet, isWhole bool) {
	if !a.hasFile(f) {
		return nil, false
	}
	sheets, isKnown := a.files.Sheets(f)
	if !isKnown && a.isRestricted() {
		return nil, false
	}
	shown = lists.Filter(sheets, func(s ingest.Sheet) bool { return a.showsSheet(f, s) })
	return shown, shown != nil && len(shown) == len(sheets)
}

func (a *access) showsSheet(f *ingest.File, s ingest.Sheet) bool {
	if s.IsWithheld || !a.hasFile(f) {
		return false
	}
	g, isCompared := a.fileGrant, false
	for _, name := range s.Tables {
		e := a.find(name)
		if e == nil {
			continue
		}
		if e.dataset != nil && !a.describesOnly(e) || g != nil && (a.rules[e] != nil || g.bypasses(e)) {
			return false
		}
		isCompared = isCompared || e.Failure == nil && e.origin != nil && slices.ContainsFunc(e.origin.Files, f.Is)
	}
	if g == nil {
		return true
	}
	if !isCompared && s.Tables != nil && g.restricted != nil { // it cannot be read, and so could be a copy
		return false
	}
	// A document has no columns to tell whether it is a copy of a restricted table, so only its name is left to go by.
	isNamedAfter := func(table string) bool { return strings.Contains(Words(f.Name+"_"+s.Name), table) }
	if !isCompared && slices.ContainsFunc(g.restricted, isNamedAfter) {
		return false
	}
	return lists.Every(g.role.Within, func(other string) bool { return a.accessOf(other).showsSheet(f, s) })
}

// mayReadFilesOf reports whether the sheets behind a table may be read as they are.
func (a *access) mayReadFilesOf(e *entry) bool {
	if !a.isStored(e) || len(e.origin.Files) == 0 {
		return false
	}
	return lists.Every(e.origin.Files, func(f *ingest.File) bool {
		shown, isWhole := a.sheetsOf(f)
		return f.Use > ingest.Closed && (isWhole || slices.ContainsFunc(shown, func(s ingest.Sheet) bool { return s.Name == e.origin.Place.Sheet }))
	})
}
