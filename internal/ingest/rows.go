package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/rowseal/rowseal/internal/ingest/celltype"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// row is a line of text or a row of a workbook.
type row struct {
	line  int
	cells []string
	// breaks counts the line ends within its cells.
	breaks int
	// isStored marks one of a workbook, which has no length of its own.
	isStored bool
	// isTotal says that a workbook's formulas show it to be one.
	isTotal bool
}

// end is its last line.
func (r row) end() int { return r.line + r.breaks }

// isApartFrom reports whether a blank line lies between it and a row above.
func (r row) isApartFrom(above row) bool { return r.line > above.end()+1 }

// quote gives the start of its text.
func (r row) quote() string {
	return fmt.Sprintf("line %d: %.100q", r.line, strings.Join(lists.Without(r.cells, ""), ", "))
}

func (r row) filled() (n int) {
	for _, cell := range r.cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// labels is like filled, but a text that is repeated across columns counts once, as a group's label does.
func (r row) labels() (n int) {
	for i, cell := range r.cells {
		if cell != "" && (i == 0 || cell != r.cells[i-1] || cell[0] <= '9') {
			n++
		}
	}
	return n
}

// reach is the place, from 1, of the last cell that has anything in it.
func (r row) reach() int {
	n := len(r.cells)
	for n > 0 && r.cells[n-1] == "" {
		n--
	}
	return n
}

// first is the first cell that has anything in it.
func (r row) first() string { return cmp.Or(r.cells...) }

// sheet is rows of text, before anything is known of their layout or their types.
type sheet struct {
	// rows can be called again, and starts from the top. It may reuse the cells.
	rows   func(use func(row) error) error
	format Format
	// stored marks a workbook, whose rows have no length of their own and whose numbers have a point.
	stored bool
	// merger and stated are nil unless it is one.
	merger *merger
	stated *stated
	// commas says that commas separate the fields, which speaks for a decimal point.
	commas bool
	// unsplit says that no delimiter was found.
	unsplit bool
	// area is the part that is read. isChosen says that a caller has given the settings.
	area     area
	isChosen bool
	// isFurther marks a table beside the main one, and among has the tables above and below it.
	isFurther bool
	among     []stacked
	// usage is how the numbers and dates of its columns, or else of the main table's, are written.
	usage map[celltype.Family][]string
	// fixed is the layout of rows that are nothing but data.
	fixed *layout
}

// batchBytes is about how much is read ahead at a time.
const batchBytes = 256 << 10

// each gives the rows with their cells tidied. They are read on another core than use runs on.
func (s *sheet) each(use func(row) error) error {
	batches := make(chan []row, 2)
	var stopped atomic.Bool
	var readErr, useErr error
	go func() {
		defer close(batches)
		var batch []row
		var cells []string
		size := 0
		readErr = s.area.crop(s.rows, func(r row) error {
			if len(r.cells) > maxColumns && r.reach() > maxColumns {
				return flawed("", "line %d has more than %d columns", r.line, maxColumns)
			}
			if len(r.cells) == 0 || s.format.isComment(r) {
				return nil
			}
			start := len(cells)
			for _, cell := range r.cells[:min(len(r.cells), maxColumns)] {
				size += len(cell) + 16
				if !s.format.verbatim() {
					cell = tidy(cell)
				}
				cells = append(cells, cell)
			}
			r.cells = slices.Clip(cells[start:])
			batch = append(batch, r)
			if size > batchBytes {
				batches <- batch
				batch, cells, size = make([]row, 0, len(batch)+8), make([]string, 0, len(cells)+64), 0
			}
			if stopped.Load() {
				return errEnough
			}
			return nil
		})
		batches <- batch
	}()
	for batch := range batches {
		for i := 0; i < len(batch) && useErr == nil; i++ {
			useErr = use(batch[i])
		}
		stopped.Store(useErr != nil)
	}
	if useErr != nil {
		return useErr
	}
	return readErr
}

// tidy makes texts that look the same be the same: it trims them, composes accents, and makes a
// no-break space a space.
func tidy(cell string) string {
	for i := range len(cell) {
		if cell[i] >= utf8.RuneSelf {
			cell = strings.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' })
			return norm.NFC.String(strings.ReplaceAll(cell, "\u00a0", " "))
		}
	}
	return strings.TrimSpace(cell)
}
