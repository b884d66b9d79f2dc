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
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Explorer has the settings of a list of tables.
type Explorer struct {
	Timeout time.Duration
	// Samples is how many values of each column are shown. With none, no value is searched either.
	Samples int
}

const (
	// namesBeyondLimit is how many tables a list names without describing them.
	namesBeyondLimit = 200
	// usualColumns is how many columns a table may have, on average, to count as one towards a limit.
	usualColumns = 20
	// detailsTime bounds the queries for samples, counts and keys. Tables that come after it go without.
	detailsTime = 5 * time.Second
)

var listTables = caller.NewAction("list_tables", caller.Looks)

// Tables describes the tables that match a request, best first.
func (e Explorer) Tables(ctx context.Context, run *caller.Run, request api.TablesRequest) (*api.TableList, error) {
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
		list := &api.TableList{Tables: []api.Table{}, Warnings: []fault.Warning{}}
		matches, views, err := e.gather(timed, run, sources, list)
		if err != nil {
			return nil, err
		}
		rules, limit := run.Catalog.Rules(), cmp.Or(max(request.Limit, 0), math.MaxInt32)
		if strings.TrimSpace(request.Search) != "" {
			var fit int
			matches, fit = e.search(timed, rules, matches, request.Search, list)
			limit = min(limit, fit)
		}
		list.Terms, list.Examples = termsFor(rules.Terms, request.Search), examplesFor(timed, rules.Examples, views, request.Search)
		passed := min(max(request.Offset, 0), len(matches))
		e.describeAll(timed, rules, matches[passed:], limit, list)
		list.Total += passed
		return list, ctx.Err()
	})
}

func chosenSources(run *caller.Run, name string) ([]*catalog.Source, error) {
	if sources := run.Sources(); name == "" && len(sources) > 0 {
		return sources, nil
	}
	source, err := run.FindSource(name)
	return []*catalog.Source{source}, err
}

func (e Explorer) describeAll(ctx context.Context, rules catalog.Rules, matches []*candidate, limit int, list *api.TableList) {
	ctx, cancel := context.WithTimeout(ctx, detailsTime)
	defer cancel()
	list.Total = len(matches)
	columns := 0
	for i, m := range matches {
		columns += len(m.table.Columns)
		fits := i == 0 || i < limit && columns <= limit*usualColumns
		if !fits {
			if len(list.More) < namesBeyondLimit {
				list.More = append(list.More, m.table.String())
			}
			continue
		}
		if failure := m.view.Try(ctx, m.table); failure != nil {
			warn(list, failure)
			list.Total--
			continue
		}
		list.Tables = append(list.Tables, e.describe(ctx, rules, m.view, m.table))
		list.Warnings = lists.Union(list.Warnings, m.table.Warnings...)
	}
}

func warn(l *api.TableList, failure *fault.Error) {
	warning := fault.Warning{Code: string(failure.Code), Message: strings.TrimSuffix(failure.Message+". "+failure.Hint, ". ")}
	l.Warnings = lists.Union(l.Warnings, warning)
}
