package publish

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/rerun"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
)

// gap is how far a column's latest date falls short of its period's end.
type gap struct {
	api.DatedColumn
	// days is that distance. usual is the longest run of days without a row that it has had again and again.
	days, usual int
	// failure is why that could not be told.
	failure error
}

// lookBack is how many days before a period's end are looked at.
const lookBack = 56

func (g gap) key() string { return g.Table + "." + g.Column }

// gapsIn measures the columns that the queries behind some results take a period of, under the caller's grant.
// Where the period is taken in another way, as in a script, it measures each date that the queries read.
func gapsIn(ctx context.Context, c *caller.Call, makers rerun.Makers, sources map[string]*cite.Source) (gaps []gap) {
	var lineage []*evidence.Artifact
	var asOf string
	for _, ref := range slices.Sorted(maps.Keys(sources)) {
		lineage, asOf = append(lineage, sources[ref].Lineage...), max(asOf, sources[ref].AsOf)
	}
	day, err := time.Parse(time.DateOnly, asOf)
	if err != nil { // it has no date
		return nil
	}
	hasPeriod := slices.ContainsFunc(lineage, func(a *evidence.Artifact) bool { return a.Dated != nil })
	for _, a := range lineage {
		columns := a.Dated
		if !hasPeriod && a.SQL != "" && !a.Sealed {
			columns = makers.Queries.DatesIn(ctx, c.Run, a)
		}
		for _, column := range columns {
			column.End = min(cmp.Or(column.End, day.AddDate(0, 0, -1).Format(time.DateOnly)), asOf)
			if !slices.ContainsFunc(gaps, func(g gap) bool { return g.DatedColumn == column }) {
				g := gap{DatedColumn: column}
				g.failure = g.measure(ctx, c, makers, a)
				gaps = append(gaps, g)
			}
		}
	}
	// Of several periods of one column, such as this week and the last, the latest shows a late load.
	return lists.Filter(gaps, func(g gap) bool {
		return !slices.ContainsFunc(gaps, func(other gap) bool { return other.key() == g.key() && other.End > g.End })
	})
}

func (g *gap) measure(ctx context.Context, c *caller.Call, makers rerun.Makers, from *evidence.Artifact) error {
	end, err := time.Parse(time.DateOnly, g.End)
	if err != nil {
		return err
	}
	name, err := c.SourceOf(from)
	if err != nil {
		return err
	}
	days, err := makers.Queries.DaysWithRows(ctx, c.Run, name, g.DatedColumn, end.AddDate(0, 0, -lookBack), end)
	if err != nil {
		return err
	}
	between := func(earlier, later time.Time) int { return int(later.Sub(earlier).Hours() / 24) }
	g.days = lookBack + 1
	const recurs = 3
	pauses := make([]int, recurs)
	for i, day := range days {
		g.days = between(day, end)
		if i > 0 {
			pauses = append(pauses, between(days[i-1], day)-1)
		}
	}
	slices.Sort(pauses)
	g.usual = pauses[len(pauses)-recurs]
	return nil
}

func shortfallsOf(gaps []gap) (shortfalls map[string]int) {
	for _, g := range gaps {
		if shortfalls == nil {
			shortfalls = map[string]int{}
		}
		if g.failure == nil {
			shortfalls[g.key()] = g.days
		}
	}
	return shortfalls
}

// lateness says why each column looks as if its load were late. A quiet spell that it has had lately, such as a weekend, does not.
func lateness(gaps []gap, before map[string]int) (reasons []string) {
	for _, g := range gaps {
		switch last := before[g.key()]; {
		case g.failure != nil:
			reasons = append(reasons, fmt.Sprintf("the latest date of %s could not be found: %s", g.key(), fault.From(g.failure).Message))
		case g.days > lookBack && g.days > last:
			reasons = append(reasons, fmt.Sprintf("%s has no date in the %d days up to %s", g.key(), lookBack, g.End))
		case g.days > last && g.days > g.usual:
			reasons = append(reasons, fmt.Sprintf("%s has no rows for the last %d days up to %s, where the edition before lacked %d", g.key(), g.days, g.End, last))
		}
	}
	return reasons
}
