package prose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/rule"
)

func init() {
	Rules.Add(&Rule{
		Code:  "lookalike",
		Doc:   "a figure that is written as a year, a time of day or a small word is not in the evidence",
		Order: 100,
		Check: unfoundedLookalikes,
	})
}

// A lookalike is a figure that is not refused, because it is written as a year, a time of day or a small word.
var (
	yearOrTime  = regexp.MustCompile(`\b(?:(?:19|20)\d\d|[0-2]?\d:[0-5]\d)\b`)
	isAmount    = words(`(?:\b(?:with|numbers?|numbered|hit|stands? at|by)|{rose} (?:from|to)|{fell} (?:from|to)) $`)
	countsThing = words(`^ (?:\w+ )?{things}`)
	isLength    = words(`\b(?:is|was|of|lasts?|lasted|takes?|took|averag\w+) $`)
	isClock     = words(`^ ?(?:[ap]\.?m\b|[-–:]|to\b|UTC|GMT)|\b(?:hour|time|peak|start|slot)`)
	smallAmount = words(`\b(?:two|three|four|five|six|seven|eight|nine|ten) (?:percentage points?|dollars|euros|pounds|yuan|basis points)|[二两三四五六七八九十](?:个?百分点|美?元|块钱)`)
)

// unfoundedLookalikes notes those that their words make amounts, and that nothing in the evidence has.
func unfoundedLookalikes(p *Pass) rule.Verdict {
	prose := p.Prose()
	years := rule.Each(yearOrTime.FindAllStringIndex(prose, mostMatches), func(found []int) rule.Verdict {
		at, written := span(found[0], found[1]), prose[found[0]:found[1]]
		if !readsAsAmount(written, p.Before(at), p.After(at)) || p.isKnown(written) {
			return rule.Clear
		}
		return unverified(at, written, unfounded)
	})
	return rule.All(years, rule.Each(smallAmount().FindAllStringIndex(prose, mostMatches), func(found []int) rule.Verdict {
		at, written := span(found[0], found[1]), prose[found[0]:found[1]]
		isJudgedAsNumber := slices.ContainsFunc(p.typed, func(t typed) bool { return t.Start < at.End && at.Start < t.End })
		if isJudgedAsNumber || strings.Contains(p.Question, written) {
			return rule.Clear
		}
		return unverified(at, `"`+written+`"`, unfounded)
	}))
}

func readsAsAmount(written, before, after string) bool {
	switch {
	case strings.Contains(written, ":"):
		return isLength.in(before) && !isClock.in(before) && !isClock.in(after)
	case strings.HasSuffix(before, "with "), strings.HasSuffix(before, "by "): // which lead to a year as well
		return isAmount.in(before) && countsThing.in(after)
	default:
		return isAmount.in(before)
	}
}

// isKnown reports whether the question, the code or the cited rows have a year or a time.
func (p *Pass) isKnown(written string) bool {
	if strings.Contains(p.Question, written) || p.excuses.labels[written] || p.inCode(written, false) {
		return true
	}
	return slices.ContainsFunc(p.lists, func(list *cite.Node) bool {
		for dimension, values := range list.Dimensions() {
			if strings.HasSuffix(dimension, cite.OfYears) && values[written] != nil {
				return true
			}
		}
		return slices.Contains(list.Columns, written)
	})
}
