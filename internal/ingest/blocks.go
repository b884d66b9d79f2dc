package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/ingest/celltype"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// block is rows that agree in shape: a table, a title or some notes.
type block struct {
	rows []row
	// start is the place of its first row in the head. title is the line of that, or of the lone cells just above it.
	start, title int
}

// size counts the cells that could be data.
func (b block) size() (cells int) {
	for _, r := range b.rows {
		if r.filled() > 1 && !remark.MatchString(r.first()) {
			cells += r.filled()
		}
	}
	return cells
}

func (b block) isTable() bool {
	isApart := b.start > 0 && len(b.rows) > 2 && !slices.ContainsFunc(b.rows[0].cells, celltype.IsValue)
	return b.size() > b.rows[0].filled() && (isApart || namesValues(b.rows[0], below(b.rows, 0)))
}

// blocksOf parts rows wherever they widen, and wherever names that stand apart begin new columns of values.
func blocksOf(head []row) []block {
	blocks, fullest, edge := []block{{title: head[0].line}}, 0, 0
	for i, r := range head {
		if last := blocks[len(blocks)-1]; i > 0 && !last.isContinuedBy(r, edge) && (widens(head, i, fullest, edge) || namesAnew(head, i, last.rows[0])) {
			top := i
			for top > last.start+1 && head[top-1].filled() == 1 {
				top--
			}
			blocks, fullest, edge = append(blocks, block{start: i, title: head[top].line}), 0, 0
		}
		fullest, edge = max(fullest, r.labels()), max(edge, r.reach())
		blocks[len(blocks)-1].rows = append(blocks[len(blocks)-1].rows, r)
	}
	return blocks
}

// isContinuedBy is true of a row that follows directly, in the same shape, below a header or many rows. Nothing in its cells parts it from them.
func (b block) isContinuedBy(r row, edge int) bool {
	first, above := b.rows[0], b.rows[len(b.rows)-1]
	if r.isApartFrom(above) || r.reach() > edge || !r.isStored && len(r.cells) != len(above.cells) {
		return false
	}
	followsTitle := len(b.rows) > 1 && above.filled() == 1 && above.isApartFrom(b.rows[len(b.rows)-2])
	if followsTitle && r.sharesName(first) {
		return false
	}
	isName := func(cell string) bool { return !strings.HasSuffix(cell, ":") && !isValueOfData(cell) }
	isNamed := first.labels() > 1 && 2*first.labels() > first.reach() && lists.Every(first.cells, isName)
	hasOwnTitle := b.title < first.line && above.filled() == 1 // as the table above has
	return (isNamed || len(b.rows) > longestFooter) && (!hasOwnTitle || !slices.Equal(r.cells, first.cells))
}

// widens reports whether a row and the next go well beyond the fullest row above them, and beyond their right edge.
func widens(head []row, i, fullest, edge int) bool {
	r, above := head[i], head[i-1]
	isApart := r.isApartFrom(above) || remark.MatchString(above.first())
	isWider := r.reach() > edge && head[min(i+1, len(head)-1)].reach() > edge && (2*fullest <= r.filled() || isApart && fullest <= 2)
	return isWider && (fullest == 1 || isApart || isHeader(r, below(head, i)))
}

// namesAnew reports whether a row is the header of another table than the one that starts with first.
func namesAnew(head []row, i int, first row) bool {
	r, above := head[i], head[i-1]
	hasTitle := above.filled() == 1 && !pageNumber.MatchString(above.first())
	if slices.Equal(r.cells, first.cells) && !hasTitle { // as on each page of a printed list
		return false
	}
	hasGap := r.isApartFrom(above) && i+1 < len(head) && !head[i+1].isApartFrom(r)
	isFuller := r.labels() > max(first.labels(), above.labels())
	isApart := hasTitle || hasGap || isFuller || remark.MatchString(above.first())
	return r.filled() > 1 && isApart && (namesValues(r, below(head, i)) || hasGap && r.sharesName(first) && !slices.ContainsFunc(r.cells, celltype.IsValue))
}

func (r row) sharesName(other row) bool {
	return slices.ContainsFunc(r.cells, func(cell string) bool {
		return cell != "" && slices.Contains(other.cells, cell) && !celltype.IsValue(cell)
	})
}

// comparedRows is how many rows, its own among them, show whether a row is a header.
const comparedRows = 30

// below returns the rows that a row is compared with.
func below(rows []row, i int) []row { return rows[i+1 : min(i+comparedRows, len(rows))] }

var (
	pageNumber = regexp.MustCompile(`(?i)\b(page|seite) \d|第 ?\d+ ?页`)
	unitsLabel = regexp.MustCompile(`^([Uu]nits?|Einheit|单位|)$`)
	period     = regexp.MustCompile(`^(19|20)\d\d((0[1-9]|1[0-2])([0-3]\d)?)?$`)
	unit       = regexp.MustCompile(`^([*=-]{4,}|[(\[（].*[)\]）]|\D{0,8}[%°/²³€$£¥]\D{0,8}|[kmcµn]?[gmlsWVA]|k?Wh|[hk]?Pa|ppm|deg\w*|EUR|USD|GBP|CNY|[万亿]?[元吨人])$`)
)

// isValueOfData leaves out periods, such as 2024, which may name a column.
func isValueOfData(cell string) bool { return celltype.IsValue(cell) && !period.MatchString(cell) }

// isHeader takes a row for names if it has only text, or differs in kind from the rows below it.
func isHeader(r row, below []row) bool {
	differing, _ := compare(r, below)
	return differing > 0 || !slices.ContainsFunc(r.cells, celltype.IsValue)
}

// namesValues is the stricter test: the row stands above some column of values, and has none like those below it.
func namesValues(r row, below []row) bool {
	differing, alike := compare(r, below)
	return differing > 0 && alike == 0
}

// isUnits is true of a row such as "kg, (cm), %" above numbers, and of any words there that have no label before them.
func isUnits(r row, below []row) bool {
	if slices.ContainsFunc(r.cells, celltype.IsValue) || !namesValues(r, below) {
		return false
	}
	if unitsLabel.MatchString(r.cells[0]) && below[0].cells[0] != "" {
		return true
	}
	for i, cell := range r.cells {
		if i < len(below[0].cells) && celltype.IsValue(below[0].cells[i]) && !celltype.IsMissing(cell) && !unit.MatchString(cell) {
			return false
		}
	}
	return slices.ContainsFunc(r.cells[1:], unit.MatchString)
}

// compare counts a row's cells that differ in kind from those below them, and its values that do not.
// Where all of its values are periods, such as 2024 and 202401, those are a kind of their own.
func compare(r row, below []row) (differing, alike int) {
	kind := celltype.Of
	if !slices.ContainsFunc(r.cells, isValueOfData) {
		kind = func(cell string) celltype.Family {
			if period.MatchString(cell) {
				return "period"
			}
			return celltype.Of(cell)
		}
	}
	for i, cell := range r.cells {
		own, same, other := kind(cell), 0, 0
		for _, next := range below {
			if i >= len(next.cells) || celltype.IsMissing(cell) || celltype.IsMissing(next.cells[i]) || next.filled() < min(r.filled(), 2) {
				continue
			}
			if kind(next.cells[i]) == own {
				same++
			} else {
				other++
			}
		}
		if other > 4*same || other >= max(same, 1) && own == celltype.Text {
			differing++
		} else if own != celltype.Text {
			alike++
		}
	}
	return differing, alike
}
