// Package doubt tests a query that has run against its data. Start with [Raise]. The doubts themselves are in package rules.
//
// A query's shape raises a suspicion. Keys, profiles and the result itself clear most, and a probe settles the rest:
// a guarded query under the caller's own grant. A [Pass] gives a rule all of those.
package doubt

import (
	"context"
	"slices"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// Rule is one doubt.
type Rule = rule.Rule[*Pass]

// Subject is a query as its caller wrote it, with its shape and its result.
type Subject struct {
	*shape.Statement
	View *catalog.View
	SQL  string
	Rows *table.Table
	// RepeatedBy is set if its tables are stored results. It has that of each, by its name.
	RepeatedBy map[string]map[string]string
}

// mostFound keeps a reply short. The rest show once these are mended.
const mostFound = 8

// Raise returns what the rules find, and then what they left unchecked. Their probes take at most budget together.
// It sets the RepeatedBy of the subject's rows. The caller holds a place in the source's queue.
func Raise(ctx context.Context, rules rule.Set[*Pass], subject Subject, budget time.Duration) (found []fault.Warning) {
	var open openTopics
	if subject.Query == nil || len(subject.Query.Blocks) == 0 {
		if facts.Called(subject.Text, subject.View.Grammar().Functions.IsMeasure) != nil {
			open.add(whyUnread(subject.Statement), "any doubt")
		}
		return open.warnings()
	}
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	prober := &prober{ctx: ctx, view: subject.View, budget: budget, asked: map[string]reply{}}
	hasRows := blocksWithRows(subject.Query, subject.Rows)
	subject.Rows.RepeatedBy = subject.repeatedColumns()

	for _, r := range rules {
		if len(found) == mostFound {
			break
		}
		verdict := judge(r, &Pass{Subject: subject, Driver: subject.View.Source.Driver, prober: prober, hasRows: hasRows, earlier: found})
		for _, finding := range verdict.Found {
			if w := r.Warning(finding, subject.SQL); len(found) < mostFound && !slices.ContainsFunc(found, w.Repeats) {
				found = append(found, w)
			}
		}
		for _, reason := range verdict.Unchecked {
			open.add(reason, r.Topic)
		}
	}
	return append(found, open.warnings()...)
}

// judge runs a rule. A probe that got no answer leaves it unchecked, whatever it returns, and so does a fault in it.
func judge(r *Rule, p *Pass) (verdict rule.Verdict) {
	defer func() {
		if recover() != nil {
			verdict = rule.Unchecked(notFollowed)
		}
	}()
	verdict = r.Check(p)
	verdict.Unchecked = append(verdict.Unchecked, p.unanswered...)
	return verdict
}

// EachBlock makes a rule's function of one that looks at a single SELECT.
func EachBlock(check func(*Pass, *shape.Block) rule.Verdict) func(*Pass) rule.Verdict {
	return func(p *Pass) rule.Verdict {
		return rule.Each(p.Blocks, func(b *shape.Block) rule.Verdict { return check(p, b) })
	}
}
