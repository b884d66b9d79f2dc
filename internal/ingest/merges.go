package ingest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/ingest/celltype"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// merge is cells that a sheet shows as one. Only its first has a value that counts.
type merge struct {
	reference
	value string
	// fills says that the value is a label of each of its rows, and not an amount.
	fills bool
}

// merger applies a sheet's merges to its rows, from the top down. What it learns of a column holds for later passes.
type merger struct {
	// all and waiting are in the order of their tops.
	all, waiting []reference
	open         []merge
	// margin is the number of empty columns before the table.
	margin int
	// amounts has the columns that have a fraction, or are given a type that has. guessed has those in which a number was filled that could be an amount.
	amounts, guessed map[int]bool
}

func newMerger(merges []reference) *merger {
	all := slices.SortedFunc(slices.Values(merges), func(a, b reference) int { return cmp.Or(a.top-b.top, a.left-b.left) })
	return &merger{all: all, margin: maxColumns, amounts: map[int]bool{}}
}

// within returns the merges that start in an area.
func (m *merger) within(a area) []reference {
	return lists.Filter(m.all, func(r reference) bool { return r.left+1 >= a.Left && (a.Right == 0 || r.left < a.Right) })
}

func (m *merger) restart() { m.waiting, m.open, m.guessed = m.all, nil, map[int]bool{} }

func (m *merger) apply(r row) row {
	if m.all == nil {
		return r
	}
	if r.filled() > 1 {
		m.margin = min(m.margin, slices.Index(r.cells, r.first()))
	}
	for column, cell := range r.cells {
		if !m.amounts[column] && strings.Contains(cell, ".") && isDigits(cell[:1]) && celltype.Of(cell) == celltype.Number {
			m.amounts[column] = true
		}
	}
	m.open = slices.DeleteFunc(m.open, func(own merge) bool { return own.bottom < r.line })
	for ; len(m.waiting) > 0 && m.waiting[0].top <= r.line; m.waiting = m.waiting[1:] {
		own := merge{reference: m.waiting[0]}
		if own.left < len(r.cells) {
			own.value = r.cells[own.left]
		}
		own.fills = own.bottom > own.top && own.value != "" && m.isLabel(own)
		m.open = append(m.open, own)
	}
	for _, own := range m.open {
		clear(r.cells[min(own.left, len(r.cells)):min(own.right+1, len(r.cells))])
		if own.value != "" && (own.fills || own.top == r.line) {
			r.cells = append(r.cells, make([]string, max(own.left+1-len(r.cells), 0))...)
			r.cells[own.left] = own.value
		}
	}
	return r
}

var usualYear = regexp.MustCompile(`^(199|20[0-3])\d$`)

// isLabel takes a whole number or a time of day for one only if nothing but merged labels stands before it.
func (m *merger) isLabel(own merge) bool {
	of := celltype.Of(own.value)
	if of != celltype.Number && of != celltype.Time || own.value[0] == '0' && isDigits(own.value) && len(own.value) > 1 {
		return true
	}
	if m.amounts[own.left] || of == celltype.Number && !isDigits(own.value) || !m.startsFilled(own.left) {
		return false
	}
	if own.left > m.margin && !usualYear.MatchString(own.value) { // a store's number, or an order's fee
		m.guessed[own.left] = true
	}
	return true
}

// useTypes takes a column that is given a type with fractions for amounts.
func (m *merger) useTypes(names []string, format Format) {
	for column, name := range names {
		if sqlType, of := celltype.Named(format.Types[name]); of == celltype.Number && sqlType != "BIGINT" {
			m.amounts[column] = true
		}
	}
}

func (m *merger) describe(names []string, format Format, report *Report) {
	for column, name := range names {
		if m.guessed[column] && format.Types[name] == "" {
			n := report.warnOf(name, "ambiguous", "has merged numbers that are taken for labels, and repeated in each of their rows, so a sum would count them several times")
			n.Mend = Mend{Purpose: "To count each once", Type: "double"}
		}
	}
}

// startsFilled reports whether merged labels cover all the columns before one.
func (m *merger) startsFilled(column int) bool {
	covered := 0
	for _, own := range m.open {
		if own.fills && own.right < column {
			covered += own.right - own.left + 1
		}
	}
	return covered >= column-m.margin
}

// withMergedHeader makes one row of the rows that merges show to be a header together. It returns how many they were.
func withMergedHeader(head []row, merges []reference) (_ []row, depth int) {
	top := slices.IndexFunc(head, func(r row) bool { return r.filled() > 1 || startsBand(r, head, merges) })
	for ; top >= 0 && top < min(len(head), longestFooter); top++ {
		last := top
		for last+1 < len(head) && head[last+1].line == head[last].line+1 && leadsDown(head[last], merges) {
			last++
		}
		isTied := slices.ContainsFunc(merges, func(m reference) bool { return m.top == head[top].line && m.bottom == head[last].line })
		if last > top && !slices.ContainsFunc(head[last].cells, isValueOfData) && (isTied || namesValues(head[last], below(head, last)) || fillsBands(head[top:last+1])) {
			names := row{line: head[last].line, cells: namesOf(head[top:last+1], merges)}
			return slices.Concat(head[:top], []row{names}, head[last+1:]), last - top + 1
		}
		if top+1 < len(head) && head[top].filled() >= head[top+1].filled() && head[top+1].line == head[top].line+1 { // it is the header by itself
			break
		}
	}
	return head, 1
}

// startsBand is true of a lone label across some columns. A title starts at the table's left edge.
func startsBand(r row, head []row, merges []reference) bool {
	column := slices.Index(r.cells, r.first())
	isInside := slices.ContainsFunc(head[:min(len(head), longestFooter)], func(other row) bool {
		return other.line == r.line+1 && slices.Index(other.cells, other.first()) < column
	})
	return isInside && slices.ContainsFunc(merges, func(m reference) bool { return m.top == r.line && m.left == column && m.right > column })
}

// leadsDown reports whether a row of a header needs the next: it has a label across columns, or one that reaches down.
func leadsDown(r row, merges []reference) bool {
	return slices.ContainsFunc(merges, func(m reference) bool {
		return m.top <= r.line && r.line < m.bottom || m.top == r.line && m.bottom == r.line && m.right > m.left
	})
}

// fillsBands is for a table of texts alone. The last row has names only where the first has none of its own for a single column.
func fillsBands(rows []row) bool {
	top, last := rows[0], rows[len(rows)-1]
	return top.cells[0] == "" && last.cells[0] != "" || top.cells[0] != "" && last.cells[0] == ""
}

// namesOf joins the labels above each column, from the top down.
func namesOf(rows []row, merges []reference) []string {
	var parts [][]string
	for _, r := range rows {
		cells := slices.Clone(r.cells)
		for _, m := range merges {
			for column := m.left + 1; m.top == r.line && m.left < len(r.cells) && column <= min(m.right, maxColumns); column++ {
				cells = append(cells, make([]string, max(column+1-len(cells), 0))...)
				cells[column] = cells[m.left]
			}
		}
		parts = append(parts, make([][]string, max(len(cells)-len(parts), 0))...)
		for column, cell := range cells {
			if cell != "" {
				parts[column] = append(parts[column], cell)
			}
		}
	}
	return lists.Map(parts, func(labels []string) string { return strings.Join(slices.Compact(labels), " ") })
}
