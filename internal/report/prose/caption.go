package prose

import (
	"encoding/json"
	"math"

	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/format"
	"github.com/rowseal/rowseal/internal/rule"
)

func init() {
	Rules.Add(&Rule{
		Code:  "caption",
		Doc:   "a table's heading or a chart's title says what the evidence does not",
		Order: 90,
		Check: unfoundedCaptions,
	})
}

// unfoundedCaptions holds what an author wrote on a table or a chart to the rules of the prose.
func unfoundedCaptions(p *Pass) rule.Verdict {
	return rule.Each(p.Citations, func(c cite.Citation) rule.Verdict {
		switch {
		case c.Picture:
			return rule.Each(p.Sources[c.Ref].Lineage, func(a *evidence.Artifact) rule.Verdict {
				var drawn struct{ Title string }
				_ = json.Unmarshal(a.Chart, &drawn) // a step that is no chart has no title
				return unfoundedFigure(p, &c, drawn.Title)
			})
		case c.Table != nil:
			return rule.Each(c.ChosenColumns(), func(column cite.GridColumn) rule.Verdict { return unfoundedColumn(p, &c, column) })
		default:
			return rule.Clear
		}
	})
}

// unfoundedFigure notes a title or a heading that has a figure which the prose could not have typed.
func unfoundedFigure(p *Pass, c *cite.Citation, text string) rule.Verdict {
	caption := newPass(&cite.Report{Markdown: text, Question: p.Question, Sources: p.Sources})
	caption.lists, caption.excuses = p.lists, p.excuses
	if lists.Every(caption.typed, caption.isSupported) {
		return rule.Clear
	}
	return unverified(c.Span(), `"`+text+`"`, unfounded)
}

var unitInHeading = map[string]pattern{
	"k": words(`\bthousands?\b|\(\W?k\)|千元`), "M": words(`\bmillions?\b|\(\W?mn?\)|百万`), "B": words(`\bbillions?\b|\(\W?bn?\)`),
	"万": words(`(^|[^百千])万`), "亿": words(`亿`),
}

// unfoundedColumn holds a chosen column's heading and format against its largest value.
func unfoundedColumn(p *Pass, c *cite.Citation, column cite.GridColumn) (verdict rule.Verdict) {
	if column.Heading != column.Key {
		verdict = unfoundedFigure(p, c, column.Heading)
	}
	largest := largestOf(c.Node, column.Key)
	if largest == nil {
		return verdict
	}
	cell := &cite.Citation{Start: c.Start, End: c.End, Ref: c.Ref, Value: largest.Text, Node: largest, Parsed: column.Format}
	cell.Text, _ = largest.Formatted(column.Format)
	verdict = rule.All(verdict, wrongPercentFormat(p, cell))
	for unit, named := range unitInHeading {
		if named.in(column.Heading) && column.Format.Unit != unit && p.scaledIn(cell, unit) != unit {
			verdict = rule.All(verdict, unverified(c.Span(), `"`+column.Heading+`"`, notInThatUnit))
		}
	}
	return verdict
}

// largestOf returns the shown cell of a list's column that is farthest from zero, or nil.
func largestOf(list *cite.Node, key string) (largest *cite.Node) {
	for i := range min(list.Size, cite.EmbeddedRows) {
		cell := list.At(i).Member(key)
		if cell == nil || !format.IsNumber(cell.Text) {
			continue
		}
		if largest == nil || math.Abs(cell.Float()) > math.Abs(largest.Float()) {
			largest = cell
		}
	}
	return largest
}
