package duckdb

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/big"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/variant"
	"github.com/google/uuid"

	"github.com/rowseal/rowseal/internal/table"
)

var allocator = memory.DefaultAllocator

// ownType names the types that DuckDB exports as Arrow extensions, and no others.
func ownType(field arrow.Field) string {
	name, _ := field.Metadata.GetValue("ARROW:extension:name")
	if name == "arrow.opaque" {
		var opaque struct {
			Name string `json:"type_name"`
		}
		detail, _ := field.Metadata.GetValue("ARROW:extension:metadata")
		_ = json.Unmarshal([]byte(detail), &opaque) // without a name it is kept as bytes
		name = opaque.Name
	}
	name = strings.ToUpper(name[strings.LastIndexByte(name, '.')+1:])
	return strings.NewReplacer("BOOL8", "BOOLEAN", "TIME_TZ", "TIME WITH TIME ZONE", "WKB", "GEOMETRY").Replace(name)
}

// storable returns values in a type that Parquet holds and every reader of it understands. What
// has no such type becomes text that keeps the whole value.
func storable(values arrow.Array, field arrow.Field) arrow.Array {
	if name := ownType(field); name != "" {
		return extension(values, name)
	}
	data := values.Data()
	retyped := func(t arrow.DataType, children ...arrow.ArrayData) arrow.Array {
		return array.MakeFromData(array.NewData(t, data.Len(), data.Buffers(), children, data.NullN(), data.Offset()))
	}
	switch values := values.(type) {
	case *array.Null:
		return texts(values, nil)
	case *array.Dictionary:
		return texts(values, values.ValueStr)
	case *array.MonthDayNanoInterval:
		return texts(values, func(i int) string {
			v := values.Value(i)
			return table.Interval(v.Months, v.Days, v.Nanoseconds/1000)
		})
	case *array.SparseUnion:
		return union(values)
	case *array.Map:
		keys, items := storable(values.Keys(), child(values, 0, 0)), storable(values.Items(), child(values, 0, 1))
		t := arrow.MapOf(keys.DataType(), items.DataType())
		return retyped(t, array.NewData(t.Elem(), keys.Len(), []*memory.Buffer{nil}, []arrow.ArrayData{keys.Data(), items.Data()}, 0, 0))
	case *array.List:
		items := storable(values.ListValues(), child(values, 0))
		return retyped(arrow.ListOf(items.DataType()), items.Data())
	case *array.FixedSizeList:
		return list(values)
	case *array.Struct:
		fields, children := make([]arrow.Field, values.NumField()), make([]arrow.ArrayData, values.NumField())
		for i, field := range values.DataType().(*arrow.StructType).Fields() {
			if field.Name == "" {
				field.Name = fmt.Sprint("element", i+1)
			}
			children[i] = storable(values.Field(i), field).Data()
			fields[i] = arrow.Field{Name: field.Name, Type: children[i].DataType(), Nullable: true}
		}
		if len(fields) == 0 {
			return texts(values, func(int) string { return "{}" })
		}
		return retyped(arrow.StructOf(fields...), children...)
	}
	return values
}

// child describes the field of a nested array that path leads to.
func child(values arrow.Array, path ...int) arrow.Field {
	field := arrow.Field{Type: values.DataType()}
	for _, i := range path {
		field = field.Type.(arrow.NestedType).Fields()[i]
	}
	return field
}

func extension(values arrow.Array, name string) arrow.Array {
	raw, _ := values.(interface{ Value(int) []byte })
	switch name {
	case "BOOLEAN":
		return convert(values, array.NewBooleanBuilder(allocator), func(i int) bool { return values.(*array.Int8).Value(i) != 0 })
	case "HUGEINT", "UHUGEINT":
		return convert(values, array.NewDecimal256Builder(allocator, table.WideInteger), func(i int) decimal256.Num {
			low, high, sign := binary.LittleEndian.Uint64(raw.Value(i)), binary.LittleEndian.Uint64(raw.Value(i)[8:]), uint64(0)
			if name == "HUGEINT" {
				sign = uint64(int64(high) >> 63)
			}
			return decimal256.New(sign, sign, high, low)
		})
	case "UUID":
		return texts(values, func(i int) string { return uuid.UUID(raw.Value(i)).String() })
	case "VARIANT":
		parts := values.(*array.Struct)
		return texts(values, func(i int) string {
			value, _ := variant.New(parts.Field(0).(*array.Binary).Value(i), parts.Field(1).(*array.Binary).Value(i))
			text, _ := json.Marshal(fromVariant(value)) // nothing is left that JSON lacks
			return string(text)
		})
	case "TIME WITH TIME ZONE":
		return texts(values, func(i int) string { return timeWithZone(binary.LittleEndian.Uint64(raw.Value(i))) })
	case "BIT":
		return texts(values, func(i int) string { return bits(raw.Value(i)) })
	case "BIGNUM":
		return texts(values, func(i int) string { return bignum(raw.Value(i)) })
	default:
		return storable(values, arrow.Field{})
	}
}

// fromVariant mends what Arrow's own JSON loses: a value with a NaN in it, and a time that has no zone.
func fromVariant(value variant.Value) any {
	switch inner := value.Value().(type) {
	case variant.ObjectValue:
		fields := map[string]any{}
		for name, field := range inner.Values() {
			fields[name] = fromVariant(field)
		}
		return fields
	case variant.ArrayValue:
		items := []any{}
		for item := range inner.Values() {
			items = append(items, fromVariant(item))
		}
		return items
	case float32, float64:
		if _, err := json.Marshal(inner); err != nil {
			return strings.NewReplacer("+Inf", "Infinity", "-Inf", "-Infinity").Replace(fmt.Sprint(inner))
		}
	case arrow.Time64:
		return table.Clock(time.Duration(inner) * time.Microsecond)
	case arrow.Timestamp:
		zoneless := map[variant.Type]arrow.TimeUnit{variant.TimestampMicrosNTZ: arrow.Microsecond, variant.TimestampNanosNTZ: arrow.Nanosecond}
		if unit, local := zoneless[value.Type()]; local {
			return inner.ToTime(unit).Format("2006-01-02T15:04:05.999999999")
		}
	}
	return value
}

func convert[T any](values arrow.Array, out table.Builder[T], value func(int) T) arrow.Array {
	out.Reserve(values.Len())
	for i := range values.Len() {
		if value == nil || values.IsNull(i) {
			out.AppendNull()
		} else {
			out.Append(value(i))
		}
	}
	return out.NewArray()
}

func texts(values arrow.Array, text func(int) string) arrow.Array {
	return convert(values, array.NewStringBuilder(allocator), text)
}

// narrow gives wide integers 64 bits where all of them fit, as the sums of integers nearly always do.
func narrow(values arrow.Array) arrow.Array {
	wide, ok := values.(*array.Decimal256)
	if !ok {
		return values
	}
	low := func(i int) int64 { return int64(wide.Value(i).LowBits()) }
	for i := range wide.Len() {
		if wide.IsValid(i) && wide.Value(i) != decimal256.FromI64(low(i)) {
			return values
		}
	}
	return convert(values, array.NewInt64Builder(allocator), low)
}

func union(values *array.SparseUnion) arrow.Array {
	members := make([]arrow.Array, values.NumFields())
	for m := range members {
		members[m] = storable(values.Field(m), child(values, m))
	}
	out := array.NewStringBuilder(allocator)
	for i := range values.Len() {
		if value := table.Value(members[values.ChildID(i)], i); value == nil {
			out.AppendNull()
		} else {
			out.Append(table.Text(value))
		}
	}
	return out.NewArray()
}

// list frees an array of its fixed size, which Parquet cannot express for a NULL.
func list(values *array.FixedSizeList) arrow.Array {
	items, size := storable(values.ListValues(), child(values, 0)), values.DataType().(*arrow.FixedSizeListType).Len()
	offsets := make([]int32, values.Len()+1)
	for i := range offsets {
		offsets[i] = int32(i) * size
	}
	buffers := []*memory.Buffer{values.Data().Buffers()[0], memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(offsets))}
	return array.MakeFromData(array.NewData(arrow.ListOf(items.DataType()), values.Len(), buffers, []arrow.ArrayData{items.Data()}, values.NullN(), 0))
}

// timeWithZone unpacks 40 bits of microseconds and 24 of seconds west of +15:59:59.
func timeWithZone(packed uint64) string {
	east := 16*60*60 - 1 - int(packed&0xffffff)
	zone := time.Time{}.In(time.FixedZone("", east)).Format("-07:00:00")
	return table.Clock(time.Duration(packed>>24)*time.Microsecond) + strings.TrimSuffix(zone, ":00")
}

// bits unpacks a count of leading padding bits, and then the bits.
func bits(packed []byte) string {
	var out strings.Builder
	for _, b := range packed[1:] {
		fmt.Fprintf(&out, "%08b", b)
	}
	return out.String()[packed[0]:]
}

// bignum unpacks a three-byte header and a magnitude, whose bits are inverted if it is negative.
func bignum(packed []byte) string {
	n := new(big.Int).SetBytes(packed[3:])
	if packed[0]&0x80 == 0 {
		ones := new(big.Int).Lsh(big.NewInt(1), uint(8*len(packed[3:])))
		n.Sub(n, ones.Sub(ones, big.NewInt(1)))
	}
	return n.String()
}
