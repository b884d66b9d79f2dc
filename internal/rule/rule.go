// Package rule is the frame of every check that can speak against an answer: the doubts on a query, and the checks of
// a report's prose. A [Rule] is a value, and its function returns a [Verdict]. Word a finding with [Say].
package rule

import (
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// Rule is one check. Pass is what it is given to look at.
type Rule[Pass any] struct {
	Code string
	// Doc says what it finds. It takes the place of a message for a reader who may see no value, as Advice does of a hint.
	Doc, Advice string
	// Topic names what it looks at, in the warning that this went unchecked.
	Topic string
	// IsNote marks a rule whose findings change no number. It gets only cheap probes, and is never said to be unchecked.
	IsNote bool
	// Order puts it before the rules that have a higher one.
	Order int
	Check func(Pass) Verdict
}

// Set holds the rules of one package, in their order.
type Set[Pass any] []*Rule[Pass]

// Add lets a rule's own file register it.
func (s *Set[Pass]) Add(r *Rule[Pass]) {
	*s = append(*s, r)
	slices.SortStableFunc(*s, func(a, b *Rule[Pass]) int { return a.Order - b.Order })
}

// Find returns the rule that has a code, or nil.
func (s Set[Pass]) Find(code string) *Rule[Pass] {
	for _, r := range s {
		if r.Code == code {
			return r
		}
	}
	return nil
}

// Verdict is what a rule has Found, and the reasons for what it left Unchecked.
type Verdict struct {
	Found     []Finding
	Unchecked []Reason
}

// Clear is the verdict of a rule that has looked, and found nothing.
var Clear Verdict

// Span is the bytes [Start, End) of the text that is checked. The zero Span is no place.
type Span = shape.Span

// Finding is one thing that is amiss.
type Finding struct {
	// At is where it is shown. Also has any other parts of a query that it bears on.
	At            Span
	Also          []Span
	Message, Hint Text
	// Mild marks one that is often right all the same. It is then a plain warning, and no doubt or refusal.
	Mild bool
	// Probe is the SQL that measured it.
	Probe string
	// Fixes are texts that could stand in its place.
	Fixes []string
}

// Reason says Why a rule could not tell, as a clause, and in its Hint what would let it. Neither may quote a stored value.
type Reason struct {
	Why, Hint string
	// At is the part that was left open.
	At Span
}

// Found is the verdict with one finding.
func Found(f Finding) Verdict { return Verdict{Found: []Finding{f}} }

// Unchecked is the verdict of a rule that could not tell.
func Unchecked(reason Reason) Verdict { return Verdict{Unchecked: []Reason{reason}} }

// All joins verdicts.
func All(verdicts ...Verdict) (all Verdict) {
	for _, v := range verdicts {
		all.Found = append(all.Found, v.Found...)
		all.Unchecked = append(all.Unchecked, v.Unchecked...)
	}
	return all
}

// mostFound is more than any reader is shown. It bounds the work on a text that is wrong throughout.
const mostFound = 100

// Each joins the verdicts on some items.
func Each[Item any](items []Item, check func(Item) Verdict) (all Verdict) {
	for _, item := range items {
		if len(all.Found) < mostFound {
			all = All(all, check(item))
		}
	}
	return all
}

// Warning words one of the rule's findings in a text, both for any reader and for one who may see no stored value.
func (r *Rule[Pass]) Warning(f Finding, text string) fault.Warning {
	w := fault.Warning{Code: r.Code, Message: f.Message.String(), Hint: f.Hint.String(), Doubt: !f.Mild, Probe: f.Probe}
	if f.At != (Span{}) {
		w = w.At(text, f.At.Start, f.At.End)
	}
	return w.WithSafeWords(f.Message.safeOr(r.Doc), f.Hint.safeOr(r.Advice))
}
