package table

import (
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowseal/rowseal/internal/plumbing/timezone"
)

// In returns the table with the same instants, shown in another zone. An instant's zone is part of its
// Arrow type, so it goes wherever the table does: into Parquet, pandas and every cell.
func (t *Table) In(zone string) *Table {
	moved := new(*t)
	moved.Zone = zone
	if t.ZoneOfInstants() == "" {
		return moved
	}
	arrays := slices.Clone(t.Data.Columns())
	for c, values := range arrays {
		arrays[c] = array.MakeFromData(dataIn(values.Data(), zone))
	}
	moved.Data = New(t.Columns, arrays).Data
	return moved
}

func dataIn(data arrow.ArrayData, zone string) arrow.ArrayData {
	if zoneOf(data.DataType()) == "" {
		return data
	}
	children := slices.Clone(data.Children())
	for i, child := range children {
		children[i] = dataIn(child, zone)
	}
	return array.NewData(typeIn(data.DataType(), zone), data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

func typeIn(t arrow.DataType, zone string) arrow.DataType {
	if zoneOf(t) == "" {
		return t
	}
	switch t := t.(type) {
	case *arrow.TimestampType:
		return &arrow.TimestampType{Unit: t.Unit, TimeZone: zone}
	case *arrow.MapType:
		return arrow.MapOf(typeIn(t.KeyType(), zone), typeIn(t.ItemType(), zone))
	case *arrow.ListType:
		return arrow.ListOf(typeIn(t.Elem(), zone))
	default:
		fields := t.(*arrow.StructType).Fields()
		for i := range fields {
			fields[i].Type = typeIn(fields[i].Type, zone)
		}
		return arrow.StructOf(fields...)
	}
}

// ZoneOfInstants returns the zone of the first column that has instants, or nothing.
func (t *Table) ZoneOfInstants() string { return zoneOf(arrow.StructOf(t.Data.Schema().Fields()...)) }

func zoneOf(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.TimestampType:
		return t.TimeZone
	case arrow.NestedType:
		for _, field := range t.Fields() {
			if zone := zoneOf(field.Type); zone != "" {
				return zone
			}
		}
	}
	return ""
}

func timestamp(values *array.Timestamp, i int) string {
	kind, layout := values.DataType().(*arrow.TimestampType), "2006-01-02T15:04:05.999999999"
	t := values.Value(i).ToTime(kind.Unit)
	if zone := timezone.Load(kind.TimeZone); zone != nil {
		t = t.In(zone)
	}
	if kind.TimeZone != "" {
		layout += "-07:00"
	}
	if _, east := t.Zone(); east%60 != 0 { // a town's own time, before it had a zone
		layout += ":00"
	}
	return moment(int64(values.Value(i)), math.MaxInt64, t, layout)
}

// AsInstants reads what a zone's clocks showed, in microseconds. If they showed any of it twice, as
// when they go back, the instants cannot be known, and the column stays as it is.
func AsInstants(clocks *array.Timestamp, zone string) arrow.Array {
	place := timezone.Load(zone)
	instants := make([]arrow.Timestamp, clocks.Len())
	for i := range instants {
		c := clocks.Value(i).ToTime(arrow.Microsecond)
		t := time.Date(c.Year(), c.Month(), c.Day(), c.Hour(), c.Minute(), c.Second(), c.Nanosecond(), place)
		if clocks.IsValid(i) && IsAmbiguous(t) {
			return clocks
		}
		instants[i] = arrow.Timestamp(t.UnixMicro())
	}
	return withValues(clocks, instants, &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: zone})
}

// IsAmbiguous reports whether a time's clock reads the same at another instant.
func IsAmbiguous(t time.Time) bool {
	_, offset := t.Zone()
	return slices.ContainsFunc([]time.Duration{-3 * time.Hour, 3 * time.Hour}, func(away time.Duration) bool {
		_, other := t.Add(away).Zone()
		return other != offset && t.Add(time.Duration(offset-other)*time.Second).Format(time.DateTime) == t.Format(time.DateTime)
	})
}

// Like returns the table with its instants as another with the same columns has them: in its zone, or as
// the times of the clock where it has no offsets.
func (t *Table) Like(other *Table) *Table {
	arrays := slices.Clone(t.Data.Columns())
	for c, values := range arrays {
		theirs := other.Data.Column(c).DataType()
		instants, isTime := values.(*array.Timestamp)
		if zone := zoneOf(theirs); zone != "" {
			arrays[c] = array.MakeFromData(dataIn(values.Data(), zone))
		} else if isTime && theirs.ID() == arrow.TIMESTAMP && zoneOf(values.DataType()) != "" {
			arrays[c] = asClocks(instants)
		}
	}
	if len(arrays) == 0 {
		return t
	}
	return New(t.Columns, arrays)
}

func asClocks(instants *array.Timestamp) arrow.Array {
	kind := instants.DataType().(*arrow.TimestampType)
	place := timezone.Load(kind.TimeZone)
	clocks := make([]arrow.Timestamp, instants.Len())
	for i := range clocks {
		_, east := instants.Value(i).ToTime(kind.Unit).In(place).Zone()
		clocks[i] = instants.Value(i) + arrow.Timestamp(time.Duration(east)*time.Second/kind.Unit.Multiplier())
	}
	return withValues(instants, clocks, &arrow.TimestampType{Unit: kind.Unit})
}

// withValues keeps the NULLs of a column.
func withValues(column *array.Timestamp, values []arrow.Timestamp, kind *arrow.TimestampType) arrow.Array {
	out := array.NewTimestampBuilder(memory.DefaultAllocator, kind)
	for i, value := range values {
		if column.IsNull(i) {
			out.AppendNull()
		} else {
			out.Append(value)
		}
	}
	return out.NewArray()
}
