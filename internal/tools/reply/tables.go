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

// thin takes each layer off the tables, from the last table up, until it has taken some bytes. It returns the layers that it has touched.
func thin(tables *part, excess int) (touched []string) {
	tables.open()
	for _, l := range layers {
		for _, table := range slices.Backward(tables.parts) {
			if excess <= 0 {
				return touched
			}
			taken := table.drop(l.table)
			for _, p := range table.parts {
				switch p.key {
				case "file":
					taken += p.drop(l.file)
				case "columns":
					p.open()
					for _, column := range p.parts {
						taken += column.drop(l.ofColumns)
					}
				}
			}
			if excess -= taken; taken > 0 {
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
