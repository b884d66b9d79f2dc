package report

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/format"
)

const typedLead = "a number must be cited from a result, and not typed: "

// unsupported returns the typed numbers that are neither excused by their wording nor facts of the evidence.
func (r *Report) unsupported() (found []typed) {
	excuses := r.excuses()
	years := map[string]bool{}
	for _, t := range r.typedNumbers() {
		isValue := func() bool {
			if _, known := years[t.digits]; !known {
				years[t.digits] = len(r.matches(t, true)) > 0
			}
			return years[t.digits]
		}
		if len(found) < mostProblems && !r.verify(t, excuses) && !excuses.cover(t, isValue) {
			found = append(found, t)
		}
	}
	return found
}

func (r *Report) refuseTyped(unsupported []typed) {
	for _, t := range unsupported {
		written := r.Markdown[t.start:t.end]
		problem := fault.New(fault.UnsupportedNumber, typedLead+"%.40s on line %d", written, r.line(t.start)).
			WithHint("Cite it from a result, and compute it in SQL or Python first if none has it. Write a figure of your own, such as a target, as {{given:95%%}}. %s", howToCite)
		if !t.isSmallOrRound() {
			problem.Matches = r.matches(t, false)
		}
		if t.negative() { // the citation brings its own sign
			written = "-" + written
		}
		if problem.Matches != nil {
			problem = problem.WithHint("For %s, write %s, if that is the value that you mean.", written, strings.Join(problem.Matches, " or "))
		}
		r.refuse(problem, t.span)
	}
}

// isSmallOrRound reports whether some value of a result is likely to equal a number by chance.
func (t typed) isSmallOrRound() bool {
	significant := strings.Trim(strings.ReplaceAll(t.digits, ".", ""), "0")
	return len(significant) < 2 || len(significant) == 2 && !strings.Contains(t.digits, ".")
}

var minus = regexp.MustCompile(`(^|[\s(])-$`)

func (t typed) negative() bool { return minus.MatchString(t.before) }

// valuesSearched bounds the search for matches in one artifact.
const valuesSearched = 10_000

// matches returns up to three citations, of results that the report cites already, that would be written as t is.
func (r *Report) matches(t typed, measuresOnly bool) (matches []string) {
	_, fraction, _ := strings.Cut(t.digits, ".")
	rounding := fmt.Sprint(".", len(fraction))
	if strings.Contains(r.Markdown[t.start:t.end], ",") {
		rounding = "," + rounding
	}
	formats := []format.Format{{Decimals: len(fraction)}}
	if unit := unitAt(t.after); unit != "" {
		formats = append(formats, format.Format{Unit: unit, Decimals: len(fraction)})
	}
	for _, ref := range r.Refs() {
		left := valuesSearched
		r.sources[ref].root().walk("", func(path string, value *node) bool {
			for _, f := range formats {
				shown, negative := strings.CutPrefix(strings.TrimSuffix(f.Number(value.text), f.Unit), "-")
				if shown != t.digits || measuresOnly && !value.isMeasure() || !measuresOnly && t.negative() && !negative {
					continue
				}
				spec := rounding + cmp.Or(f.Unit, "f")
				if negative && !t.negative() {
					spec = "abs" + spec
				}
				if value.text == r.Markdown[t.start:t.end] {
					spec = ""
				}
				matches = lists.Union(matches, Citation{Ref: ref, Path: cmp.Or(path, "value"), Format: spec}.written())
			}
			left--
			return left > 0 && len(matches) < 3
		})
	}
	return matches[:min(len(matches), 3)]
}
