package doubt

import (
	"context"
	"slices"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// Pass is one rule's look at one query.
type Pass struct {
	Subject
	Driver *engine.Driver

	prober *prober
	// hasRows has the blocks whose joins and filters the result shows to leave a row.
	hasRows map[*shape.Block]bool
	// earlier is what the rules before this one have found.
	earlier []fault.Warning
	// unanswered has the reasons for which this rule's probes got no answer.
	unanswered []rule.Reason
}

// Ask runs a probe. If there is no answer it returns nil, and the rule counts as unchecked.
func (p *Pass) Ask(sql string) *probe.Answer {
	r := p.prober.ask(sql)
	if r.answer == nil {
		p.unanswered = lists.Union(p.unanswered, r.reason)
	}
	return r.answer
}

// AskIn runs a probe that may name the CTEs that a block can.
func (p *Pass) AskIn(b *shape.Block, sql string) *probe.Answer { return p.Ask(b.Query.With() + sql) }

// HasFound reports whether an earlier rule has found something, so that its effects need not be told too.
func (p *Pass) HasFound(code string) bool {
	return slices.ContainsFunc(p.earlier, func(w fault.Warning) bool { return w.Code == code })
}

// IsRoot reports whether a block alone gives the result.
func (s Subject) IsRoot(b *shape.Block) bool { return b.Query == s.Query && len(b.Query.Blocks) == 1 }

// Shows reports whether the result's columns are a block's outputs, one for one.
func (s Subject) Shows(b *shape.Block) bool {
	return s.IsRoot(b) && len(b.Outputs) == len(s.Rows.Columns)
}

// prober sends the probes of one query, each once.
type prober struct {
	// ctx ends with the budget.
	ctx    context.Context
	budget time.Duration
	view   *catalog.View
	asked  map[string]reply
}

// reply is an answer, or the reason why there is none.
type reply struct {
	answer *probe.Answer
	reason rule.Reason
}

// mostProbes bounds those of one query, however quick they are.
const mostProbes = 100

func (p *prober) ask(sql string) reply {
	r, known := p.asked[sql]
	switch {
	case known:
		return r
	case len(p.asked) == mostProbes:
		return reply{reason: tooManyProbes}
	}
	rows, err := p.view.Probe(p.ctx, sql)
	switch {
	case err == nil:
		r.answer = &probe.Answer{Table: rows, SQL: sql}
	case p.budget == 0:
		r.reason = noBudget
	case p.ctx.Err() != nil || fault.From(err).Code == fault.Timeout:
		r.reason = outOfTime
	default:
		r.reason = probeFailed
	}
	p.asked[sql] = r
	return r
}
