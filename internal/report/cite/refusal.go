package cite

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// MostProblems bounds those in a refusal, and the notes on a text's wording.
const MostProblems = 30

// TypedLead starts the message on a number that was typed. A refusal of several says it once.
const TypedLead = "a number must be cited from a result, and not typed: "

// Refuse adds a problem to those of [Report.Refusal].
func (r *Report) Refuse(problem *fault.Error, at Span) {
	if len(r.problems) < MostProblems {
		r.problems = append(r.problems, problem.At(r.Markdown, at.Start, at.End))
	}
}

// Refusal has the code of the most basic problem, the words of all with that code, and every one in its Problems.
func (r *Report) Refusal() error {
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
			messages, hints = append(messages, strings.TrimPrefix(p.Message, TypedLead)), lists.Union(hints, p.Hint)
		}
	}
	if all.Code == fault.UnsupportedNumber && strings.HasPrefix(all.Message, TypedLead) {
		all.Message = TypedLead + strings.Join(messages, ", ")
	} else {
		all.Message = strings.Join(messages, "; ")
	}
	return all.WithHint("%s", strings.Join(hints, " "))
}

// Concede turns the contradictions into notes, if those are all the problems, and returns their words.
func (r *Report) Concede() (messages []string) {
	if slices.ContainsFunc(r.problems, func(p *fault.Error) bool { return p.Code != fault.Contradicted }) {
		return nil
	}
	for _, p := range r.problems {
		messages = append(messages, p.Message)
		r.Notes = append(r.Notes, fault.Warning{Code: string(fault.Contradicted), Message: r.Say("The data contradicts the words: %s", p.Message)})
	}
	r.problems = nil
	return messages
}
