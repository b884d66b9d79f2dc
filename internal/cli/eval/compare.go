package eval

import (
	"crypto/sha256"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

// result is rows in a form in which equal ones are equal texts.
type result struct {
	doubts []string
	rows   []string
	width  int
	// cells are the values as a person reads them, by row, and names those of the columns.
	cells [][]string
	names []string
	// shown has the ways in which a model's answer can be read. One that isAllCited must have nothing but the gold's values.
	shown      []result
	isAllCited bool
}

func resultOf(t *table.Table) result {
	r := result{rows: make([]string, t.Len()), width: len(t.Columns)}
	r.names = lists.Map(t.Columns, func(c table.Column) string { return c.Name })
	for i := range t.Len() {
		r.cells = append(r.cells, lists.Map(t.Row(i), cellOf))
	}
	for _, values := range t.Data.Columns() {
		kind := values.DataType().ID()
		for i := range r.rows {
			switch text := table.Text(table.Value(values, i)); {
			case values.IsNull(i):
				r.rows[i] += "NULL,"
			case arrow.IsInteger(kind) || arrow.IsFloating(kind) || arrow.IsDecimal(kind):
				r.rows[i] += rounded(text)
			case kind == arrow.TIMESTAMP: // at midnight, it is its date
				r.rows[i] += strconv.Quote(strings.TrimSuffix(text, "T00:00:00"))
			default:
				r.rows[i] += strconv.Quote(text)
			}
		}
	}
	return r
}

// null is no text that a cell could have.
const null = "\x00"

func cellOf(value any) string {
	if value == nil {
		return null
	}
	return table.Text(value)
}

func rounded(text string) string {
	if number, finite := new(big.Rat).SetString(text); finite {
		text = number.FloatString(6)
		if text == "-0.000000" {
			text = text[1:]
		}
	}
	return text + ","
}

// fingerprint changes when the data behind the results does.
func fingerprint(results []result, ordered bool) string {
	hash := sha256.New()
	for _, r := range results {
		if !ordered {
			r.rows = slices.Sorted(slices.Values(r.rows))
		}
		fmt.Fprintln(hash, r.rows)
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// The ways in which a result can differ from the gold one.
const (
	wrongColumns = "wrong_columns"
	wrongRows    = "wrong_rows"
	wrongOrder   = "wrong_order"
)

func (r result) differs(gold result, ordered bool) string {
	switch {
	case r.width != gold.width:
		return wrongColumns
	case !slices.Equal(slices.Sorted(slices.Values(r.rows)), slices.Sorted(slices.Values(gold.rows))):
		return wrongRows
	case ordered && !slices.Equal(r.rows, gold.rows):
		return wrongOrder
	default:
		return ""
	}
}

// mostShown is how many rows of each side a verdict quotes.
const mostShown = 3

// describe shows where two results differ.
func (r result) describe(gold result, difference string) string {
	own, theirs := r.lacking(gold), gold.lacking(r)
	if difference == wrongOrder {
		first := 0
		for first < len(r.rows)-1 && r.rows[first] == gold.rows[first] {
			first++
		}
		return fmt.Sprintf("row %d is %s, and the gold has %s there", first+1, shown(r.cells[first:first+1]), shown(gold.cells[first:first+1]))
	}
	text := fmt.Sprintf("it has %s, and the gold has %s", shown(own), shown(theirs))
	if len(r.rows) != len(gold.rows) || r.width != gold.width {
		text += fmt.Sprintf("; rows: %d, columns: %d; the gold has %d and %d", len(r.rows), r.width, len(gold.rows), gold.width)
	}
	return text
}

// lacking returns the rows that another result does not have as often.
func (r result) lacking(other result) (rows [][]string) {
	left := map[string]int{}
	for _, row := range other.rows {
		left[row]++
	}
	for i, row := range r.rows {
		left[row]--
		if left[row] < 0 {
			rows = append(rows, r.cells[i])
		}
	}
	return rows
}

func shown(rows [][]string) string {
	if rows == nil {
		return "no other row"
	}
	texts := lists.Map(rows[:min(len(rows), mostShown)], func(row []string) string {
		return fmt.Sprintf("(%.200s)", strings.ReplaceAll(strings.Join(row, ", "), null, "NULL"))
	})
	if len(rows) > mostShown {
		texts = append(texts, fmt.Sprintf("and %d more", len(rows)-mostShown))
	}
	return strings.Join(texts, " ")
}
