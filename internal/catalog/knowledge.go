package catalog

import (
	"context"
	"strings"

	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/catalog/rowfilter"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// PrepareChecks defines the conventions and metrics that a query will be held to. That may take turns in the
// source's queue, so call it before the query takes its own.
func (v *View) PrepareChecks(ctx context.Context, query *guard.Query) {
	for _, t := range v.Reads(query) {
		v.Conventions(ctx, t)
		if t.IsView || t.definition != nil {
			v.HidesConvention(ctx, t)
		}
	}
	if len(v.source.options.Metrics) == 0 {
		return
	}
	for _, name := range v.source.namesIn(query.Logical()) {
		v.usableMetrics(ctx, name)
	}
}

// tablesOfKnowledge names the files that a query's checks need beside its own: those that conventions look things up in,
// the families that have one, and the tables of the metrics whose names it has.
func (s *Source) tablesOfKnowledge(sql string) (names []string) {
	lexis := s.Driver.Dialect.Grammar().Lexis
	for _, c := range s.options.Conventions {
		if rowfilter.HasSubquery(sqltext.Scan(c.Require, lexis)) {
			names = append(names, s.namesIn(c.Require)...)
		}
		if name := s.bareName(c.Table); ingest.MayBeFamily(name) {
			names = append(names, name)
		}
	}
	if len(s.options.Metrics) == 0 {
		return names
	}
	for _, name := range s.namesIn(sql) {
		for _, id := range s.options.MetricsCalled(name) {
			names = append(names, s.bareName(s.options.Metrics[id].Table))
		}
	}
	return names
}

// storedFor names the tables of some names, with those beneath any dataset among them.
func (snap *snapshot) storedFor(names []string) []string {
	var entries []*entry
	for _, name := range names {
		entries = lists.Union(entries, snap.byWord[strings.ToLower(name)]...)
	}
	for i := 0; i < len(entries); i++ {
		if entries[i].dataset != nil {
			reads, _ := entries[i].reads() // one that is broken is reported when it is used
			entries = lists.Union(entries, reads...)
		}
	}
	return lists.Map(entries, (*entry).String)
}
