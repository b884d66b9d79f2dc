package derive

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/table"
)

// isTabular reports whether an artifact is a table, or a number, a string or a dict, which count as tables of one row.
func isTabular(a *evidence.Artifact) bool {
	return a.RowCount != nil || slices.Contains([]string{api.ResultNumber, api.ResultString, api.ResultMetrics}, a.ResultType)
}

// Table decodes an input whose content has been loaded.
func (in Input) Table(ctx context.Context) (*table.Table, error) {
	switch {
	case in.RowCount != nil:
		return in.Rows(ctx)
	case in.ResultType == api.ResultMetrics:
		return oneRowOf(in.Content)
	default:
		column, values := cell("value", in.Content, in.ResultType == api.ResultNumber)
		return table.New([]table.Column{column}, []arrow.Array{values}), nil
	}
}

// Parquet returns an input whose content has been loaded, as a file.
func (in Input) Parquet(ctx context.Context) ([]table.Column, []byte, error) {
	if in.RowCount != nil {
		return in.Columns, in.Content, nil
	}
	rows, err := in.Table(ctx)
	if err != nil {
		return nil, nil, err
	}
	content, err := rows.Parquet()
	return rows.Columns, content, err
}

// oneRowOf has a column for each key of a dict, in order.
func oneRowOf(object json.RawMessage) (*table.Table, error) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	var columns []table.Column
	var arrays []arrow.Array
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		column, values := cell(fmt.Sprint(key), value, false)
		columns, arrays = append(columns, column), append(arrays, values)
	}
	return table.New(columns, arrays), nil
}

// decimal matches a number as a step's JSON has a Decimal or a very large integer: as a string.
var decimal = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

// cell types one JSON value. A list or a dict stays JSON text. isNumber says that a string is a decimal.
func cell(name string, value json.RawMessage, isNumber bool) (table.Column, arrow.Array) {
	text := string(value)
	isString := value[0] == '"' && json.Unmarshal(value, &text) == nil
	texts := array.NewStringBuilder(memory.DefaultAllocator)
	texts.AppendValues([]string{text}, []bool{isString || text != "null"})
	var values arrow.Array = texts.NewStringArray()
	parse := func(kind table.Kind) { values = table.Parse(kind, values.(*array.String)) }
	switch {
	case isString && slices.Contains([]string{"NaN", "Infinity", "-Infinity"}, text):
		parse(table.KindFloat64)
	case isString && (isNumber || decimal.MatchString(text)):
		parse(table.KindDecimal)
	case isString || strings.ContainsAny(text[:1], "[{"):
	case text == "true" || text == "false":
		parse(table.KindBool)
	case strings.ContainsAny(text, ".eEn"): // null too
		parse(table.KindFloat64)
	default:
		parse(table.KindInteger)
	}
	return table.Column{Name: name, Type: table.TypeName(arrow.Field{Type: values.DataType()}, nil)}, values
}
