package report

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Compose fills a report in from sources, which has all of [Report.Refs], checks its words, and writes its notes.
// A refusal has every problem of the text.
func (r *Report) Compose(sources map[string]*Source) error {
	r.fill(sources)
	r.refuseTyped(r.unsupported())
	r.checkWords()
	return r.refusal()
}

// checkWords holds the words beside each citation against its value.
func (r *Report) checkWords() {
	for _, c := range r.measuresIn(span{0, len(r.Markdown)}) {
		r.checkLabel(c)
		r.checkName(c)
		r.checkExtreme(c)
		r.checkPlace(c)
		r.checkOrder(c)
		r.checkStep(c)
		r.checkDirection(c)
		r.checkUnit(c)
		r.checkSignificance(c)
	}
	r.checkSizes()
	r.checkCaptions()
	r.noteLookalikes()
}

// mostProblems bounds those in a refusal, and the notes on a text's wording.
const mostProblems = 30

func (r *Report) refuse(problem *fault.Error, at span) {
	if len(r.problems) < mostProblems {
		r.problems = append(r.problems, problem.At(r.Markdown, at.start, at.end))
	}
}

// contradict refuses words that the evidence clearly speaks against.
func (r *Report) contradict(at span, message, hint string) {
	r.refuse(fault.New(fault.Contradicted, "on line %d, %s", r.line(at.start), message).WithHint("%s", hint), at)
}

// question notes words that the evidence does not bear out, where the case is not clear.
func (r *Report) question(at span, about, why string, values ...any) {
	r.questioned++
	if r.questioned <= mostProblems {
		r.Notes = append(r.Notes, r.note("unverified", []string{about}, why, values...).At(r.Markdown, at.start, at.end))
	}
}

// refusal has the code of the most basic problem, the words of all with that code, and every one in its Problems.
func (r *Report) refusal() error {
	if r.problems == nil {
		return nil
	}
	rank := func(problem *fault.Error) int {
		return slices.Index([]fault.Code{fault.UnsupportedNumber, fault.Contradicted}, problem.Code)
	}
	slices.SortStableFunc(r.problems, func(a, b *fault.Error) int { return rank(a) - rank(b) })
	all := *r.problems[0]
	if len(r.problems) == 1 {
		return &all
	}
	var messages, hints []string
	all.Matches = nil
	for _, p := range r.problems {
		all.Problems = append(all.Problems, fault.Problem{Code: p.Code, Message: p.Message, Hint: p.Hint, Line: p.Line, Column: p.Column, Excerpt: p.Excerpt})
		all.Matches = append(all.Matches, p.Matches...)
		if p.Code == all.Code {
			messages, hints = append(messages, strings.TrimPrefix(p.Message, typedLead)), lists.Union(hints, p.Hint)
		}
	}
	if all.Code == fault.UnsupportedNumber && strings.HasPrefix(all.Message, typedLead) {
		all.Message = typedLead + strings.Join(messages, ", ")
	} else {
		all.Message = strings.Join(messages, "; ")
	}
	return all.WithHint("%s", strings.Join(hints, " "))
}
