package ingest

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// stated is what a workbook says of a sheet beside its cells' values. Lines count from 1, and columns from 0.
type stated struct {
	merges []reference
	// veryHidden marks a sheet that a spreadsheet offers no way to show.
	veryHidden bool
	hidden     tally
	// totals has the lines that are nothing but labels and totals of their own columns.
	totals map[int]bool
	// uncalculated counts the other rows that have a formula with no value of its own.
	uncalculated tally
	// fractions, if it is not nil, gets the places of the numbers that have a point, to tell them from texts that do.
	fractions map[[2]int]bool
}

// storedRow gathers what a row is made of.
type storedRow struct {
	line int
	// hasTotal says that a formula sums its own column up. hasData says that a cell is a typed number, or a formula of another kind.
	hasTotal, hasData bool
	isHidden, unsaved bool
}

func (s *stated) add(r storedRow) {
	switch {
	case r.hasTotal && !r.hasData:
		s.totals[r.line] = true
	case r.unsaved:
		s.uncalculated.add(row{line: r.line})
	}
	if r.isHidden {
		s.hidden.add(row{line: r.line})
	}
}

// addLabel takes a text. Numbers before it, such as a year or a date, are labels too.
func (r *storedRow) addLabel() {
	if !r.hasTotal {
		r.hasData = false
	}
}

// reference is a cell or a range that a formula names.
type reference struct{ top, bottom, left, right int }

// addFormula takes the cells that one names. gathers says that it is a single SUM, SUBTOTAL or AVERAGE.
func (s *stated) addFormula(r *storedRow, column int, gathers bool, named []reference) {
	all := func(is func(reference) bool) bool { return named != nil && lists.Every(named, is) }
	inColumn := func(n reference) bool { return n.left == column && n.right == column }
	switch {
	case gathers && all(inColumn), all(func(n reference) bool { return inColumn(n) && n.top == n.bottom && s.totals[n.top] }):
		r.hasTotal = true
	case !all(func(n reference) bool { return n.top == r.line && n.bottom == r.line }): // a ratio of totals is no data either
		r.hasData = true
	}
}

// withCommas writes a row's own numbers as its texts have theirs, so that one reading fits both.
func (s *stated) withCommas(r row) {
	for column, cell := range r.cells {
		if s.fractions[[2]int{r.line, column}] && !strings.Contains(cell, ":") {
			r.cells[column] = strings.Replace(cell, ".", ",", 1)
		}
	}
}

// describe tells of the rows that may lie in an area.
func (s *stated) describe(a area, report *Report) {
	mayLieIn := func(t tally) bool {
		return t.count > mostKnown || slices.ContainsFunc(t.rows, func(r row) bool { return r.line >= a.Top && (a.Bottom == 0 || r.line <= a.Bottom) })
	}
	if mayLieIn(s.uncalculated) {
		report.warn("uncalculated", "the program that saved this workbook did not calculate its formulas, so they may read as NULL or 0; "+
			"open it in a spreadsheet and save it").at(s.uncalculated)
	}
	if mayLieIn(s.hidden) {
		report.warn("hidden_rows", "rows that are hidden or filtered out in the spreadsheet are read like any other").at(s.hidden)
	}
}
