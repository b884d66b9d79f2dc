package rules

import (
	"regexp"
	"slices"

	"github.com/rowseal/rowseal/internal/catalog"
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
		if key.Stored().Source == column.Stored().Source && catalog.LooksLikeKey(key.Stored().Name) && hasOneValueFor(p, column, key) {
			return key
		}
	}
	return nil
}

// perUnit matches what is looked up for each row, and is rightly added up over them.
var perUnit = regexp.MustCompile(`(?i)price|rate|unit|单价`)

func isAmountOfUnseenView(column *shape.Expr) bool {
	s := column.Source
	return s.Table != nil && s.Table.IsDerived && s.Query == nil && !catalog.LooksLikeKey(column.Name) && !perUnit.MatchString(column.Name)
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
	isDefined := func(e *shape.Expr) bool { return e.Is(shape.Column) && e.Source.Table != nil && e.Definition() != nil }
	return rule.Each(b.Find(isDefined), func(column *shape.Expr) rule.Verdict {
		at := column.Span
		if at == (shape.Span{}) || b.MetricOf(column) != nil { // it is not written in the query
			at = column.Source.Span
		}
		return p.About(at, func() rule.Verdict { return totalsBehind(p, column, column, at) })
	})
}

// totalsBehind follows a column into the blocks that work it out. used is the view's column that the query names.
func totalsBehind(p *doubt.Pass, column, used *shape.Expr, at shape.Span) rule.Verdict {
	inner, definition := column.Source.Inner(), column.Definition()
	if inner == nil || definition == nil {
		return rule.Clear
	}
	own := rule.Each(doubt.MeasuresOf(inner), func(m doubt.Measure) rule.Verdict {
		if m.Columns == nil || !definition.Contains(m.Expr) {
			return rule.Clear
		}
		return p.FanOutOf(inner, m.Base(), m.Contributes(), func(f *doubt.FanOut) rule.Verdict {
			if isHarmless(f, inner, m) {
				return rule.Clear
			}
			view := doubt.LabelOf(used.Source)
			f.By = "a table within " + view
			return rule.Found(rule.Finding{
				At:      at,
				Message: rule.Say("%s.%s counts each underlying row %s", view, rule.Name(used.Name), f.Told()),
				Hint:    rule.Say("Work it out from the tables themselves, and tell whoever keeps %s.", view),
			})
		})
	})
	return rule.All(own, rule.Each(definition.Columns(), func(next *shape.Expr) rule.Verdict { return totalsBehind(p, next, used, at) }))
}
