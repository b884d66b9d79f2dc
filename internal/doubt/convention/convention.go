// Package convention holds a query to the conditions that its tables' counted rows must meet. Start with [Check].
//
// Each place where the query reads such a table is judged by itself, by the cheapest test that settles it:
//
//  1. The query spells the condition out.
//  2. No failing row gets through its joins and filters, or none adds anything to its aggregates.
//  3. It asks for the failing rows, or shows them apart.
//  4. It plainly adds them up or lists them.
//  5. Otherwise it is run again without them, and the two results are compared.
package convention

import (
	"maps"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// query is the one that is judged.
type query struct {
	*doubt.Pass
	// statement is the pass's own, unless a CTE had to be renamed.
	statement *shape.Statement
	// conventions has those of each table that has been met.
	conventions map[*catalog.Table][]*catalog.Convention
}

// withheld says no more, since the convention may name what is hidden.
var withheld = rule.Reason{Why: "an agreed check could not run", Hint: "The operator sees why with `rowseal doctor`."}

// Check is the function of the rule.
func Check(p *doubt.Pass) rule.Verdict {
	if !p.View.HasConventions() || p.WantsNoRows {
		return rule.Clear
	}
	q := &query{Pass: p, statement: p.Statement, conventions: map[*catalog.Table][]*catalog.Convention{}}
	if sql := p.View.Unshadowed(p.SQL); sql != p.SQL {
		q.statement = p.View.ShapeThroughViews(p.Context(), sql)
	}
	routes, areAll := q.statement.Routes(func(s *shape.Source) bool { return q.conventionsOf(q.tableOf(s)) != nil || isOpaque(s) })
	if !areAll {
		return doubt.CannotFollow("so many readings of one table")
	}
	verdicts := []rule.Verdict{rule.Each(p.Tables, q.judgeTable)}
	places := map[string][]*place{}
	for _, route := range routes {
		t := q.tableOf(route.End())
		if isOpaque(route.End()) && p.View.HidesConvention(p.Context(), t) {
			verdicts = append(verdicts, q.about(route, func() rule.Verdict { return rule.Unchecked(withheld) }))
		}
		for _, c := range q.conventionsOf(t) {
			if !c.Avoid {
				places[c.Name] = append(places[c.Name], &place{query: q, convention: c, route: route})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(places)) {
		verdicts = append(verdicts, q.judge(places[name]))
	}
	return rule.All(verdicts...)
}

// tableOf returns nil for what is no table.
func (q *query) tableOf(s *shape.Source) *catalog.Table {
	if s.Table != nil {
		return q.View.Granted(s.Table.Name)
	}
	if s.Path == nil {
		return nil
	}
	return append(q.View.Named(s.Path[len(s.Path)-1]), nil)[0]
}

func (q *query) conventionsOf(t *catalog.Table) []*catalog.Convention {
	if _, isKnown := q.conventions[t]; !isKnown && t != nil {
		q.conventions[t] = q.View.Conventions(q.Context(), t)
	}
	return q.conventions[t]
}

// isOpaque is true of a view or a dataset that the caller cannot look into.
func isOpaque(s *shape.Source) bool { return s.Table != nil && s.Table.IsDerived && s.Query == nil }

// spanOf finds a part of the statement in the caller's own text. The two have the same parts, in the same order.
func (q *query) spanOf(span shape.Span) shape.Span {
	if q.statement == q.Statement {
		return span
	}
	renamed, own := spansIn(q.statement), spansIn(q.Statement)
	if i := slices.Index(renamed, span); i >= 0 && len(renamed) == len(own) {
		return own[i]
	}
	return shape.Span{}
}

func spansIn(statement *shape.Statement) (spans []shape.Span) {
	for _, b := range statement.Blocks {
		for _, s := range b.From {
			spans = append(spans, s.Span)
		}
		for _, call := range b.Find(shape.Of(shape.Call)) {
			spans = append(spans, call.Span)
		}
	}
	return spans
}

func (q *query) about(route shape.Route, check func() rule.Verdict) rule.Verdict {
	return q.About(q.spanOf(route.Written().Span), check)
}

// judgeTable takes one that the query names itself. A view over a table that is to be avoided may be the very way to use it.
func (q *query) judgeTable(t *catalog.Table) rule.Verdict {
	var spans []shape.Span
	for _, b := range q.Blocks {
		for _, s := range lists.Filter(b.From, func(s *shape.Source) bool { return q.tableOf(s) == t }) {
			spans = append(spans, s.Span)
		}
	}
	isSeen := spans != nil
	if !isSeen {
		spans = []shape.Span{{}}
	}
	return rule.Each(q.conventionsOf(t), func(c *catalog.Convention) rule.Verdict {
		switch {
		case c.Avoid:
			q.record(c, api.ConventionBroken)
			return rule.Found(rule.Finding{
				At: spans[0], Also: spans[1:],
				Message: rule.Say("%s should not be used, by the convention %s (%s)", rule.Name(t.String()), rule.Name(c.Name), reasonOf(c)),
				Hint:    rule.Say("Query the table that has taken its place."),
			})
		case !isSeen:
			return doubt.CannotFollow("how it reads " + t.String())
		default:
			return rule.Clear
		}
	})
}

func reasonOf(c *catalog.Convention) rule.Name {
	return rule.Name(strings.TrimRight(c.Reason, ".。 \n"))
}

func (q *query) record(c *catalog.Convention, outcome string) {
	q.Outcome.Conventions = append(q.Outcome.Conventions, api.CountedConvention{Name: c.Name, Reason: c.Reason, Outcome: outcome})
}

// judge takes all the places that one convention holds for.
func (q *query) judge(places []*place) (verdict rule.Verdict) {
	c := places[0].convention
	if slices.ContainsFunc(places, func(p *place) bool { return p.convention.IsWithheld }) {
		return rule.Unchecked(withheld)
	}
	for _, p := range places {
		verdict = rule.All(verdict, q.about(p.route, p.examine))
	}
	aside := with(places, setAside)
	places = slices.DeleteFunc(places, func(p *place) bool { return slices.ContainsFunc(aside, p.isWholeOf) })
	unsure := with(places, mayCount)
	for _, p := range with(places, counts) {
		verdict = rule.All(verdict, rule.Found(p.finding()))
	}
	if unsure != nil {
		verdict = rule.All(verdict, q.About(shape.Span{}, func() rule.Verdict { return q.compareWithout(unsure) }))
	}
	switch {
	case verdict.Found != nil:
		q.record(c, api.ConventionBroken)
		q.Outcome.Conforming = func() string { return q.without(slices.Concat(with(places, counts), unsure)) }
	case verdict.Unchecked != nil:
		q.record(c, api.ConventionOpen)
	case aside == nil && slices.ContainsFunc(places, (*place).isKnownToReaders):
		q.record(c, api.ConventionMet)
	case slices.ContainsFunc(aside, (*place).isShown):
		q.record(c, api.ConventionSetAside)
	}
	return verdict
}

func with(places []*place, s standing) []*place {
	return lists.Filter(places, func(p *place) bool { return p.standing == s })
}
