package duckdb

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// PandasMetadataSQL is a query of what pandas noted in a Parquet file. It has no row for another writer's.
func PandasMetadataSQL(path string) string {
	return "SELECT decode(value) FROM parquet_kv_metadata(" + quotePath(path) + ") WHERE key = 'pandas'"
}

// PandasColumns returns a star that gives durations and periods their meaning back. pandas stores both as plain counts.
// A period becomes its first day or moment.
func PandasColumns(metadata string) string {
	var noted struct {
		Columns []struct {
			Name string `json:"field_name"`
			Type string `json:"numpy_type"`
		}
	}
	_ = json.Unmarshal([]byte(metadata), &noted) // what is not understood stays a count
	var replaced []string
	for _, column := range noted.Columns {
		if expression := meaningOf(column.Type); expression != "" {
			name := sqltext.QuoteName(column.Name)
			replaced = append(replaced, fmt.Sprintf(expression, name)+" AS "+name)
		}
	}
	if replaced == nil {
		return "*"
	}
	return "* REPLACE (" + strings.Join(replaced, ", ") + ")"
}

var (
	pandasType = regexp.MustCompile(`^(timedelta64|period)\[(\w+)(?:-([A-Z]{3}))?\]$`)
	// microseconds turns a count of each unit into those.
	microseconds = map[string]string{
		"ns": "%s // 1000", "us": "%s", "ms": "%s * 1000", "s": "%s * 1000000", "min": "%s * 60000000", "h": "%s * 3600000000",
		"S": "%s * 1000000", "T": "%s * 60000000", "H": "%s * 3600000000",
	}
	monthsIn = map[string]int{"M": 1, "Q": 3, "Y": 12, "A": 12}
)

// meaningOf returns an expression with a %s for the column, or nothing.
func meaningOf(numpyType string) string {
	parts := pandasType.FindStringSubmatch(numpyType)
	if parts == nil {
		return ""
	}
	switch kind, unit, end := parts[1], parts[2], parts[3]; {
	case microseconds[unit] != "" && kind == "timedelta64":
		return "to_microseconds(" + microseconds[unit] + ")"
	case microseconds[unit] != "":
		return "make_timestamp(" + microseconds[unit] + ")"
	case unit == "D":
		return "DATE '1970-01-01' + %s::INT"
	case unit == "W": // the week numbered 1 is the first that ends after 3 January 1970
		return fmt.Sprintf("DATE '1969-12-22' + 7 * %%s::INT + %d", strings.Index("SUNMONTUEWEDTHUFRISAT", end)/3)
	case monthsIn[unit] > 0: // a fiscal year is named after the one that it ends in
		last := time.December
		if month, err := time.Parse("Jan", end); err == nil {
			last = month.Month()
		}
		return fmt.Sprintf("(DATE '1970-01-01' + to_months(%d * %%s::INT - %d))::DATE", monthsIn[unit], time.December-last)
	default:
		return ""
	}
}
