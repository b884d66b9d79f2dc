// Package doubt tests a query that has run against its data. Start with [Raise]. The doubts themselves are in package rules.
//
// A query's shape raises a suspicion. Keys, profiles and the result itself clear most, and a probe settles the rest:
// a guarded query under the caller's own grant. A [Pass] gives a rule all of those.
//
// One witness proves a fault, and is cheap to find. Only proving that there is none is dear. So a query pays for
// the probes that its [Effort] allows, and for a look at some rows where those are too dear. The rest is left open.
package doubt

import (
	"context"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/doubt/bearing"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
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
	View        *catalog.View
	SQL         string
	Rows        *table.Table
	IsTruncated bool
	// Inputs is set if its tables are stored results. It has each by its name.
	Inputs map[string]Input
	// Tables are those that the guard has found it to read.
	Tables []*catalog.Table
	// MetricsCalled finds those that the caller may use under a name.
	MetricsCalled func(ctx context.Context, name string) []catalog.NamedMetric
}

// Outcome is what the rules have said of a query.
type Outcome struct {
	// Warnings has what they found, and then what they left unchecked.
	Warnings []fault.Warning
	// Trusted has the codes of those that went by an earlier query's answers, where the data can change.
	Trusted     []string
	Conventions []api.CountedConvention
	// Consulted has the tables and columns that the conventions were evaluated on.
	Consulted [][2]string
	// Conforming gives the query without the rows that it has wrongly counted, for the last convention that it breaks.
	Conforming func() string
}

// Input is what the record of a stored result says of its columns.
type Input struct {
	RepeatedBy map[string]string
	Columns    []shape.Origin
}

// mostFound keeps a reply short. The rest show once these are mended.
const mostFound = 8

// Raise runs the rules. It sets the RepeatedBy of the subject's rows. The caller holds a place in the source's queue.
func Raise(ctx context.Context, rules rule.Set[*Pass], subject Subject, effort Effort) (outcome Outcome) {
	if subject.Query == nil || len(subject.Query.Blocks) == 0 {
		if subject.mayBeDoubted(ctx) {
			outcome.Warnings = []fault.Warning{Unchecked(&Rule{Topic: "any doubt"}, whyUnread(subject.Statement))}
		}
		return outcome
	}
	if subject.readsView() {
		subject.Statement = subject.View.ShapeThroughViews(ctx, subject.SQL)
	}
	prober, cancel := newProber(ctx, subject, effort)
	defer cancel()
	hasRows := blocksWithRows(subject.Query, subject.Rows)
	subject.Rows.RepeatedBy = subject.repeatedColumns()

	var found, open placedWarnings
	for _, r := range rules {
		prober.usedMemory = false
		verdict := judge(&Pass{Subject: subject, Driver: subject.View.Source.Driver, Outcome: &outcome, rule: r, prober: prober, hasRows: hasRows, earlier: found})
		if prober.usedMemory && !r.IsNote && verdict.Found == nil && !subject.View.Source.Driver.Immutable && !prober.neverScans() {
			outcome.Trusted = append(outcome.Trusted, r.Code)
		}
		for _, finding := range verdict.Found {
			found.add(r.Warning(finding, subject.SQL), append(finding.Also, finding.At)...)
		}
		for _, reason := range verdict.Unchecked {
			if !r.IsNote {
				open.add(Unchecked(r, reason), reason.At)
			}
		}
	}
	result := bearing.Result{Statement: subject.Statement, Columns: subject.Rows.Columns}
	outcome.Warnings = append(firstFew(found.narrowed(result)), open.narrowed(result)...)
	return outcome
}

// mayBeDoubted is for a statement that has no shape, such as PIVOT or TABLE orders.
func (s Subject) mayBeDoubted(ctx context.Context) bool {
	hasConvention := func(t *catalog.Table) bool {
		return s.View.Conventions(ctx, t) != nil || s.View.HidesConvention(ctx, t)
	}
	readsRows := !s.Text.Is(0, "describe", "desc", "show")
	return facts.Called(s.Text, s.View.Grammar().Functions.IsMeasure) != nil || readsRows && slices.ContainsFunc(s.Tables, hasConvention)
}

func (s Subject) readsView() bool {
	isView := func(source *shape.Source) bool { return source.Table != nil && source.Table.IsDerived }
	return slices.ContainsFunc(s.Blocks, func(b *shape.Block) bool { return slices.ContainsFunc(b.From, isView) })
}

// firstFew lets those that are shown stand for the rest, whose values would otherwise pass for sound.
func firstFew(found []fault.Warning) []fault.Warning {
	if len(found) <= mostFound {
		return found
	}
	return lists.Map(found[:mostFound], bearing.OnAll)
}

// placedWarnings has each warning once, with all the places of the query that it is about.
type placedWarnings struct {
	warnings []fault.Warning
	places   [][]shape.Span
}

func (all *placedWarnings) add(w fault.Warning, places ...shape.Span) {
	if i := slices.IndexFunc(all.warnings, w.Repeats); i >= 0 {
		all.places[i] = append(all.places[i], places...)
		return
	}
	all.warnings, all.places = append(all.warnings, w), append(all.places, places)
}

func (all *placedWarnings) narrowed(result bearing.Result) (warnings []fault.Warning) {
	for i, w := range all.warnings {
		if w, bears := result.Narrow(w, all.places[i]); bears {
			warnings = append(warnings, w)
		}
	}
	return warnings
}

// judge runs a pass's rule. A probe that got no answer leaves it unchecked, whatever it returns, and so does a fault in it.
func judge(p *Pass) (verdict rule.Verdict) {
	defer func() {
		if recover() != nil {
			verdict = rule.Unchecked(notFollowed)
		}
	}()
	return p.About(shape.Span{}, func() rule.Verdict { return p.rule.Check(p) })
}

// EachBlock makes a rule's function of one that looks at a single SELECT.
func EachBlock(check func(*Pass, *shape.Block) rule.Verdict) func(*Pass) rule.Verdict {
	return func(p *Pass) rule.Verdict {
		return rule.Each(p.Blocks, func(b *shape.Block) rule.Verdict {
			return p.About(Whole(b), func() rule.Verdict { return check(p, b) })
		})
	}
}

// Whole is a place that bears on all of a block's values.
func Whole(b *shape.Block) shape.Span {
	if b.From == nil {
		return shape.Span{}
	}
	return b.From[0].Span
}
