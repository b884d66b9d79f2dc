package chart

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/format"
)

// layout is a drawing on its way, from the top down.
type layout struct {
	*Chart
	*Drawing
	isSideways   bool
	keys, values scale
	// bases has, for each point, the value at which its bar or its area starts.
	bases []float64
}

// Draw lays the chart out for a width. No text is turned, and none lies over another:
// bars whose labels have no room are laid on their side.
func (c *Chart) Draw(width float64) *Drawing { return c.layOut(width).Drawing }

func (c *Chart) layOut(width float64) *layout {
	l := &layout{Chart: c, Drawing: &Drawing{Width: width}, isSideways: c.isSideways, bases: c.stack()}
	const besidePlot = 60
	isRanking := c.key.kind == categories && !c.key.isOrdered && (c.request.Mark == "bar" || c.request.Mark == "point")
	if isRanking && !c.key.fitsAcross(width-besidePlot) {
		l.isSideways = true
	}
	side, foot := c.value, c.key
	if l.isSideways {
		side, foot = c.key, c.value
	}
	l.addTitle()
	l.addLegend()
	l.addLine("heading", side.heading, 0, "start")
	l.addAxes()
	l.addMarks()
	l.addLine("heading", foot.heading, width/2, "middle")
	if c.leftOut > 0 {
		l.addLine("heading", c.say("Not drawn, being NULL or not finite: ", "空值或非有限值，未绘出：")+strconv.Itoa(c.leftOut), 0, "start")
	}
	if c.IsTruncated {
		l.addLine("heading", c.say("Partial: the result was cut at a cap", "数据不完整：结果已按上限截断"), 0, "start")
	}
	l.Height = tenths(l.Height)
	return l
}

func (c *Chart) say(english, chinese string) string {
	if c.isChinese {
		return chinese
	}
	return english
}

// write puts a text at a height, by its middle.
func (l *layout) write(class, text string, x, y float64, anchor string) {
	l.Texts = append(l.Texts, Text{class, text, spot(x, y+fontSize/3), anchor})
}

// addLine adds a line of text at the bottom of what is there.
func (l *layout) addLine(class, text string, x float64, anchor string) {
	if text != "" {
		l.write(class, shorten(oneLine(text), l.Width), x, l.Height+lineHeight/2, anchor)
		l.Height += lineHeight + 3
	}
}

func (l *layout) addTitle() {
	const mostLines = 6
	if l.request.Title == "" {
		return
	}
	l.Height += 4
	for _, line := range wrap(oneLine(l.request.Title), l.Width/titleScale, mostLines) {
		l.addLine("title", line, 0, "start")
		l.Height += 3
	}
	l.Height += 4
}

// addLegend names the series and the reference line, in as many rows as they need.
func (l *layout) addLegend() {
	const swatch, between = 18, 14
	x := 0.0
	entry := func(mark Shape, name string) {
		indent := 0.0
		if mark.Class != "" {
			indent = swatch
		}
		name = shorten(name, l.Width-indent)
		if x > 0 && x+indent+widthOf(name) > l.Width {
			x, l.Height = 0, l.Height+lineHeight+2
		}
		y := l.Height + lineHeight/2
		if mark.Class != "" {
			mark.Path = []Spot{spot(x+1, y), spot(x+swatch-5, y)}
			l.Shapes = append(l.Shapes, mark)
		}
		l.write("heading", name, x+indent, y, "start")
		x += indent + widthOf(name) + between
	}
	if l.request.Color != "" {
		entry(Shape{}, oneLine(format.Heading(l.request.Color))+":")
	}
	for i, name := range l.series {
		entry(Shape{Class: "swatch", Color: Palette[i]}, name)
	}
	if at := l.request.Line; at != nil {
		named := oneLine(l.request.LineLabel) + ": " + l.value.exactly(strconv.FormatFloat(*at, 'g', -1, 64))
		entry(Shape{Class: "rule"}, strings.TrimPrefix(named, ": "))
	}
	if x > 0 {
		l.Height += lineHeight + 8
	}
}

// mostRowsTall is how many categories get a row each beside a chart. More share that height.
const mostRowsTall = 120

// plotHeight is that of the part within the axes.
func (l *layout) plotHeight() float64 {
	const upright, row, bar, fewRows = 290, 22, 18, 200
	if !l.isSideways || l.key.kind != categories && l.request.Mark != "bar" {
		return min(upright, l.Width*0.65)
	}
	count := float64(len(l.key.places))
	each := max(row, min(2*row, fewRows/count))
	if l.barsAtKey() > 1 {
		each = bar * l.barsAtKey() / barShare
	}
	return min(count*each, mostRowsTall*row)
}

// addAxes sets the scales. The vertical one comes first, since its labels say where the other starts.
func (l *layout) addAxes() {
	top := l.Height + lineHeight/2
	bottom := top + l.plotHeight()
	low, high := l.valueRange()
	isFilled := l.request.Mark == "bar" || l.request.Mark == "area"
	below, above := l.roomForValues()
	leftOf := func(s scale) float64 { return slices.Max(lists.Map(s.ticks, tick.width)) + labelGap }
	var side, foot scale
	var left float64
	if l.isSideways {
		l.keys = l.key.keyScale(stretch{top, bottom, true, l.Width}, l.request.Mark == "bar")
		left = leftOf(l.keys)
		l.values = l.value.numberScale(stretch{left + below, l.Width - above, false, l.Width}, low, high, isFilled)
		side, foot = l.keys, l.values
	} else {
		l.values = l.value.numberScale(stretch{bottom - below, top + above, true, l.Width}, low, high, isFilled)
		left = leftOf(l.values)
		l.keys = l.key.keyScale(stretch{left, l.Width, false, l.Width}, l.request.Mark == "bar")
		side, foot = l.values, l.keys
	}
	sideClass, footClass := "tick", "key"
	if l.isSideways {
		sideClass, footClass = footClass, sideClass
	}
	for _, t := range side.ticks {
		l.write(sideClass, t.lines[0], left-labelGap, side.at(t.place), "end")
	}
	for _, t := range foot.ticks {
		middle, _ := foot.span(t)
		for i, line := range t.lines {
			y := bottom + float64(i+1)*lineHeight
			l.write(footClass, line, middle, y, "middle")
			l.Height = max(l.Height, y+lineHeight/2+3)
		}
	}
	for _, t := range l.values.ticks {
		if t.place == 0 {
			l.addLevel("zero", 0)
		} else {
			l.addLevel("grid", t.place)
		}
	}
}

// addLevel draws a line across the plot at a value.
func (l *layout) addLevel(class string, value float64) {
	at := l.values.at(value)
	l.Shapes = append(l.Shapes, Shape{Class: class, Path: []Spot{l.turned(l.keys.from, at), l.turned(l.keys.to, at)}})
}

// turned gives the spot for coordinates along the keys and along the values.
func (l *layout) turned(alongKeys, alongValues float64) Spot {
	if l.isSideways {
		return spot(alongValues, alongKeys)
	}
	return spot(alongKeys, alongValues)
}

// valueRange takes in the tops of stacks, and the reference line.
func (l *layout) valueRange() (low, high float64) {
	var all []float64
	for i, p := range l.Points {
		if p.IsDrawn() {
			all = append(all, l.bases[i]+p.value)
		}
	}
	at := cmp.Or(l.request.Line, &all[0])
	return min(slices.Min(all), *at), max(slices.Max(all), *at)
}
