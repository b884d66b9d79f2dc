package rules

import (
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:  fault.DoubleCounted,
		Doc:   "a total is over rows that a join repeats",
		Topic: "rows counted twice",
		Order: 40,
		Check: doubleCounting,
	})
}

// doubleCounting finds a measure over rows that a join repeats within a group, which is known as fan-out.
func doubleCounting(p *doubt.Pass) rule.Verdict {
	verdict := doubt.EachBlock(doubleCountingIn)(p)
	if p.IsPivoted() && p.HasJoin() {
		return rule.All(verdict, doubt.CannotFollow("PIVOT"))
	}
	return verdict
}

func doubleCountingIn(p *doubt.Pass, b *shape.Block) rule.Verdict {
	sums := b.Find(func(e *shape.Expr) bool { return len(e.Args) == 1 && (e.Does(facts.Sums) || e.Does(facts.Averages)) })
	return rule.All(
		p.EachExpr(b, sums, func(e *shape.Expr) rule.Verdict { return rule.All(windowSum(p, b, e), distinctSum(p, b, e)) }),
		rule.Each(doubt.MeasuresOf(b), func(m doubt.Measure) rule.Verdict {
			return p.About(m.Written.Span, func() rule.Verdict { return repeatedMeasure(p, b, m) })
		}),
		totalsOfViews(p, b),
	)
}

func repeatedMeasure(p *doubt.Pass, b *shape.Block, m doubt.Measure) rule.Verdict {
	if m.Columns == nil {
		if unread := (&shape.Expr{Args: m.Aggregated()}).Find(shape.IsUnread); unread != nil && b.HasJoin() {
			return doubt.CannotFollow(m.String())
		}
		return countedPairs(p, b, m)
	}
	if hasOneRowToAGroup(p, b, m) {
		return repeatedAlready(p, b, m)
	}
	return rule.All(repeatedAlready(p, b, m), manyToMany(p, b, m), p.FanOutOf(b, m.Base(), m.Contributes(), func(f *doubt.FanOut) rule.Verdict {
		if isHarmless(f, b, m) {
			return rule.Clear
		}
		hint := rule.Say("Aggregate %s first and join that, test for it with EXISTS, or use one of its own columns.", f.By)
		if f.Within != "" {
			hint = rule.Say("%s has it on several rows. Take it from its own table, or keep one row for each key first with SELECT DISTINCT.", f.Within)
		} else if m.Is(shape.Call, "count") {
			hint = rule.Say("Write count(DISTINCT …) to count %s, or count(*) to count the joined rows.", f.Of())
		}
		message := rule.Say("%s counts each %s row %s", m.Written, f.Of(), f.Told())
		return rule.Found(rule.Finding{At: m.Written.Span, Probe: f.Probe, Message: message, Hint: hint})
	}))
}

// hasOneRowToAGroup reports whether a count or an average is grouped by the key of its own table, so that repeats do no harm.
func hasOneRowToAGroup(p *doubt.Pass, b *shape.Block, m doubt.Measure) bool {
	s := m.Columns[0].Source
	isOwn := len(doubt.SourcesOf(m.Columns)) == 1 && s.Query == nil && b.Keys != nil
	return isOwn && (m.Is(shape.Call, "count") || m.Does(facts.Averages)) && p.IsDeclaredUnique(s, doubt.NamesIn(s, b.Keys))
}

// aboutOneEach is the most rows to a group, on average, at which a group still stands for one row. A few may be namesakes.
const aboutOneEach = 1.5

func isHarmless(f *doubt.FanOut, b *shape.Block, m doubt.Measure) bool {
	if !m.Is(shape.Call, "count") {
		return f.IsEven && (m.Does(facts.Averages) || m.Does(facts.IgnoresEvenRepeats))
	}
	// With a group for each row, a count is meant to count that row's partners.
	isOwn := func(key *shape.Expr) bool { return slices.Contains(doubt.SourcesOf(m.Columns), key.Source) }
	return slices.ContainsFunc(b.Keys, isOwn) && float64(f.Own)/float64(f.Groups) < aboutOneEach
}

// windowSum is for a sum over each partition of the joined rows.
func windowSum(p *doubt.Pass, b *shape.Block, e *shape.Expr) rule.Verdict {
	columns := doubt.ValueColumns(e.Args[0])
	if !e.Window || !e.Does(facts.Sums) || b.Grouped || columns == nil {
		return rule.Clear
	}
	partitioned := *b
	partitioned.Keys = e.Extras // its keys of order too, so that only rows that it cannot tell apart count
	return p.FanOutOf(&partitioned, columns, nil, func(f *doubt.FanOut) rule.Verdict {
		return rule.Found(rule.Finding{
			At: e.Span, Probe: f.Probe,
			Message: rule.Say("%s counts each %s row %s", e, f.Of(), f.Told()),
			Hint:    rule.Say("Sum before the join to %s.", f.By),
		})
	})
}

// distinctSum finds sum(DISTINCT …) as a cure for a join's repeats. It also drops rows that merely have the same value.
func distinctSum(p *doubt.Pass, b *shape.Block, e *shape.Expr) rule.Verdict {
	value := e.Args[0]
	columns := doubt.ValueColumns(value)
	if !e.Distinct || e.Window || columns == nil || len(b.From) < 2 {
		return rule.Clear
	}
	byValue := *b
	byValue.Keys = append(slices.Clip(b.Keys), value)
	return p.FanOutOf(&byValue, columns, []string{"(" + value.SQL() + ") IS NOT NULL"}, func(f *doubt.FanOut) rule.Verdict {
		if f.Groups >= f.Own {
			return rule.Clear
		}
		return rule.Found(rule.Finding{
			At: e.Span, Probe: f.Probe,
			Message: f.Qualify(rule.Say("%s undoes the repeats of the join to %s, but also merges rows with equal values: it takes %s for %s of %s",
				e, f.By, f.Groups.Of("value"), f.Own.Of("row"), f.Of())),
			Hint: rule.Say("Leave DISTINCT out, and aggregate %s first or test for it with EXISTS.", f.By),
		})
	})
}
