package rowseal

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/ingest"
)

// TablesRequest asks what may be queried.
type TablesRequest struct {
	// Search keeps the tables whose name, columns, descriptions or metrics contain one of its words, best match first.
	Search string `json:"search,omitempty"`
	// Source keeps the tables of one source.
	Source string `json:"source,omitempty"`
	// Limit, if above zero, is how many tables to describe, or fewer if they are wide. Some of the
	// rest are only named.
	Limit int `json:"limit,omitempty"`
}

// TableList is the tables that match a request.
type TableList struct {
	Tables []Table `json:"tables"`
	// Total counts all that match. More names the first of those that are not described.
	Total    int             `json:"total"`
	More     []string        `json:"more,omitempty"`
	Warnings []fault.Warning `json:"warnings"`
}

// Table is a table or dataset that may be queried.
type Table struct {
	Name string `json:"name"`
	// SQLName is how a query must write the name, where that differs.
	SQLName     string        `json:"sql_name,omitempty"`
	Source      string        `json:"source"`
	Dialect     string        `json:"dialect"`
	Description string        `json:"description,omitempty"`
	Columns     []TableColumn `json:"columns"`
	// RowCount may be an estimate. It is nil where a server has none, or the rows are filtered there.
	RowCount *int64 `json:"row_count,omitempty"`
	Keys
	Metrics []TableMetric `json:"metrics,omitempty"`
	File    *FileReport   `json:"file,omitempty"`
}

// TableColumn is a column of a [Table].
type TableColumn struct {
	Column
	Description string `json:"description,omitempty"`
	// Mask is hash, redact or last4, for a column whose values are masked.
	Mask    string `json:"mask,omitempty"`
	Samples []any  `json:"samples,omitempty"`
}

// TableMetric is a metric that a query of a [Table] may use, as metric('id').
type TableMetric struct {
	MetricVersion
	Expression  string `json:"expression"`
	Description string `json:"description,omitempty"`
}

type (
	// Keys is a table's PrimaryKey and ForeignKeys, and whether they were Inferred.
	Keys = catalog.Keys
	// FileReport is the Name of a table's file, and what was Inferred in reading it.
	FileReport = ingest.Report
)

const (
	maxSearchWords = 64
	// namesBeyondLimit is how many tables a list names without describing them.
	namesBeyondLimit = 200
	// usualColumns is how many columns a table may have, on average, to count as one towards a limit.
	usualColumns = 20
	// detailsTime bounds the queries for samples, counts and keys. Tables that come after it go without.
	detailsTime = 5 * time.Second
)

type tableMatch struct {
	view  *catalog.View
	table *catalog.Table
	score int
}

// ListTables describes the tables that may be queried.
func (r *Run) ListTables(ctx context.Context, request TablesRequest) (*TableList, error) {
	return logged(ctx, r, "list_tables", request, func(*call) (*TableList, error) { return r.listTables(ctx, request) })
}

func (r *Run) listTables(ctx context.Context, request TablesRequest) (*TableList, error) {
	list := &TableList{Tables: []Table{}, Warnings: []fault.Warning{}}
	for _, source := range r.sourceNames() {
		if request.Source == "" || request.Source == source {
			r.service.catalog.Loaded(ctx, r.service.catalog.Sources[source])
		}
	}
	timed, cancel := context.WithTimeout(ctx, r.service.config.SQL.Timeout)
	defer cancel()
	matches, err := r.search(timed, request, list)
	if err != nil {
		return nil, err
	}
	bounded, cancel := context.WithTimeout(timed, detailsTime)
	defer cancel()
	columns := 0
	for i, match := range matches {
		columns += len(match.table.Columns)
		fits := request.Limit <= 0 || i == 0 || i < request.Limit && columns <= request.Limit*usualColumns
		if !fits {
			if len(list.More) < namesBeyondLimit {
				list.More = append(list.More, match.table.String())
			}
			continue
		}
		if failure := match.view.Try(bounded, match.table); failure != nil {
			list.warn(failure)
			list.Total--
			continue
		}
		list.Tables = append(list.Tables, r.describe(bounded, match.view, match.table))
		list.Warnings = union(list.Warnings, match.table.Warnings)
	}
	list.Total += len(matches)
	return list, ctx.Err()
}

// search returns the tables that match, best first, and notes in list what cannot be used.
func (r *Run) search(ctx context.Context, request TablesRequest, list *TableList) (matches []tableMatch, _ error) {
	sources := r.sourceNames()
	if request.Source != "" || len(sources) == 0 {
		sources = []string{request.Source}
	}
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(request.Search, ",", " ")))
	if len(words) > maxSearchWords {
		return nil, fault.New(fault.InvalidArgument, "a search may have %d words", maxSearchWords)
	}
	for _, listed := range r.listEach(ctx, sources) {
		if failure := fault.From(listed.err); failure != nil && len(sources) == 1 {
			return nil, failure
		} else if failure != nil {
			list.warn(failure)
		}
		for _, t := range listed.tables {
			if t.Failure != nil {
				list.warn(t.Failure)
			} else if score := r.relevance(t, words); score > 0 || len(words) == 0 {
				matches = append(matches, tableMatch{listed.view, t, score})
			}
		}
		for _, failure := range listed.brokenMetrics {
			list.warn(failure)
		}
	}
	slices.SortStableFunc(matches, func(a, b tableMatch) int { return cmp.Compare(b.score, a.score) })
	return matches, nil
}

// listing is the tables of one source, or why there are none.
type listing struct {
	view          *catalog.View
	tables        []*catalog.Table
	brokenMetrics []*fault.Error
	err           error
}

// listEach asks the sources side by side. Among several, a server that is silent holds the others up only briefly.
func (r *Run) listEach(ctx context.Context, sources []string) []listing {
	listings := make([]listing, len(sources))
	var asking sync.WaitGroup
	for i, name := range sources {
		asking.Go(func() {
			l := &listings[i]
			defer settle(&l.err)
			source, err := r.source(name)
			if err != nil {
				l.err = err
				return
			}
			patience := r.service.config.SQL.Timeout
			if len(sources) > 1 {
				patience = min(patience/2, detailsTime)
			}
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			l.view, l.err = r.service.catalog.View(ctx, source, r.options.Principal)
			if l.err == nil {
				l.tables, l.brokenMetrics = l.view.Tables(ctx), l.view.BrokenMetrics(ctx)
			}
		})
	}
	asking.Wait()
	return listings
}

func (l *TableList) warn(failure *fault.Error) {
	warning := fault.Warning{Code: string(failure.Code), Message: strings.TrimSuffix(failure.Message+". "+failure.Hint, ". ")}
	l.Warnings = union(l.Warnings, []fault.Warning{warning})
}

func (r *Run) describe(ctx context.Context, view *catalog.View, t *catalog.Table) Table {
	details := view.Describe(ctx, t, *r.service.config.SQL.Samples)
	described := Table{Name: t.String(), Source: view.Source.Name, Dialect: view.Source.Dialect, Description: t.Comments[""], Keys: details.Keys, File: t.File}
	if spelled := view.Spell(t); spelled != described.Name {
		described.SQLName = spelled
	}
	if details.Rows >= 0 {
		described.RowCount = new(details.Rows)
	}
	for _, c := range t.Columns {
		described.Columns = append(described.Columns, TableColumn{Column: c, Description: t.Comments[c.Name], Mask: t.Masks[c.Name], Samples: details.Samples[c.Name]})
	}
	for _, id := range t.Metrics {
		m := r.service.config.Metrics[id]
		described.Metrics = append(described.Metrics, TableMetric{MetricVersion{MetricID: id, Version: m.Version}, m.Expression, m.Description})
	}
	return described
}

func (r *Run) relevance(t *catalog.Table, words []string) (score int) {
	name, about := strings.ToLower(t.String()), []string{t.Comments[""]}
	for _, column := range t.Columns {
		about = append(about, column.Name, t.Comments[column.Name])
	}
	for _, id := range t.Metrics {
		about = append(about, id, r.service.config.Metrics[id].Description)
	}
	rest := strings.ToLower(strings.Join(about, " "))
	for _, word := range words {
		stem := strings.TrimSuffix(word, "s") // "customers" should find Customer
		switch {
		case name == word, name == stem:
			score += 9
		case strings.Contains(name, word), len(stem) > 2 && strings.Contains(name, stem):
			score += 3
		case strings.Contains(rest, word):
			score++
		}
	}
	return score
}
