package ingest

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

// Want says which tables a caller needs. The zero Want is for their names alone.
type Want struct {
	All bool
	// Tables are names in any case. One that no file could give is passed over.
	Tables []string
}

func (w Want) has(it item) bool {
	return w.All || slices.ContainsFunc(w.Tables, func(table string) bool {
		return mayName(facts.FoldASCII(table), it.path, facts.FoldASCII(it.name))
	})
}

// item is what is read as one: a file, a folder of parts, or the files of a pattern.
type item struct {
	key string
	// name is that of its table. The sheets of a workbook add their own to it.
	name string
	// path is empty for a pattern, which has members.
	path    string
	members []string
}

// bytesToConvert is zero for what is read in place.
func (it item) bytesToConvert() (bytes int64) {
	for _, path := range append([]string{it.path}, it.members...) {
		info, err := os.Stat(path)
		if err == nil && !info.IsDir() && (kindOf(path) != parquetFile || !canReadInPlace(path)) {
			bytes += info.Size()
		}
	}
	return bytes
}

// listing is what a source's paths hold, as far as names tell.
type listing struct {
	// files are data files, and folders of Parquet parts. items are those and the patterns, if they are granted.
	files []string
	items []item
	// passedOver are the subfolders that have data files and are no table.
	passedOver []string
	// unused are the keys under Files that name nothing.
	unused []string
}

func (o Options) list() (listing, error) {
	listed, err := find(o.Paths)
	if err != nil {
		return listing{}, err
	}
	groups := o.groups(&listed)
	names := tableNames(listed.files)
	for key, format := range o.Files {
		isFor := func(path string) bool { return key == filepath.Base(path) || mayName(key, path, names[path]) }
		if format.Pattern == "" && !slices.ContainsFunc(listed.files, isFor) {
			listed.unused = append(listed.unused, key)
		}
	}
	for _, path := range listed.files {
		listed.items = append(listed.items, item{key: path, name: names[path], path: path})
	}
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		listed.items = append(listed.items, item{key: "pattern " + name, name: name, members: groups[name]})
	}
	listed.items = slices.DeleteFunc(listed.items, func(it item) bool { return len(o.granted(it.path, it.name)) == 0 })
	return listed, nil
}

// mayName reports whether table may be that of a file, or of one of its sheets.
func mayName(table, path, name string) bool {
	return table == name || strings.HasPrefix(table, name+"_") && kindOf(path) >= workbookFile
}

// granted names the tables that a file is to give.
func (o Options) granted(path, name string) []string {
	if o.Tables == nil {
		return []string{name}
	}
	return lists.Filter(o.Tables, func(table string) bool { return mayName(table, path, name) })
}
