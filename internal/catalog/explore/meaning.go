package explore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/catalog/search"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/knowledge/guide"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
)

// A reply has about termBytes of terms, and mostExamples.
const termBytes, mostExamples = 4000, 3

// termsFor returns all the terms while they are few. Of many, it returns those that a search names or, for no search, the first.
func termsFor(terms map[string]string, text string) map[string]string {
	words, chosen, size := search.Words(text), map[string]string{}, 0
	for term, meaning := range terms {
		size += len(term) + len(meaning)
	}
	if size <= termBytes {
		return maps.Clone(terms)
	}
	room := termBytes
	for _, term := range slices.Sorted(maps.Keys(terms)) {
		share, _ := search.Share(words, term)
		if (share >= 0.5 || len(words) == 0) && room > 0 {
			chosen[term], room = terms[term], room-len(term)-len(terms[term])
		}
	}
	return chosen
}

// addGuide reads the caller's guides anew, so that an edit holds at once.
func addGuide(run *caller.Run, text string, list *api.TableList) {
	principal, _ := run.Catalog.Principal(run.Grantee())
	g, err := guide.Read(run.Catalog.Rules().GuidesOf(principal.Role)...)
	switch {
	case err == nil:
		list.Guide = g.For(text)
	case run.Principal == "":
		warn(list, fault.From(err))
	default: // it names a path
		warn(list, fault.New(fault.InvalidConfig, "the company's guide to this data cannot be read").WithHint("Tell the operator."))
	}
}

// zoneOf is the zone that the queries of some sources run in or, if they differ, the setting.
func (e Explorer) zoneOf(views []*catalog.View) string {
	zones := lists.Union(nil, lists.Map(views, (*catalog.View).Zone)...)
	if len(zones) == 1 {
		return zones[0]
	}
	return cmp.Or(e.Zone, timezone.UTC)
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
			e.Source, e.Value = views[i].Source.Name, "" // which may be that of another grant
			chosen = append(chosen, e)
		}
	}
	return chosen
}

// avoidedLast lets the tables that should not be used be the first to lose their details in a long list.
func avoidedLast(rules catalog.Rules, all []*candidate) []*candidate {
	avoided := map[string]bool{}
	for _, c := range rules.Conventions {
		avoided[c.Table] = avoided[c.Table] || c.Avoid
	}
	last := lists.Filter(all, func(c *candidate) bool { return avoided[c.table.String()] })
	return append(lists.Without(all, last...), last...)
}
