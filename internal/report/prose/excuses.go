package prose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/format"
)

// excuses holds the numbers that the question has, and those of the cited rows' labels. An amount is there with "unit " before it too.
type excuses struct{ asked, labels map[string]bool }

var dateInLabel = regexp.MustCompile(`(\d{4})-\d\d(-\d\d)?([T ][\d:.+]+)?`)

func excusesOf(r *cite.Report) excuses {
	e := excuses{asked: map[string]bool{}, labels: map[string]bool{}}
	addNumbers(e.asked, r.Question)
	for _, c := range r.Citations {
		if c.Given { // it is marked where it is given, and may then be repeated
			addNumbers(e.asked, c.Text)
		}
		for _, name := range namesIn(c) {
			// A date would excuse every small number, and a decimal that JSON holds as text is no name.
			if isDecimal := format.IsNumber(name) && strings.Contains(name, "."); !isDecimal {
				addNumbers(e.labels, dateInLabel.ReplaceAllString(name, "$1"))
			}
		}
	}
	return e
}

func addNumbers(to map[string]bool, text string) {
	for _, at := range number.FindAllStringIndex(text, -1) {
		digits := format.Exact(plainDigits(text[at[0]:at[1]]))
		to[digits] = true
		if endsInCurrency(text[:at[0]]) || measured.MatchString(text[at[1]:]) {
			to["unit "+digits] = true
		}
	}
}

// namesIn returns the labels and the names of columns that a citation shows or goes by.
func namesIn(c cite.Citation) []string {
	names := append(slices.Clone(c.Labels), strings.TrimLeft(cite.RowNumber.ReplaceAllString(c.Path, "."), "."))
	if c.Table == nil {
		return names
	}
	for _, row := range c.Table.Rows {
		for column, cell := range row {
			if !c.Table.Numeric[column] {
				names = append(names, cell)
			}
		}
	}
	return append(names, c.Table.Keys...)
}

func (p *Pass) inCode(digits string, asBound bool) bool {
	for _, s := range p.Sources {
		if has, isBound := s.CodeHas(digits); has && (isBound || !asBound) {
			return true
		}
	}
	return false
}

// isExcused reports whether a number is no finding: it is asked for, is part of a name, is a choice in the code, or is a year.
func (p *Pass) isExcused(t typed) bool {
	key := format.Exact(t.digits)
	if t.hasUnit() {
		key = "unit " + key
	}
	switch {
	case p.excuses.asked[key], p.excuses.labels[key], p.isChosen(t):
		return true
	case t.hasUnit():
		return false
	case inName.MatchString(t.before):
		return !strings.Contains(t.digits, ".")
	default:
		isGrouped := strings.Contains(p.Markdown[t.Start:t.End], ",")
		return cite.IsYear(t.digits) && !isGrouped && p.readsAsYear(t)
	}
}

var ranking = regexp.MustCompile(`(?i)(?:top|bottom)[ -]$|[前后]$`)

// isChosen reports whether the code has a number that the words give as a choice. An amount must be a bound there, and not just a LIMIT.
func (p *Pass) isChosen(t typed) bool {
	spans := spanning.MatchString(t.after)
	value, isNumber := valueOf(t.digits)
	if !isNumber || !spans && !choosing.MatchString(t.before) {
		return false
	}
	asBound := t.hasUnit() && !spans && !ranking.MatchString(t.before)
	unit := unitAt(t.after)
	if strings.Contains(t.after, "percentile") {
		unit = "%"
	}
	return p.inCode(digitsOf(value*scaleOf(unit)), asBound) || unit == "%" && p.inCode(digitsOf(value), asBound)
}

// usualYear matches the years that reports speak of without a cause in their evidence. It is fixed, so that a verdict is too.
var usualYear = regexp.MustCompile(`^20[1-3]\d$`)

// readsAsYear takes what looks like a year for one, unless its words or the evidence make it an amount.
func (p *Pass) readsAsYear(t typed) bool {
	isRelated, isCount := relating.MatchString(t.before), counted.MatchString(t.after)
	switch {
	case temporal.MatchString(t.before):
		return true
	case quantity.MatchString(t.before):
		return false
	case p.isKnown(t.digits):
		return true
	case p.matches(t, (*cite.Node).IsMeasure) != nil:
		return false
	case !usualYear.MatchString(t.digits):
		return isRelated && !isCount
	case isCount: // as in "compared to 2024 orders"
		return isRelated && t.before != ""
	default:
		return !stated.MatchString(t.before)
	}
}
