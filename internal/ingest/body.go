package ingest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/internal/ingest/celltype"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

var (
	remark = regexp.MustCompile("(?i)^(# |\\*|```|©|\\(\\d+ rows?|注|备注|说明|(数据)?来源|制表|" +
		`(notes?|sources?|exported|generated|created|printed|report|end of|quelle|hinweis)\b|[^:]{1,30}(: |:$|：))`)
	// plainRemark matches those that say what they are.
	plainRemark = regexp.MustCompile(`(?i)^(# |\* ?\pL|©|\(\d+ rows?|end of |(注|备注|说明|(数据)?来源|制表人?|notes?|sources?|quelle|hinweis) ?[:：]|(exported|generated|printed) (on|at|by)\b)`)
	total       = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|totale|sum|summe|gesamt(summe)?|insgesamt|合计|总计|小计|合計|總計|итого) ?[:：]?$`)
)

// longestFooter is how many rows at the end may be taken for notes.
const longestFooter = 20

// tally counts the rows that something was true of.
type tally struct {
	count int
	// rows are the first ones.
	rows []row
}

func (t *tally) add(r row) {
	t.count++
	if t.count <= mostKnown {
		t.rows = append(t.rows, r)
	}
}

func (t tally) String() string {
	if t.count == 0 || t.rows[0].line == 0 { // rows of several files have no lines
		return fmt.Sprint(t.count, " in all")
	}
	if t.count == 1 {
		return fmt.Sprint("line ", t.rows[0].line)
	}
	if t.count <= mostQuoted {
		return "lines " + strings.Join(lists.Map(t.rows, func(r row) string { return strconv.Itoa(r.line) }), ", ")
	}
	return fmt.Sprintf("%d rows from line %d on", t.count, t.rows[0].line)
}

// body tells the rows of data from all else below the header, in one pass.
type body struct {
	*sheet
	layout
	columns []*column
	use     func(row) error
	// held are the last rows, while they may yet turn out to be a footer. last is the line before them.
	held []row
	last int

	// endsUnlabelled says that the first cell of the last row is empty.
	endsUnlabelled bool

	blank, comments, repeated, short, subtotals, totals, footer tally
}

func (b *body) read() error {
	b.last = b.after
	if err := b.each(b.take); err != nil {
		return err
	}
	start := 0
	for ; b.format.SkipFooter == nil && start < len(b.held) && !b.startsFooter(b.held[start]); start++ {
		if err := b.emit(b.held[start]); err != nil {
			return err
		}
	}
	for _, r := range b.held[start:] {
		b.footer.add(r)
	}
	return nil
}

func (b *body) take(r row) error {
	filled := r.filled()
	switch {
	case b.fixed != nil:
		return b.use(r)
	case r.line <= b.after || r.line >= b.until:
		return nil
	case b.width > 1 && strings.HasPrefix(r.cells[0], "# ") && (len(r.cells) != b.width && !b.stored || filled == 1 && b.columns[0].typed()):
		b.comments.add(r)
		return nil
	case filled == 0 && (b.width > 1 || b.stored): // in a single column of text, "" is a missing value
		b.blank.add(r)
		return nil
	case b.width > 1 && len(b.header) > 0 && slices.EqualFunc(r.cells[:r.reach()], b.header[:row{cells: b.header}.reach()], strings.EqualFold):
		b.repeated.add(r)
		return nil
	}
	keep := 0
	if b.format.SkipFooter != nil {
		keep = *b.format.SkipFooter
	} else if b.mayBeFooter(r, filled) {
		keep = longestFooter
	}
	for len(b.held) > 0 && len(b.held) >= keep {
		if err := b.emit(b.held[0]); err != nil {
			return err
		}
		b.held = b.held[1:]
	}
	if keep == 0 {
		return b.emit(r)
	}
	b.held = append(b.held, r)
	return nil
}

// mayBeFooter reports whether a row, with so many cells filled, is to be held until the rows below it are known.
func (b *body) mayBeFooter(r row, filled int) bool {
	isSparse := b.width > 1 && filled <= b.width/2
	if isSparse || r.reach() > b.width {
		return true
	}
	first, isApart := r.first(), r.line > b.last+1
	return mayBeTotal(first) || strings.HasPrefix(first, "```") || isApart && remark.MatchString(first)
}

// mayBeTotal spares most rows the regular expression.
func mayBeTotal(cell string) bool {
	return len(cell) > 2 && len(cell) < 16 && (cell[0] >= 0xd0 || strings.IndexByte("gist", cell[0]|0x20) >= 0) &&
		cell[len(cell)-1] > '9' && total.MatchString(cell)
}

var groupsTotal = regexp.MustCompile(`^(?i:sub-?total|total) (?i:for|of) |\S (Sub-?total|Total|SUB-?TOTAL|TOTAL)$|.[小合]计$`)

func isGroupsTotal(cell string) bool {
	return (strings.Contains(cell, "otal") || strings.Contains(cell, "OTAL") || strings.HasSuffix(cell, "计")) && groupsTotal.MatchString(cell)
}

// startsFooter judges a row that no full row follows. One that fits its column stays data.
func (b *body) startsFooter(r row) bool {
	first, apart, short := r.first(), r.line > b.last+1, len(r.cells) < b.width && !b.stored
	at := slices.Index(r.cells, first)
	typed := at < len(b.columns) && b.columns[at].typed()
	switch {
	case r.isTotal:
		return false // it is left out as what it is
	case mayBeTotal(first):
		return b.width > 1 && slices.ContainsFunc(r.cells, celltype.IsValue) || short || apart
	case celltype.IsValue(first) || celltype.IsMissing(first):
		return false
	case !apart && !short && r.reach() <= b.width: // it has the table's shape, so only its own words can set it apart
		return r.filled() == 1 && (plainRemark.MatchString(first) || typed && remark.MatchString(first))
	case r.filled() > 1:
		return remark.MatchString(first) || apart && (short || typed)
	default:
		return remark.MatchString(first) && (at == 0 || apart) || short || at == 0 && (typed || apart)
	}
}

// errWider starts a workbook's pass again, with a column that the header lacks.
type errWider int

func (errWider) Error() string { return "a wider row" }

func (b *body) emit(r row) error {
	switch reach := r.reach(); {
	case r.isTotal:
		b.last = r.end()
		b.totals.add(r)
		return nil
	case reach > b.width && (b.stored || b.header == nil):
		return errWider(reach)
	case reach > b.width:
		mend := mendBy("To read every field, with the columns numbered", "header_row", 0)
		mend.Settings["range"] = jsontext.Of(area{Top: b.after + 1}.String())
		return &flaw{
			cause: fmt.Sprintf("line %d has %d fields, and the header on line %d has %d", r.line, reach, b.after, b.width),
			hint:  "A field that holds the delimiter needs quotes.", mend: mend,
		}
	case len(r.cells) < row{cells: b.header}.reach() && !b.stored:
		b.short.add(r)
	}
	b.last, b.endsUnlabelled = r.end(), r.cells[0] == ""
	if b.width > 1 && (len(b.held) > 0 && mayBeTotal(r.first()) || isGroupsTotal(r.first())) {
		b.subtotals.add(r)
	}
	return b.use(r)
}
