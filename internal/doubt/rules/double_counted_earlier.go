package rules

import (
	"regexp"
	"slices"

	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// This is the part of double_counted for a join that was made before the query: in a stored result, or in a view.

// repeatedAlready is for a column of a stored result, or of a view that cannot be looked into, whose rows a join has repeated.
func repeatedAlready(p *doubt.Pass, b *shape.Block, m doubt.Measure) rule.Verdict {
	if len(m.Columns) > 1 || b.Correlated {
		return rule.Clear
	}
	source := m.Columns[0].Source
	key := keyOfRepeats(p, m)
	switch {
	case key == nil, !m.Does(facts.Sums) && slices.ContainsFunc(b.Keys, key.Same):
		return rule.Clear
	case b.Unsupported != "":
		return doubt.CannotFollow(b.Unsupported)
	}
	counts := "count(" + key.SQL() + ") AS joined_rows, count(DISTINCT " + key.SQL() + ") AS own_rows"
	byGroup := probe.OverRows(b, counts, slices.Concat(probe.Filters(b), m.Contributes())...) + probe.GroupBy(probe.Keys(b)...)
	a := p.SeekIn(b, probe.Around("sum(joined_rows), sum(own_rows)", byGroup), probe.Differ)
	if !probe.Differ(a) {
		return rule.Clear
	}
	name, joined, own := rule.Name(key.Name), a.Count(0), a.Count(1)
	message := rule.Say("%s counts each %s more than once: the join that made %s turned %s into %s", m.Expr, name, doubt.LabelOf(source), own.Of("row"), joined)
	if p.Inputs == nil {
		message = rule.Say("%s counts each %s more than once: %s has one %s for each, and repeats it, so that %s became %s",
			m.Expr, name, doubt.LabelOf(source), m.Columns[0], own.Of("row"), joined)
	}
	return rule.Found(rule.Finding{
		At: m.Written.Span, Probe: a.SQL, Message: a.Qualify(message),
		Hint: rule.Say("Take one row for each %s first, with SELECT DISTINCT.", name),
	})
}

// keyOfRepeats returns the column that tells apart the rows which a measure's column is really of, or nil.
func keyOfRepeats(p *doubt.Pass, m doubt.Measure) *shape.Expr {
	column := m.Columns[0]
	source := column.Source
	if source.Table != nil && p.Inputs != nil {
		if name := p.Inputs[source.Table.Name].RepeatedBy[column.Name]; name != "" {
			return source.Column(name)
		}
		return nil
	}
	if !m.Does(facts.Sums) && !m.Does(facts.Averages) || !isAmountOfUnseenView(column.Stored()) || source.Query != nil && source.Plain() == nil {
		return nil
	}
	for _, output := range source.Columns {
		key := source.Column(output.Name)
		if key.Stored().Source == column.Stored().Source && doubt.NamesIdentifier(key.Stored().Name) && hasOneValueFor(p, column, key) {
			return key
		}
	}
	return nil
}

// perUnit matches what is looked up for each row, and is rightly added up over them.
var perUnit = regexp.MustCompile(`(?i)price|rate|unit|单价`)

func isAmountOfUnseenView(column *shape.Expr) bool {
	s := column.Source
	return s.Table != nil && s.Table.IsDerived && s.Query == nil && !doubt.NamesIdentifier(column.Name) && !perUnit.MatchString(column.Name)
}

// It is no chance if this many keys each have one value on several rows, and they have this many values between them.
const leastRepeatedKeys, leastValues = 10, 3

// hasOneValueFor reports whether a view's own rows repeat a column's value wherever they repeat a key.
func hasOneValueFor(p *doubt.Pass, column, key *shape.Expr) bool {
	value, by := p.BaseOf(column), p.BaseOf(key)
	ranges := value.Select("min("+value.Column+") AS low, max("+value.Column+") AS high", by.Column+" IS NOT NULL") +
		probe.GroupBy(by.Column) + " HAVING count(" + value.Column + ") > 1"
	varies := probe.Counts(0)
	isSteady := func(a *probe.Answer) bool { return a.Count(1) >= leastRepeatedKeys && a.Count(2) >= leastValues }
	a := p.SeekAt(value, probe.Around(probe.CountIf("low <> high")+", count(*), count(DISTINCT low)", ranges),
		func(a *probe.Answer) bool { return varies(a) || isSteady(a) })
	return !varies(a) && isSteady(a)
}

// totalsOfViews tests the totals that a view or a dataset works out itself, as far as the block uses them.
func totalsOfViews(p *doubt.Pass, b *shape.Block) rule.Verdict {
	return p.EachDefinition(b, func(d doubt.Definition) rule.Verdict {
		return rule.Each(doubt.MeasuresOf(d.Block), func(m doubt.Measure) rule.Verdict {
			if m.Columns == nil || !d.Contains(m.Expr) {
				return rule.Clear
			}
			return p.FanOutOf(d.Block, m.Base(), m.Contributes(), func(f *doubt.FanOut) rule.Verdict {
				if isHarmless(f, d.Block, m) {
					return rule.Clear
				}
				return d.Found(rule.Say("counts some rows more than once, since a join within it repeats them"))
			})
		})
	})
}
