package table

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Kind is what the texts of a column stand for.
type Kind uint8

// The kinds that [Parse] knows. Times are in ISO 8601, with a space for the T.
const (
	KindText Kind = iota
	KindBytes
	KindBool
	KindInteger
	KindFloat32
	KindFloat64
	KindDecimal
	KindDate
	KindTime
	KindTimestamp
	KindTimestampTZ
)

// Parse gives a column its type. If one value does not fit, as a zero date or a decimal NaN does
// not, the whole column stays text, so that no value is lost.
func Parse(kind Kind, texts *array.String) arrow.Array {
	var parsed arrow.Array
	mem := memory.DefaultAllocator
	switch kind {
	case KindText:
	case KindBytes:
		data := texts.Data()
		return array.NewBinaryData(array.NewData(arrow.BinaryTypes.Binary, data.Len(), data.Buffers(), nil, data.NullN(), data.Offset()))
	case KindBool:
		parsed = parse(texts, array.NewBooleanBuilder(mem), strconv.ParseBool)
	case KindInteger:
		parsed = parse(texts, array.NewInt64Builder(mem), func(s string) (int64, error) { return strconv.ParseInt(s, 10, 64) })
		if parsed == nil {
			parsed = parse(texts, array.NewUint64Builder(mem), func(s string) (uint64, error) { return strconv.ParseUint(s, 10, 64) })
		}
	case KindFloat32:
		parsed = parse(texts, array.NewFloat32Builder(mem), func(s string) (float32, error) {
			v, err := strconv.ParseFloat(s, 32)
			return float32(v), err
		})
	case KindFloat64:
		parsed = parse(texts, array.NewFloat64Builder(mem), func(s string) (float64, error) { return strconv.ParseFloat(s, 64) })
	case KindDecimal:
		parsed = decimals(texts)
	case KindDate:
		parsed = parse(texts, array.NewDate32Builder(mem), func(s string) (arrow.Date32, error) {
			return instant(s, math.MaxInt32, arrow.Date32FromTime, time.DateOnly)
		})
	case KindTime:
		parsed = parse(texts, array.NewTime64Builder(mem, &arrow.Time64Type{Unit: arrow.Microsecond}), func(s string) (arrow.Time64, error) {
			t, err := time.Parse(time.TimeOnly, s)
			return arrow.Time64(t.AddDate(1970, 0, 0).UnixMicro()), err
		})
	case KindTimestamp:
		parsed = timestamps(texts, "", time.DateTime)
	case KindTimestampTZ:
		parsed = timestamps(texts, "UTC", time.DateTime+"-07", time.DateTime+"-07:00", time.DateTime+"-07:00:00")
	}
	if parsed != nil {
		return parsed
	}
	if kind == KindTimestamp || kind == KindTimestampTZ {
		return Rewrite(texts, func(s string) string { return strings.Replace(s, " ", "T", 1) })
	}
	return texts
}

// Rewrite applies change to each text.
func Rewrite(texts *array.String, change func(string) string) *array.String {
	return parse(texts, array.NewStringBuilder(memory.DefaultAllocator), func(s string) (string, error) { return change(s), nil }).(*array.String)
}

// Builder appends values of one Go type to an array.
type Builder[T any] interface {
	array.Builder
	Append(T)
}

// parse returns nil if a text does not parse.
func parse[T any](texts *array.String, out Builder[T], value func(string) (T, error)) arrow.Array {
	out.Reserve(texts.Len())
	for i := range texts.Len() {
		if texts.IsNull(i) {
			out.AppendNull()
		} else if v, err := value(texts.Value(i)); err == nil {
			out.Append(v)
		} else {
			return nil
		}
	}
	return out.NewArray()
}

func instant[T ~int32 | ~int64](text string, infinity T, convert func(time.Time) T, layouts ...string) (value T, err error) {
	switch text {
	case "infinity":
		return infinity, nil
	case "-infinity":
		return -infinity, nil
	}
	var t time.Time
	for _, layout := range layouts {
		t, err = time.Parse(layout, text)
		if err == nil {
			break
		}
	}
	return convert(t), err
}

func timestamps(texts *array.String, zone string, layouts ...string) arrow.Array {
	out := array.NewTimestampBuilder(memory.DefaultAllocator, &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: zone})
	return parse(texts, out, func(s string) (arrow.Timestamp, error) {
		return instant(s, math.MaxInt64, func(t time.Time) arrow.Timestamp { return arrow.Timestamp(t.UnixMicro()) }, layouts...)
	})
}

// decimals gives the column the largest scale that any of its values has.
func decimals(texts *array.String) arrow.Array {
	whole, scale := 1, 0
	for i := range texts.Len() {
		before, after, _ := strings.Cut(strings.TrimLeft(texts.Value(i), "-0"), ".")
		whole, scale = max(whole, len(before)), max(scale, len(after))
	}
	unscaled := func(text string) string {
		before, after, _ := strings.Cut(text, ".")
		if strings.Trim(before, "+-") == "" { // the padding alone would make a number of a sign
			return ""
		}
		return before + after + strings.Repeat("0", scale-len(after))
	}
	switch mem := memory.DefaultAllocator; {
	case whole+scale <= 38:
		out := array.NewDecimal128Builder(mem, &arrow.Decimal128Type{Precision: 38, Scale: int32(scale)})
		return parse(texts, out, func(s string) (decimal128.Num, error) {
			return wide(unscaled(s), decimal128.FromI64, decimal128.FromBigInt)
		})
	case whole+scale <= 76:
		out := array.NewDecimal256Builder(mem, &arrow.Decimal256Type{Precision: 76, Scale: int32(scale)})
		return parse(texts, out, func(s string) (decimal256.Num, error) {
			return wide(unscaled(s), decimal256.FromI64, decimal256.FromBigInt)
		})
	default:
		return nil
	}
}

func wide[T any](digits string, fromSmall func(int64) T, fromLarge func(*big.Int) T) (T, error) {
	small, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		if large, ok := new(big.Int).SetString(digits, 10); ok {
			return fromLarge(large), nil
		}
	}
	return fromSmall(small), err
}
