package web

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/evidence/browse"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/server/auth"
	"github.com/rowseal/rowseal/internal/server/metrics"
)

// period is one that can be chosen, with the number of bars in its charts.
type period struct {
	Name, Label string
	length      time.Duration
	bars        int
}

const day = 24 * time.Hour

var periods = []period{{"day", "24 hours", day, 24}, {"hour", "1 hour", time.Hour, 12}, {"week", "7 days", 7 * day, 28}, {"month", "30 days", 30 * day, 30}}

type operationsView struct {
	*metrics.Period
	Periods       []period
	Chosen        string
	Rates, Doubts []series
	Broken        *fault.Error
	Deliveries    []rowseal.Delivery
}

// series is a figure, with a bar for each part of the period. Each is from 0 to 100, where the highest is 100.
type series struct {
	Name, About string
	metrics.Rate
	Bars []int
}

func barsOf(parts []metrics.Counts, value func(metrics.Counts) float64) []int {
	values := lists.Map(parts, value)
	highest := max(slices.Max(values), math.SmallestNonzeroFloat64)
	return lists.Map(values, func(value float64) int { return int(math.Ceil(100 * value / highest)) })
}

var rates = []struct {
	name, about string
	of          func(metrics.Counts) metrics.Rate
}{
	{"Retries", "queries and scripts had a mistake to correct", func(c metrics.Counts) metrics.Rate { return c.Retry }},
	{"Timeouts", "ran out of time", func(c metrics.Counts) metrics.Rate { return c.Timeout }},
	{"Memory failures", "ran out of memory", func(c metrics.Counts) metrics.Rate { return c.Memory }},
	{"Total mismatches", "checked totals did not add up", func(c metrics.Counts) metrics.Rate { return c.Mismatch }},
}

// audited reports whether the calls on a source count for the caller. A source that has moved has a new ID, and the earlier one counts too.
func audited(r *http.Request, store *evidence.Store) func(sourceID string) bool {
	caller, known := auth.From(r), map[string]bool{}
	for _, id := range caller.Run().SourceIDs() {
		known[id] = true
	}
	return func(id string) bool {
		if _, isKnown := known[id]; !isKnown {
			known[id] = caller.Options.Principal == "" || browse.HasAudited(r.Context(), store, caller.Options.Principal, id)
		}
		return known[id]
	}
}

func operations(g *auth.Gate) builder {
	return func(r *http.Request) (page, error) {
		caller := auth.From(r)
		if err := caller.MayAudit(r); err != nil {
			return page{}, err
		}
		store, err := caller.Generation.Store.Value.Get(r.Context())
		if err != nil {
			return page{}, err
		}
		chosen := periods[max(slices.IndexFunc(periods, func(p period) bool { return p.Name == r.FormValue("period") }), 0)]
		view := operationsView{Chosen: chosen.Name, Broken: g.Broken()}
		view.Periods = slices.SortedFunc(slices.Values(periods), func(a, b period) int { return cmp.Compare(a.length, b.length) })
		view.Period, err = metrics.FromLog(r.Context(), store, audited(r, store), chosen.length, chosen.bars)
		if err != nil {
			return page{}, err
		}
		if len(caller.Generation.Config().Schedules) > 0 {
			list, err := caller.Run().ListDeliveries(r.Context())
			if err != nil {
				return page{}, err
			}
			view.Deliveries = list.Deliveries
		}
		for _, rate := range rates {
			bars := barsOf(view.Parts, func(c metrics.Counts) float64 { return rate.of(c).Ratio() })
			view.Rates = append(view.Rates, series{rate.name, rate.about, rate.of(view.Counts), bars})
		}
		for _, code := range slices.Sorted(maps.Keys(view.Counts.Doubts)) {
			bars := barsOf(view.Parts, func(c metrics.Counts) float64 { return float64(c.Doubts[code]) })
			view.Doubts = append(view.Doubts, series{Name: code, Rate: metrics.Rate{Count: view.Counts.Doubts[code]}, Bars: bars})
		}
		return page{name: "operations", Title: "Operations", Section: "operations", Data: view}, nil
	}
}
