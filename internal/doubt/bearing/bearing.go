// Package bearing tells which values of a result a warning bears on. [Result.Narrow] does so for a query's own, and [Inherit] for an input's.
package bearing

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// Result is a query's shape, and the columns that it gave.
type Result struct {
	*shape.Statement
	Columns []table.Column
}

// Narrow gives a warning about some places of the query its Columns and Rows. bears is false if no value depends on those places.
func (r Result) Narrow(w fault.Warning, places []shape.Span) (_ fault.Warning, bears bool) {
	reach, isKnown := r.ReachOf(places)
	return r.place(w, reach, isKnown)
}

// Input is a stored result under the name by which a query or a script has read it.
type Input struct {
	Name string
	*api.Record
}

// Inherit returns the warnings that an input passes on. r is nil for a script, in which any value may rest on any other.
// A query gets those about the values that it has used, with the Columns and Rows that they have now.
func Inherit(r *Result, input Input) (passed []fault.Warning) {
	for _, w := range input.Warnings {
		if w.From == "" && (w.Doubt || w.Code == fault.Unchecked) {
			w.From = input.Ref
		}
		own, isKnown := reachIn(w, input.Columns)
		if r == nil || !isKnown {
			passed = append(passed, OnAll(w))
			continue
		}
		reach, isKnown := r.ReachOfTable(input.Name, own)
		if w, bears := r.place(w, reach, isKnown); bears {
			passed = append(passed, w)
		}
	}
	return passed
}

// OnAll returns a warning as one that bears on every value.
func OnAll(w fault.Warning) fault.Warning {
	w.Columns, w.Rows = nil, nil
	return w
}

func namesOf(columns []table.Column) []string {
	return lists.Map(columns, func(c table.Column) string { return c.Name })
}

// hasDistinctNames is needed of a result whose columns a warning is to name, since a query or a citation renames a repeat.
func hasDistinctNames(columns []table.Column) bool {
	names := lists.Map(namesOf(columns), strings.ToLower)
	return len(lists.Union(nil, names...)) == len(names)
}

func reachIn(w fault.Warning, columns []table.Column) (reach shape.Reach, isKnown bool) {
	names := namesOf(columns)
	reach.ChoosesRows = w.Columns == nil
	reach.Columns = lists.Map(w.Columns, func(name string) int { return slices.Index(names, name) })
	for name, labels := range w.Rows {
		reach.LabelAt, reach.Labels = slices.Index(names, name), labels
	}
	isNarrow := w.Columns != nil || w.Rows != nil
	return reach, isNarrow && hasDistinctNames(columns) && !slices.Contains(reach.Columns, -1) && reach.LabelAt >= 0
}

func (r Result) place(w fault.Warning, reach shape.Reach, isKnown bool) (_ fault.Warning, bears bool) {
	w = OnAll(w)
	if !isKnown || len(r.Query.Blocks) == 0 || len(r.Query.Blocks[0].Outputs) != len(r.Columns) || !hasDistinctNames(r.Columns) {
		return w, true
	}
	if !reach.ChoosesRows && len(reach.Columns) < len(r.Columns) {
		for _, place := range slices.Sorted(slices.Values(reach.Columns)) {
			w.Columns = append(w.Columns, r.Columns[place].Name)
		}
	}
	if reach.Labels != nil {
		w.Rows = map[string][]string{r.Columns[reach.LabelAt].Name: reach.Labels}
	}
	return w, !reach.IsNone()
}
