package explore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/catalog/search"
)

// A reply has this many terms and examples at most.
const mostTerms, mostExamples = 20, 3

// termsFor returns the terms that a search names or, for no search, the first of all.
func termsFor(terms map[string]string, text string) map[string]string {
	words, chosen := search.Words(text), map[string]string{}
	for _, term := range slices.Sorted(maps.Keys(terms)) {
		share, _ := search.Share(words, term)
		if (share >= 0.5 || len(words) == 0) && len(chosen) < mostTerms {
			chosen[term] = terms[term]
		}
	}
	return chosen
}

// examplesFor returns the examples that fit a search best, of those that the caller could run.
func examplesFor(ctx context.Context, examples []api.Example, views []*catalog.View, text string) (chosen []api.Example) {
	words := search.Words(text)
	fit := func(e api.Example) float64 {
		share, found := search.Share(words, e.Question)
		return max(share, float64(found)/float64(max(len(words), 1)))
	}
	for _, e := range slices.SortedStableFunc(slices.Values(examples), func(a, b api.Example) int { return cmp.Compare(fit(b), fit(a)) }) {
		if len(words) > 0 && fit(e) < 0.5 || len(chosen) == mostExamples {
			break
		}
		admits := func(v *catalog.View) bool {
			return (e.Source == "" || e.Source == v.Source.Name) && v.Admits(ctx, e.SQL)
		}
		if i := slices.IndexFunc(views, admits); i >= 0 {
			e.Source = views[i].Source.Name
			chosen = append(chosen, e)
		}
	}
	return chosen
}
