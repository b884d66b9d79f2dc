package ingest

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/filestate"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

// item is what is read as one.
type item struct {
	form itemForm
	// identity differs whenever the same key stands for other files, or for another table.
	key, identity string
	// name is that of its table, and folded the same in lower case. A file's other tables add to it.
	// That of a survey is how the names of its families start.
	name, folded string
	files        []*File
	// folder is the stamp of a survey's, from before it was listed.
	folder filestate.Stamps
	// neighbours are all the files in that folder.
	neighbours []*File
	family     *family
}

type itemForm uint8

const (
	// oneFile is also a folder of parts.
	oneFile itemForm = iota
	patternOfFiles
	// surveyOfFolder finds the families among a folder's files of one extension.
	surveyOfFolder
	familyOfFiles
)

func newItem(form itemForm, key, name string, files ...*File) *item {
	names := lists.Map(files, func(f *File) string { return f.Name + "\x00" + f.table })
	return &item{
		form: form, key: fmt.Sprint(form, key), identity: name + "\x00" + strings.Join(names, "\x00"),
		name: name, folded: facts.FoldASCII(name), files: files,
	}
}

// bytesToConvert is zero for what is read in place.
func (it *item) bytesToConvert() (bytes int64) {
	if it.form == surveyOfFolder && kindOf(it.files[0].path) == delimitedFile {
		return 1 // only the top of each is read
	}
	for _, f := range it.files {
		info, err := os.Stat(f.path)
		if err == nil && !info.IsDir() && (kindOf(f.path) != parquetFile || !canReadInPlace(f.path)) {
			bytes += info.Size()
		}
	}
	return bytes
}

// hasSheets reports whether the item is a workbook.
func (it *item) hasSheets() bool {
	return it.form == oneFile && kindOf(it.files[0].path) >= workbookFile
}

// listing is what a source's paths hold, as far as names tell. It is never changed.
type listing struct {
	// files has the nearest first. items has those that give a granted table, after the surveys.
	files []*File
	items []*item
	// unused are the keys under Files that name nothing.
	unused []string
	// stamps is nil if the listing must be made again at each use.
	stamps filestate.Stamps
}

func (o Options) list() (*listing, error) {
	found, err := o.find()
	if err != nil {
		return nil, err
	}
	listed := &listing{files: found.files, stamps: found.stamps}
	patterns := o.takePatterns(listed)
	tables := lists.Filter(listed.files, func(f *File) bool { return f.isData && f.patterns == nil })
	nameTables(tables)
	for key, format := range o.Files {
		isFor := func(f *File) bool { return key == f.Name || key == f.ownKey() || mayName(key, f.path, f.table) }
		if format.Pattern == "" && !slices.ContainsFunc(tables, isFor) && !slices.ContainsFunc(listed.files, func(f *File) bool { return key == f.Name }) {
			listed.unused = append(listed.unused, key)
		}
	}
	slices.Sort(listed.unused)
	tables = lists.Filter(tables, func(f *File) bool { return o.granted(f.path, f.table) != nil })
	listed.items = o.surveys(tables, found)
	for _, f := range tables {
		listed.items = append(listed.items, newItem(oneFile, f.path, f.table, f))
	}
	listed.items = append(listed.items, lists.Filter(patterns, func(it *item) bool { return o.granted("", it.name) != nil })...)
	return listed, nil
}

// granted names the tables that a file is to give.
func (o Options) granted(path, name string) []string {
	if o.Tables == nil {
		return []string{name}
	}
	return lists.Filter(o.Tables, func(table string) bool { return mayName(table, path, name) })
}

func (o Options) formatOf(f *File, name string) Format {
	return Overlay(o.Files[name], Overlay(o.Files[f.Name], Overlay(o.Files[f.ownKey()], o.Format)))
}
