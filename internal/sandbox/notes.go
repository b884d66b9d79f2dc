package sandbox

import (
	"fmt"
	"strings"

	"github.com/rowseal/rowseal/fault"
)

// notes words what a child can notice. @ stands for its details.
var notes = []fault.Warning{
	{Code: "digits_lost", Message: "decimals in @ lost digits as floats; pass exact=True to keep them"},
	{Code: "many_to_many_merge", Message: "the merge on line @ matched repeated keys on both sides, so rows were multiplied and sums over them are too large"},
	{Code: fault.Sampled, Message: "line @ draws a sample, so the result does not cover all the rows"},
	{Code: "missing_glyphs", Message: "a chart has characters that no font here has, and they show as boxes"},
}

func warningsOf(noted map[string][]string) (warnings []fault.Warning) {
	for _, note := range notes {
		if details := noted[note.Code]; len(details) > 0 {
			note.Message = strings.Replace(note.Message, "@", bounded(strings.Join(details, ", ")), 1)
			warnings = append(warnings, note)
		}
	}
	return warnings
}

// doubts words the doubts that a child can raise. It gives each as a line and two counts.
var doubts = []fault.Warning{
	{
		Code: fault.NotFromData, Message: "line %d gives a number without the data: %d of the result's %d come from the code alone",
		Hint: "Compute each from the rows. A figure of your own, such as a target, is written {{given:…}} in a report.",
	},
	{
		Code: fault.DoubleCounted, Message: "the join or merge on line %d made %d rows into %d, and their values are then summed or averaged",
		Hint: "Sum before joining, or aggregate the other side first, so that it has one row for each key.",
	},
	{
		Code: fault.RowsDropped, Message: "the merge on line %d lost %d of %d rows, for want of a partner, and the rest are then summed or averaged",
		Hint: `Keep them with how="left" or how="outer". indicator=True shows which they are.`,
	},
}

func doubtsOf(noted map[string][]string, code string) (found []fault.Warning) {
	lines := strings.SplitAfter(code, "\n")
	for _, kind := range doubts {
		seen := map[int]bool{}
		for _, detail := range noted[kind.Code] {
			var line, some, all int
			if _, err := fmt.Sscan(detail, &line, &some, &all); err != nil || line < 1 || line > len(lines) || seen[line] {
				continue
			}
			seen[line] = true
			doubt := fault.Warning{Code: kind.Code, Doubt: true, Message: fmt.Sprintf(kind.Message, line, some, all), Hint: kind.Hint}
			end := len(strings.Join(lines[:line], ""))
			found = append(found, doubt.At(code, end-len(strings.TrimLeft(lines[line-1], " \t")), end))
		}
	}
	return found
}
