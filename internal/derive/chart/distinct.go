package chart

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/table"
)

// checkDistinct refuses a table in which two rows would be one bar, or one place on a line. Points may coincide.
func checkDistinct(t *table.Table, r api.ChartRequest, encoding map[string]object) error {
	if r.Mark == "point" {
		return nil
	}
	key, kind := r.X, encoding["x"]["type"]
	if encoding["y"]["type"] != "quantitative" {
		key, kind = r.Y, encoding["y"]["type"]
	}
	places := make([]string, t.Len())
	cells, _ := find(t, key) // it has been encoded
	for i := range places {
		if place := datum(table.Value(cells, i), fmt.Sprint(kind)); place != nil {
			places[i] = fmt.Sprint(place, "\x00")
		}
	}
	if r.Color != "" {
		places = withColumn(places, t, r.Color)
	}
	if !hasRepeats(places) {
		return nil
	}
	refusal := fault.New(fault.InvalidArgument, "several rows have the same %s, and a chart draws one value for each", strings.TrimSuffix(key+" and "+r.Color, " and "))
	for _, column := range t.Columns {
		isDrawn := column.Name == r.X || slices.Contains(strings.Split(strings.ReplaceAll(r.Y, ", ", ","), ","), column.Name)
		if !isDrawn && !isMeasure(t, column.Name) && !hasRepeats(withColumn(places, t, column.Name)) {
			return refusal.WithHint("The column %s tells them apart. Give it as color, or filter or aggregate over it in SQL.", column.Name)
		}
	}
	return refusal.WithHint("Aggregate in SQL to one row for each, or draw points.")
}

// withColumn adds a column's value to each place. A row that has no place is not drawn.
func withColumn(places []string, t *table.Table, name string) []string {
	cells, _ := find(t, name)
	longer := slices.Clone(places)
	for i := range longer {
		if longer[i] != "" {
			longer[i] += fmt.Sprint(datum(table.Value(cells, i), "nominal"), "\x00")
		}
	}
	return longer
}

func hasRepeats(places []string) bool {
	seen := map[string]bool{}
	for _, place := range places {
		if place != "" && seen[place] {
			return true
		}
		seen[place] = true
	}
	return false
}

// isMeasure is true of a column of fractions, which tells rows apart only by chance.
func isMeasure(t *table.Table, name string) bool {
	cells, err := find(t, name)
	if err != nil { // a name that two columns have tells nothing apart either
		return true
	}
	id := cells.DataType().ID()
	return arrow.IsFloating(id) || arrow.IsDecimal(id)
}
