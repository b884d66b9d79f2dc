package explore

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/caller"
	"github.com/rowseal/rowseal/internal/catalog"
)

const maxSearchWords = 64

type match struct {
	view  *catalog.View
	table *catalog.Table
	score int
}

// search returns the tables that match, best first, and notes in list what cannot be used.
func (e Explorer) search(ctx context.Context, run *caller.Run, sources []*catalog.Source, text string, list *List) (matches []match, _ error) {
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(text, ",", " ")))
	if len(words) > maxSearchWords {
		return nil, fault.New(fault.InvalidArgument, "a search may have %d words", maxSearchWords)
	}
	for _, listed := range e.listEach(ctx, run, sources) {
		if listed.err != nil && len(sources) == 1 {
			return nil, listed.err
		}
		if listed.err != nil {
			list.warn(fault.From(listed.err))
		}
		for _, t := range listed.tables {
			if t.Failure != nil {
				list.warn(t.Failure)
			} else if score := relevance(t, run.Catalog.Rules().Metrics, words); score > 0 || len(words) == 0 {
				matches = append(matches, match{listed.view, t, score})
			}
		}
		for _, failure := range listed.brokenMetrics {
			list.warn(failure)
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.score, a.score) })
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
			l.view, l.err = run.Catalog.View(ctx, source, run.Principal)
			if l.err == nil {
				l.tables, l.brokenMetrics = l.view.Tables(ctx), l.view.BrokenMetrics(ctx)
			}
		})
	}
	asking.Wait()
	return listings
}

func relevance(t *catalog.Table, metrics map[string]catalog.Metric, words []string) (score int) {
	name, about := strings.ToLower(t.String()), []string{t.Comments[""]}
	for _, column := range t.Columns {
		about = append(about, column.Name, t.Comments[column.Name])
	}
	for _, id := range t.Metrics {
		about = append(about, id, metrics[id].Description)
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
