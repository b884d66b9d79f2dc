package replay

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// Reading is what is known of the query that was made again.
type Reading struct {
	// Written is the caller's text, and Sent is that with its datasets, filters and metrics written out.
	Written, Sent *shape.Statement
	Functions     *facts.Functions
	// Views are those that it reads. They may add floats up unseen, and a record has the definitions only of those beneath a metric.
	Views []string
}

func (r Reading) addsFloats() bool {
	adds := func(name string) bool {
		return r.Functions.IsMeasure(name) && !facts.Counts.Of(name) || facts.AggregatesList.Of(name)
	}
	return r.Views != nil || facts.Called(r.Sent.Text, adds) != nil
}

func (r Reading) dependsOnOrder() bool {
	isLimited := slices.ContainsFunc(r.Written.Blocks, func(b *shape.Block) bool { return b.Query.Limit != 0 })
	return isLimited || facts.Called(r.Written.Text, facts.DependsOnOrder.Of) != nil
}

func (r Reading) readsCalendar() bool {
	cuts := func(e *shape.Expr) bool { return e.Does(facts.ReadsCalendar) || e.Is(shape.Cast, "date") }
	return slices.ContainsFunc(r.Written.Blocks, func(b *shape.Block) bool { return b.Find(cuts) != nil })
}

// Query compares a query's stored rows with those that it gives now.
func Query(was, now *evidence.Record, before, after *table.Table, query Reading) (v Verdict) {
	if words := facts.ClockReads(query.Sent.Text); words != nil {
		v.note("the query reads the clock (%s), so its result can change while the data does not", strings.Join(words, ", "))
	}
	random := facts.Called(query.Sent.Text, facts.IsRandom.Of)
	if query.Sent.IsSampled() {
		random = append(random, "a sample")
	}
	if random != nil {
		v.note("the query uses randomness (%s), so its result can change while the data does not", strings.Join(random, ", "))
	}
	var causes Verdict
	causes.explain(was, now, query)
	changedViews := viewsChanged(was, now)
	for _, id := range changedViews {
		v.note("a view or a dataset beneath the metric %s is not defined as it was", id)
	}
	if query.Views != nil && changedViews == nil {
		causes.note("it reads the view %s, whose definition may have changed as well as the data", strings.Join(query.Views, ", "))
	}
	changed := "the result has changed"
	if v.Notes == nil && causes.Notes == nil {
		changed = "the data has changed"
	}
	if was.Truncated {
		after = after.Head(before.Len())
		v.note("the result was cut at a cap, so only its first %d rows were compared", before.Len())
	}
	sameNames := slices.EqualFunc(was.Columns, now.Columns, func(a, b table.Column) bool { return a.Name == b.Name })
	if !slices.Equal(was.Columns, now.Columns) {
		v.differ("the columns were %v, and are now %v", was.Columns, now.Columns)
	}
	if sameNames {
		after = after.Like(before)
		switch d := table.Compare(before, after, query.addsFloats()); {
		case len(d.Lost)+len(d.Gained) > 0:
			v.differ("%s: %d of the %d stored rows are gone or different, and %d of today's %d are new or different",
				changed, len(d.Lost), before.Len(), len(d.Gained), after.Len())
			v.show("stored", before, d.Lost)
			if slices.Equal(was.Reads, now.Reads) { // or today's rows may be beyond what the reader of the stored ones may see
				v.show("today", after, d.Gained)
			}
		case d.Rounded:
			v.note("some floats differ in their last digits, as sums do when they are added in another order")
		}
	}
	if now.Truncated && !was.Truncated && v.Differences == nil {
		v.differ("%s: there are more rows now", changed)
	}
	if v.Differences != nil {
		v.Notes = append(v.Notes, causes.Notes...)
	}
	return v
}

// viewsChanged returns the metrics whose record has other definitions beneath them than they have now.
func viewsChanged(was, now *evidence.Record) []string {
	return lists.Filter(slices.Sorted(maps.Keys(was.Beneath)), func(id string) bool { return !slices.Equal(was.Beneath[id], now.Beneath[id]) })
}

// mostShown is how many rows of each side are quoted.
const mostShown = 3

func (v *Verdict) show(side string, t *table.Table, rows []int) {
	for _, i := range rows[:min(len(rows), mostShown)] {
		v.differ("%s: %.300s", side, jsontext.Of(t.Row(i)))
	}
}

func (v *Verdict) explain(was, now *evidence.Record, query Reading) {
	if was.Timezone != "" && was.Timezone != now.Timezone {
		v.note("the time zone was %s, and is now %s", was.Timezone, cmp.Or(now.Timezone, "the server's own"))
	}
	if was.Timezone == "" && now.Timezone != "" && query.readsCalendar() {
		v.note("its record has no time zone, and it may have run in another than %s", now.Timezone)
	}
	if !query.Written.IsSorted() && (was.Truncated || query.dependsOnOrder()) {
		v.note("the query has no ORDER BY, and its result depends on the order in which the engine finds the rows")
	}
	if !slices.Equal(was.Files, now.Files) {
		v.note("the files are not as they were")
	}
	if was.Engine != now.Engine {
		v.note("the engine was %s, and is now %s", was.Engine, now.Engine)
	}
	if !slices.Equal(was.MetricContext, now.MetricContext) {
		v.note("the metrics were %v, and are now %v", was.MetricContext, now.MetricContext)
	}
	if len(was.Reads) > 0 && was.Reads[0].SourceID != now.Reads[0].SourceID {
		v.note("the source %s is not at the place where it was", now.Source)
	} else if was.Reading == nil && !slices.Equal(was.Reads, now.Reads) {
		v.note("a dataset or a grant is not defined as it was")
	}
}
