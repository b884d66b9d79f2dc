package ingest

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// area is a part of a sheet. Lines and columns count from 1, and zero is no bound.
type area struct{ Top, Bottom, Left, Right int }

var cellRange = regexp.MustCompile(`^\$?([A-Z]{0,3})\$?(\d{0,9}):\$?([A-Z]{0,3})\$?(\d{0,9})$`)

// parseArea reads a range such as A3:D9, A3:D or 3:9.
func parseArea(text string) (a area, _ error) {
	wrong := fault.New(fault.InvalidArgument, "range cannot be %.40q", text).
		WithHint("Give one such as A3:D9, where the numbers are lines. A3:D goes to the last line, and 3:9 has every column.")
	match := cellRange.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text)))
	if match == nil {
		return a, wrong
	}
	number := func(letters string) (n int) {
		for _, letter := range letters {
			n = 26*n + int(letter-'A') + 1
		}
		return n
	}
	a.Left, a.Right = number(match[1]), number(match[3])
	a.Top, _ = strconv.Atoi(match[2]) // none is no bound
	a.Bottom, _ = strconv.Atoi(match[4])
	if match[4] != "" && a.Bottom < max(a.Top, 1) || a.Right > 0 && a.Right < a.Left {
		return a, wrong
	}
	return a, nil
}

func (a area) String() string {
	corner := func(column, line int) string {
		letters, _ := excelize.ColumnNumberToName(column) // zero has none
		return letters + strings.TrimPrefix(strconv.Itoa(line), "0")
	}
	return corner(a.Left, a.Top) + ":" + corner(a.Right, a.Bottom)
}

// crop returns the rows of an area. The cells to its left are blank, so that each column keeps its place.
func (a area) crop(rows func(use func(row) error) error, use func(row) error) error {
	errBelow := errors.New("the area has ended")
	err := rows(func(r row) error {
		switch {
		case r.line < a.Top:
			return nil
		case a.Bottom > 0 && r.line > a.Bottom:
			return errBelow
		case a.Right > 0:
			r.cells = r.cells[:min(len(r.cells), a.Right)]
		}
		clear(r.cells[:min(len(r.cells), max(a.Left-1, 0))])
		return use(r)
	})
	if errors.Is(err, errBelow) {
		return nil
	}
	return err
}

// stacked is one of the tables that stand above one another in a sheet.
type stacked struct {
	block
	area area
}

// stackedTables gives each table the lines from its title down to the next one's.
func (s *sheet) stackedTables(blocks []block, main block) (tables []stacked) {
	for _, b := range blocks {
		if b.start != main.start && (s.format.SkipFooter != nil || s.isRange() || !b.isTable()) {
			continue
		}
		own := s.area
		if len(tables) > 0 {
			own.Top, tables[len(tables)-1].area.Bottom = b.title, b.title-1
		}
		tables = append(tables, stacked{b, own})
	}
	return tables
}

// tellOfOthers warns of the tables that may go on with this one's rows, since they have its width or one of its names.
func (t stacked) tellOfOthers(tables []stacked, report *Report) {
	own := t.rows[0]
	var related []row
	for _, other := range tables {
		first := other.rows[0]
		if first.line != own.line && (first.sharesName(own) || first.reach() == own.reach()) {
			related = append(related, first)
		}
	}
	if related == nil {
		return
	}
	n := report.warn("other_table", "it has another table like this one, whose rows are not in it")
	n.Lines, n.Mend = tally{len(related), related[:min(len(related), mostQuoted)]}.String(), mendBy("To read that", "header_row", related[0].line)
	n.Mend.IsElsewhere = true
}

// sideBySide returns the areas that empty columns part a table into, if there are several of two columns or more.
func (b *body) sideBySide() (areas []area) {
	start := 0
	for i := 0; i <= len(b.columns); i++ {
		if i < len(b.columns) && b.isShown(i) {
			continue
		}
		if i-start > 1 {
			areas = append(areas, area{b.own.Top, b.own.Bottom, start + 1, i})
		}
		start = i + 1
	}
	if len(areas) < 2 || b.format.HeaderRow != nil || b.fixed != nil {
		return nil
	}
	return areas
}

// isShown is false of a column with no name and no cell.
func (b *body) isShown(column int) bool {
	return b.columns[column].cells > 0 || column < len(b.header) && b.header[column] != ""
}

func (b *body) tellOfSides(report *Report) {
	sides := b.sideBySide()
	if sides == nil {
		return
	}
	n := report.warn("other_table", "an empty column may part it from a table beside it, whose rows are read as its own")
	second := sides[1]
	second.Top = b.first
	n.Mend = mendBy("To read that alone", "range", second.String())
	n.Mend.IsElsewhere = true
	rowsOf := func(columns []*column) int {
		return slices.MaxFunc(columns, func(a, b *column) int { return a.cells - b.cells }).cells
	}
	if beside := b.columns[second.Left-1:]; rowsOf(beside) <= rowsOf(b.columns[:second.Left-1]) { // the first table is whole, and has no rows added
		n.Columns = lists.Map(beside, func(c *column) string { return c.name })
	}
}

// further returns the other tables of the sheet, each as a sheet of its own.
func (b *body) further() (sheets []*sheet) {
	if b.format.HeaderRow != nil || b.format.SkipFooter != nil {
		return nil
	}
	add := func(a area, among []stacked) {
		other := *b.sheet
		other.area, other.among, other.isFurther = a, among, true
		sheets = append(sheets, &other)
	}
	for _, side := range b.sideBySide() {
		add(side, nil)
	}
	for _, t := range b.tables {
		if t.area != b.own {
			add(t.area, b.tables)
		}
	}
	return sheets
}

// locate gives the notices of a table what a call needs to find it among the others of its sheet.
func (b *body) locate(report *Report) {
	if b.own == (area{}) {
		return
	}
	own := b.own
	own.Top = b.first
	settings := Settings{"range": jsontext.Of(own.String()), "skip_footer": jsontext.Of(b.footer.count)}
	if b.header == nil {
		settings["header_row"] = jsontext.Of(0)
	}
	if b.isFurther {
		report.Name += ", " + own.String()
	}
	report.Notices = slices.Clone(report.Notices)
	for i := range report.Notices {
		report.Notices[i].Name, report.Notices[i].Place.Settings = report.Name, settings
	}
}
