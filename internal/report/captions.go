package report

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/report/format"
)

// checkCaptions holds what an author wrote on a table or a chart to the rules of the prose.
func (r *Report) checkCaptions() {
	for i := range r.Citations {
		c := &r.Citations[i]
		if c.Picture {
			for _, a := range r.sources[c.Ref].Lineage {
				var drawn struct{ Title string }
				if json.Unmarshal(a.Chart, &drawn) == nil {
					r.checkCaption(c, drawn.Title)
				}
			}
		}
		if c.Table != nil {
			r.checkColumns(c)
		}
	}
}

// checkCaption notes each figure of a title or a heading that the prose could not have typed.
func (r *Report) checkCaption(c *Citation, text string) {
	caption := &Report{Markdown: text, Question: r.Question, sources: r.sources, lists: r.citedLists(), mentioned: map[mentionsKey][]mention{}}
	excuses := r.excuses()
	for _, t := range caption.typedNumbers() {
		if !caption.verify(t, excuses) && !excuses.cover(t, func() bool { return false }) {
			r.question(c.span(), `"`+text+`"`, "no cited value bears this out")
			return
		}
	}
}

var unitInHeading = map[string]pattern{
	"k": words(`\bthousands?\b|\(\W?k\)|千元`), "M": words(`\bmillions?\b|\(\W?mn?\)|百万`), "B": words(`\bbillions?\b|\(\W?bn?\)`),
	"万": words(`(^|[^百千])万`), "亿": words(`亿`),
}

// checkColumns holds each chosen column's heading and format against its largest value.
func (r *Report) checkColumns(c *Citation) {
	keys, hasRows := c.cell.keysOf()
	columns, forAll, _ := chooseColumns(c.Format, keys) // it has been filled in with them
	if forAll || !hasRows {
		return
	}
	for _, column := range columns {
		if column.heading != column.key {
			r.checkCaption(c, column.heading)
		}
		largest := c.cell.largestOf(column.key)
		if largest == nil {
			continue
		}
		cell := &Citation{Start: c.Start, End: c.End, Ref: c.Ref, Value: largest.text, cell: largest, format: column.format}
		cell.Text, _ = largest.formatted(column.format)
		if column.format.Unit == "%" {
			r.checkPercentFormat(cell, r.scaledIn(cell, "%"))
		}
		for unit, named := range unitInHeading {
			if named.in(column.heading) && !strings.Contains(column.key, column.heading) && column.format.Unit != unit && r.scaledIn(cell, unit) != unit {
				r.question(c.span(), `"`+column.heading+`"`, "nothing in the code shows that the value is in that unit")
			}
		}
	}
}

// largestOf returns the shown cell of a list's column that is farthest from zero, or nil.
func (n *node) largestOf(key string) *node {
	var cells []*node
	for i := range min(n.size, embeddedRows) {
		if cell := n.at(i).member(key); cell != nil && format.IsNumber(cell.text) {
			cells = append(cells, cell)
		}
	}
	if cells == nil {
		return nil
	}
	return slices.MaxFunc(cells, func(a, b *node) int { return int(math.Copysign(1, math.Abs(a.value())-math.Abs(b.value()))) })
}
