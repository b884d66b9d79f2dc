package checks

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

// defaultTolerance is absolute, so that a large total cannot hide a small row.
const defaultTolerance = 1e-6

func total(c api.Check, s *Subject) error {
	got, err := s.numbers(c.Column)
	if err != nil {
		return err
	}
	input, err := s.Input(c.Input)
	if err != nil {
		return err
	}
	want, err := Of("the input", input).numbers(cmp.Or(c.InputColumn, c.Column))
	if err != nil {
		return err
	}
	tolerance := defaultTolerance
	if c.Tolerance != nil {
		tolerance = *c.Tolerance
	}
	gotSum, _ := sum(got)
	wantSum, magnitude := sum(want)
	// Adding floats in another order changes the last few digits.
	if math.Abs(gotSum-wantSum) <= tolerance+magnitude*1e-14 {
		return nil
	}
	problem := fmt.Sprintf("%s adds up to %.15g, and the input's %s to %.15g", cmp.Or(c.Column, "the result"), gotSum, cmp.Or(c.InputColumn, c.Column), wantSum)
	if wantSum != 0 {
		problem += fmt.Sprintf(", a ratio of %.4g", gotSum/wantSum)
	}
	return errors.New(problem)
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

// checkBounds starts its message with lead, as in "the number of rows is".
func checkBounds(c api.Check, lead string, value float64) error {
	switch {
	case c.Min != nil && !(value >= *c.Min):
		return fmt.Errorf("%s %.15g, and the minimum is %g", lead, value, *c.Min)
	case c.Max != nil && !(value <= *c.Max):
		return fmt.Errorf("%s %.15g, and the maximum is %g", lead, value, *c.Max)
	default:
		return nil
	}
}

func inRange(c api.Check, s *Subject) error {
	cells, err := s.column(c.Column)
	if err != nil {
		return err
	}
	if slices.Contains(cells, nil) {
		return errors.New(c.Column + " has a missing value") // in pandas, that is what 0 / 0 leaves
	}
	values, err := s.numbers(c.Column)
	if err != nil {
		return err
	}
	lead := cmp.Or(c.Column, "the result") + " has"
	for _, value := range values {
		if err := checkBounds(c, lead, value); err != nil {
			return err
		}
	}
	return nil
}

func rows(c api.Check, s *Subject) error {
	count, err := s.rowCount()
	if err != nil {
		return err
	}
	return checkBounds(c, "the number of rows is", float64(count))
}

func isType(c api.Check, s *Subject) error {
	if c.Is != s.Type {
		return fmt.Errorf("the result is of the type %s, not %s", s.Type, c.Is)
	}
	return nil
}

var classes = []string{"string", "number", "integer", "float", "boolean", "date", "datetime", "timestamp", "any"}

func knownClasses(c api.Check) bool {
	return len(c.Types) > 0 && lists.Without(slices.Collect(maps.Values(c.Types)), classes...) == nil
}

func columns(c api.Check, s *Subject) error {
	for _, name := range slices.Sorted(maps.Keys(c.Types)) {
		cells, err := s.column(name)
		if err != nil {
			return err
		}
		for _, cell := range cells {
			if cell != nil && !s.isOfClass(name, cell, c.Types[name]) {
				return fmt.Errorf("%s has %.50s, which is not of the type %s", name, table.Text(cell), c.Types[name])
			}
		}
	}
	return nil
}

func unique(c api.Check, s *Subject) error {
	names := c.Columns
	if c.Column != "" {
		names = append(slices.Clip(names), c.Column)
	}
	var keys []string
	for _, name := range names {
		cells, err := s.column(name)
		if err != nil {
			return err
		}
		keys = append(keys, make([]string, max(len(cells)-len(keys), 0))...)
		for i, cell := range cells {
			keys[i] += fmt.Sprintf(" %q", fmt.Sprint(cell))
		}
	}
	seen := make(map[string]bool, len(keys))
	for _, key := range keys {
		if seen[key] {
			return fmt.Errorf("%s repeats the key%.200s", strings.Join(names, ", "), key)
		}
		seen[key] = true
	}
	return nil
}

// windowOf returns the first moment inside, and the first one after. A date as To means the whole day.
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

func window(c api.Check, s *Subject) error {
	from, after, _ := windowOf(c)
	cells, err := s.column(c.Column)
	for _, cell := range cells {
		if t, ok := moment(table.Text(cell)); !ok || t.Before(from) || !t.Before(after) {
			return fmt.Errorf("%s has %.50q, which is not a time from %s to %s", c.Column, table.Text(cell), cmp.Or(c.From, "any"), cmp.Or(c.To, "any"))
		}
	}
	return err
}
