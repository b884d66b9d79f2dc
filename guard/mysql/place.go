package mysql

import (
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// place finds what the parser keeps no place for. It parses the text again with a numbered name for
// each candidate; the two trees have one shape, so the numbers come out in the order of found.
func place(text *sqltext.Text, found *facts.Facts) {
	marks, starts := map[int]string{}, map[string]facts.Span{}
	mark := func(first, last int) {
		marks[last] = "rowseal_place_" + strconv.Itoa(last)
		starts[marks[last]] = facts.Span{Start: text.Tokens[first].Start, End: text.Tokens[last].End}
	}
	for _, i := range text.TablePlaces() {
		names := text.Dotted(i)
		for _, ref := range found.Tables {
			if len(names) == len(ref.Path) && names[len(names)-1] == ref.Path[len(names)-1] {
				mark(i, i+2*len(names)-2)
				break
			}
		}
	}
	var marked strings.Builder
	from := 0
	for i, token := range text.Tokens {
		if strings.EqualFold(text.Name(i), "metric") && text.Is(i+1, "(") && !text.Is(i+2, ")") {
			mark(i, i)
		}
		if marks[i] != "" {
			marked.WriteString(text.SQL[from:token.Start] + " " + marks[i])
			from = token.End
			if token.Kind == sqltext.Quoted {
				marked.WriteByte(' ')
			}
		}
	}
	probe := facts.New(&facts.Grammar{Fold: facts.Exact})
	err := walk(sqltext.Scan(strings.ReplaceAll(marked.String(), ". rowseal_place_", ".rowseal_place_")+text.SQL[from:], lexis), probe)
	if err != nil || len(probe.Names) != len(found.Names) || len(probe.Calls) != len(found.Calls) {
		return
	}
	for i, source := range found.Names {
		if other := probe.Names[i].Table; source.Table != nil && other != nil {
			source.Table.Span = starts[other.Path[len(other.Path)-1]]
		}
	}
	for i, call := range probe.Calls {
		if span, ok := starts[call.Name]; ok {
			found.Calls[i].Span = span
		}
	}
}

// columnName is an item's own text, up to the length that a result or a derived table allows.
func columnName(item string, nested bool) string {
	name, most := []rune(item), 255
	if nested {
		most = 64
	}
	return strings.TrimSpace(string(name[:min(len(name), most)]))
}
