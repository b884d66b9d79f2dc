// Package checks holds a script's result to what the caller expected of it. Start with [Validate].
package checks

import (
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
)

// kind is what a kind of check needs in order to be able to fail, and the check itself.
type kind struct {
	needs    string
	complete func(api.Check) bool
	// run returns what is wrong, or nil.
	run func(api.Check, *Subject) error
}

func hasBound(c api.Check) bool { return c.Min != nil || c.Max != nil }

func isCompleteTotal(c api.Check) bool {
	return c.InputColumn+c.Column != "" && (c.Tolerance == nil || *c.Tolerance >= 0)
}

var kinds = map[string]kind{
	"total":   {"input_column or column, and no negative tolerance", isCompleteTotal, total},
	"range":   {"min or max", hasBound, inRange},
	"rows":    {"min or max", hasBound, rows},
	"columns": {"types, each one of " + strings.Join(classes, ", "), knownClasses, columns},
	"type":    {"is", func(c api.Check) bool { return c.Is != "" }, isType},
	"unique":  {"columns", func(c api.Check) bool { return len(c.Columns) > 0 || c.Column != "" }, unique},
	"window":  {"column, and from or to in ISO 8601", func(c api.Check) bool { _, _, ok := windowOf(c); return ok && c.Column != "" }, window},
}

// most is how many checks one step may have.
const most = 100

// Validate refuses checks that make no sense, before anything runs.
func Validate(checks []api.Check) error {
	if len(checks) > most {
		return fault.New(fault.InputTooLarge, "a step may have %d checks", most)
	}
	for i, c := range checks {
		k, known := kinds[c.Check]
		if !known {
			return fault.New(fault.InvalidArgument, "there is no check called %.50q", c.Check).
				WithChoices("The checks are", []string{"total", "range", "rows", "columns", "type", "unique", "window"})
		}
		if !k.complete(c) {
			return fault.New(fault.InvalidArgument, "check %d, %s, needs %s", i+1, c.Check, k.needs)
		}
	}
	return nil
}

// Run returns [fault.CheckFailed], with everything that is wrong, or nil. The checks must be valid.
func Run(checks []api.Check, subject *Subject) error {
	var problems []string
	for _, c := range checks {
		if err := kinds[c.Check].run(c, subject); err != nil {
			problems = append(problems, c.Check+": "+err.Error())
		}
	}
	if problems == nil {
		return nil
	}
	return fault.New(fault.CheckFailed, "%s", strings.Join(problems, "; ")).
		WithHint("Correct the script. If a total is off, look for rows that a merge repeated or a filter dropped, and for a change of unit.")
}
