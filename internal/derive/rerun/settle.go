package rerun

import (
	"context"
	"errors"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/settled"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

var settleDoubts = caller.NewAction("settle_doubts", caller.Acts)

// The reasons for which publishing leaves a doubt open.
var (
	outOfTime        = rule.Reason{Why: "that did not finish within the time limit of a query", Hint: "Query fewer rows, or ask the operator to raise sql.timeout."}
	changed          = rule.Reason{Why: "the source no longer gives this result", Hint: "Run the query again, and cite the new result."}
	cannotRun        = rule.Reason{Why: "the query cannot be run again just now", Hint: "Publish again once its source answers."}
	readsClock       = rule.Reason{Why: "the query reads the clock, and gives another result now", Hint: "Write the date or the time in the place of the clock."}
	otherConventions = rule.Reason{Why: "its conventions have changed since", Hint: "Run the query again, and cite the new result."}
	otherRows        = rule.Reason{Why: "the result was cut at a cap, and other rows come first now", Hint: "Filter or aggregate until the result is whole."}
)

// Settle runs the rules that a query has left open to their end, within one query's time. The caller has authorised the query.
// It stores each outcome that is final, and returns those that are still open.
func (m Makers) Settle(ctx context.Context, c *caller.Call, stored *evidence.Artifact, codes []string) (open []settled.Outcome) {
	reason := cannotRun
	open, err := caller.Logged(ctx, c.Run, settleDoubts, caller.ByRef{Ref: stored.Ref}, func(c *caller.Call) (open []settled.Outcome, _ error) {
		found, err := m.checkInFull(ctx, c, stored, codes)
		if other, isOther := errors.AsType[otherResult](err); isOther {
			reason = rule.Reason(other)
			return nil, fault.New(fault.InputChanged, "%s", reason.Why)
		}
		if err != nil {
			return nil, err
		}
		var marks []api.Mark
		for _, code := range codes {
			o := outcomeOf(stored.Ref, code, found.Warnings, outOfTime)
			if code == fault.AgainstConvention {
				o.Conventions = found.Conventions
			}
			if slices.ContainsFunc(o.Warnings, func(w fault.Warning) bool { return w.Code == fault.Unchecked }) {
				open = append(open, o)
				continue
			}
			o.At = evidence.Now()
			marks = append(marks, o.Mark())
		}
		return open, c.Mark(ctx, marks...)
	})
	if err == nil {
		return open
	}
	if fault.From(err).Code == fault.Timeout {
		reason = outOfTime
	}
	own := lists.Filter(stored.Warnings, func(w fault.Warning) bool { return w.From == "" })
	return lists.Map(codes, func(code string) settled.Outcome { return outcomeOf(stored.Ref, code, own, reason) })
}

// outcomeOf takes a rule's warnings from among others. Those that are still open for want of time get another reason.
func outcomeOf(ref, code string, warnings []fault.Warning, reason rule.Reason) settled.Outcome {
	o := settled.Outcome{Ref: ref, Code: code, Warnings: lists.Filter(warnings, func(w fault.Warning) bool { return settled.IsOf(w, code) })}
	for i, w := range o.Warnings {
		if doubt.CanBeSettled(w) {
			o.Warnings[i] = doubt.Unsettled(w, reason)
		}
	}
	return o
}

// checkInFull runs the query again first, since probes of other data would say nothing of the stored rows.
func (m Makers) checkInFull(ctx context.Context, c *caller.Call, stored *evidence.Artifact, codes []string) (none doubt.Outcome, _ error) {
	if err := c.Store.Load(ctx, stored); err != nil {
		return none, err
	}
	inputs, err := inputsOf(ctx, c, stored)
	if err != nil {
		return none, err
	}
	ctx, cancel := engine.WithTimeout(ctx, m.Queries.Timeout)
	defer cancel()
	again, err := m.replayQuery(ctx, c, stored, inputs)
	if err != nil {
		return none, err
	}
	if again.Differences != nil || !slices.Equal(stored.Reads, again.product.Reads) {
		return none, otherResult(whyOther(stored, again))
	}
	found, err := m.Queries.Settle(ctx, c.Run, again.query, again.product, codes, stored.Created)
	isRecorded := func(read [2]string) bool {
		return slices.Contains(stored.Tables, read[0]) || slices.ContainsFunc(stored.Consulted, func(r evidence.Read) bool { return read == [2]string{r.Table, r.Column} })
	}
	if !lists.Every(found.Consulted, isRecorded) { // the result's readers need not have those columns
		return none, otherResult(otherConventions)
	}
	return found, err
}

// otherResult says why a query has not given its stored result again.
type otherResult rule.Reason

func (o otherResult) Error() string { return o.Why }

func whyOther(stored *evidence.Artifact, again replayed) rule.Reason {
	switch {
	case again.query != nil && facts.ReadsClock(again.query.Shape.Text):
		return readsClock
	case stored.Truncated:
		return otherRows
	default:
		return changed
	}
}
