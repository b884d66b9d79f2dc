package rules

import (
	"slices"

	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// This is the part of double_counted for joined rows that are no one table's.

// countedPairs finds a count of rows that are no one table's, as when two joins each repeat the other's rows.
func countedPairs(p *doubt.Pass, b *shape.Block, m doubt.Measure) rule.Verdict {
	isSelfJoin := len(lists.Union(nil, lists.Map(b.From, (*shape.Source).Label)...)) < len(b.From)
	isCrossJoin := len(doubt.LinksOf(b)) < len(b.From)-1
	if len(b.From) < 2 || isSelfJoin || isCrossJoin { // pairs are then what is meant
		return rule.Clear
	}
	sources := p.LargestFirst(b.From)
	isNoTable := func(s *shape.Source) bool { return s.Table == nil }
	givesTheRows := func(s *shape.Source) bool { return len(p.Undetermined(b, []*shape.Source{s}, b.Keys)) == 0 }
	if slices.ContainsFunc(sources, isNoTable) || slices.ContainsFunc(sources, givesTheRows) {
		return rule.Clear
	}
	return eachIsRepeated(p, b, m, sources, func(f *doubt.FanOut) rule.Finding {
		return rule.Finding{
			Message: rule.Say("%s counts the rows of no one table, since the joins repeat them all. Each %s row is counted %s", m.Written, f.Of(), f.Told()),
			Hint:    rule.Say("Count the DISTINCT keys of the table that you mean, or aggregate each table before you join."),
		}
	})
}

// manyToMany finds a sum over the columns of two tables that each repeat the other's rows, as when an amount meets the rates of every day.
func manyToMany(p *doubt.Pass, b *shape.Block, m doubt.Measure) rule.Verdict {
	sources := p.LargestFirst(doubt.SourcesOf(m.Base()))
	joinsBoth := func(l doubt.Link) bool { return l.From.Source == sources[0] && l.To.Source == sources[1] }
	if !m.Does(facts.Sums) || len(sources) != 2 || sources[0].Label() == sources[1].Label() || !slices.ContainsFunc(doubt.LinksBothWays(b), joinsBoth) {
		return rule.Clear
	}
	for i, s := range sources {
		if !slices.Contains(p.Undetermined(b, []*shape.Source{s}, b.Keys), sources[1-i]) {
			return rule.Clear
		}
	}
	return eachIsRepeated(p, b, m, sources, func(f *doubt.FanOut) rule.Finding {
		return rule.Finding{
			Message: rule.Say("%s is over a many-to-many join, and counts each %s row %s", m.Written, f.Of(), f.Told()),
			Hint:    rule.Say("Add to the join what picks one row of %s, such as its date.", f.By),
		}
	})
}

// eachIsRepeated finds a join that repeats the rows of all of some sources. It tells of the first, which is the least likely to be.
func eachIsRepeated(p *doubt.Pass, b *shape.Block, m doubt.Measure, sources []*shape.Source, word func(*doubt.FanOut) rule.Finding) (first rule.Verdict) {
	for i, s := range sources {
		columns := lists.Filter(m.Base(), func(column *shape.Expr) bool { return column.Source == s })
		if columns == nil {
			columns = []*shape.Expr{s.Column(s.Columns[0].Name)}
		}
		verdict := p.FanOutOf(b, columns, m.Contributes(), func(f *doubt.FanOut) rule.Verdict {
			found := word(f)
			found.At, found.Probe = m.Written.Span, f.Probe
			return rule.Found(found)
		})
		if verdict.Found == nil {
			return verdict
		}
		if i == 0 {
			first = verdict
		}
	}
	return first
}
