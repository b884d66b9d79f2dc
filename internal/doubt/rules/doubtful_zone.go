package rules

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

func init() {
	All.Add(&doubt.Rule{
		Code:  fault.DoubtfulZone,
		Doc:   "a period depends on a time zone that nobody has chosen, or that the query ignores",
		Topic: "time zones",
		Order: 90,
		Check: doubtfulZone,
	})
}

// doubtfulZone stops at the first finding, since one setting mends them all.
func doubtfulZone(p *doubt.Pass) rule.Verdict {
	find := cutsOf
	if p.Driver.TypesByValue {
		find = cutsOnSQLite
	}
	for _, b := range p.Blocks {
		for _, c := range find(p, b) {
			if verdict := judgeCut(p, b, c); verdict.Found != nil {
				verdict.Found[0].Also = lists.Map(p.Blocks, doubt.Whole)
				return verdict
			}
		}
	}
	return rule.Clear
}

func judgeCut(p *doubt.Pass, b *shape.Block, c cut) rule.Verdict {
	switch {
	case p.Driver.ZoneByValue:
		return cutInOwnZone(p, c)
	case p.Driver.TypesByValue:
		return cutWithoutLocaltime(p, b, c)
	default:
		return movedByZone(p, b, c)
	}
}

// cut is an expression that puts a column of instants into periods.
type cut struct {
	at, column *shape.Expr
	// mend is set on SQLite.
	mend
}

// cutBy takes the whole condition where an expression is only compared with a fixed bound, since a row matters only if it crosses that.
func cutBy(b *shape.Block, e, column *shape.Expr) cut {
	for _, c := range b.Comparisons() {
		if c.Subject == e && len(c.Condition.Columns()) == 1 && !c.Condition.Has(shape.Of(shape.Subquery)) {
			return cut{at: c.Condition, column: column}
		}
	}
	return cut{at: e, column: column}
}

func cutsOf(p *doubt.Pass, b *shape.Block) (cuts []cut) {
	for _, e := range b.Find(func(e *shape.Expr) bool { return e.Does(facts.ReadsCalendar) || e.Is(shape.Cast, "date", "timestamp") }) {
		if i := slices.IndexFunc(e.Args, isInstant); i >= 0 && len(e.Columns()) == 1 {
			cuts = append(cuts, cutBy(b, e, e.Args[i]))
		}
	}
	for _, c := range b.Comparisons() {
		if _, isDay := c.Bound.Day(); isDay && isInstant(c.Subject) && !p.Driver.ZoneByValue {
			cuts = append(cuts, cut{at: c.Condition, column: c.Subject})
		}
	}
	return cuts
}

func isInstant(e *shape.Expr) bool {
	return doubt.TypeHas(e, "TIMESTAMP") && doubt.TypeHas(e, "WITH TIME ZONE")
}

// movedByZone asks whether a cut would differ for some row in a zone that the column was written in.
func movedByZone(p *doubt.Pass, b *shape.Block, c cut) rule.Verdict {
	h := p.HomeOf(c.column)
	var differs []string
	for _, zone := range lists.Without(p.View.Granted(h.Source.Table.Name).Zones, p.Rows.Zone) {
		there := c.at.Rewrite(func(own *shape.Expr) string {
			return "timezone(" + sqltext.QuoteString(timezone.ICU(zone)) + ", " + own.SQL() + ")"
		})
		differs = append(differs, "("+c.at.SQL()+") <> ("+there+")")
	}
	if differs == nil {
		return rule.Clear
	}
	a := countMoved(p, b, c, strings.Join(differs, " OR "))
	if a.Count(0) == 0 {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: b.Written(c.at).Span, Probe: a.SQL,
		Message: a.Qualify(rule.Say("%s is taken in %s, since no one zone is named for it; in a zone that it was written in, another period would have %s",
			h.Label(), rule.Name(p.Rows.Zone), a.Count(0).Of("row"))),
		Hint: rule.Say("Write %s AT TIME ZONE 'Europe/Berlin', with the zone that is meant. The operator can set timezone.", c.column),
	})
}

// countMoved counts the rows for which a cut differs, among those that pass the filters on other columns. For a cut of an aggregate, it counts groups.
func countMoved(p *doubt.Pass, b *shape.Block, c cut, differs string) *probe.Answer {
	if !b.RunsAlone() {
		return nil
	}
	if c.at.Has((*shape.Expr).IsAggregate) {
		return p.AskIn(b, probe.Around("count(flag)", probe.OverGroups(b, "CASE WHEN "+differs+" THEN 1 END AS flag")))
	}
	onColumn := lists.Filter(b.Where.Split("and"), func(filter *shape.Expr) bool { return filter.Has(c.column.Same) })
	return p.SeekIn(b, probe.OverRows(b, "count(*)", append(probe.Filters(b, onColumn...), differs)...), probe.Counts(0))
}

// cutInOwnZone is for an engine that passes over the session's zone, and cuts each instant in the one that it was stored with.
func cutInOwnZone(p *doubt.Pass, c cut) rule.Verdict {
	zone := rule.Name(p.View.Source.Zone())
	if zone == "" || zone == timezone.UTC {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At:      c.at.Span,
		Message: rule.Say("%s cuts %s into periods in the zone that each value was stored with, which need not be %s", rule.Name(p.Driver.Title), c.column, zone),
		Hint:    rule.Say("Write %s AT TIME ZONE '%s' in its place.", c.column, zone),
	})
}
