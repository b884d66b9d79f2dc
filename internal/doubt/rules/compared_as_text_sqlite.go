package rules

import (
	"cmp"
	"regexp"
	"time"

	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// comparedByValueType is the part of compared_as_text for SQLite, where each value has a type of its own and dates are texts.
func comparedByValueType(p *doubt.Pass, b *shape.Block) rule.Verdict {
	if !p.Driver.TypesByValue {
		return rule.Clear
	}
	comparisons := b.Comparisons()
	for _, e := range b.Find(shape.Of(shape.Operator, "in")) {
		comparisons = append(comparisons, shape.Comparison{Condition: e, Subject: e.Args[0].Meant(), Bound: e.Args[len(e.Args)-1], Operator: "="})
	}
	return rule.Each(comparisons, func(c shape.Comparison) rule.Verdict {
		return rule.All(textAgainstNumber(p, c), datesSpelledApart(p, c))
	})
}

var (
	isoDay     = regexp.MustCompile(`^\d{4}-\d\d?-\d\d?$`)
	bareMonth  = regexp.MustCompile(`^\d{4}-\d\d$`)
	slashed    = regexp.MustCompile(`^(\d\d?/\d\d?/\d{4}|\d{4}/\d\d?/\d\d?)$`)
	timeAfterT = regexp.MustCompile(`^\d{4}-\d\d-\d\dT[\d:]+Z?$`)
)

// misplacedBy returns the LIKE pattern of the stored times that a bound may put on the wrong side, or nothing.
func misplacedBy(c shape.Comparison) string {
	switch bound := c.Bound.Name; {
	case !c.Bound.Is(shape.Text) || !c.IsRange():
		return ""
	case bareMonth.MatchString(bound) && c.Operator == "<=":
		return bound + "-%"
	case timeAfterT.MatchString(bound):
		return bound[:len(time.DateOnly)] + " %"
	case slashed.MatchString(bound):
		return "____-__-__%"
	default:
		return ""
	}
}

// datesSpelledApart doubts a bound that is spelled otherwise than the times of its column.
func datesSpelledApart(p *doubt.Pass, c shape.Comparison) rule.Verdict {
	pattern, h := misplacedBy(c), p.HomeOf(c.Subject)
	if pattern == "" || h == nil {
		return rule.Clear
	}
	a := p.SeekAt(h, h.Select("count(*)", h.Column+" LIKE '"+pattern+"'"), probe.Counts(0))
	if a.Count(0) == 0 {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: c.Condition.Span, Probe: a.SQL,
		Message: a.Qualify(rule.Say("%s is compared as text with %s, which spells its dates otherwise, so %s may fall on the wrong side",
			c.Bound, h.Label(), a.Count(0).Of("row"))),
		Hint: rule.Say("Write the bound as the column does, as in '2025-03-01' or '2025-03-01 00:00:00', and end a period with < the next one's first day."),
	})
}

var givesText = shape.Of(shape.Call, "strftime", "substr", "substring", "date", "trim", "lower", "upper", "replace")

func givesNumber(e *shape.Expr) bool {
	return e.Is(shape.Call, "count", "sum", "avg", "total", "round", "length") || e.Is(shape.Operator, "+", "-", "*", "/")
}

// textAgainstNumber doubts a comparison of a text with a number, in which every text is the greater.
func textAgainstNumber(p *doubt.Pass, c shape.Comparison) rule.Verdict {
	isUnquotedDate := c.Bound.Is(shape.Operator, "-") && isoDay.MatchString(c.Bound.String())
	isNumeral := c.Bound.Literal() == c.Bound && plainNumber.MatchString(c.Bound.Name)
	if !isUnquotedDate && !isNumeral {
		return rule.Clear
	}
	subject := c.Subject
	if subject.Is(shape.Column) {
		subject = cmp.Or(subject.Home().Definition(), subject)
	}
	const neverEqual = "%s is a text and %s is a number, so the text is always the greater and they are never equal"
	isTime := doubt.TypeHas(c.Subject, "DATE", "TIME")
	isUntyped := c.Subject.Type() == "ANY" && c.Bound.Is(shape.Number) && c.IsRange()
	switch {
	case c.Bound.Is(shape.Number) && givesText(subject):
		hint := rule.Say("Write '%s' in quotes, or CAST(%s AS INTEGER).", c.Bound, c.Subject)
		return rule.Found(rule.Finding{At: c.Condition.Span, Message: rule.Say(neverEqual, c.Subject, c.Bound), Hint: hint})
	case c.Bound.Is(shape.Text) && givesNumber(subject):
		hint := rule.Say("Write %s without quotes.", rule.Name(c.Bound.Name))
		return rule.Found(rule.Finding{At: c.Condition.Span, Message: rule.Say(neverEqual, c.Bound, c.Subject), Hint: hint})
	case isTime, isUntyped:
		return textsInColumn(p, c)
	default:
		return rule.Clear
	}
}

func textsInColumn(p *doubt.Pass, c shape.Comparison) rule.Verdict {
	h := p.HomeOf(c.Subject)
	a := p.SeekAt(h, h.Select("count(*)", "typeof("+h.Column+") = 'text'"), probe.Counts(0))
	if a.Count(0) == 0 {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: c.Condition.Span, Probe: a.SQL,
		Message: a.Qualify(rule.Say("%s is compared as a number, and %s is a text in %s, so that is always the greater", c.Bound, h.Label(), a.Count(0).Of("row"))),
		Hint: rule.Say("For a date, write it whole, as in '2025-01-01', or compare strftime('%%Y', %s) with a year in quotes. "+
			"For a number, CAST the column.", c.Subject),
	})
}
