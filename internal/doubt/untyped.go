package doubt

import (
	"fmt"
	"regexp"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

var (
	isoDay = regexp.MustCompile(`^\d{4}-\d\d?-\d\d?$`)
	// otherDate matches a month, a date with slashes, and a time after a T.
	otherDate = regexp.MustCompile(`^(?:(\d{4}-\d\d)|\d\d?/\d\d?/\d{4}|\d{4}/\d\d?/\d\d?|\d{4}-\d\d-\d\d(T)[\d:]+Z?)$`)
)

// datesSpelledApart doubts a bound that is spelled otherwise than the times of its column, where those are compared as text.
func (c *check) datesSpelledApart(k comparison, isRange bool) {
	form, h := otherDate.FindStringSubmatch(k.bound.Name), c.homeOf(k.subject)
	if form == nil || !k.bound.Is(shape.Text) || !isRange || h == nil || form[1] != "" && k.operator != "<=" {
		return
	}
	affected := "____-__-__%"
	if form[1] != "" {
		affected = form[1] + "-%"
	} else if form[2] != "" {
		affected = k.bound.Name[:len(time.DateOnly)] + " %"
	}
	if a := c.ask(h.query("count(*)", h.column+" LIKE '"+affected+"'")); a.count(0) > 0 {
		c.doubt(finding{
			fault.ComparedAsText, k.condition.Span, a,
			fmt.Sprintf("%s is compared as text with %s, which spells its dates otherwise, so %s may fall on the wrong side", k.bound, h, a.count(0).of("row")),
			"Write the bound as the column does, as in '2025-03-01' or '2025-03-01 00:00:00', and end a period with < the next one's first day.",
		})
	}
}

// comparedAcrossTypes doubts a comparison of a text with a number where, as in SQLite, every text is the greater.
func (c *check) comparedAcrossTypes(k comparison, isRange bool) {
	isUnquotedDate := k.bound.Is(shape.Operator, "-") && isoDay.MatchString(k.bound.String())
	if !isUnquotedDate && (literalIn(k.bound) != k.bound || !plainNumber.MatchString(k.bound.Name)) {
		return
	}
	const outcome = "is a text and %s is a number, so the text is always the greater and they are never equal"
	subject := k.subject
	if subject.Is(shape.Column) && subject.Home().Definition() != nil {
		subject = subject.Home().Definition()
	}
	switch {
	case k.bound.Is(shape.Number) && subject.Is(shape.Call, "strftime", "substr", "substring", "date", "trim", "lower", "upper", "replace"):
		hint := fmt.Sprintf("Write '%s' in quotes, or CAST(%s AS INTEGER).", k.bound, k.subject)
		c.doubt(finding{fault.ComparedAsText, k.condition.Span, nil, fmt.Sprintf("%s "+outcome, k.subject, k.bound), hint})
	case k.bound.Is(shape.Text) &&
		(subject.Is(shape.Call, "count", "sum", "avg", "total", "round", "length") || subject.Is(shape.Operator, "+", "-", "*", "/")):
		hint := fmt.Sprintf("Write %s without quotes.", k.bound.Name)
		c.doubt(finding{fault.ComparedAsText, k.condition.Span, nil, fmt.Sprintf("%s "+outcome, k.bound, k.subject), hint})
	case typeHas(k.subject, "DATE", "TIME") && !isText(k.subject) || k.subject.Type() == "ANY" && k.bound.Is(shape.Number) && isRange:
		h := c.homeOf(k.subject)
		if a := c.ask(h.query("count(*)", "typeof("+h.column+") = 'text'")); a.count(0) > 0 {
			c.doubt(finding{
				fault.ComparedAsText, k.condition.Span, a,
				fmt.Sprintf("%s is compared as a number, and %s is a text in %s, so that is always the greater", k.bound, h, a.count(0).of("row")),
				fmt.Sprintf("For a date, write it whole, as in '2025-01-01', or compare strftime('%%Y', %s) with a year in quotes. "+
					"For a number, CAST the column.", k.subject),
			})
		}
	}
}
