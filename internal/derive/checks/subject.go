package checks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/table"
)

// Subject is a result under test.
type Subject struct {
	Type string
	// Table is set for a dataframe, and Value for a number, a string or a dict.
	Table *table.Table
	Value json.RawMessage
	// Input returns one of the step's inputs by name, or the only one for no name.
	Input func(name string) (*table.Table, error)

	what string
}

// Of makes a subject of a table that is no result. Messages call it what.
func Of(what string, t *table.Table) *Subject { return &Subject{Table: t, what: what} }

func (s *Subject) decoded() (value any) {
	_ = json.Unmarshal(s.Value, &value) // a result without JSON has no values
	return value
}

// column finds values by name: in a table, or in a dict as a key of its own or of the rows of one of its lists.
func (s *Subject) column(name string) (cells []any, err error) {
	missing := fmt.Errorf("%s has no column %q", cmp.Or(s.what, "the result"), name)
	if s.Table != nil {
		c := slices.IndexFunc(s.Table.Columns, func(c table.Column) bool { return c.Name == name })
		if c < 0 {
			return nil, missing
		}
		for i := range s.Table.Len() {
			cells = append(cells, table.Value(s.Table.Data.Column(c), i))
		}
		return cells, nil
	}
	dict, isDict := s.decoded().(map[string]any)
	if !isDict && s.Value != nil && (name == "" || name == "value") {
		return []any{s.decoded()}, nil
	}
	if value, has := dict[name]; has {
		return spread(value), nil
	}
	found := ""
	for _, key := range slices.Sorted(maps.Keys(dict)) {
		list, _ := dict[key].([]any)
		for _, item := range list {
			row, _ := item.(map[string]any)
			cell, has := row[strings.TrimPrefix(name, key+".")]
			if has && found != "" && found != key {
				return nil, fmt.Errorf("both %s and %s have the column %s; name one, as in %[1]s.%[3]s", found, key, name)
			}
			if has {
				found, cells = key, append(cells, cell)
			}
		}
	}
	if found == "" {
		return nil, missing
	}
	return cells, nil
}

// spread takes a list, or a Series that became an object, for its values.
func spread(value any) []any {
	switch value := value.(type) {
	case []any:
		return value
	case map[string]any:
		return slices.Collect(maps.Values(value))
	default:
		return []any{value}
	}
}

func asNumber(cell any) (float64, bool) {
	if number, ok := cell.(float64); ok {
		return number, true
	}
	number, err := strconv.ParseFloat(table.Text(cell), 64) // decimals and long integers are strings
	return number, err == nil
}

// numbers leaves out missing values, as sums do.
func (s *Subject) numbers(name string) (values []float64, err error) {
	cells, err := s.column(name)
	for _, cell := range cells {
		if value, ok := asNumber(cell); ok {
			values = append(values, value)
		} else if cell != nil {
			return nil, fmt.Errorf("%s has %.50q, which is not a number", name, table.Text(cell))
		}
	}
	return values, err
}

func (s *Subject) rowCount() (int, error) {
	if s.Table != nil {
		return s.Table.Len(), nil
	}
	dict, _ := s.decoded().(map[string]any)
	var counts []int
	for _, value := range dict {
		if list, ok := value.([]any); ok {
			counts = append(counts, len(list))
		}
	}
	if len(counts) != 1 {
		return 0, errors.New("the result is neither a table nor a dict with one list")
	}
	return counts[0], nil
}

func (s *Subject) isOfClass(column string, cell any, class string) bool {
	// In a table the column's type tells text from the decimals and times that JSON writes as text.
	_, isText := cell.(string)
	if s.Table != nil {
		isText = slices.Contains(s.Table.Columns, table.Column{Name: column, Type: "VARCHAR"})
	}
	number, isNumber := asNumber(cell)
	_, isBool := cell.(bool)
	_, isTime := moment(table.Text(cell))
	switch class {
	case "string":
		return isText
	case "number", "float":
		return isNumber && !isText
	case "integer":
		return isNumber && !isText && number == math.Trunc(number)
	case "any":
		return true
	case "boolean":
		return isBool
	default:
		return isTime
	}
}

// moment reads a time, or the start of a day, month, quarter or year.
func moment(text string) (time.Time, bool) {
	text = strings.NewReplacer("Q1", "-01", "Q2", "-04", "Q3", "-07", "Q4", "-10").Replace(text)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, time.DateOnly, "2006-01", "2006"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// NonFinite warns of NaN and infinity in a result. pandas writes NaN in a table as a missing value.
func NonFinite(s *Subject) []fault.Warning {
	var places []string
	if s.Table != nil {
		for c, values := range s.Table.Data.Columns() {
			floats, ok := values.(interface{ Float64Values() []float64 })
			if ok && (values.NullN() > 0 || slices.ContainsFunc(floats.Float64Values(), func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })) {
				places = append(places, s.Table.Columns[c].Name)
			}
		}
	} else if s.Type != "string" && hasNonFinite(s.decoded()) {
		places = []string{"the result"}
	}
	if places == nil {
		return nil
	}
	message := fmt.Sprintf("there is NaN or infinity in %.500s; look for a division by zero or missing data", strings.Join(places, ", "))
	return []fault.Warning{{Code: "non_finite", Message: message}}
}

func hasNonFinite(value any) bool {
	switch value.(type) {
	case []any, map[string]any:
		return slices.ContainsFunc(spread(value), hasNonFinite)
	default:
		return value == "NaN" || value == "Infinity" || value == "-Infinity"
	}
}
