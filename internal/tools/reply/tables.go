package reply

import (
	"slices"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// layer is some fields of a described table, of its file, and of each of its columns.
type layer struct {
	name                   string
	table, file, ofColumns []string
}

// layers are what a list of tables that is too long does without, the least needed first. The names of tables and columns go last of all.
var layers = []layer{
	{name: "notes on files", file: []string{"content_hash", "inferred", "left_out", "warnings"}},
	{name: "samples", ofColumns: []string{"samples"}},
	{name: "profiles", ofColumns: []string{"profile"}},
	{name: "descriptions", table: []string{"description", "dialect"}, ofColumns: []string{"description"}},
	{name: "types", table: []string{"file"}, ofColumns: []string{"type"}},
}

// shortList is the size up to which a list of tables is sent as it is.
const shortList = 4000

// dropRepeats takes from a list what tells a model nothing more: the files' hashes, and samples beside a column's range or all its values.
func dropRepeats(tables *part) {
	for _, table := range tables.parts {
		table.within("file").drop([]string{"content_hash"})
		for _, column := range table.within("columns").parts {
			if profile := column.within("profile"); profile.within("values").raw != nil || profile.within("min").raw != nil {
				column.drop([]string{"samples"})
			}
		}
	}
}

// within returns a field of an object, opened, or else an empty part.
func (p *part) within(key string) *part {
	p.open()
	i := slices.IndexFunc(p.parts, func(field *part) bool { return field.key == key })
	if i < 0 {
		return &part{}
	}
	p.parts[i].open()
	return p.parts[i]
}

// thin takes each layer off the tables, from the last table up, until it has taken some bytes. It returns the layers that it has touched.
func thin(tables *part, excess int) (touched []string) {
	for _, l := range layers {
		for _, table := range slices.Backward(tables.parts) {
			if excess <= 0 {
				return touched
			}
			taken := table.drop(l.table) + table.within("file").drop(l.file)
			for _, column := range table.within("columns").parts {
				taken += column.drop(l.ofColumns)
			}
			excess -= taken
			if taken > 0 {
				touched = lists.Union(touched, l.name)
			}
		}
	}
	return touched
}

// drop takes some fields out of an object, and returns how many bytes they had.
func (p *part) drop(keys []string) int {
	p.open()
	before := p.size()
	p.parts = slices.DeleteFunc(p.parts, func(field *part) bool { return slices.Contains(keys, field.key) })
	return before - p.size()
}
