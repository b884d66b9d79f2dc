package ingest

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

// Want says which tables a caller needs. The zero Want is for their names alone.
type Want struct {
	// All is for a list of the tables. That leaves a family's members, and the files beyond mostListed, until they are named.
	All bool
	// Top adds every file that is in no subfolder.
	Top bool
	// Tables are names in any case. One that no file could give is passed over.
	Tables []string
	// Asked is like Tables, but counts only for the files that Admits.
	Asked  []string
	Admits func(*File) bool
}

// mostListed is how many files are converted for a list.
const mostListed = 500

// nameSet finds the items that may give some tables.
type nameSet struct {
	// whole has the names in lower case. starts has what comes before each of their underscores, and further what comes before a table's number.
	whole, starts, further map[string]bool
	families               []string
}

func newNameSet(names []string) nameSet {
	s := nameSet{whole: map[string]bool{}, starts: map[string]bool{}, further: map[string]bool{}}
	for _, name := range lists.Map(names, facts.FoldASCII) {
		s.whole[name] = true
		for i, letter := range name {
			if letter == '_' {
				s.starts[name[:i]] = true
				s.further[name[:i]] = s.further[name[:i]] || furtherSuffix.MatchString(name[i+1:])
			}
		}
		if MayBeFamily(name) {
			s.families = append(s.families, name)
		}
	}
	return s
}

func (s nameSet) has(it *item) bool {
	if it.form == surveyOfFolder {
		return slices.ContainsFunc(s.families, func(name string) bool { return strings.HasPrefix(name, it.folded) })
	}
	return s.whole[it.folded] || s.further[it.folded] || s.starts[it.folded] && it.hasSheets()
}

// named returns a test of whether an item is wanted whatever else there is.
func (w Want) named() func(*item) bool {
	tables, asked := newNameSet(w.Tables), newNameSet(w.Asked)
	return func(it *item) bool {
		switch {
		case tables.has(it), w.Top && it.form == oneFile && !it.files[0].IsNested:
			return true
		case !asked.has(it):
			return false
		case it.form == surveyOfFolder:
			return len(lists.Filter(it.files, w.Admits)) >= fewestMembers
		default:
			return lists.Every(it.files, w.Admits)
		}
	}
}

// plan is a listing's items and their families, each with its version if it has one.
type plan struct {
	items    []*item
	versions map[string]*version
	// due are the wanted ones that have none. deferred are those that a list does without.
	due      []*item
	deferred map[*item]bool
}

// plan takes the versions from a function, which gives a wanted one only if it is up to date.
func (w Want) plan(listed *listing, versionOf func(it *item, isWanted bool) *version) plan {
	p := plan{versions: make(map[string]*version, len(listed.items)), deferred: map[*item]bool{}}
	isNamed, room := w.named(), mostListed
	take := func(it *item, isForList bool) *version {
		isWanted := isNamed(it) || w.All && (isForList || versionOf(it, false) != nil)
		v := versionOf(it, isWanted)
		p.items, p.versions[it.key] = append(p.items, it), v
		if isWanted && v == nil {
			p.due = append(p.due, it)
		}
		return v
	}
	// undecided has the files whose survey is still to come, and united those in a family.
	undecided, united := map[string]bool{}, map[string]bool{}
	mark := func(set map[string]bool, it *item) {
		for _, f := range it.files {
			set[f.path] = true
		}
	}
	surveys := mostListed / fewestMembers
	for _, it := range listed.items {
		switch {
		case it.form == patternOfFiles:
			take(it, true)
		case it.form == surveyOfFolder:
			surveys -= it.surveyCost()
			survey := take(it, surveys >= 0)
			if survey == nil && surveys >= 0 && isStacked(it.files[0]) {
				mark(undecided, it)
			}
			for _, family := range survey.familiesOrNil() {
				if v := take(family, true); v == nil || !v.failed() {
					mark(united, family)
				}
			}
		case undecided[it.files[0].path]:
			take(it, false)
		case united[it.files[0].path] || room == 0:
			p.deferred[it] = take(it, false) == nil
		default:
			room--
			take(it, true)
		}
	}
	return p
}
