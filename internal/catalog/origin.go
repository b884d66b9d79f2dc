package catalog

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// comesFrom gives the entry of a file's table what is known of its reading. origin is nil for a name that no file has.
func (e *entry) comesFrom(origin *ingest.Origin) {
	if origin == nil {
		return
	}
	e.origin, e.PartOf, e.IsDeferred = origin, origin.PartOf, origin.IsDeferred
	if e.Failure != nil {
		return
	}
	e.File, e.notices = &origin.FileReport, origin.Notices
	if origin.Family != nil {
		const mostSearched = 200
		e.families, e.terms = []*ingest.Origin{origin}, []*term{membership(origin.Files)}
		e.Synonyms = origin.Family.Members[:min(len(origin.Family.Members), mostSearched)]
	}
}

// membership is a term whose rows are a family's files. It closes a result that has rows of a file which has since left the family,
// since its reader may never have been granted that one.
func membership(files []*ingest.File) *term {
	set := rowSet(lists.Map(files, func(f *ingest.File) uint64 {
		sum := sha256.Sum256([]byte(f.Name))
		return binary.BigEndian.Uint64(sum[:])
	}))
	slices.Sort(set)
	t := &term{mayGrow: true}
	t.known.Store(&set)
	return t
}

// isStored reports whether an entry is a file's table as it is, and not a dataset that has taken its name.
func (snap *snapshot) isStored(e *entry) bool {
	return e.origin != nil && (e.dataset == nil || snap.describesOnly(e))
}

func (snap *snapshot) isFamily(e *entry) bool { return snap.isStored(e) && e.origin.Family != nil }

// needsNaming is true of the tables that a wildcard leaves out: those of subfolders, and a file's further ones.
func (snap *snapshot) needsNaming(e *entry) bool {
	return snap.isStored(e) && (e.origin.IsFound() || e.origin.IsFurther)
}

// membersOf returns the entries of a family's files. One whose name another file has taken is nil.
func (snap *snapshot) membersOf(e *entry) (members []*entry) {
	if e.origin == nil || e.origin.Family == nil {
		return nil
	}
	for i, name := range e.origin.Family.Members {
		member := snap.find(name)
		if member != nil && (!snap.isStored(member) || member.origin.Files[0].Name != e.origin.Files[i].Name) {
			member = nil
		}
		members = append(members, member)
	}
	return members
}

// hasMembersOf reports whether each of a family's files is among some tables, and has no rule.
func (a *access) hasMembersOf(e *entry, among map[*entry]bool) bool {
	return lists.Every(a.membersOf(e), func(member *entry) bool { return among[member] && a.rules[member] == nil })
}

func (a *access) restrictsMemberOf(e *entry) bool {
	if e.origin == nil || e.origin.Family == nil {
		return false
	}
	return slices.ContainsFunc(e.origin.Family.Members, func(name string) bool { return a.rules[a.find(name)] != nil })
}

// hasWholeOf reports whether an entry is a part of another that is granted.
func (a *access) hasWholeOf(e *entry) bool {
	whole := a.byName[e.PartOf]
	return e.PartOf != "" && whole != nil && (e.origin == nil || a.isFamily(whole))
}

// sharingFiles returns a test of whether a table has rows of a restricted one since they come from the same sheet:
// as a member of its family, as a further table, or by a link.
func (a *access) sharingFiles(beneathRules map[*entry]bool) func(*entry) bool {
	type sheet struct{ target, name string }
	restricted := map[sheet]bool{}
	sheetsOf := func(e *entry) []sheet {
		if e.origin == nil {
			return nil
		}
		if len(e.origin.Files) > 1 { // each has one sheet, whatever it is called
			return lists.Map(e.origin.Files, func(f *ingest.File) sheet { return sheet{f.Target, ""} })
		}
		return lists.Map(e.origin.Files, func(f *ingest.File) sheet { return sheet{f.Target, e.origin.Place.Sheet} })
	}
	files := map[string]bool{}
	for _, e := range a.outline {
		if a.rules[e] != nil || beneathRules[e] {
			for _, own := range sheetsOf(e) {
				restricted[own], files[own.target] = true, true
			}
		}
	}
	return func(e *entry) bool {
		return a.isStored(e) && slices.ContainsFunc(sheetsOf(e), func(own sheet) bool {
			return restricted[own] || restricted[sheet{own.target, ""}] || own.name == "" && files[own.target]
		})
	}
}

// NameInCalls is what a call gives as its source. It needs none where there is only one.
func (s *Source) NameInCalls() string {
	if len(s.options.Sources) > 1 {
		return s.Name
	}
	return ""
}

// Notices returns what reading a table's files left open, as the view's principal may be told it.
func (v *View) Notices(t *Table) []ingest.Notice {
	notices := slices.Clone(t.notices)
	for _, family := range t.families {
		if strays := v.access.straysOf(family); strays != nil {
			notices = append(notices, ingest.Notice{
				Code: "files_differ", Name: family.Name, Place: ingest.Place{Path: family.Family.Glob},
				Message: fmt.Sprintf("it lacks %d of the files that are named like its own; list_tables says which", len(strays)),
			})
		}
	}
	mayRead := notices != nil && v.access.mayReadFilesOf(v.access.byName[t.String()])
	for i, n := range notices {
		n.MayRead, n.Place.Source = mayRead, v.source.NameInCalls()
		if v.HasRoles() && n.IsOfRowsLeftOut() { // a result keeps its warnings, and whoever has the table may read it
			n.Quote, n.LeftOut = "", nil
		}
		notices[i] = n
	}
	return notices
}

// LeftOutOf quotes the titles and notes around a file's table, for a principal who has the file too.
func (v *View) LeftOutOf(t *Table) []string {
	if t.File == nil || v.access.fileGrant != nil && !v.access.mayReadFilesOf(v.access.byName[t.String()]) {
		return nil
	}
	return t.File.LeftOut
}

// straysOf names the files that a family leaves out, of those that the role may know of.
func (a *access) straysOf(family *ingest.Origin) (names []string) {
	for _, f := range family.Family.Strays {
		sheets, _ := a.files.Sheets(f)
		isGranted := func(s ingest.Sheet) bool {
			return slices.ContainsFunc(s.Tables, func(table string) bool { return a.byName[table] != nil })
		}
		switch {
		case slices.ContainsFunc(sheets, isGranted), f.IsLink && a.hasFile(f):
			names = append(names, f.Name)
		case f.Use == ingest.Private && f.IsNested && a.fileGrant == nil:
			names = append(names, "one that is named like a secret")
		}
	}
	return names
}
