package rules

import (
	"regexp"
	"slices"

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
		Topic: "averages of averages",
		Order: 120,
		Check: doubt.EachBlock(averagesOfAverages),
	})
}

func averagesOfAverages(p *doubt.Pass, b *shape.Block) rule.Verdict {
	return rule.Each(doubt.MeasuresOf(b), func(m doubt.Measure) rule.Verdict {
		if !m.Does(facts.Averages) || len(m.Columns) != 1 {
			return rule.Clear
		}
		return p.About(m.Written.Span, func() rule.Verdict { return averageOfAverages(p, b, m) })
	})
}

func averageOfAverages(p *doubt.Pass, b *shape.Block, m doubt.Measure) rule.Verdict {
	column := m.Columns[0].Stored()
	inner := column.Source.Inner()
	if inner == nil {
		return averageOfStored(p, b, m)
	}
	if inner.Keys == nil || !inner.RunsAlone() || !column.Definition().Has((*shape.Expr).IsAverage) {
		return rule.Clear
	}
	a := p.SeekInOutput(inner, probe.Around("min(group_size), max(group_size), count(*)", probe.OverShown(inner, "1 AS one")), nil)
	if a.Count(0) == a.Count(1) || a.IsPartial() && a.Count(1) < clearlyLarger*a.Count(0) {
		return rule.Clear
	}
	found := unequalGroups(m, a)
	if !slices.Contains(p.Blocks, inner) { // it is a definition, which is not for every reader of the result
		found.Probe = ""
	}
	return rule.Found(found)
}

// clearlyLarger is how many times the rows of another a group must have in a sample, for that not to be chance.
const clearlyLarger = 2

func weighingHint() rule.Text {
	return rule.Say("Average the rows themselves, or divide the sum of the groups' sums by the sum of their counts.")
}

// unequalGroups takes the sizes of the smallest and the largest group, and their number.
func unequalGroups(m doubt.Measure, a *probe.Answer) rule.Finding {
	message := rule.Say("%s gives equal weight to the averages of %s, which have from %s to %s", m.Written, a.Count(2).Of("group"), a.Count(0), a.Count(1).Of("row"))
	return rule.Finding{At: m.Written.Span, Probe: a.SQL, Message: a.Qualify(message), Hint: weighingHint()}
}

// averageOfStored is for averages that a stored result or a table holds. Their groups' sizes are known only from a count beside them.
func averageOfStored(p *doubt.Pass, b *shape.Block, m doubt.Measure) rule.Verdict {
	column := m.Columns[0]
	isAverage, size := storedAverage(p, column)
	switch {
	case !isAverage || !b.RunsAlone():
		return rule.Clear
	case size == nil:
		a := p.AskIn(b, probe.Around("max(n)", probe.OverGroups(b, "count(DISTINCT "+column.SQL()+") AS n")))
		if a.Count(0) < 2 {
			return rule.Clear
		}
		message := rule.Say("%s gives equal weight to the averages in %s, whatever the sizes of their groups", m.Written, doubt.LabelOf(column.Stored().Source))
		return rule.Found(rule.Finding{At: m.Written.Span, Message: message, Hint: weighingHint()})
	}
	sizes := probe.OverGroups(b, "min("+size.SQL()+") AS low, max("+size.SQL()+") AS high, count(*) AS n")
	a := p.SeekIn(b, probe.Around("min(low), max(high), sum(n)", sizes)+" WHERE low < high", probe.Counts(2))
	if a.Count(2) == 0 {
		return rule.Clear
	}
	return rule.Found(unequalGroups(m, a))
}

var (
	namesAverage = regexp.MustCompile(`(?i)(^|_)(avg|average|mean)(_|$)`)
	namesCount   = regexp.MustCompile(`(?i)(^|_)(n|num|cnt|count)(_|$)`)
)

// storedAverage goes by the record of a stored result. Of a table it goes by the names of its columns, and then needs a count.
func storedAverage(p *doubt.Pass, column *shape.Expr) (isAverage bool, size *shape.Expr) {
	stored := column.Stored()
	if stored.Source.Table == nil {
		return false, nil
	}
	recorded := p.Inputs[stored.Source.Table.Name].Columns
	originOf := func(e *shape.Expr) shape.Origin {
		if i := slices.IndexFunc(recorded, func(o shape.Origin) bool { return o.Name == e.Name }); i >= 0 {
			return recorded[i]
		}
		return shape.Origin{}
	}
	for _, output := range column.Source.Columns {
		other := column.Source.Column(output.Name)
		isNamedCount := namesCount.MatchString(other.Stored().Name) && doubt.TypeHas(other, "INT")
		if size == nil && other.Stored().Source == stored.Source && (originOf(other.Stored()).IsCount || isNamedCount) {
			size = other
		}
	}
	return originOf(stored).IsAverage || namesAverage.MatchString(stored.Name) && size != nil, size
}
