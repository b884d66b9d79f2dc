package trino

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/trinodb/trino-go-client/trino"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
	"github.com/rowseal/rowseal/internal/table"
)

var kinds = map[string]table.Kind{
	"BOOLEAN": table.KindBool, "TINYINT": table.KindInteger, "SMALLINT": table.KindInteger, "INTEGER": table.KindInteger, "BIGINT": table.KindInteger,
	"REAL": table.KindFloat32, "DOUBLE": table.KindFloat64, "DECIMAL": table.KindDecimal, "VARBINARY": table.KindBytes,
	"DATE": table.KindDate, "TIME": table.KindTime, "TIMESTAMP": table.KindTimestamp, "TIMESTAMP WITH TIME ZONE": table.KindTimestampTZ,
}

const clock = "15:04:05.999999999"

var layouts = map[string]string{
	"DATE": time.DateOnly, "TIME": clock, "TIME WITH TIME ZONE": clock + "-07:00",
	"TIMESTAMP": time.DateOnly + " " + clock, "TIMESTAMP WITH TIME ZONE": time.DateOnly + " " + clock + "-07:00",
}

// collect shows instants in a zone or, for none, in the one that they all have.
func collect(rows *sql.Rows, maxRows, maxBytes int64, zone string) (*engine.Result, error) {
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	values, targets, row := make([]any, len(types)), make([]any, len(types)), make([][]byte, len(types))
	// finer marks the columns with a time that microseconds cannot hold, which stay text.
	finer, binary := make([]bool, len(types)), make([]bool, len(types))
	for i, t := range types {
		if digits, _, _ := t.DecimalSize(); layouts[t.DatabaseTypeName()] != "" && digits > 9 {
			return nil, fault.New(fault.QueryFailed, "the column %s has times finer than a nanosecond, which would lose digits", t.Name()).
				WithHint("Cast it to varchar, or to timestamp(6).")
		}
		targets[i] = &values[i]
	}
	var zones []string
	collector := engine.NewCollector(len(types), maxRows, maxBytes)
	for room := true; room && rows.Next(); room = collector.Add(row) {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		for i, value := range values {
			switch value := value.(type) {
			case nil:
				row[i] = nil
			case []byte:
				row[i], binary[i] = append([]byte{}, value...), true
			case time.Time:
				if table.IsAmbiguous(value) {
					return nil, fault.New(fault.QueryFailed,
						"the column %s has a time in the hour that its zone repeats, and Trino does not send which is meant", types[i].Name()).
						WithHint("Add AT TIME ZONE 'UTC', or use to_iso8601.")
				}
				if kinds[types[i].DatabaseTypeName()] == table.KindTimestampTZ {
					zones = lists.Union(zones, zoneOf(value))
				}
				row[i], finer[i] = value.AppendFormat(nil, layouts[types[i].DatabaseTypeName()]), finer[i] || value.Nanosecond()%1000 != 0
			case []any, map[string]any, trino.Row:
				if hasTime(value) {
					return nil, fault.New(fault.QueryFailed,
						"the column %s has a date or a time within a ROW, which would not arrive as it is", types[i].Name()).
						WithHint("Select the row's fields, or cast that one to varchar.")
				}
				row[i], err = json.Marshal(nested(value))
				if err != nil {
					return nil, err
				}
			default:
				row[i] = fmt.Append([]byte{}, value)
			}
		}
	}
	result := collector.Result(func(i int, texts *array.String) (table.Column, arrow.Array) {
		column := table.Column{Name: types[i].Name(), Type: types[i].DatabaseTypeName()}
		if binary[i] {
			return column, table.Parse(table.KindBytes, texts)
		} else if finer[i] {
			return column, table.Rewrite(texts, func(s string) string { return strings.Replace(s, " ", "T", 1) })
		}
		return column, table.Parse(kinds[column.Type], texts)
	})
	result.Table = result.Table.In(cmp.Or(zone, timezone.Common(zones)))
	return result, nil
}

func zoneOf(t time.Time) string {
	if name := t.Location().String(); timezone.Load(name) != nil {
		return name
	}
	_, east := t.Zone()
	return timezone.OfOffset(east)
}

func parts(value any) (all []any) {
	switch value := value.(type) {
	case trino.Row:
		for i := range value.Len() {
			all = append(all, value.Value(i))
		}
	case []any:
		return value
	case map[string]any:
		return slices.Collect(maps.Values(value))
	}
	return all
}

// hasTime finds what the driver has parsed within a row, where it keeps neither the type nor every digit.
func hasTime(value any) bool {
	_, isTime := value.(time.Time)
	return isTime || slices.ContainsFunc(parts(value), hasTime)
}

// nested readies an array, a map or a row to be written as JSON.
func nested(value any) any {
	switch value := value.(type) {
	case trino.Row:
		fields, inOrder := map[string]any{}, parts(value)
		for i := range inOrder {
			inOrder[i] = nested(inOrder[i])
			fields[value.Name(i)] = inOrder[i]
		}
		if len(fields) < len(inOrder) { // a name repeats
			return inOrder
		}
		return fields
	case []any:
		for i := range value {
			value[i] = nested(value[i])
		}
	case map[string]any:
		for key := range value {
			value[key] = nested(value[key])
		}
	case float64:
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return fmt.Sprint(value)
		}
	}
	return value
}
