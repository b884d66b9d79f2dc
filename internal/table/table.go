// Package table holds a bounded result in memory, and turns it into Parquet and JSON without
// changing a value. Start with [New] or [FromParquet].
package table

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Column is a column as its engine names and types it.
type Column = api.Column

// Table is rows in Arrow form. Its memory belongs to Go, so nothing needs releasing.
type Table struct {
	// Columns may repeat a name. Data's fields never do, since Parquet readers refuse that.
	Columns []Column
	Data    arrow.RecordBatch
	// RepeatedBy gives, for each field whose values a join has repeated, the field that is their key.
	RepeatedBy map[string]string
	// Filtered says that its query chose some of the rows, so that a join to it is meant to lose others.
	Filtered bool
	// Zone is the time zone that it was computed in, if that is known. See [Table.In].
	Zone string
}

// WideInteger is the type of integers that do not fit 64 bits.
var WideInteger = &arrow.Decimal256Type{Precision: 39}

// New makes a table of arrays that have equal lengths, one for each column.
func New(columns []Column, arrays []arrow.Array) *Table {
	taken := make(map[string]bool, len(columns))
	for _, column := range columns {
		taken[column.Name] = true
	}
	fields := make([]arrow.Field, len(columns))
	repeats := map[string]int{}
	rows := 0
	for i, column := range columns {
		name := column.Name
		if n := repeats[name]; n > 0 {
			for ; taken[name]; n++ {
				name = fmt.Sprintf("%s_%d", column.Name, n)
			}
			taken[name], repeats[column.Name] = true, n
		} else {
			repeats[name] = 1
		}
		fields[i] = arrow.Field{Name: name, Type: arrays[i].DataType(), Nullable: true}
		rows = arrays[i].Len()
	}
	return &Table{Columns: columns, Data: array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(rows))}
}

// Columnless makes a table that has rows and no column, as PostgreSQL's SELECT FROM t gives.
func Columnless(rows int64) *Table {
	return &Table{Columns: []Column{}, Data: array.NewRecordBatch(arrow.NewSchema(nil, nil), nil, rows)}
}

// Len is the number of rows.
func (t *Table) Len() int { return int(t.Data.NumRows()) }

// Bytes is the size of the values in the rows [from, to) of an array.
func Bytes(values arrow.Array, from, to int) int64 {
	if from >= to {
		return 0
	}
	rows := int64(to - from)
	switch values := values.(type) {
	case array.BinaryLike:
		return 4*rows + values.ValueOffset64(to-1) + int64(values.ValueLen(to-1)) - values.ValueOffset64(from)
	case array.ListLike:
		first, _ := values.ValueOffsets(from)
		_, end := values.ValueOffsets(to - 1)
		return 4*rows + Bytes(values.ListValues(), int(first), int(end))
	case *array.Struct:
		total := int64(0)
		for i := range values.NumField() {
			total += Bytes(values.Field(i), from, to)
		}
		return total
	}
	if fixed, ok := values.DataType().(arrow.FixedWidthDataType); ok {
		return rows * int64(max(fixed.BitWidth()/8, 1))
	}
	return rows
}

var typeNames = map[arrow.Type]string{
	arrow.BOOL: "BOOLEAN", arrow.INT8: "TINYINT", arrow.INT16: "SMALLINT", arrow.INT32: "INTEGER", arrow.INT64: "BIGINT",
	arrow.UINT8: "UTINYINT", arrow.UINT16: "USMALLINT", arrow.UINT32: "UINTEGER", arrow.UINT64: "UBIGINT",
	arrow.FLOAT32: "FLOAT", arrow.FLOAT64: "DOUBLE", arrow.STRING: "VARCHAR", arrow.BINARY: "BLOB",
	arrow.DATE32: "DATE", arrow.TIME64: "TIME", arrow.INTERVAL_MONTH_DAY_NANO: "INTERVAL", arrow.DURATION: "INTERVAL",
	arrow.DICTIONARY: "ENUM", arrow.SPARSE_UNION: "UNION", arrow.NULL: "NULL",
}

// TypeName names an Arrow field's type as DuckDB does. other, which may be nil, is asked first.
func TypeName(field arrow.Field, other func(arrow.Field) string) string {
	if other != nil && other(field) != "" {
		return other(field)
	}
	switch t := field.Type.(type) {
	case arrow.DecimalType:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.GetPrecision(), t.GetScale())
	case *arrow.TimestampType:
		if t.TimeZone != "" {
			return "TIMESTAMP WITH TIME ZONE"
		}
		return "TIMESTAMP"
	case *arrow.MapType:
		return fmt.Sprintf("MAP(%s, %s)", TypeName(t.KeyField(), other), TypeName(t.ItemField(), other))
	case arrow.ListLikeType:
		return TypeName(t.ElemField(), other) + "[]"
	case *arrow.StructType:
		fields := lists.Map(t.Fields(), func(field arrow.Field) string { return field.Name + " " + TypeName(field, other) })
		return "STRUCT(" + strings.Join(fields, ", ") + ")"
	}
	return typeNames[field.Type.ID()]
}
