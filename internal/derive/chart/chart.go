// Package chart turns a table into a chart. Start with [New].
//
// [Chart.Draw] lays it out once for all that show it: a page writes that drawing as SVG, and [Chart.Script] paints it as a picture.
package chart

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/format"
	"github.com/rowseal/rowseal/internal/table"
)

// Marks are the kinds of chart.
var Marks = []string{"bar", "line", "area", "point"}

// Palette has a colour for each series. All of them can be seen on a light page and on a dark one.
var Palette = []string{"#0b8a75", "#d9820f", "#3f7fd0", "#c8452f", "#8a63c9", "#769a26", "#d162a0", "#1f9fba", "#9a6b3f", "#7d8793"}

// MostRows bounds a table. A chart of more cannot be read.
const MostRows = 5000

const longestTitle = 200

// Chart is what a request shows of a table.
type Chart struct {
	request api.ChartRequest
	// key is the axis that the marks stand on, and value the one that they are measured along.
	key, value *axis
	// isSideways says that the request puts the keys down the side.
	isSideways bool
	// series has the names for the legend, if there is one.
	series []string
	Points []Point
	// IsTruncated has the chart say that its table was cut at a cap, since a picture travels without its warnings.
	IsTruncated bool
	// leftOut counts the values that have no place on an axis, such as NULL.
	leftOut   int
	isChinese bool
}

// Point is one cell of the table, as a mark.
type Point struct {
	Row    int
	Column string
	// Label names its key and its series. Exact is the cell, and Text is that for a reader.
	Label, Exact, Text string

	series int
	// key is a place on the key's axis. value is NaN where a line has a gap.
	key, value float64
	// keyDatum is the key as Vega-Lite takes it.
	keyDatum any
}

// IsDrawn is false of a point that has no value.
func (p Point) IsDrawn() bool { return !math.IsNaN(p.value) }

// New checks a request against its table.
func New(t *table.Table, r api.ChartRequest) (*Chart, error) {
	if err := checkRequest(t, r); err != nil {
		return nil, err
	}
	ys, err := columnsOf(t, r)
	if err != nil {
		return nil, err
	}
	c := &Chart{request: r, isChinese: hasChinese(r.Title + r.X + r.Y)}
	measures, err := c.chooseAxes(t, ys)
	if err != nil {
		return nil, err
	}
	if err := c.readPoints(t, measures); err != nil {
		return nil, err
	}
	if err := c.checkDistinct(t); err != nil {
		return nil, err
	}
	if err := c.checkValues(); err != nil {
		return nil, err
	}
	c.labelPoints()
	return c, nil
}

func checkRequest(t *table.Table, r api.ChartRequest) error {
	switch {
	case !slices.Contains(Marks, r.Mark):
		return fault.New(fault.InvalidArgument, "there is no mark called %.50q", r.Mark).WithChoices("The marks are", Marks)
	case t.Len() == 0 || t.Len() > MostRows:
		return fault.New(fault.InvalidArgument, "a chart needs 1 to %d rows, and the table has %d", MostRows, t.Len()).
			WithHint("Aggregate in SQL first.")
	case len(r.Title) > longestTitle || len(r.LineLabel) > longestTitle:
		return fault.New(fault.InvalidArgument, "a title or a label may have %d bytes", longestTitle)
	case r.Line != nil && !isOnScale(*r.Line):
		return fault.New(fault.InvalidArgument, "the reference line must be at a finite number")
	default:
		return nil
	}
}

// columnsOf returns the one column that y names, or the several that it lists.
func columnsOf(t *table.Table, r api.ChartRequest) ([]*column, error) {
	if one, err := find(t, r.Y); err == nil || !strings.Contains(r.Y, ",") {
		return []*column{one}, err
	}
	var several []*column
	for name := range strings.SplitSeq(r.Y, ",") {
		one, err := find(t, strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		several = append(several, one)
		if one.kind != numbers || r.Color != "" || len(several) > len(Palette) {
			return nil, fault.New(fault.InvalidArgument, "several series must be up to %d columns of numbers, and take no color", len(Palette))
		}
	}
	return several, nil
}

// chooseAxes returns the columns that have the values. They are those of y, unless only x has numbers.
func (c *Chart) chooseAxes(t *table.Table, ys []*column) (measures []*column, err error) {
	r := c.request
	x, err := find(t, r.X)
	if err != nil {
		return nil, err
	}
	if x.kind != numbers && ys[0].kind != numbers {
		return nil, fault.New(fault.InvalidArgument, "neither x nor y is a number").WithHint("Count or sum in SQL first.")
	}
	across, err := newAxis("x", x, r.XFormat)
	if err != nil {
		return nil, err
	}
	up, err := newAxis("y", ys[0], r.YFormat)
	if err != nil {
		return nil, err
	}
	if up.kind != numbers {
		c.key, c.value, c.isSideways = up, across, true
		return []*column{x}, nil
	}
	if across.kind == numbers && (r.Mark == "bar" || x.hasPeriods()) { // bars stand on categories, such as years
		across.kind = categories
	}
	if len(ys) > 1 {
		up.heading = "" // the legend has theirs
	}
	c.key, c.value, c.isSideways = across, up, r.Horizontal && across.kind != numbers
	return ys, nil
}

// readPoints makes a point of each measure in each row that has a key.
func (c *Chart) readPoints(t *table.Table, measures []*column) error {
	seriesOf, err := c.readSeries(t)
	if err != nil {
		return err
	}
	for m, measure := range measures {
		if len(measures) > 1 {
			c.series = append(c.series, format.Heading(measure.name))
		}
		for row := range t.Len() {
			key, datum := c.key.place(row)
			p := Point{Row: row, Column: measure.name, Exact: measure.text(row), series: m + seriesOf[row], key: key, keyDatum: datum, value: measure.number(row)}
			if datum == nil || !p.IsDrawn() {
				c.leftOut++
			}
			if datum != nil {
				c.Points = append(c.Points, p)
			}
		}
	}
	return nil
}

// readSeries returns the series of each row, by the column that gives the colours.
func (c *Chart) readSeries(t *table.Table) ([]int, error) {
	seriesOf := make([]int, t.Len())
	if c.request.Color == "" {
		return seriesOf, nil
	}
	colors, err := find(t, c.request.Color)
	if err != nil {
		return nil, err
	}
	var names distinct
	for row := range seriesOf {
		seriesOf[row] = names.add(colors.identity(row))
	}
	if len(names.texts) > len(Palette) {
		return nil, fault.New(fault.InvalidArgument, "%s has %d values, and a chart has %d colours", colors.name, len(names.texts), len(Palette)).
			WithHint("Keep the largest, and group the rest in SQL.")
	}
	c.series = lists.Map(names.texts, colors.readable)
	return seriesOf, nil
}

// checkValues refuses a chart that would be empty, and the format % on values that are percentages already.
func (c *Chart) checkValues() error {
	if !slices.ContainsFunc(c.Points, Point.IsDrawn) {
		return fault.New(fault.InvalidArgument, "no row has both %s and %s, so there is nothing to draw", c.request.X, c.request.Y).
			WithHint("They are NULL, or are not finite. Look at the query's joins and filters.")
	}
	for _, p := range c.Points {
		if err := cmp.Or(c.key.checkFraction(p.key), c.value.checkFraction(p.value)); err != nil {
			return err
		}
	}
	return nil
}

func (a *axis) checkFraction(number float64) error {
	if a.kind == numbers && a.format.Unit == "%" && math.Abs(number) > format.LargestFraction {
		return fault.New(fault.InvalidArgument, "the format %% multiplies by a hundred, and %s has values above 10, so they are no fractions", a.field).
			WithHint("Chart the fraction, or give the format .0f.")
	}
	return nil
}

// labelPoints words each point, once all the keys and values are known.
func (c *Chart) labelPoints() {
	c.key.study(lists.Map(c.Points, func(p Point) float64 { return p.key }), c.isChinese)
	c.value.study(lists.Map(lists.Filter(c.Points, Point.IsDrawn), func(p Point) float64 { return p.value }), c.isChinese)
	for i := range c.Points {
		p := &c.Points[i]
		p.Label, p.Text = c.key.label(p.key), c.value.exactly(p.Exact)
		if c.series != nil {
			p.Label += ", " + c.series[p.series]
		}
	}
	if c.request.Mark == "bar" && c.key.isCrowded() {
		c.key = c.key.spacedEvenly(c.Points)
	}
}

// Title is the author's, or else says what is drawn.
func (c *Chart) Title() string {
	if c.request.Title != "" {
		return c.request.Title
	}
	return format.Heading(c.request.Y) + " / " + format.Heading(c.request.X)
}
