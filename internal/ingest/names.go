package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/sql/facts"
)

// names gives each column a name of its own, as DuckDB compares them.
func (l layout) names(report *Report) []string {
	written := make([]string, l.width)
	for i := range l.header {
		written[i] = strings.Join(strings.Fields(tidy(l.header[i])), " ")
	}
	names := distinctNames(written)
	for i, name := range written {
		if name != "" && name != names[i] {
			report.note("the name %s is repeated, so column %d is %s", name, i+1, names[i])
		}
	}
	return names
}

// distinctNames numbers those that are repeated or empty.
func distinctNames(written []string) []string {
	names, taken, seen := slices.Clone(written), map[string]bool{}, map[string]bool{}
	for _, name := range written {
		taken[facts.FoldASCII(name)] = true
	}
	for i, name := range written {
		base, n := name+"_", 1
		if name == "" {
			base, n = "column", i+1
		} else if !seen[facts.FoldASCII(name)] {
			seen[facts.FoldASCII(name)] = true
			continue
		}
		for taken[facts.FoldASCII(fmt.Sprint(base, n))] {
			n++
		}
		names[i], taken[facts.FoldASCII(fmt.Sprint(base, n))] = fmt.Sprint(base, n), true
	}
	return names
}

// underBands reads a header of two rows, in which a name such as 2024 spans the columns H1 and H2. It
// returns nil unless lower has only names, and needs those above it to tell them apart.
func underBands(upper, lower row, below []row) []string {
	if lower.isApartFrom(upper) || upper.filled() < 2 || !namesValues(lower, below) {
		return nil
	}
	width := max(len(upper.cells), len(lower.cells))
	above, names := make([]string, width), make([]string, width)
	copy(above, upper.cells)
	copy(names, lower.cells)
	uses := map[string]int{}
	for _, name := range names {
		uses[name]++
	}
	band, spans, taken := "", false, map[string]bool{}
	for i, name := range names {
		band = cmp.Or(above[i], band)
		switch {
		case name == "":
			names[i], band = above[i], ""
		case uses[name] > 1 && band != "":
			names[i], spans = band+" "+name, spans || above[i] == "" || i > 0 && above[i] == above[i-1]
		}
		if names[i] != "" && taken[names[i]] {
			return nil
		}
		taken[names[i]] = true
	}
	if !spans {
		return nil
	}
	return names
}
