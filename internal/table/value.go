package table

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
)

// largestExact is the largest integer that every JSON reader keeps.
const largestExact = 1 << 53

// Row returns row i in the form of [Value].
func (t *Table) Row(i int) []any {
	row := make([]any, len(t.Columns))
	for c, values := range t.Data.Columns() {
		row[c] = Value(values, i)
	}
	return row
}

// Value returns one cell in a form that survives JSON: nil, bool, int64, float64, string, or
// json.RawMessage for a list, struct or map. Decimals, integers beyond 2^53, NaN and infinities are
// strings; times are ISO 8601, and an instant has its zone's offset; bytes are base64.
func Value(values arrow.Array, i int) any {
	if values.IsNull(i) {
		return nil
	}
	switch values := values.(type) {
	case *array.Boolean:
		return values.Value(i)
	case *array.Int64:
		if v := values.Value(i); v >= -largestExact && v <= largestExact {
			return v
		}
	case *array.Int32:
		return int64(values.Value(i))
	case *array.Int8, *array.Int16, *array.Uint8, *array.Uint16, *array.Uint32, *array.Uint64:
		return integer(values.ValueStr(i))
	case *array.Float32:
		shortest, _ := strconv.ParseFloat(strconv.FormatFloat(float64(values.Value(i)), 'g', -1, 32), 64)
		return float(shortest)
	case *array.Float64:
		return float(values.Value(i))
	case *array.Decimal128:
		return scaled(digitsOf(values.Value(i)), values.DataType().(arrow.DecimalType).GetScale())
	case *array.Decimal256:
		text := scaled(values.Value(i).BigInt().String(), values.DataType().(arrow.DecimalType).GetScale())
		if arrow.TypeEqual(values.DataType(), WideInteger) {
			return integer(text)
		}
		return text
	case *array.Binary:
		return base64.StdEncoding.EncodeToString(values.Value(i))
	case *array.Date32:
		return moment(int64(values.Value(i)), math.MaxInt32, values.Value(i).ToTime(), time.DateOnly)
	case *array.Timestamp:
		return timestamp(values, i)
	case *array.Time64:
		return Clock(time.Duration(values.Value(i)) * values.DataType().(*arrow.Time64Type).Unit.Multiplier())
	case *array.Map, array.ListLike, *array.Struct:
		return nested(values, i)
	}
	return values.ValueStr(i)
}

// Text returns a cell in the form of [Value] as plain text. NULL is empty.
func Text(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	default:
		return string(jsontext.Of(value))
	}
}

func integer(digits string) any {
	if v, err := strconv.ParseInt(digits, 10, 64); err == nil && v >= -largestExact && v <= largestExact {
		return v
	}
	return digits
}

func float(v float64) any {
	switch {
	case math.IsNaN(v):
		return "NaN"
	case math.IsInf(v, 1):
		return "Infinity"
	case math.IsInf(v, -1):
		return "-Infinity"
	default:
		return v
	}
}

func digitsOf(n decimal128.Num) string {
	if low := int64(n.LowBits()); n.HighBits() == low>>63 { // most are small, and a big.Int is slow
		return strconv.FormatInt(low, 10)
	}
	return n.BigInt().String()
}

// scaled writes unscaled × 10^-scale with all its digits.
func scaled(unscaled string, scale int32) string {
	digits, negative := strings.CutPrefix(unscaled, "-")
	if scale > 0 {
		digits = strings.Repeat("0", max(int(scale)+1-len(digits), 0)) + digits
		digits = digits[:len(digits)-int(scale)] + "." + digits[len(digits)-int(scale):]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

// moment formats a date or time. Engines store infinity as the largest value of the type.
func moment(raw, infinity int64, t time.Time, layout string) string {
	switch {
	case raw == infinity:
		return "infinity"
	case raw <= -infinity:
		return "-infinity"
	default:
		return t.Format(layout)
	}
}

// Clock writes a time of day, which may be 24:00:00.
func Clock(sinceMidnight time.Duration) string {
	return fmt.Sprintf("%02d", sinceMidnight/time.Hour) + time.Time{}.Add(sinceMidnight).Format(":04:05.999999999")
}

// Interval writes an ISO 8601 duration. Each part keeps its own sign, since months, days and
// seconds do not convert into one another.
func Interval(months, days int32, micros int64) string {
	part := func(n int64, unit string) string {
		if n == 0 {
			return ""
		}
		return strconv.FormatInt(n, 10) + unit
	}
	date := part(int64(months/12), "Y") + part(int64(months%12), "M") + part(int64(days), "D")
	clock := part(micros/3.6e9, "H") + part(micros/6e7%60, "M")
	if seconds := micros % 6e7; seconds != 0 || date+clock == "" {
		clock += strconv.FormatFloat(float64(seconds)/1e6, 'f', -1, 64) + "S"
	}
	if clock == "" {
		return "P" + date
	}
	return "P" + date + "T" + clock
}

// nested keeps the order of fields, which a Go map would lose.
func nested(values arrow.Array, i int) json.RawMessage {
	var items [][]byte
	member := func(name string, value any) {
		items = append(items, fmt.Appendf(nil, "%s:%s", jsontext.Of(name), jsontext.Of(value)))
	}
	form := "{%s}"
	switch values := values.(type) {
	case *array.Struct:
		for f, field := range values.DataType().(*arrow.StructType).Fields() {
			member(field.Name, Value(values.Field(f), i))
		}
	case *array.Map:
		for j, end := values.ValueOffsets(i); j < end; j++ {
			member(Text(Value(values.Keys(), int(j))), Value(values.Items(), int(j)))
		}
	case array.ListLike:
		form = "[%s]"
		for j, end := values.ValueOffsets(i); j < end; j++ {
			items = append(items, jsontext.Of(Value(values.ListValues(), int(j))))
		}
	}
	return fmt.Appendf(nil, form, bytes.Join(items, []byte(",")))
}
