package sandbox

import (
	"bytes"
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowseal/rowseal/internal/plumbing/timezone"
	"github.com/rowseal/rowseal/internal/table"
)

// sentColumn describes one column of a child's DataFrame. frames.py gives the layout, which is
// there so that no Parquet or Arrow reader has to be safe against a file that a script wrote.
type sentColumn struct {
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	Unit      string `json:"unit"`
	Zone      string `json:"zone"`
	Precision int32  `json:"precision"`
	Scale     int32  `json:"scale"`
}

var plainKinds = map[string]arrow.DataType{
	"bool": arrow.FixedWidthTypes.Boolean, "int": arrow.PrimitiveTypes.Int64, "uint": arrow.PrimitiveTypes.Uint64,
	"float": arrow.PrimitiveTypes.Float64, "date": arrow.FixedWidthTypes.Date32,
	"text": arrow.BinaryTypes.String, "interval": arrow.BinaryTypes.String, "bytes": arrow.BinaryTypes.Binary,
}

func (c sentColumn) dataType() arrow.DataType {
	unit, hasUnit := map[string]arrow.TimeUnit{"s": arrow.Second, "ms": arrow.Millisecond, "us": arrow.Microsecond, "ns": arrow.Nanosecond}[c.Unit]
	switch {
	case c.Kind == "timestamp" && hasUnit && timezone.Load(c.Zone) != nil:
		return &arrow.TimestampType{Unit: unit, TimeZone: c.Zone}
	case c.Kind == "timestamp" && hasUnit && c.Zone != "":
		return &arrow.TimestampType{Unit: unit, TimeZone: timezone.UTC}
	case c.Kind == "timestamp" && hasUnit:
		return &arrow.TimestampType{Unit: unit}
	case c.Kind == "decimal" && 0 <= c.Scale && c.Scale <= c.Precision && 0 < c.Precision && c.Precision <= 38:
		return &arrow.Decimal128Type{Precision: c.Precision, Scale: c.Scale}
	default:
		return plainKinds[c.Kind]
	}
}

func decodeFrame(sent []sentColumn, rows int, body []byte) (*table.Table, error) {
	if len(sent) == 0 {
		return nil, mismatch("the dataframe has no columns")
	}
	columns, arrays := make([]table.Column, len(sent)), make([]arrow.Array, len(sent))
	rest := bytes.NewBuffer(body)
	for i, column := range sent {
		t := column.dataType()
		if t == nil || rows < 0 || rows > rest.Len() || len(body) > math.MaxInt32 {
			return nil, garbled()
		}
		arrays[i] = decodeColumn(t, rows, rest)
		if arrays[i] == nil {
			return nil, garbled()
		}
		columns[i] = table.Column{Name: column.Name, Type: table.TypeName(arrow.Field{Type: t}, nil)}
		if column.Kind == "interval" {
			columns[i].Type = "INTERVAL"
		}
	}
	frame := table.New(columns, arrays)
	frame.Zone = frame.ZoneOfInstants()
	return frame, nil
}

// decodeColumn returns nil unless rest holds a whole, well-formed column.
func decodeColumn(t arrow.DataType, rows int, rest *bytes.Buffer) arrow.Array {
	whole := true
	take := func(n int) []byte {
		whole = whole && n <= rest.Len()
		return bytes.Clone(rest.Next(n)) // a copy is aligned
	}
	parts := [][]byte{pack(take(rows))}
	switch t := t.(type) {
	case *arrow.BooleanType:
		parts = append(parts, pack(take(rows)))
	case arrow.FixedWidthDataType:
		parts = append(parts, take(rows*t.Bytes()))
	default:
		lengths, offsets := take(4*rows), make([]int32, rows+1)
		for row := 0; whole && row < rows; row++ {
			start := int(offsets[row])
			end := start + int(binary.LittleEndian.Uint32(lengths[4*row:]))
			whole = end <= rest.Len() && (t.ID() == arrow.BINARY || utf8.Valid(rest.Bytes()[start:end]))
			offsets[row+1] = int32(end)
		}
		if whole {
			parts = append(parts, arrow.Int32Traits.CastToBytes(offsets), take(int(offsets[rows])))
		}
	}
	if !whole {
		return nil
	}
	buffers := make([]*memory.Buffer, len(parts))
	for i, part := range parts {
		buffers[i] = memory.NewBufferBytes(part)
	}
	return array.MakeFromData(array.NewData(t, rows, buffers, nil, rows-bitutil.CountSetBits(parts[0], 0, rows), 0))
}

// pack turns a byte for each row into a bit for each row.
func pack(flags []byte) []byte {
	bits := make([]byte, bitutil.BytesForBits(int64(len(flags))))
	for i, flag := range flags {
		bitutil.SetBitTo(bits, i, flag != 0)
	}
	return bits
}
