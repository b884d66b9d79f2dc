package doubt

import (
	"context"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// prober sends the probes of one query, each once.
type prober struct {
	Subject
	Effort
	// ctx ends well after the allowance, for a probe whose estimate was wrong.
	ctx context.Context
	// left is the rest of the allowance. A probe that reads at most small rows is free.
	left     time.Duration
	small    float64
	isLookup bool

	// usedMemory says that an answer has come from an earlier query.
	usedMemory bool

	asked map[string]reply
	sizes map[*shape.Query]float64
}

// reply has an answer, or the reason why there is no whole one. It has both for a look that shows nothing.
type reply struct {
	answer *probe.Answer
	reason rule.Reason
}

// mostProbes bounds those of one query, however quick they are.
const mostProbes = 100

func newProber(ctx context.Context, subject Subject, effort Effort) (*prober, context.CancelFunc) {
	p := &prober{Subject: subject, Effort: effort, asked: map[string]reply{}, sizes: map[*shape.Query]float64{}}
	ctx, cancel := context.WithTimeout(ctx, p.allot())
	p.ctx = ctx
	return p, cancel
}

// seek is [Pass.Seek].
func (p *prober) seek(s Search, isNote bool) reply {
	if r, isKnown := p.recall(s.SQL); isKnown {
		return r
	}
	cost := p.costOf(s)
	if cost == free {
		return p.send(s.SQL, s.IsByIndex)
	}
	worth := forever
	switch {
	case isNote && s.In != nil: // whose answer no other query can use
		worth = quick
	case s.Optional:
		worth = max(2*p.Took, mostForFacts)
	}
	isAffordable := func() bool { return cost <= min(p.left, worth) }
	var looked reply
	if isWorthALook := s.Shows != nil || !isAffordable(); isWorthALook && (!s.Optional || !p.isLookup) {
		looked = p.look(s)
	}
	if a := looked.answer; a != nil && (!a.IsPartial() || s.Shows != nil && s.Shows(a)) {
		return looked
	}
	whole := reply{reason: p.whyNoScan()}
	if isAffordable() {
		whole = p.send(s.SQL, true)
	}
	if whole.answer == nil {
		whole.answer = looked.answer
	}
	return whole
}

// recall finds what this query has asked already, or what another has learnt lately.
func (p *prober) recall(sql string) (_ reply, isKnown bool) {
	if r, isKnown := p.asked[sql]; isKnown {
		return r, true
	}
	if rows := p.View.Remembered(sql, p.since()); rows != nil {
		p.usedMemory = true
		return reply{answer: &probe.Answer{Table: rows, SQL: sql}}, true
	}
	return reply{}, false
}

// send runs a probe. One of large tables is charged to the allowance, and remembered.
func (p *prober) send(sql string, isOfLarge bool) reply {
	r, isKnown := p.recall(sql)
	switch {
	case isKnown:
		return r
	case len(p.asked) == mostProbes:
		return reply{reason: tooManyProbes}
	}
	run := p.View.Probe
	if isOfLarge {
		run = p.View.Learn
		defer func(began time.Time) { p.left -= time.Since(began) }(time.Now())
	}
	rows, err := run(p.ctx, sql)
	if err == nil {
		r.answer = &probe.Answer{Table: rows, SQL: sql}
	} else {
		r.reason = p.whyFailed(err)
	}
	p.asked[sql] = r
	return r
}

// repeat is [Pass.Repeat].
func (p *prober) repeat(sql string) (*engine.Result, rule.Reason) {
	cost := p.costOf(Search{SQL: sql, In: p.Query.Blocks[0]})
	if cost > max(p.left, free) {
		return nil, p.whyNoScan()
	}
	began := time.Now()
	result, err := p.View.Repeat(p.ctx, sql, p.Rows)
	if cost != free {
		p.left -= time.Since(began)
	}
	if err != nil {
		return nil, p.whyFailed(err)
	}
	return result, rule.Reason{}
}

func (p *prober) whyFailed(err error) rule.Reason {
	if p.ctx.Err() != nil || fault.From(err).Code == fault.Timeout {
		return p.whyNoScan()
	}
	return probeFailed
}

func (p *prober) whyNoScan() rule.Reason {
	if p.neverScans() {
		return noScans
	}
	return tooDear
}
