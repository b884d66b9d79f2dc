package table

import (
	"cmp"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
)

// Page returns up to limit rows from offset on, and stops before the row that would take their
// JSON over budget bytes. No cell is ever shortened.
func (t *Table) Page(offset, limit, budget int) [][]any {
	rows := [][]any{}
	for i := offset; i < t.Len() && len(rows) < limit; i++ {
		raw := int64(0)
		for _, values := range t.Data.Columns() {
			raw += Bytes(values, i, i+1)
		}
		if raw > 8*int64(budget) { // too large to be worth encoding
			break
		}
		row := t.Row(i)
		size := len(row) + 2
		for _, value := range row {
			size += width(value)
		}
		budget -= size
		if budget < 0 {
			break
		}
		rows = append(rows, row)
	}
	return rows
}

// width is close to the length of a value's JSON, and much cheaper to find.
func width(value any) int {
	switch value := value.(type) {
	case string:
		return len(value) + 2
	case nil, bool, int64, float64:
		return 8
	default:
		return len(jsontext.Of(value))
	}
}

// longestExtreme is the length of the longest text that a summary shows.
const longestExtreme = 200

// Summarize describes each column.
func (t *Table) Summarize() []api.ColumnSummary {
	summaries := make([]api.ColumnSummary, len(t.Columns))
	for c, values := range t.Data.Columns() {
		summaries[c] = api.ColumnSummary{Name: t.Columns[c].Name, Nulls: values.NullN()}
		compare := order(values, t.Columns[c].Type)
		low, high := -1, -1
		for i := 0; compare != nil && i < values.Len(); i++ {
			if values.IsNull(i) || isNaN(values, i) {
				continue
			}
			if low < 0 || compare(i, low) < 0 {
				low = i
			}
			if high < 0 || compare(i, high) > 0 {
				high = i
			}
		}
		if low >= 0 && max(Bytes(values, low, low+1), Bytes(values, high, high+1)) <= longestExtreme {
			summaries[c].Min, summaries[c].Max = Value(values, low), Value(values, high)
		}
	}
	return summaries
}

func isNaN(values arrow.Array, i int) bool {
	switch values := values.(type) {
	case *array.Float64:
		return math.IsNaN(values.Value(i))
	case *array.Float32:
		return math.IsNaN(float64(values.Value(i)))
	default:
		return false
	}
}

func by[T cmp.Ordered](value func(int) T) func(i, j int) int {
	return func(i, j int) int { return cmp.Compare(value(i), value(j)) }
}

func order(values arrow.Array, engineType string) func(i, j int) int {
	switch values := values.(type) {
	case *array.Int8:
		return by(values.Value)
	case *array.Int16:
		return by(values.Value)
	case *array.Int32:
		return by(values.Value)
	case *array.Int64:
		return by(values.Value)
	case *array.Uint8:
		return by(values.Value)
	case *array.Uint16:
		return by(values.Value)
	case *array.Uint32:
		return by(values.Value)
	case *array.Uint64:
		return by(values.Value)
	case *array.Float32:
		return by(values.Value)
	case *array.Float64:
		return by(values.Value)
	case *array.Date32:
		return by(values.Value)
	case *array.Time64:
		return by(values.Value)
	case *array.Timestamp:
		return by(values.Value)
	case *array.Decimal128:
		return func(i, j int) int { return values.Value(i).Cmp(values.Value(j)) }
	case *array.Decimal256:
		return func(i, j int) int { return values.Value(i).Cmp(values.Value(j)) }
	case *array.String:
		// A number or interval that is kept as text would sort wrongly.
		if upper := strings.ToUpper(engineType); strings.Contains(upper, "CHAR") || strings.Contains(upper, "TEXT") {
			return by(values.Value)
		}
	}
	return nil
}
