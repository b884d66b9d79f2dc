package ingest

import (
	"slices"

	"golang.org/x/text/unicode/norm"
)

// Found returns all of the source's files, the nearest first.
func (l *Loaded) Found() []*File { return l.listed.files }

// File returns the one with a name, or nil.
func (l *Loaded) File(name string) *File { return l.byName[norm.NFC.String(name)] }

// Sheet is one of a workbook, or else the whole of a file.
type Sheet struct {
	Name string
	// Tables are those that it gives.
	Tables []string
	// IsWithheld says that it is very hidden, is outside the source's tables, or could not be told apart from such a one.
	IsWithheld bool
}

// Sheets returns the parts of a file. Unless isKnown, it has yet to be read, and may have others.
func (l *Loaded) Sheets(f *File) (sheets []Sheet, isKnown bool) {
	isOutside := func(table string) bool { return l.options.Tables != nil && !slices.Contains(l.options.Tables, table) }
	v := l.read[f.path]
	if v == nil {
		return []Sheet{{Tables: f.Tables(), IsWithheld: l.options.Tables != nil || f.Use == HasSheets}}, f.Tables() == nil
	}
	for _, p := range v.Parts {
		if len(sheets) == 0 || sheets[len(sheets)-1].Name != p.Sheet {
			sheets = append(sheets, Sheet{Name: p.Sheet, IsWithheld: p.OnRequest || f.Use == HasSheets && p.Sheet == ""})
		}
		s := &sheets[len(sheets)-1]
		s.Tables = append(s.Tables, p.Table)
		if f.patterns != nil {
			s.Tables = f.patterns
		}
		s.IsWithheld = s.IsWithheld || slices.ContainsFunc(s.Tables, isOutside)
	}
	if slices.ContainsFunc(v.Parts, func(p part) bool { return p.BesideHidden }) {
		sheets = append(sheets, Sheet{IsWithheld: true})
	}
	return sheets, true
}
