package rules

import (
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:  fault.AverageOfAverages,
		Doc:   "groups of unequal size were averaged as equals",
		Topic: "groups",
		Order: 120,
		Check: doubt.EachBlock(averagesOfAverages),
	})
}

func averagesOfAverages(p *doubt.Pass, b *shape.Block) rule.Verdict {
	return rule.Each(doubt.MeasuresOf(b), func(m doubt.Measure) rule.Verdict { return averageOfAverages(p, m) })
}

func isAverage(e *shape.Expr) bool {
	isRate := e.Is(shape.Operator, "/") && e.Args[0].Has((*shape.Expr).IsMeasure) && e.Args[1].Has(shape.Of(shape.Call, "count"))
	return isRate || e.IsAggregate() && e.Does(facts.Averages)
}

func averageOfAverages(p *doubt.Pass, m doubt.Measure) rule.Verdict {
	if !m.Does(facts.Averages) || len(m.Columns) != 1 {
		return rule.Clear
	}
	column := m.Columns[0]
	inDataset := column.Source.Table != nil
	for column.Definition().Is(shape.Column) {
		column = column.Definition()
		inDataset = inDataset || column.Source.Table != nil
	}
	inner := column.Source.Inner()
	if inner == nil || inner.Keys == nil || !inner.RunsAlone() || !column.Definition().Has(isAverage) {
		return rule.Clear
	}
	a := p.AskIn(inner, probe.Around("min(group_size), max(group_size), count(*)", probe.OverShown(inner, "1 AS one")))
	smallest, largest, groups := a.Count(0), a.Count(1), a.Count(2)
	if smallest == largest {
		return rule.Clear
	}
	found := rule.Finding{
		At:      m.Written.Span,
		Message: rule.Say("%s gives equal weight to the averages of %s, which have from %s to %s", m.Written, groups.Of("group"), smallest, largest.Of("row")),
		Hint:    rule.Say("Average the rows themselves, or divide the sum of the groups' sums by the sum of their counts."),
	}
	if !inDataset { // whose definition is not for every reader of the result
		found.Probe = a.SQL
	}
	return rule.Found(found)
}
