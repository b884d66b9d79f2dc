// Package explore tells a caller what it may query. Start with [Explorer.Tables].
package explore

import (
	"cmp"
	"context"
	"math"
	"strings"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/knowledge/calendar"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
)

// Explorer has the settings of a list of tables.
type Explorer struct {
	Timeout time.Duration
	// Samples is how many values of each column are shown. With none, no value is searched either.
	Samples int
	// Zone and FiscalYearStart are the settings for the calendar.
	Zone            string
	FiscalYearStart int
	// isBrief leaves the hint about a column to the results that use it. It is set for a model, which gets outlines.
	isBrief     bool
	withMembers bool
}

const (
	// namesBeyondLimit is how many tables a list names without describing them.
	namesBeyondLimit = 200
	// usualColumns is how many columns a table may have, on average, to count as one towards a limit.
	usualColumns = 20
	// mostOutlinedColumns is about as many names as a reply to a model has room for.
	mostOutlinedColumns = 1000
	// detailsTime bounds the queries for samples, counts and keys. Tables that come after it go without.
	detailsTime = 5 * time.Second
)

var listTables = caller.NewAction("list_tables", caller.Looks)

// Tables describes the tables that match a request, best first.
func (e Explorer) Tables(ctx context.Context, run *caller.Run, request api.TablesRequest) (*api.TableList, error) {
	e.isBrief, e.withMembers = request.Outline > 0, request.Members
	return caller.Logged(ctx, run, listTables, request, func(*caller.Call) (*api.TableList, error) {
		if len(request.Search) > longestSearch {
			return nil, fault.New(fault.InvalidArgument, "a search may have %d bytes", longestSearch)
		}
		sources, err := chosenSources(run, request.Source)
		if err != nil {
			return nil, err
		}
		for _, source := range sources {
			run.Catalog.Loaded(ctx, source)
		}
		timed, cancel := context.WithTimeout(ctx, e.Timeout)
		defer cancel()
		found, err := e.find(timed, run, sources, request)
		if err == nil && e.loadDeferred(timed, run, found) {
			found, err = e.find(timed, run, sources, request)
		}
		if err != nil {
			return nil, err
		}
		rules, list := run.Rules(), found.list
		list.Terms, list.Examples = termsFor(rules.Terms, request.Search), examplesFor(timed, rules.Examples, found.views, request.Search)
		zone, now := e.zoneOf(found.views), time.Now()
		if day, err := time.ParseInLocation(time.DateOnly+" 15", run.AsOf+" 12", cmp.Or(timezone.Load(zone), time.UTC)); err == nil {
			now = day
		}
		list.Calendar = calendar.On(now, zone, e.FiscalYearStart)
		addGuide(run, request.Search, list)
		e.describeAll(timed, rules, found)
		list.Files, list.MoreFiles = firstFiles(list.Files, request.Search, list.Tables)
		if e.Samples > 0 {
			list.Notes = notesFor(found.views, request.Search)
		}
		return list, ctx.Err()
	})
}

// found is the tables that match, from the request's offset on.
type found struct {
	list    *api.TableList
	views   []*catalog.View
	matches []*candidate
	// limit is how many of them to describe, and outline how many more to give with their columns alone.
	limit, outline int
}

func (e Explorer) find(ctx context.Context, run *caller.Run, sources []*catalog.Source, request api.TablesRequest) (f found, err error) {
	f.list = &api.TableList{Tables: []api.Table{}, Warnings: []fault.Warning{}}
	f.matches, f.views, err = e.gather(ctx, run, sources, f.list)
	if err != nil {
		return f, err
	}
	f.limit, f.outline = cmp.Or(max(request.Limit, 0), math.MaxInt32), request.Outline
	if strings.TrimSpace(request.Search) != "" {
		var fit int
		f.matches, fit = e.search(ctx, run.Catalog.Rules(), f.matches, request.Search, f.list)
		f.limit, f.outline = min(f.limit, fit), 0
	} else {
		f.matches = avoidedLast(run.Catalog.Rules(), f.matches)
	}
	if len(f.matches)-f.outline > f.limit { // among so many, a search serves better
		f.outline = 0
	}
	f.list.Total = len(f.matches)
	f.matches = f.matches[min(max(request.Offset, 0), len(f.matches)):]
	return f, nil
}

// mostLoaded is how many deferred tables one list reads.
const mostLoaded = 25

// loadDeferred reads the files of those tables that are to be described, and reports whether there were any.
func (e Explorer) loadDeferred(ctx context.Context, run *caller.Run, f found) bool {
	most, patience := mostLoaded, detailsTime
	if e.withMembers {
		most, patience = len(f.matches), e.Timeout/2
	}
	names := map[*catalog.Source][]string{}
	for _, m := range f.matches[:min(len(f.matches), f.limit, most)] {
		if m.table.IsDeferred {
			names[m.view.Source] = append(names[m.view.Source], m.table.String())
		}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for source, tables := range names {
		_, _ = run.Catalog.ViewOf(ctx, source, run.Grantee(), tables...) // one that is not ready is only named
	}
	return len(names) > 0
}

func chosenSources(run *caller.Run, name string) ([]*catalog.Source, error) {
	if sources := run.Sources(); name == "" && len(sources) > 0 {
		return sources, nil
	}
	source, err := run.FindSource(name)
	return []*catalog.Source{source}, err
}

func (e Explorer) describeAll(ctx context.Context, rules catalog.Rules, f found) {
	ctx, cancel := context.WithTimeout(ctx, detailsTime)
	defer cancel()
	list, columns := f.list, 0
	for i, m := range f.matches {
		columns += len(m.table.Columns)
		switch fits := i == 0 || i < f.limit && columns <= f.limit*usualColumns; {
		case fits && !m.table.IsDeferred:
			e.addDescribed(ctx, rules, m, list)
		case f.outline > 0 && !m.table.IsDeferred && columns <= mostOutlinedColumns:
			list.Tables, f.outline = append(list.Tables, e.outline(ctx, rules, m.view, m.table)), f.outline-1
		case len(list.More) < namesBeyondLimit:
			list.More = append(list.More, m.table.String())
		}
	}
}

func (e Explorer) addDescribed(ctx context.Context, rules catalog.Rules, m *candidate, list *api.TableList) {
	if failure := m.view.Try(ctx, m.table); failure != nil {
		warn(list, failure)
		list.Total--
		return
	}
	list.Tables = append(list.Tables, e.describe(ctx, rules, m.view, m.table, m.view.Describe(ctx, m.table)))
	list.Warnings = fault.AddWarnings(list.Warnings, m.table.Warnings...)
	if m.table.File == nil {
		list.Warnings = fault.AddWarnings(list.Warnings, lists.Map(m.view.Notices(m.table), e.warningOf)...)
	}
}

func warn(l *api.TableList, failure *fault.Error) {
	warning := fault.Warning{Code: string(failure.Code), Message: strings.TrimSuffix(failure.Message+". "+failure.Hint, ". ")}
	l.Warnings = fault.AddWarnings(l.Warnings, warning)
}
