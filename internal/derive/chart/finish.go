package chart

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/report/format"
)

const longestTitle = 200

// finish adds what makes a chart fit to send: its title, its axes' formats, its side and its reference line.
// usermeta has the same for draw.py, which reads no Vega expression.
func finish(spec object, encoding map[string]object, r api.ChartRequest) error {
	if len(r.Title) > longestTitle || len(r.LineLabel) > longestTitle {
		return fault.New(fault.InvalidArgument, "a title or a label may have %d bytes", longestTitle)
	}
	if r.Title != "" {
		spec["title"] = r.Title
	}
	ticks := object{}
	for field, written := range map[string]string{"x": r.XFormat, "y": r.YFormat} {
		if written == "" {
			continue
		}
		f, refusal := format.Parse(written)
		if refusal != nil {
			return refusal
		}
		if kind := encoding[field]["type"]; kind == "nominal" || (f.Date != "") != (kind == "temporal") {
			return fault.New(fault.InvalidArgument, "the format %q does not fit %s", written, field).
				WithHint("An axis of numbers takes one such as $,.0f, and an axis of dates one such as %%b %%Y. Categories take none.")
		}
		encoding[field]["axis"], ticks[field] = axisOf(f)
	}
	// The top of a stack is a value that the table does not have, and averages or rates have no such total.
	beside := encoding["color"] != nil && !r.Stacked
	spec["usermeta"] = object{"ticks": ticks, "beside": beside}
	if r.Horizontal && encoding["y"]["type"] == "quantitative" && encoding["x"]["type"] != "quantitative" {
		encoding["x"], encoding["y"] = encoding["y"], encoding["x"]
	}
	along, across := "y", "x"
	if encoding["y"]["type"] != "quantitative" {
		along, across = "x", "y"
	}
	if beside {
		encoding[along]["stack"] = nil
	}
	if beside && r.Mark == "bar" {
		encoding[across+"Offset"] = object{"field": "color", "sort": nil}
	}
	if r.Line != nil {
		return addLine(spec, along, across, r)
	}
	return nil
}

func axisOf(f format.Format) (axis, ticks object) {
	if f.Date != "" {
		return object{"format": f.Date}, object{"date": f.Date}
	}
	scale := 1.0
	if f.Unit != "" {
		scale, _ = format.Units[f.Unit].Float64()
	}
	notation := "f"
	if f.Style == "e" {
		notation = "e"
	}
	digits := fmt.Sprintf(".%d%s", max(f.Decimals, 0), notation)
	if f.Grouped {
		digits = "," + digits
	}
	expression := fmt.Sprintf("(datum.value < 0 ? '-' : '') + '%s' + format(abs(datum.value) / %g, '%s') + '%s'", f.Currency, scale, digits, f.Unit)
	return object{"labelExpr": expression}, object{"before": f.Currency, "scale": scale, "digits": digits, "after": f.Unit}
}

// addLine makes the chart one layer, under a rule and its label.
func addLine(spec object, along, across string, r api.ChartRequest) error {
	if math.IsNaN(*r.Line) || math.IsInf(*r.Line, 0) {
		return fault.New(fault.InvalidArgument, "the reference line must be at a finite number")
	}
	once, at := object{"values": []object{{}}}, object{along: object{"datum": *r.Line}}
	label := object{"type": "text", "text": r.LineLabel, "align": "left", "dx": 4, "dy": -6, across: 0}
	spec["layer"] = []object{
		{"mark": spec["mark"], "encoding": spec["encoding"]},
		{"data": once, "mark": object{"type": "rule", "strokeDash": []int{4, 4}}, "encoding": at},
		{"data": once, "mark": label, "encoding": at},
	}
	delete(spec, "mark")
	delete(spec, "encoding")
	return nil
}

// checkPercent refuses the format % on an axis whose values are percentages already.
func checkPercent(values []object, r api.ChartRequest) error {
	for field, written := range map[string]string{"x": r.XFormat, "y": r.YFormat} {
		isLarge := func(row object) bool {
			value, _ := strconv.ParseFloat(fmt.Sprint(row[field]), 64) // what is no number is not large
			return math.Abs(value) > 10
		}
		if f, _ := format.Parse(written); f.Unit == "%" && slices.ContainsFunc(values, isLarge) {
			return fault.New(fault.InvalidArgument,
				"the format %q multiplies by a hundred, and %s has values above 10, so they are no fractions", written, field).
				WithHint("Chart the fraction, or give the format .0f.")
		}
	}
	return nil
}
