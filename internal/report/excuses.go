package report

import (
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/rowseal/rowseal/internal/report/format"
)

// excuses holds the numbers that the question and the cited rows' labels have.
type excuses struct {
	asked, labels map[string]bool
	sources       []*Source
	hasYear       func(string) bool
}

func (r *Report) excuses() excuses {
	e := excuses{asked: map[string]bool{}, labels: map[string]bool{}, sources: slices.Collect(maps.Values(r.sources)), hasYear: r.hasYear}
	add := func(to map[string]bool, text string) {
		for _, at := range number.FindAllStringIndex(text, -1) {
			digits := format.Exact(strings.ReplaceAll(width.Fold.String(text[at[0]:at[1]]), ",", ""))
			to[digits] = true
			if endsInCurrency(text[:at[0]]) || measured.MatchString(text[at[1]:]) {
				to["unit "+digits] = true
			}
		}
	}
	add(e.asked, r.Question)
	for _, c := range r.Citations {
		if c.Given { // it is marked where it is given, and may then be repeated
			add(e.asked, c.Text)
		}
		names := slices.Concat(c.Labels, []string{strings.TrimLeft(rowNumber.ReplaceAllString(c.Path, "."), ".")})
		if c.Table != nil {
			names = append(names, c.Table.Keys...)
			for _, row := range c.Table.Rows {
				for column, cell := range row {
					if !c.Table.Numeric[column] {
						names = append(names, cell)
					}
				}
			}
		}
		for _, name := range names {
			// A date would excuse every small number, and a decimal that JSON holds as text is no name.
			if !format.IsNumber(name) || !strings.Contains(name, ".") {
				add(e.labels, dateInLabel.ReplaceAllString(name, "$1"))
			}
		}
	}
	return e
}

var rowNumber, dateInLabel = regexp.MustCompile(`(^|\.)-?\d+(\.|$)`), regexp.MustCompile(`(\d{4})-\d\d(-\d\d)?([T ][\d:.+]+)?`)

func (e excuses) inCode(digits string, asBound bool) bool {
	return slices.ContainsFunc(e.sources, func(s *Source) bool {
		has, bound := s.codeHas(digits)
		return has && (bound || !asBound)
	})
}

// chosen reports whether the code has a number that the words give as a choice. An amount must be a bound there, and not just a LIMIT.
func (e excuses) chosen(t typed, hasUnit bool) bool {
	spans := spanning.MatchString(t.after)
	if !spans && !choosing.MatchString(t.before) {
		return false
	}
	digits := t.digits
	if value, isNumber := valueOf(digits); isNumber && !format.IsNumber(digits) {
		digits = strconv.FormatFloat(value, 'f', -1, 64)
	}
	asBound := hasUnit && !spans && !ranking.MatchString(t.before)
	for unit, word := range unitWords {
		if format.IsNumber(digits) && (word.in(t.after) || unit == "%" && strings.Contains(t.after, "percentile")) {
			scaled, _ := new(big.Rat).SetString(digits)
			return e.inCode(scaled.Mul(scaled, format.Units[unit]).FloatString(8), asBound) || unit == "%" && e.inCode(digits, asBound)
		}
	}
	return e.inCode(digits, asBound)
}

var ranking = regexp.MustCompile(`(?i)(?:top|bottom)[ -]$|[前后]$`)

// cover reports whether a number is no finding. isValue says that some citable value equals it.
func (e excuses) cover(t typed, isValue func() bool) bool {
	hasUnit := endsInCurrency(t.before) || measured.MatchString(t.after)
	key := format.Exact(t.digits)
	if hasUnit {
		key = "unit " + key
	}
	switch {
	case e.asked[key] || e.labels[key] || e.chosen(t, hasUnit):
		return true
	case inName.MatchString(t.before) && !hasUnit && !strings.Contains(t.digits, "."), !format.IsNumber(t.digits) &&
		(strings.HasPrefix(t.after, "月") || strings.HasSuffix(t.before, "双")):
		return true
	case !yearLike.MatchString(t.digits) || t.end-t.start > len(t.digits) && t.end-t.start < 2*len(t.digits) || hasUnit:
		return false
	case temporal.MatchString(t.before):
		return true
	}
	// What looks like a year is one, unless its words or the evidence make it an amount.
	known, related, count := e.inCode(t.digits, false) || e.hasYear(t.digits), relating.MatchString(t.before), counted.MatchString(t.after)
	if !known && !usualYear.MatchString(t.digits) {
		return related && !count && !isValue()
	}
	return !quantity.MatchString(t.before) && (known || !isValue() && !stated.MatchString(t.before) && (!count || related && t.before != ""))
}

// usualYear matches the years that reports speak of without a cause in their evidence. It is fixed, so that a verdict is too.
var usualYear = regexp.MustCompile(`^20[1-3]\d$`)
