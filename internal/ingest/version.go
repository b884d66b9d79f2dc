package ingest

import (
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/plumbing/filestate"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// version is the tables of one whole state of a file. Its JSON is the manifest of a converted file.
type version struct {
	// Path is the file's. Size and Hash are those of the bytes that were converted.
	Path  string
	Size  int64
	Hash  string
	Parts []part
	// Paths are those of the files that it was made of, if there are several. Path is then their folder.
	Paths []string
	// Headers are those that a survey found, in the order of its files.
	Headers []header

	// identity is its item's, and began is when its reading began. stem is its name in the cache.
	identity, stem string
	began          time.Time
	// stamps are those of the file, or of a folder and its parts. It is nil for a version that must be read again at each use.
	stamps filestate.Stamps
	// heldOpen says that a program had the file open for writing, and was idle.
	heldOpen bool
	// members are the files of a pattern, a survey or a family. matches lists a pattern's as they are now.
	members []*version
	matches func() []string
	// families are those that a survey found.
	families []*item
}

// part is a file's table or one of its sheets.
type part struct {
	duckdb.File
	Report  Report
	Failure *fault.Error
	// OnRequest marks one that is a table only if the configuration names it.
	OnRequest bool
	// BesideHidden says that its workbook has a very hidden sheet, though that may have no cells.
	BesideHidden bool
	Sheet        string
	// IsFurther marks a table that is not the main one of its file or sheet.
	IsFurther bool
	// Hashes are those of the files that it is made of, if there are several.
	Hashes []string

	// further are the other tables that making this one has shown.
	further []*sheet
}

// current reports whether the file is as it was, and the cache still has its tables.
func (v *version) current() bool {
	if v.matches != nil && !slices.Equal(v.matches(), lists.Map(v.members, func(m *version) string { return m.Path })) {
		return false
	}
	if v.stamps == nil || v.stamps.Changed() || v.heldOpen && !filestate.IsOpenForWriting(v.Path) {
		return false
	}
	return v.intact() && lists.Every(v.members, (*version).current)
}

// described reports whether each table has its columns, or a reason why not.
func (v *version) described() bool {
	return lists.Every(v.Parts, func(p part) bool { return p.Columns != nil || p.Failure != nil })
}

func (v *version) intact() bool {
	return lists.Every(v.Parts, func(p part) bool {
		_, err := os.Stat(p.Path)
		return err == nil || p.Failure != nil || p.Form == duckdb.Union
	})
}

func (v *version) failed() bool {
	return slices.ContainsFunc(v.Parts, func(p part) bool { return p.Failure != nil })
}

// failsLike reports whether both versions are passing failures, and the same.
func (v *version) failsLike(other *version) bool {
	return v.stamps == nil && other.stamps == nil && v.failed() && reflect.DeepEqual(v.Parts, other.Parts)
}

// warn says of each table that its file is being written.
func (v *version) warn(shown string) *version {
	for i := range v.Parts {
		v.Parts[i].Report.warn("file_changing", "a program is still writing it, so this is %s", shown)
	}
	return v
}

func (v *version) familiesOrNil() []*item {
	if v == nil {
		return nil
	}
	return v.families
}
