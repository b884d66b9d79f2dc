package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:   fault.ComparedAsText,
		Doc:    "numbers or dates are compared, ordered or summed as text",
		Advice: "Check the column's name, and convert it to a number or a date first.",
		Topic:  "text that is used as numbers",
		Order:  100,
		Check:  doubt.EachBlock(comparedAsText),
	})
}

func comparedAsText(p *doubt.Pass, b *shape.Block) rule.Verdict {
	return rule.All(
		rule.Each(b.Order(), func(o shape.Order) rule.Verdict {
			return rule.All(orderedAsText(p, o.Expr, o.Expr, nil), orderedAsFormatted(p, b, o.Expr))
		}),
		p.EachExpr(b, b.Find(shape.Of(shape.Call, "min", "max", "sum", "total", "avg")), func(e *shape.Expr) rule.Verdict { return aggregatedAsText(p, b, e) }),
		rule.Each(b.Comparisons(), func(c shape.Comparison) rule.Verdict {
			isBoundText := c.Bound.Is(shape.Text) || c.Bound.Is(shape.Number) && p.Driver.TypesByValue
			if !c.IsRange() || !isBoundText {
				return rule.Clear
			}
			return orderedAsText(p, c.Condition, c.Subject, c.Bound)
		}),
		comparedByValueType(p, b),
	)
}

func aggregatedAsText(p *doubt.Pass, b *shape.Block, e *shape.Expr) rule.Verdict {
	switch {
	case len(e.Args) != 1 || b.MetricOf(e) != nil:
		return rule.Clear
	case e.Args[0].LooksLikeName:
		return rule.Found(rule.Finding{
			At:      e.Args[0].Span,
			Message: rule.Say("%s is read as a text, and not as a column, so %s is worked out from that word", e.Args[0], e),
			Hint:    p.ColumnsHint(b, e.Args[0].Name),
		})
	case e.Is(shape.Call, "min", "max"):
		return orderedAsText(p, e, e.Args[0], nil)
	case p.Driver.Lax:
		return summedAsText(p, e)
	default:
		return rule.Clear
	}
}

// sampled is how many values show what a column of text holds.
const sampled = 1000

// sampleOf returns the first values of a column of text that are not blank.
func sampleOf(p *doubt.Pass, column *shape.Expr) (*doubt.Home, *probe.Answer) {
	h := p.HomeOf(column)
	if h == nil || !doubt.IsText(column) {
		return nil, nil
	}
	sql := h.Select(h.Column, h.Column+" <> ''") + probe.Limit(sampled)
	return h, p.SeekAt(h, sql, (*probe.Answer).HasRow)
}

// orderedAsText doubts the order of a column that holds quantities, or its comparison with a bound.
func orderedAsText(p *doubt.Pass, at, column, bound *shape.Expr) rule.Verdict {
	if !column.Is(shape.Column) || showsWords(p, column) {
		return rule.Clear
	}
	h, a := sampleOf(p, column)
	values := slices.Compact(slices.Sorted(slices.Values(a.Texts())))
	held, holdsQuantities := readingOf(values)
	if !holdsQuantities {
		return rule.Clear
	}
	var misplaced [][2]rule.Value
	for i, value := range values {
		other := values[max(i-1, 0)]
		if bound != nil {
			other = bound.Name
		}
		if cmp.Compare(held.quantity(other), held.quantity(value))*strings.Compare(other, value) < 0 {
			misplaced = append(misplaced, [2]rule.Value{rule.Value(min(other, value)), rule.Value(max(other, value))})
		}
	}
	if misplaced == nil {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: at.Span, Probe: a.SQL,
		Message: rule.Say("%s holds %s as text, so %s goes by their characters: %s of %s read are out of place",
			h.Label(), held.noun, at, rule.Count(len(misplaced)), rule.Count(len(values)).Of("value")),
		Hint: rule.Say("As text, %s comes before %s. Convert %s to %s first.", misplaced[0][0], misplaced[0][1], column, held.noun),
	})
}

// showsWords reports whether the result's first row has a column, with a value that is no quantity. That spares the probe.
func showsWords(p *doubt.Pass, column *shape.Expr) bool {
	top, _ := topCell(p, p.Query.Blocks[0], column)
	text, _ := top.(string)
	return text != "" && !strings.ContainsAny(text[:1], "0123456789-+. ")
}

// fewMarks is the share of marks for a missing value, such as n/a, below which an average that takes them for 0 is nearly right.
const fewMarks = 0.05

// summedAsText doubts a sum or an average of texts that are not plain numbers, which count as their leading digits or as 0.
func summedAsText(p *doubt.Pass, e *shape.Expr) rule.Verdict {
	h, a := sampleOf(p, e.Args[0])
	odd := slices.DeleteFunc(a.Texts(), plainNumber.MatchString)
	if len(odd) == 0 {
		return rule.Clear
	}
	onlyMarks := float64(len(odd))/float64(a.Len()) < fewMarks && !strings.ContainsAny(strings.Join(odd, ""), "123456789")
	if onlyMarks && e.Does(facts.Sums) {
		return rule.Clear
	}
	hint := rule.Say("Take out any separators and signs with replace(), or leave those rows out.")
	if !catalog.LookSecret(h.Name, odd) {
		hint = rule.Say("One is %s. %s", rule.Value(odd[0]), hint)
	}
	return rule.Found(rule.Finding{
		At: e.Span, Probe: a.SQL, Mild: onlyMarks, Hint: hint,
		Message: rule.Say("%s is text, and %s of %s read are not plain numbers, so %s takes them for their first digits, or for 0",
			h.Label(), rule.Count(len(odd)), rule.Count(a.Len()).Of("value"), e),
	})
}

// orderedAsFormatted doubts an order by numbers that the query has made texts of.
func orderedAsFormatted(p *doubt.Pass, b *shape.Block, key *shape.Expr) rule.Verdict {
	if !key.Meant().Is(shape.Call, "printf", "format", "to_char") || !b.RunsAlone() {
		return rule.Clear
	}
	a := p.SeekIn(b, probe.OverOutput(b, key.SQL()+" AS v")+probe.Limit(sampled), (*probe.Answer).HasRow)
	values := lists.Map(slices.Sorted(slices.Values(a.Texts())), withoutSigns)
	if !lists.Every(values, plainNumber.MatchString) || slices.IsSorted(lists.Map(values, numbers.quantity)) {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: key.Span, Probe: a.SQL,
		Message: rule.Say("%s makes texts of %s, so they are ordered by their characters", key, rule.Count(len(values)).Of("number")),
		Hint:    rule.Say("Order by the number itself."),
	})
}
