package ingest

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/ingest/celltype"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

const (
	// headRows and headCells bound the top of a sheet, in which its tables are told apart.
	headRows, headCells = 5000, 1 << 20
	maxColumns          = 4096
)

// layout says where a sheet's table is, and what its columns are called.
type layout struct {
	// header is nil where there is none. The data lies between the lines after and until.
	header       []string
	after, until int
	width        int
	// own is the table's area, and first the line on which its header starts. tables are all that stand above one another, with it.
	own    area
	first  int
	tables []stacked
}

var errEnough = errors.New("enough rows")

// head returns the first rows that have anything in them, from header_row on.
func (s *sheet) head() (head []row, _ error) {
	given, cells := s.format.HeaderRow, 0
	err := s.each(func(r row) error {
		if r.filled() > 0 && !r.isTotal && (given == nil || r.line >= *given) {
			head, cells = append(head, r), cells+len(r.cells)
		}
		if len(head) == headRows || cells > headCells {
			return errEnough
		}
		return nil
	})
	switch {
	case err != nil && !errors.Is(err, errEnough):
		return nil, err
	case given != nil && *given > 0 && (len(head) == 0 || head[0].line != *given):
		return nil, flawed("Correct header_row.", "no row starts on line %d", *given)
	case len(head) == 0:
		return nil, flawed("", "it is empty")
	}
	return head, nil
}

// findLayout takes the largest block of rows for the table, unless header_row names another.
func (s *sheet) findLayout(report *Report) (layout, error) {
	if s.fixed != nil {
		return *s.fixed, nil
	}
	head, err := s.head()
	if err != nil {
		return layout{}, err
	}
	if s.isRange() && s.format.HeaderRow == nil {
		s.format.HeaderRow = new(head[0].line)
	}
	depth, given := 1, s.format.HeaderRow
	if s.merger != nil && s.merger.all != nil && (given == nil || *given > 0) {
		head, depth = withMergedHeader(head, s.merger.within(s.area))
	}
	if depth > 1 {
		report.note("the header has %d rows, which its merged cells join", depth)
	}
	l, start := s.placeTable(head, report)
	if given == nil {
		l.header, start = headerOf(head, start, l.own, report)
	} else if *given > 0 {
		l.header = head[0].cells
	}
	l.first -= depth - 1
	if l.header == nil {
		return l, nil
	}
	l.after, l.width = head[start].end(), len(l.header)
	hasUnits := start+1 < len(head) && isUnits(head[start+1], below(head, start+1))
	if more := extraHeaders(head, start); given == nil && (len(more) > 1 || len(more) == 1 && !hasUnits) {
		l.chooseAmong(head[start:start+1+len(more)], below(head, start+len(more)), report)
	} else if hasUnits {
		l.after = head[start+1].end()
		report.note("line %d has units, and is left out", l.after)
		report.leaveOut(head[start+1 : start+2])
	}
	return l, nil
}

// chooseAmong takes the first of several header rows for the names, unless only the last has as many fields as the data.
func (l *layout) chooseAmong(headers, data []row, report *Report) {
	first, last := headers[0], headers[len(headers)-1]
	l.after = last.end()
	hasLengthOfLast := func(r row) bool { return len(r.cells) == len(last.cells) }
	if !first.isStored && len(first.cells) != len(last.cells) && lists.Every(data, hasLengthOfLast) {
		l.header, l.width, l.first = last.cells, len(last.cells), last.line
		report.note("the table starts on line %d, below rows of another width", last.line)
		report.leaveOut(headers[:len(headers)-1])
		return
	}
	report.warnOfLeaving(headers[1:], "further header rows are left out").Mend = mendBy("If the last of them has the names", "header_row", last.line)
}

// placeTable returns the layout of a table with no header, and the place of its first row in the head.
func (s *sheet) placeTable(head []row, report *Report) (l layout, start int) {
	blocks := blocksOf(head)
	main := slices.MaxFunc(blocks, func(a, b block) int { return a.size() - b.size() })
	if s.format.HeaderRow != nil {
		main = blocks[0]
	}
	first := main.rows[0]
	l = layout{after: first.line - 1, until: math.MaxInt, width: len(first.cells), first: first.line, tables: s.stackedTables(blocks, main)}
	own := l.tables[slices.IndexFunc(l.tables, func(t stacked) bool { return t.start == main.start })]
	l.own = own.area
	if l.own.Bottom > 0 {
		l.until = l.own.Bottom + 1
	}
	others := l.tables
	if s.format.HeaderRow != nil && !s.isChosen { // an operator who names a table knows of smaller ones below it
		others = lists.Filter(others, func(t stacked) bool { return t.size() > main.size() })
	}
	own.tellOfOthers(slices.Concat(others, s.among), report)
	for _, t := range l.tables {
		if t.start != main.start {
			report.note("another table starts on line %d", t.rows[0].line)
		}
	}
	return l, main.start
}

// deepestHeader is how many rows below the names may describe the columns.
const deepestHeader = 12

// extraHeaders returns the rows below a header that have words where the first column, and another, have nothing but values further down.
func extraHeaders(head []row, start int) []row {
	last := start
	for last+1 < min(len(head), start+deepestHeader) && !celltype.IsValue(head[last+1].cells[0]) && !celltype.IsMissing(head[last+1].cells[0]) {
		last++
	}
	data := below(head, last)
	hasWordFirst := func(r row) bool { return !celltype.IsValue(r.cells[0]) && !mayBeTotal(r.cells[0]) && r.filled() > 1 }
	if differing, alike := compare(head[last], data); last == start || len(data) < 2 || differing < 2 || alike > 0 || slices.ContainsFunc(data, hasWordFirst) {
		return nil
	}
	return head[start+1 : last+1]
}

// headerOf returns the names of the block that begins at start, or nil, and the place of the last row that they are in.
func headerOf(head []row, start int, own area, report *Report) (names []string, last int) {
	for i := max(start, 1); i <= start+1 && i < len(head); i++ {
		if names := underBands(head[i-1], head[i], below(head, i)); names != nil {
			report.note("the header is lines %d and %d together", head[i-1].line, head[i].line)
			report.leaveOut(lists.Filter(head[:i-1], func(r row) bool { return r.line >= own.Top }))
			return names, i
		}
	}
	first, data := head[start], below(head, start)
	title := lists.Filter(head[:start], func(r row) bool { return r.line >= own.Top })
	isAsWide := func(r row) bool { return r.labels() >= first.labels() && !remark.MatchString(r.first()) }
	standsApart := title != nil && lists.Every(title, isLone) && first.isApartFrom(title[len(title)-1]) && isHeader(first, data)
	isSure := !slices.ContainsFunc(title, isAsWide) && (namesValues(first, data) || standsApart)
	if title != nil && !isSure && own == (area{}) {
		report.warnOfLeaving(title, "what is above the header is left out as a title").Mend = mendBy("If the header is there", "header_row", title[0].line)
	} else if title != nil {
		report.note("the table starts on line %d, below a title", first.line)
		report.leaveOut(title)
	}
	if !isHeader(first, data) {
		n := report.warn("no_header", "the first row looks like data, so the columns are numbered")
		n.Lines, n.Mend = fmt.Sprint("line ", first.line), mendBy("If it is the header", "header_row", first.line)
		return nil, start
	}
	if isLikeItsColumns(first, data) {
		n := report.warn("no_header", "the first row is taken for the header, though it looks like those below it")
		n.Lines, n.Mend = fmt.Sprint("line ", first.line), mendBy("If it is data", "header_row", 0)
	}
	return first.cells, start
}

// isLone is true of a row with one text, which is no value.
func isLone(r row) bool { return r.filled() == 1 && !celltype.IsValue(r.first()) }

var (
	capitals = regexp.MustCompile(`\p{Lu}+`)
	numerals = regexp.MustCompile(`\d+`)
)

// isLikeItsColumns reports whether each cell of a row is a code of the same pattern as most below it, as QA76 is above PR6045.
func isLikeItsColumns(r row, data []row) bool {
	patternOf := func(cell string) string {
		if !numerals.MatchString(cell) {
			return capitals.ReplaceAllStringFunc(cell, func(run string) string { return strings.Repeat("A", len(run)) })
		}
		return numerals.ReplaceAllString(capitals.ReplaceAllString(cell, "A"), "9")
	}
	for i, cell := range r.cells {
		isAlike := func(other row) bool { return i < len(other.cells) && patternOf(other.cells[i]) == patternOf(cell) }
		if cell != "" && 2*len(lists.Filter(data, isAlike)) <= len(data) {
			return false
		}
	}
	return true
}
