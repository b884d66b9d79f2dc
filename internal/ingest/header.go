package ingest

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/rowseal/rowseal/internal/ingest/celltype"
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
	head, err := s.head()
	if err != nil {
		return layout{}, err
	}
	depth, given := 1, s.format.HeaderRow
	if s.merger != nil && s.merger.all != nil && (given == nil || *given > 0) {
		head, depth = withMergedHeader(head, s.merger.all)
	}
	if depth > 1 {
		report.note("the header has %d rows, which its merged cells join", depth)
	}
	blocks := blocksOf(head)
	table := slices.MaxFunc(blocks, func(a, b block) int { return a.size() - b.size() })
	if given != nil {
		table = blocks[0]
	}
	l := layout{after: table.rows[0].line - 1, until: math.MaxInt, width: len(table.rows[0].cells)}
	for _, other := range blocks {
		if other.start == table.start || s.format.SkipFooter != nil || !other.isTable() {
			continue
		}
		if other.start > table.start {
			l.until = min(l.until, other.title)
		}
		if given == nil || other.size() > table.size() {
			agree := fmt.Sprint("to ", table.rows[0].line, " to agree")
			if given != nil {
				agree = "skip_footer to the number of rows below this one"
			}
			report.warn("other_table",
				"another table starts on line %d, and is left out; set header_row to %[1]d to read that one, or %s", other.rows[0].line, agree)
		}
	}
	start := table.start
	if given == nil {
		l.header, start = headerOf(head, start, report)
	} else if *given > 0 {
		l.header = head[0].cells
	}
	if l.header == nil {
		return l, nil
	}
	l.after, l.width = head[start].end(), len(l.header)
	hasUnits := start+1 < len(head) && isUnits(head[start+1], below(head, start+1))
	if more := extraHeaders(head, start); given == nil && (len(more) > 1 || len(more) == 1 && !hasUnits) {
		l.after = more[len(more)-1].end()
		report.warnOfLeaving(more, "further header rows, down to line %d, are left out; to keep them as data, set header_row to %d", l.after, head[start].line)
	} else if hasUnits {
		l.after = head[start+1].end()
		report.note("line %d has units, and is left out", l.after)
		report.leaveOut(head[start+1 : start+2])
	}
	return l, nil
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
func headerOf(head []row, start int, report *Report) (names []string, last int) {
	for i := max(start, 1); i <= start+1 && i < len(head); i++ {
		if names := underBands(head[i-1], head[i], below(head, i)); names != nil {
			report.note("the header is lines %d and %d together", head[i-1].line, head[i].line)
			return names, i
		}
	}
	first, isSure := head[start], namesValues(head[start], below(head, start))
	isAsWide := func(r row) bool { return r.labels() >= first.labels() && !remark.MatchString(r.first()) }
	if start > 0 && (!isSure || slices.ContainsFunc(head[:start], isAsWide)) {
		report.warnOfLeaving(head[:start], "what is above line %d was left out as a title; set header_row to the line of the header", first.line)
	} else if start > 0 {
		report.note("the table starts on line %d, below a title", first.line)
		report.leaveOut(head[:start])
	}
	if !isHeader(first, below(head, start)) {
		report.warn("no_header",
			"line %d looks like data, so the columns are numbered; if it is the header, set header_row to %[1]d, and otherwise to 0", first.line)
		return nil, start
	}
	return first.cells, start
}
