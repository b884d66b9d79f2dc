package eval

import (
	"crypto/sha256"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowseal/rowseal/internal/table"
)

// result is rows in a form in which equal ones are equal texts.
type result struct {
	doubts []string
	rows   []string
	width  int
}

func resultOf(t *table.Table) result {
	r := result{rows: make([]string, t.Len()), width: len(t.Columns)}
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
