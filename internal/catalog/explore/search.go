package explore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/catalog/search"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

const (
	longestSearch = 4000
	// bestMatches is how many tables a search describes, if they score at least fitting of the best.
	// Others are named if they score worthNaming of it.
	bestMatches, fitting, worthNaming = 8, 0.3, 0.15
	// valuesTime bounds the reading of profiles for one search. What has been read is kept for the next, for valuesAge.
	valuesTime, valuesAge = 3 * time.Second, 10 * time.Minute
	mostValues            = 12
)

// candidate is a table that may be queried.
type candidate struct {
	view  *catalog.View
	table *catalog.Table
	// values are those of its stored values that the search names.
	values []named
}

// named is a stored value that a search names.
type named struct {
	api.StoredValue
	sureness float64
}

// surest returns the first few.
func surest(values []named, few int) []named {
	slices.SortStableFunc(values, func(a, b named) int { return cmp.Compare(b.sureness, a.sureness) })
	return values[:min(len(values), few)]
}

// search returns the tables that match, best first, and how many of them fit well enough to be described.
func (e Explorer) search(ctx context.Context, rules catalog.Rules, all []*candidate, text string, list *api.TableList) (matches []*candidate, fit int) {
	rank := func() []search.Match {
		return search.Rank(text, lists.Map(all, func(c *candidate) search.Table { return c.searchable(rules) }))
	}
	if e.Samples > 0 {
		likely := lists.Map(rank(), func(m search.Match) *candidate { return all[m.Index] })
		findValues(ctx, search.NewPhrase(text), slices.Concat(likely, all), list)
	}
	ranked := rank()
	var values []named
	for _, m := range ranked {
		if m.Score < worthNaming*ranked[0].Score {
			break
		}
		matches = append(matches, all[m.Index])
		if m.Score >= fitting*ranked[0].Score && fit < bestMatches {
			fit++
			values = append(values, all[m.Index].values...)
		}
	}
	list.Values = lists.Map(surest(values, mostValues), func(v named) api.StoredValue { return v.StoredValue })
	return matches, fit
}

func (c *candidate) searchable(rules catalog.Rules) search.Table {
	t := search.Table{Group: c.view.Source.Name, Names: append([]string{c.table.String()}, c.table.Synonyms...), About: []string{c.table.Comments[""]}}
	for _, column := range c.table.Columns {
		t.Columns, t.About = append(t.Columns, column.Name), append(t.About, c.table.Comments[column.Name])
	}
	t.About = append(t.About, c.view.LeftOutOf(c.table)...) // which has its title
	for _, id := range c.table.Metrics {
		t.Names, t.About = slices.Concat(t.Names, []string{id}, rules.Metrics[id].Synonyms), append(t.About, rules.Metrics[id].Description)
	}
	t.Values = lists.Map(c.values, func(v named) string { return v.Value })
	t.Refers = lists.Map(c.view.DeclaredKeys(c.table).ForeignKeys, func(key api.ForeignKey) string { return key.Table })
	return t
}

// findValues looks through the tables' profiles, in order, for as long as it may.
func findValues(ctx context.Context, phrase search.Phrase, tables []*candidate, list *api.TableList) {
	ctx, cancel := context.WithTimeout(ctx, valuesTime)
	defer cancel()
	seen, missed := map[*candidate]bool{}, 0
	var inPart []string
	for _, c := range tables {
		if seen[c] || c.table.IsDeferred {
			continue
		}
		seen[c] = true
		profile := c.view.Profile(ctx, c.table, valuesAge)
		if profile == nil {
			missed++
			continue
		}
		c.values = c.valuesNamed(phrase, profile)
		if profile.LacksTexts() {
			inPart = append(inPart, c.table.String())
		}
	}
	if inPart != nil {
		list.Warnings = append(list.Warnings, searchedInPart(inPart))
	}
	if missed > 0 {
		message := fmt.Sprintf("the stored values of %d of the tables were not searched, for lack of time; another search goes further", missed)
		list.Warnings = append(list.Warnings, fault.Warning{Code: fault.Unchecked, Message: message})
	}
}

func searchedInPart(tables []string) fault.Warning {
	const mostNamed = 3
	names := strings.Join(tables[:min(len(tables), mostNamed)], ", ")
	if len(tables) > mostNamed {
		names += fmt.Sprintf(" and %d more", len(tables)-mostNamed)
	}
	return fault.Warning{
		Code: fault.Unchecked, Message: "the search has seen only part of the values of " + names + ", because of their size",
		Hint: "A value that it did not find may still be there. Look for it with a query.",
	}
}

// valuesNamed has up to three of each column.
func (c *candidate) valuesNamed(phrase search.Phrase, profile *catalog.Profile) (all []named) {
	for _, column := range c.table.Columns {
		known := profile.Columns[column.Name]
		if known == nil || c.table.Masks[column.Name] != "" {
			continue
		}
		var found []named
		for i, folded := range known.Folded {
			if sureness := phrase.Names(folded); folded != "" && sureness > 0 {
				value := api.StoredValue{Table: c.table.String(), Column: column.Name, Value: table.Text(known.Values[i])}
				found = append(found, named{value, sureness})
			}
		}
		all = append(all, surest(found, 3)...)
	}
	return all
}
