package report

import (
	"regexp"
	"slices"
	"strings"
)

// A lookalike is a figure that is not refused, because it is written as a year, a time of day or a small word.
var (
	yearOrTime  = regexp.MustCompile(`\b(?:(?:19|20)\d\d|[0-2]?\d:[0-5]\d)\b`)
	isAmount    = words(`(?:\b(?:with|numbers?|numbered|hit|stands? at|by)|{rose} (?:from|to)|{fell} (?:from|to)) $`)
	countsThing = words(`^ (?:\w+ )?{things}`)
	isLength    = words(`\b(?:is|was|of|lasts?|lasted|takes?|took|averag\w+) $`)
	isClock     = words(`^ ?(?:[ap]\.?m\b|[-–:]|to\b|UTC|GMT)|\b(?:hour|time|peak|start|slot)`)
	smallAmount = words(`\b(?:two|three|four|five|six|seven|eight|nine|ten) (?:percentage points?|dollars|euros|pounds|yuan|basis points)|[二两三四五六七八九十](?:个?百分点|美?元|块钱)`)
)

// noteLookalikes notes those that their words make amounts, and that nothing in the evidence has.
func (r *Report) noteLookalikes() {
	known := r.excuses()
	for _, found := range yearOrTime.FindAllStringIndex(r.prose(), mostProblems*10) {
		at := span{found[0], found[1]}
		written, before, after := r.prose()[at.start:at.end], r.before(at), r.after(at)
		isFigure := isAmount.in(before) && (countsThing.in(after) || !strings.HasSuffix(before, "with ") && !strings.HasSuffix(before, "by "))
		if strings.Contains(written, ":") {
			isFigure = isLength.in(before) && !isClock.in(after) && !isClock.in(before)
		}
		if isFigure && !strings.Contains(r.Question, written) && !known.labels[written] && !known.inCode(written, false) && !r.hasYear(written) {
			r.question(at, written, "no cited value bears this out")
		}
	}
	for _, found := range smallAmount().FindAllStringIndex(r.prose(), mostProblems) {
		at := span{found[0], found[1]}
		if written := r.prose()[at.start:at.end]; !strings.Contains(r.Question, written) && !r.isPartOfNumber(at) {
			r.question(at, `"`+written+`"`, "no cited value bears this out")
		}
	}
}

// isPartOfNumber reports whether some words overlap a typed number, which is judged as one.
func (r *Report) isPartOfNumber(at span) bool {
	return slices.ContainsFunc(r.typedNumbers(), func(t typed) bool { return t.start < at.end && at.start < t.end })
}

func (r *Report) hasYear(year string) bool {
	return slices.ContainsFunc(r.citedLists(), func(list *node) bool {
		if slices.Contains(list.columns, year) {
			return true
		}
		for dimension, values := range list.dimensions() {
			if strings.HasSuffix(dimension, ofYears) && values[year] != nil {
				return true
			}
		}
		return false
	})
}
