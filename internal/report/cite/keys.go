package cite

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/report/format"
)

// RowNumber matches the part of a path that names a row by its place.
var RowNumber = regexp.MustCompile(`(^|\.)-?\d+(\.|$)`)

// keyPart matches one column=value of a row's key.
var keyPart = regexp.MustCompile(`^\s*("[^"]*"|[^=,"]+?)\s*=\s*("[^"]*"|'[^']*'|[^,]*?)\s*(?:,|$)`)

// partsOf returns the columns and values of a key, or nil if it is none.
func partsOf(key string) (parts [][2]string) {
	for key != "" {
		part := keyPart.FindStringSubmatch(key)
		if part == nil {
			return nil
		}
		parts, key = append(parts, [2]string{unquoted(part[1]), unquoted(part[2])}), key[len(part[0]):]
	}
	return parts
}

func unquoted(text string) string {
	if len(text) >= 2 && text[0] == text[len(text)-1] && strings.ContainsAny(text[:1], `"'`) {
		return text[1 : len(text)-1]
	}
	return text
}

// spellings are those by which a key may name a cell. The first is exact.
func spellings(text string) []string {
	all := []string{"=" + text, strings.ToLower(format.Exact(format.PlainTime(text)))}
	if t, isTime := format.Time(text); isTime && t.Day() == 1 {
		all = lists.Union(all, t.Format("2006-01"))
	}
	return all
}

// rowsWith returns the places of the rows of a list that have a key, such as country=Germany,year=2024.
func (n *Node) rowsWith(key string) (rows []int) {
	for i, part := range partsOf(key) {
		index, written := n.indexBy(part[0]), spellings(part[1])
		having := index[written[0]]
		if having == nil {
			having = index[written[1]]
		}
		if i == 0 {
			rows = slices.Clone(having)
		}
		rows = slices.DeleteFunc(rows, func(row int) bool { _, has := slices.BinarySearch(having, row); return !has })
	}
	return rows
}

func (n *Node) indexBy(column string) map[string][]int {
	if n.indexes == nil {
		n.indexes = map[string]map[string][]int{}
	}
	if n.indexes[column] != nil || n.Size == 0 || n.At(0).Member(column) == nil {
		return n.indexes[column]
	}
	index := map[string][]int{}
	for i := range n.Size {
		if cell := n.At(i).Member(column); cell != nil {
			for _, spelling := range spellings(cell.Text) {
				index[spelling] = append(index[spelling], i)
			}
		}
	}
	n.indexes[column] = index
	return index
}

// nearestKeys suggests values for the first part of a key that no row has.
func (n *Node) nearestKeys(key string) string {
	for _, part := range partsOf(key) {
		keys, _ := n.keysOf()
		if !slices.Contains(keys, part[0]) {
			return "The columns are " + strings.Join(keys, ", ") + ". "
		}
		if values := slices.Collect(maps.Keys(n.Dimensions()[part[0]])); !slices.Contains(values, part[1]) {
			return suggest.Question(suggest.Nearest(part[1], values))
		}
	}
	return ""
}
