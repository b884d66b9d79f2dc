package explore

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/derive/caller"
)

// gather returns the tables of some sources, with the views that have them. It notes in list what cannot be used.
func (e Explorer) gather(ctx context.Context, run *caller.Run, sources []*catalog.Source, list *api.TableList) (all []*candidate, views []*catalog.View, _ error) {
	var loading []string
	var deferred []*candidate
	for _, listed := range e.listEach(ctx, run, sources) {
		if listed.err != nil && len(sources) == 1 {
			return nil, nil, listed.err
		}
		if listed.err != nil {
			warn(list, fault.From(listed.err))
			continue
		}
		views = append(views, listed.view)
		files, told := listed.view.ListFiles()
		list.Files = append(list.Files, files...)
		for _, t := range listed.tables {
			switch {
			case t.IsDeferred:
				deferred = append(deferred, &candidate{view: listed.view, table: t})
			case told[t.String()]:
			case t.Failure == nil:
				all = append(all, &candidate{view: listed.view, table: t})
			case t.Failure.Code == fault.Busy:
				loading = append(loading, t.String())
			default:
				warn(list, t.Failure)
			}
		}
		for _, failure := range listed.brokenMetrics {
			warn(list, failure)
		}
	}
	if loading != nil && all == nil {
		return nil, nil, stillLoading(loading)
	}
	if loading != nil {
		warn(list, stillLoading(loading))
	}
	return append(all, deferred...), views, nil
}

func stillLoading(tables []string) *fault.Error {
	const mostNamed = 20
	named := strings.Join(tables[:min(len(tables), mostNamed)], ", ")
	if len(tables) > mostNamed {
		named += fmt.Sprintf(" and %d more", len(tables)-mostNamed)
	}
	return fault.New(fault.Busy, "these tables are still being loaded: %s", named).
		WithHint("List the tables again later. A query waits only for its own.")
}

// listing is the tables of one source, or why there are none.
type listing struct {
	view          *catalog.View
	tables        []*catalog.Table
	brokenMetrics []*fault.Error
	err           error
}

// listEach asks the sources side by side. Among several, a server that is silent holds the others up only briefly.
func (e Explorer) listEach(ctx context.Context, run *caller.Run, sources []*catalog.Source) []listing {
	patience := e.Timeout
	if len(sources) > 1 {
		patience = min(patience/2, detailsTime)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	listings := make([]listing, len(sources))
	var asking sync.WaitGroup
	for i, source := range sources {
		asking.Go(func() {
			l := &listings[i]
			defer caller.Settle(&l.err)
			l.view, l.err = run.Catalog.View(ctx, source, run.Grantee())
			if l.err != nil {
				return
			}
			tables := l.view.Tables
			if e.withMembers {
				tables = l.view.TablesWithMembers
			}
			l.tables, l.brokenMetrics = tables(ctx), l.view.BrokenMetrics(ctx)
		})
	}
	asking.Wait()
	return listings
}
