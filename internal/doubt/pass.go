package doubt

import (
	"cmp"
	"context"
	"slices"

	"github.com/rowseal/rowseal/fault"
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
	// Outcome takes what a rule has learnt for the record.
	Outcome *Outcome

	rule   *Rule
	prober *prober
	// hasRows has the blocks whose joins and filters the result shows to leave a row.
	hasRows map[*shape.Block]bool
	// earlier is what the rules before this one have found.
	earlier placedWarnings
	// unanswered has the reasons for which this rule's probes got no answer.
	unanswered []rule.Reason
	// trustsLooks takes a fact to hold if a look finds nothing against it.
	trustsLooks bool
}

// Search is a probe, with what a look at some of its rows could tell.
type Search struct {
	SQL string
	// In is the block whose own rows it reads. It is nil for a probe of whole tables.
	In *shape.Block
	// Sampled has the sources that a look may take only some rows of, as SQL writes them. The first is the one that it prefers.
	Sampled []string
	// Shows reports whether the answer of a look holds for all the rows too, as a witness does.
	// Without it, a look is taken only where the probe is too dear, and leaves the rule open.
	Shows func(*probe.Answer) bool
	// IsByIndex says that it reads only the ends of an index, which not every engine's estimate shows.
	IsByIndex bool
	// Optional says that the rule has another way on, so that it is not left open.
	Optional bool
}

// Seek gives the cheapest answer that it can afford: that of a look which shows enough, of the whole probe, or of any look.
// Unless it is one of the first two, the rule counts as unchecked. It returns nil if there is none.
func (p *Pass) Seek(s Search) *probe.Answer {
	r := p.prober.seek(s, p.rule.IsNote)
	if r.reason != (rule.Reason{}) && !s.Optional {
		p.unanswered = lists.Union(p.unanswered, r.reason)
	}
	return r.answer
}

// Context ends with the time for the probes.
func (p *Pass) Context() context.Context { return p.prober.ctx }

// Repeat runs the query again, in some other form. Without an answer it returns nil and, unless that isOptional, the rule counts as unchecked.
func (p *Pass) Repeat(sql string, isOptional bool) *engine.Result {
	result, reason := p.prober.repeat(sql)
	if result == nil && !isOptional {
		p.unanswered = lists.Union(p.unanswered, reason)
	}
	return result
}

// Ask runs a probe of whole tables. If there is no answer it returns nil, and the rule counts as unchecked.
func (p *Pass) Ask(sql string) *probe.Answer { return p.Seek(Search{SQL: sql}) }

// AskIn is [Pass.Ask] for a probe of a block's own rows. It may name the CTEs that the block can.
func (p *Pass) AskIn(b *shape.Block, sql string) *probe.Answer {
	return p.Seek(Search{SQL: b.Query.With() + sql, In: b})
}

// SeekIn is [Pass.AskIn] for a probe that one witness settles. A look takes some rows of the block's largest source.
func (p *Pass) SeekIn(b *shape.Block, sql string, shows func(*probe.Answer) bool) *probe.Answer {
	return p.Seek(Search{SQL: b.Query.With() + sql, In: b, Sampled: p.Required(b), Shows: shows})
}

// SeekInOutput is [Pass.SeekIn] for a probe of the rows that a block gives. A HAVING or a limit would choose others from a sample.
func (p *Pass) SeekInOutput(b *shape.Block, sql string, shows func(*probe.Answer) bool) *probe.Answer {
	if b.Having != nil || b.Query.Limit != 0 {
		return p.AskIn(b, sql)
	}
	return p.SeekIn(b, sql, shows)
}

// SeekAt is [Pass.Ask] for a probe of a column that one witness settles.
func (p *Pass) SeekAt(h *Home, sql string, shows func(*probe.Answer) bool) *probe.Answer {
	return p.Seek(Search{SQL: sql, Sampled: []string{h.From}, Shows: shows})
}

// Holds reports whether a fact of whole tables is known to be true. sql gives a row of from that is against it.
// The answer is remembered, so sql should be the same for every query.
func (p *Pass) Holds(from, sql string) bool {
	a := p.SeekFact(from, sql)
	return a.IsEmpty() && (!a.IsPartial() || p.trustsLooks)
}

// SeekFact returns the answer that [Pass.Holds] goes by, or nil.
func (p *Pass) SeekFact(from, sql string) *probe.Answer {
	return p.Seek(Search{SQL: sql, Sampled: []string{from}, Shows: (*probe.Answer).HasRow, Optional: true})
}

// HasLookedEnough reports whether the looks at some facts have found nothing, on an engine where a look at
// the join itself would take as long as the query. The suspicion stays open all the same.
func (p *Pass) HasLookedEnough(factsHold func(*Pass) bool) bool {
	trusting := *p
	trusting.trustsLooks = true
	return p.Driver.Columnar && factsHold(&trusting)
}

// Required returns the sources that each of a block's rows has a row of, largest first, as SQL writes them.
func (p *Pass) Required(b *shape.Block) []string {
	return lists.Map(p.LargestFirst(lists.Filter(b.From, (*shape.Source).IsRequired)), func(s *shape.Source) string { return s.SQL })
}

// About runs a part of a rule. What that leaves unchecked bears only on the values that depend on a place.
func (p *Pass) About(place shape.Span, check func() rule.Verdict) rule.Verdict {
	outer := p.unanswered
	p.unanswered = nil
	verdict := check()
	verdict.Unchecked = slices.Concat(verdict.Unchecked, p.unanswered)
	for i, reason := range verdict.Unchecked {
		verdict.Unchecked[i].At = cmp.Or(reason.At, place)
	}
	p.unanswered = outer
	return verdict
}

// EachExpr joins the verdicts on some expressions, each under [Pass.About].
func (p *Pass) EachExpr(b *shape.Block, exprs []*shape.Expr, check func(*shape.Expr) rule.Verdict) rule.Verdict {
	return rule.Each(exprs, func(e *shape.Expr) rule.Verdict {
		return p.About(b.Written(e).Span, func() rule.Verdict { return check(e) })
	})
}

// HasFound reports whether an earlier rule has found something, so that its effects need not be told too.
func (p *Pass) HasFound(code string) bool {
	return slices.ContainsFunc(p.earlier.warnings, func(w fault.Warning) bool { return w.Code == code })
}

// HasFoundIn is [Pass.HasFound] for a finding on one of a block's own conditions.
func (p *Pass) HasFoundIn(b *shape.Block, code string) bool {
	for i, w := range p.earlier.warnings {
		isFound := func(condition *shape.Expr) bool { return slices.Contains(p.earlier.places[i], condition.Span) }
		if w.Code == code && slices.ContainsFunc(b.Conditions(), isFound) {
			return true
		}
	}
	return false
}

// IsLookup reports whether the query found its rows by an index. It then never causes a scan.
func (p *Pass) IsLookup() bool { return p.prober.isLookup }

// IsLarge reports whether a scan of a source costs enough to be worth avoiding.
func (p *Pass) IsLarge(s *shape.Source) bool { return p.prober.sizeOf(s) > p.prober.small }

// LargestFirst orders sources by their rows, so that the one whose rows are being counted comes early.
func (p *Pass) LargestFirst(sources []*shape.Source) []*shape.Source {
	return slices.SortedStableFunc(slices.Values(sources), func(a, b *shape.Source) int { return cmp.Compare(p.prober.sizeOf(b), p.prober.sizeOf(a)) })
}

// IsRoot reports whether a block alone gives the result.
func (s Subject) IsRoot(b *shape.Block) bool { return b.Query == s.Query && len(b.Query.Blocks) == 1 }

// Shows reports whether the result's columns are a block's outputs, one for one.
func (s Subject) Shows(b *shape.Block) bool {
	return s.IsRoot(b) && len(b.Outputs) == len(s.Rows.Columns)
}
