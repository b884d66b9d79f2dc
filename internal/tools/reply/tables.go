package reply

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// layer is some fields of a described table, of its file, and of each of its columns.
type layer struct {
	name                   string
	table, file, ofColumns []string
	// only, if it is set, says which columns lose them.
	only func(column *part) bool
	// room, if it is set, is the size of a list from which the layer goes, though the reply would fit.
	room int
}

// A list of up to shortList bytes is sent as it is. One of over usualList or longList costs a model more than its least needed parts tell it.
const shortList, usualList, longList = 4000, 6000, 10_000

// knowledgeFields have what the company has written. They take no room from the tables while the reply fits.
var knowledgeFields = []string{"guide", "calendar", "terms"}

// layers are what a long list of tables does without, the least needed first. The names of tables and columns go last of all.
var layers = []layer{
	{name: "notes on files", file: []string{"inferred"}, room: usualList},
	{name: "ranges", ofColumns: []string{"profile"}, only: isOnlyRange, room: usualList},
	{name: "notes on files", file: []string{"left_out", "warnings"}, room: longList},
	{name: "samples", ofColumns: []string{"samples"}, room: longList},
	{name: "profiles", ofColumns: []string{"profile"}, room: longList},
	{name: "descriptions", table: []string{"description"}, ofColumns: []string{"description"}},
	{name: "types", table: []string{"file"}, ofColumns: []string{"type"}},
}

// isOnlyRange is true of a column of numbers with no NULL.
func isOnlyRange(column *part) bool {
	profile := column.within("profile")
	least := profile.within("min").raw
	return least != nil && least[0] != '"' && string(profile.within("nulls").raw) == "0"
}

// thin takes each layer off a list, from its last table up, until the list fits. It returns the layers that it has touched.
func thin(list *part, limit int) (touched []string) {
	if len(list.within("tables").parts) == 0 {
		return nil
	}
	dropRepeats(list)
	const roomToSay = 100
	size, knowledge := list.size()+roomToSay, 0
	for _, key := range knowledgeFields {
		knowledge += list.within(key).size()
	}
	for _, l := range layers {
		for i, table := range slices.Backward(list.within("tables").parts) {
			isSpared := i == 0 && size <= limit // so that a search for a table gives all of it
			if size <= min(limit, cmp.Or(l.room, limit)+knowledge) || isSpared {
				break
			}
			if taken := l.takeFrom(table); taken > 0 {
				size, touched = size-taken, lists.Union(touched, l.name)
			}
		}
	}
	return touched
}

func (l layer) takeFrom(table *part) (taken int) {
	taken = table.drop(l.table...) + table.within("file").drop(l.file...)
	for _, column := range table.within("columns").parts {
		if l.only == nil || l.only(column) {
			taken += column.drop(l.ofColumns...)
		}
	}
	return taken
}

// dropRepeats takes from a list what tells a model nothing more: what the tools' descriptions say, the files' hashes,
// and samples beside a column's range or all its values.
func dropRepeats(list *part) {
	tables := list.within("tables").parts
	source := tables[0].within("source").raw
	isOneSource := lists.Every(tables, func(table *part) bool { return bytes.Equal(table.within("source").raw, source) })
	for i, table := range tables {
		if i > 0 && isOneSource {
			table.drop("source")
		}
		table.drop("dialect")
		table.within("file").drop("content_hash")
		for _, column := range table.within("columns").parts {
			if profile := column.within("profile"); profile.within("values").raw != nil || profile.within("min").raw != nil {
				column.drop("samples")
			}
		}
	}
	for _, file := range list.within("files").parts {
		if hint := file.within("hint").raw; bytes.HasPrefix(hint, []byte(`"read_file `)) && bytes.Contains(hint, bytes.Trim(file.within("path").raw, `"`)) {
			file.drop("hint")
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

// drop takes some fields out of an object, and returns how many bytes they had.
func (p *part) drop(keys ...string) int {
	p.open()
	before := p.size()
	p.parts = slices.DeleteFunc(p.parts, func(field *part) bool { return slices.Contains(keys, field.key) })
	return before - p.size()
}
