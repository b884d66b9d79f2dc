// Package chart turns a table into a Vega-Lite spec, and a script that draws that spec. Start with [Spec].
package chart

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/table"
)

// Marks are the kinds of chart.
var Marks = []string{"bar", "line", "area", "point"}

// MostRows bounds a table. Beyond it, and beyond mostColors, a chart cannot be read, and its spec would be too large to show.
const MostRows, mostColors = 5000, 10

//go:embed draw.py
var drawing string

// Script returns a script that saves spec and a picture of it.
func Script(spec json.RawMessage) string {
	literal, _ := json.Marshal(string(spec)) // a JSON string is a Python string too
	return fmt.Sprintf("%s\n\nresult = draw(%s)\n", drawing, literal)
}

type object = map[string]any

// Spec returns a spec that holds its data. The fields are called after their channels, since Vega-Lite
// reads dots and brackets in a field's name.
func Spec(t *table.Table, r api.ChartRequest) (json.RawMessage, error) {
	if !slices.Contains(Marks, r.Mark) {
		return nil, fault.New(fault.InvalidArgument, "there is no mark called %.50q", r.Mark).WithChoices("The marks are", Marks)
	}
	if t.Len() == 0 || t.Len() > MostRows {
		return nil, fault.New(fault.InvalidArgument, "a chart needs 1 to %d rows, and the table has %d", MostRows, t.Len()).
			WithHint("Aggregate in SQL first.")
	}
	series, err := seriesOf(t, r)
	if err != nil {
		return nil, err
	}
	var values []object
	var encoding map[string]object
	for _, y := range series {
		var more []object
		more, encoding, err = encode(t, r.Mark, map[string]string{"x": r.X, "y": y, "color": r.Color})
		if err != nil {
			return nil, err
		}
		for i := 0; len(series) > 1 && i < len(more); i++ {
			more[i]["color"] = y
		}
		values = append(values, more...)
	}
	if err := checkDistinct(t, r, encoding); err != nil {
		return nil, err
	}
	if len(series) > 1 {
		encoding["y"]["title"], encoding["color"] = "", channelOf("color", "", "nominal")
	}
	if err := checkPercent(values, r); err != nil {
		return nil, err
	}
	spec := object{
		"$schema": "https://vega.github.io/schema/vega-lite/v6.json", "width": 640, "height": 360,
		"mark": object{"type": r.Mark, "tooltip": true}, "encoding": encoding, "data": object{"values": values},
	}
	if err := finish(spec, encoding, r); err != nil {
		return nil, err
	}
	return json.Marshal(spec)
}

// seriesOf returns the one column that y names, or the several that it lists.
func seriesOf(t *table.Table, r api.ChartRequest) ([]string, error) {
	if _, err := find(t, r.Y); err == nil || !strings.Contains(r.Y, ",") {
		return []string{r.Y}, nil
	}
	series := lists.Map(strings.Split(r.Y, ","), strings.TrimSpace)
	for _, name := range series {
		if _, err := find(t, name); err != nil {
			return nil, err
		}
		if !isNumeric(t, name) || r.Color != "" || len(series) > mostColors {
			return nil, fault.New(fault.InvalidArgument, "several series must be up to %d columns of numbers, and take no color", mostColors)
		}
	}
	return series, nil
}

// encode gives the data and the channels for columns, which maps x, y and color to columns of t. color may be empty.
func encode(t *table.Table, mark string, columns map[string]string) (values []object, encoding map[string]object, _ error) {
	values, encoding = make([]object, t.Len()), map[string]object{}
	for i := range values {
		values[i] = object{}
	}
	for _, channel := range []string{"x", "y", "color"} {
		if channel == "color" && columns[channel] == "" {
			continue
		}
		cells, err := find(t, columns[channel])
		if err != nil {
			return nil, nil, err
		}
		kind := kindOf(cells.DataType())
		// Bars stand on categories, such as years, and so do colours.
		if channel == "color" || channel == "x" && mark == "bar" && kind == "quantitative" && isNumeric(t, columns["y"]) {
			kind = "nominal"
		}
		encoding[channel] = channelOf(channel, columns[channel], kind)
		seen := map[any]bool{}
		for i := range values {
			values[i][channel] = datum(table.Value(cells, i), kind)
			seen[values[i][channel]] = true
		}
		if channel == "color" && len(seen) > mostColors {
			return nil, nil, fault.New(fault.InvalidArgument, "%s has %d values, and a chart has %d colours", columns[channel], len(seen), mostColors).
				WithHint("Keep the largest, and group the rest in SQL.")
		}
	}
	if encoding["x"]["type"] != "quantitative" && encoding["y"]["type"] != "quantitative" {
		return nil, nil, fault.New(fault.InvalidArgument, "neither x nor y is a number").WithHint("Count or sum in SQL first.")
	}
	return values, encoding, nil
}

func channelOf(field, title, kind string) map[string]any {
	channel := map[string]any{"field": field, "title": title, "type": kind}
	switch kind {
	case "nominal":
		channel["sort"] = nil // the query's own order
	case "temporal":
		channel["scale"] = map[string]string{"type": "utc"} // the same days for every viewer
	}
	return channel
}

func find(t *table.Table, name string) (arrow.Array, error) {
	names := lists.Map(t.Columns, func(c table.Column) string { return c.Name })
	if c := slices.Index(names, name); c >= 0 {
		if slices.Contains(names[c+1:], name) {
			return nil, fault.New(fault.InvalidArgument, "the table has several columns called %.200q", name).WithHint("Give each its own name in SQL, with AS.")
		}
		return t.Data.Column(c), nil
	}
	failure := fault.New(fault.ColumnNotFound, "the table has no column %.200q", name).
		WithHint("%sUse one of the available columns.", suggest.Question(suggest.Nearest(name, names)))
	failure.AvailableColumns = names
	return nil, failure
}

func isNumeric(t *table.Table, name string) bool {
	cells, err := find(t, name)
	return err == nil && kindOf(cells.DataType()) == "quantitative"
}

func kindOf(t arrow.DataType) string {
	switch id := t.ID(); {
	case arrow.IsInteger(id), arrow.IsFloating(id), arrow.IsDecimal(id):
		return "quantitative"
	case id == arrow.DATE32, id == arrow.TIMESTAMP:
		return "temporal"
	default:
		return "nominal"
	}
}

var offset = regexp.MustCompile(`[+-]\d\d(:\d\d)+$`)

// datum is nil for what has no place on a scale.
func datum(cell any, kind string) any {
	text := table.Text(cell)
	switch {
	case kind == "nominal" && cell == nil:
		return "NULL"
	case kind == "nominal":
		return text
	case kind == "temporal" && cell != nil && !strings.HasSuffix(text, "infinity"):
		if strings.Contains(text, "T") {
			return offset.ReplaceAllString(text, "") + "Z" // the clock's time, which a browser would otherwise move to its own zone
		}
		return text
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
		return number
	}
	return nil
}
