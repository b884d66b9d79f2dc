package checks

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/table"
)

// defaultTolerance is absolute, so that a large total cannot hide a small row.
const defaultTolerance = 1e-6

func total(c api.Check, s *Subject) (string, error) {
	got, err := s.numbers(c.Column)
	if err != nil {
		return "", err
	}
	input, err := s.Input(c.Input)
	if err != nil {
		return "", err
	}
	want, err := Of("the input", input).numbers(cmp.Or(c.InputColumn, c.Column))
	if err != nil {
		return "", err
	}
	tolerance := defaultTolerance
	if c.Tolerance != nil {
		tolerance = *c.Tolerance
	}
	gotSum, _ := sum(got)
	wantSum, magnitude := sum(want)
	// Adding floats in another order changes the last few digits.
	if math.Abs(gotSum-wantSum) <= tolerance+magnitude*1e-14 {
		return "", nil
	}
	problem := fmt.Sprintf("%s adds up to %.15g, and the input's %s to %.15g", cmp.Or(c.Column, "the result"), gotSum, cmp.Or(c.InputColumn, c.Column), wantSum)
	if wantSum != 0 {
		problem += fmt.Sprintf(", a ratio of %.4g", gotSum/wantSum)
	}
	return problem, nil
}

// sum is compensated, so that its own error does not grow with the number of rows.
func sum(values []float64) (total, magnitude float64) {
	lost := 0.0
	for _, value := range values {
		next := total + value
		if math.Abs(total) >= math.Abs(value) {
			lost += total - next + value
		} else {
			lost += value - next + total
		}
		total, magnitude = next, magnitude+math.Abs(value)
	}
	return total + lost, magnitude
}

func outside(c api.Check, value float64) string {
	switch {
	case c.Min != nil && !(value >= *c.Min):
		return fmt.Sprintf("%.15g, and the minimum is %g", value, *c.Min)
	case c.Max != nil && !(value <= *c.Max):
		return fmt.Sprintf("%.15g, and the maximum is %g", value, *c.Max)
	default:
		return ""
	}
}

func inRange(c api.Check, s *Subject) (string, error) {
	cells, err := s.column(c.Column)
	if err != nil {
		return "", err
	}
	if slices.Contains(cells, nil) {
		return c.Column + " has a missing value", nil // in pandas, that is what 0 / 0 leaves
	}
	values, err := s.numbers(c.Column)
	if err != nil {
		return "", err
	}
	for _, value := range values {
		if problem := outside(c, value); problem != "" {
			return cmp.Or(c.Column, "the result") + " has " + problem, nil
		}
	}
	return "", nil
}

func rows(c api.Check, s *Subject) (string, error) {
	count, err := s.rowCount()
	if problem := outside(c, float64(count)); err == nil && problem != "" {
		return "the number of rows is " + problem, nil
	}
	return "", err
}

func isType(c api.Check, s *Subject) (string, error) {
	if c.Is != s.Type {
		return fmt.Sprintf("the result is of the type %s, not %s", s.Type, c.Is), nil
	}
	return "", nil
}

var classes = []string{"string", "number", "integer", "float", "boolean", "date", "datetime", "timestamp", "any"}

func knownClasses(c api.Check) bool {
	for _, class := range c.Types {
		if !slices.Contains(classes, class) {
			return false
		}
	}
	return len(c.Types) > 0
}

func columns(c api.Check, s *Subject) (string, error) {
	for _, name := range slices.Sorted(maps.Keys(c.Types)) {
		cells, err := s.column(name)
		if err != nil {
			return "", err
		}
		for _, cell := range cells {
			if cell != nil && !s.isOfClass(name, cell, c.Types[name]) {
				return fmt.Sprintf("%s has %.50s, which is not of the type %s", name, table.Text(cell), c.Types[name]), nil
			}
		}
	}
	return "", nil
}

func unique(c api.Check, s *Subject) (string, error) {
	names := c.Columns
	if c.Column != "" {
		names = append(slices.Clip(names), c.Column)
	}
	var keys []string
	for _, name := range names {
		cells, err := s.column(name)
		if err != nil {
			return "", err
		}
		keys = append(keys, make([]string, max(len(cells)-len(keys), 0))...)
		for i, cell := range cells {
			keys[i] += fmt.Sprintf(" %q", fmt.Sprint(cell))
		}
	}
	seen := make(map[string]bool, len(keys))
	for _, key := range keys {
		if seen[key] {
			return fmt.Sprintf("%s repeats the key%.200s", strings.Join(names, ", "), key), nil
		}
		seen[key] = true
	}
	return "", nil
}

// window returns the first moment inside, and the first one after. A date as To means the whole day.
func windowOf(c api.Check) (from, after time.Time, ok bool) {
	from, fromOK := moment(cmp.Or(c.From, "0001-01-01"))
	after, toOK := moment(cmp.Or(c.To, "9999-12-31"))
	after = after.Add(1)
	if len(c.To) <= len(time.DateOnly) {
		after = after.AddDate(0, 0, 1).Add(-1)
	}
	whole := func(bound string) bool { return bound == "" || len(bound) >= len(time.DateOnly) }
	return from, after, fromOK && toOK && c.From+c.To != "" && whole(c.From) && whole(c.To)
}

func window(c api.Check, s *Subject) (string, error) {
	from, after, _ := windowOf(c)
	cells, err := s.column(c.Column)
	for _, cell := range cells {
		if t, ok := moment(table.Text(cell)); !ok || t.Before(from) || !t.Before(after) {
			return fmt.Sprintf("%s has %.50q, which is not a time from %s to %s", c.Column, table.Text(cell), cmp.Or(c.From, "any"), cmp.Or(c.To, "any")), nil
		}
	}
	return "", err
}
