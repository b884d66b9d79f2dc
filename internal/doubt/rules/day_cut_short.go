package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:  fault.DayCutShort,
		Doc:   "a date as an upper bound leaves out that day's later times",
		Topic: "the ends of days",
		Order: 80,
		Check: doubt.EachBlock(daysCutShort),
	})
}

func daysCutShort(p *doubt.Pass, b *shape.Block) rule.Verdict {
	return rule.Each(b.Comparisons(), func(c shape.Comparison) rule.Verdict {
		return p.About(c.Condition.Span, func() rule.Verdict { return dayCutShort(p, b, c) })
	})
}

func dayCutShort(p *doubt.Pass, b *shape.Block, c shape.Comparison) rule.Verdict {
	day, isDay := c.Bound.Day()
	if !isDay || c.Operator != "<=" && c.Operator != "=" {
		return rule.Clear
	}
	column := c.Subject
	if column.Is(shape.Call, "datetime") && len(column.Args) == 1 {
		column = column.Args[0]
	}
	h := p.HomeOf(column)
	if hasNoTimes := column.Type() == "DATE" && !p.Driver.TypesByValue; h == nil || hasNoTimes {
		return rule.Clear
	}
	next := strings.Replace(c.Bound.SQL(), day.Format(time.DateOnly), day.AddDate(0, 0, 1).Format(time.DateOnly), 1)
	later := func(column string) []string { return []string{column + " > " + c.Bound.SQL(), column + " < " + next} }
	var a *probe.Answer
	if b.RunsAlone() && slices.Contains(b.Where.Split("and"), c.Condition) {
		a = p.SeekIn(b, probe.OverRows(b, "count(*)", append(probe.Filters(b, c.Condition), later(column.SQL())...)...), probe.Counts(0))
	} else {
		a = p.SeekAt(h, h.Select("count(*)", later(h.Column)...), probe.Counts(0))
	}
	if a.Count(0) == 0 {
		return rule.Clear
	}
	hint := rule.Say("End with %s < %s.", column, rule.Name(next))
	if c.Operator == "=" {
		hint = rule.Say("Write %s >= %s AND %[1]s < %[3]s.", column, c.Bound, rule.Name(next))
	}
	message := rule.Say("%s leaves out %s whose %s is on that day, with a time", c.Bound, a.Count(0).Of("row"), column)
	return rule.Found(rule.Finding{At: c.Condition.Span, Probe: a.SQL, Message: a.Qualify(message), Hint: hint})
}
