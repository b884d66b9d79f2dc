package postgres

import (
	"context"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowseal/rowseal/internal/table"
)

// sqlType says how to read the texts of a column. The zero sqlType keeps them as text.
type sqlType struct {
	name string
	// scalar is the type itself or, for an array, its element's.
	scalar  uint32
	isArray bool
}

func (e *Engine) loadTypes(ctx context.Context) error {
	// An array of boxes has another delimiter, and int2vector only looks like an array.
	rows, err := e.rows(ctx, `SELECT t.oid, format_type(t.oid, NULL), coalesce(nullif(e.typbasetype, 0), e.oid)
		FROM pg_type t LEFT JOIN pg_type e ON e.typarray = t.oid AND e.typdelim = ','`)
	types := make(map[uint32]sqlType, len(rows))
	for _, row := range rows {
		oid, _ := strconv.ParseUint(row[0], 10, 32)
		t := sqlType{name: typeName(row[1]), scalar: uint32(oid)}
		if element, err := strconv.ParseUint(row[2], 10, 32); err == nil {
			t.scalar, t.isArray = uint32(element), true
		}
		types[uint32(oid)] = t
	}
	if err == nil {
		e.types.Store(&types)
	}
	return err
}

var shorter = strings.NewReplacer(" WITHOUT TIME ZONE", "", "CHARACTER VARYING", "VARCHAR")

func typeName(formatted string) string {
	if strings.Contains(formatted, `"`) {
		return formatted
	}
	return shorter.Replace(strings.ToUpper(formatted))
}

var kinds = map[uint32]table.Kind{
	pgtype.BoolOID: table.KindBool, pgtype.ByteaOID: table.KindBytes, pgtype.NumericOID: table.KindDecimal,
	pgtype.Int2OID: table.KindInteger, pgtype.Int4OID: table.KindInteger, pgtype.Int8OID: table.KindInteger, pgtype.OIDOID: table.KindInteger,
	pgtype.Float4OID: table.KindFloat32, pgtype.Float8OID: table.KindFloat64, pgtype.DateOID: table.KindDate, pgtype.TimeOID: table.KindTime,
	pgtype.TimestampOID: table.KindTimestamp, pgtype.TimestamptzOID: table.KindTimestampTZ,
}

func (t sqlType) parse(texts *array.String) arrow.Array {
	switch {
	case t.isArray:
		return sqlType{scalar: t.scalar}.lists(texts)
	case t.scalar == pgtype.ByteaOID:
		texts = table.Rewrite(texts, func(s string) string { raw, _ := hex.DecodeString(s[2:]); return string(raw) })
	case t.scalar == pgtype.IntervalOID:
		texts = table.Rewrite(texts, interval)
	}
	return table.Parse(kinds[t.scalar], texts)
}

var intervalParts = regexp.MustCompile(`^(?:([+-]?\d+) years? ?)?(?:([+-]?\d+) mons? ?)?(?:([+-]?\d+) days? ?)?(?:([+-]?)(\d+):(\d+):(\d+)\.?(\d*))?$`)

func interval(text string) string {
	parts := intervalParts.FindStringSubmatch(text)
	if parts == nil {
		return text // infinity
	}
	parts[8] = (parts[8] + "000000")[:6]
	n := func(i int) int64 { value, _ := strconv.ParseInt(parts[i], 10, 64); return value }
	micros := ((n(5)*60+n(6))*60+n(7))*1e6 + n(8)
	if parts[4] == "-" {
		micros = -micros
	}
	return table.Interval(int32(12*n(1)+n(2)), int32(n(3)), micros)
}

// lists reads arrays of t. A column that no list type can hold, because its arrays differ in their
// number of dimensions or do not count from 1, stays text.
func (t sqlType) lists(texts *array.String) arrow.Array {
	codec, elements := pgtype.NewMap(), array.NewStringBuilder(memory.DefaultAllocator)
	// offsets has a level for each dimension, outermost first.
	offsets, settled := [][]int32{{0}}, false
	for row := range texts.Len() {
		var value pgtype.Array[*string]
		if text := texts.Value(row); texts.IsValid(row) &&
			(text[0] != '{' || codec.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, []byte(text), &value) != nil) {
			return texts
		}
		if len(value.Elements) == 0 {
			value.Dims = []pgtype.ArrayDimension{{}}
		} else if settled && len(value.Dims) != len(offsets) {
			return texts
		}
		settled = settled || len(value.Elements) > 0
		lists := int32(1)
		for level, dimension := range value.Dims {
			if level == len(offsets) {
				offsets = append(offsets, []int32{0})
			}
			for range lists {
				offsets[level] = append(offsets[level], offsets[level][len(offsets[level])-1]+dimension.Length)
			}
			lists *= dimension.Length
		}
		for _, element := range value.Elements {
			if element == nil {
				elements.AppendNull()
			} else {
				elements.Append(*element)
			}
		}
	}
	data := t.parse(elements.NewStringArray()).Data()
	for level := len(offsets) - 1; level >= 0; level-- {
		buffers, nulls := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.Int32Traits.CastToBytes(offsets[level]))}, 0
		if level == 0 {
			buffers[0], nulls = texts.Data().Buffers()[0], texts.NullN()
		}
		data = array.NewData(arrow.ListOf(data.DataType()), len(offsets[level])-1, buffers, []arrow.ArrayData{data}, nulls, 0)
	}
	return array.MakeFromData(data)
}
