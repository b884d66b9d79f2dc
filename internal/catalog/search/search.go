// Package search ranks tables by how well they fit some words or a whole question. Start with [Rank].
package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/rowseal/rowseal/internal/plumbing/suggest"
)

// Table is what can be searched of a table.
type Table struct {
	// Group is the same for tables that one query can join.
	Group string
	// Names has its name, and then its synonyms.
	Names   []string
	Columns []string
	// About has its descriptions, and those of its columns and metrics.
	About []string
	// Values are those of its stored values that the search names.
	Values []string
	// Refers lists the tables that its foreign keys refer to, by their first names.
	Refers []string
}

// Match is a table's place in the list that was ranked, and its score.
type Match struct {
	Index int
	Score float64
	// Direct says that it has some of the words itself. Otherwise it only joins tables that do.
	Direct bool
}

// What a word counts for in each part of a table.
const (
	inName, inValue, inColumn, inAbout = 3.0, 2.0, 1.0, 0.6
	// oneJoinAway and twoJoinsAway are what it counts for in another table, as shares of that.
	oneJoinAway, twoJoinsAway = 0.7, 0.4
)

// Rank returns the tables that match, with those that join the best of them, best first.
// A table ranks high if it has rare words of the search, and if the tables that it joins have the rest.
func Rank(text string, tables []Table) []Match {
	hits := hitsOf(Words(text), tables)
	links := linksOf(tables)
	near := spread(hits, links, oneJoinAway)
	far := spread(near, links, twoJoinsAway/oneJoinAway)
	matches := make([]Match, len(tables))
	for i := range tables {
		matches[i] = Match{Index: i, Score: 0.6*sum(hits[i]) + sum(far[i]), Direct: sum(hits[i]) > 0}
	}
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
	const leaders = 3
	comesAlong := map[int]bool{}
	for _, m := range matches[:min(leaders, len(matches))] {
		for _, other := range links[m.Index] {
			comesAlong[other] = comesAlong[other] || m.Direct
		}
	}
	return slices.DeleteFunc(matches, func(m Match) bool { return !m.Direct && !comesAlong[m.Index] })
}

func sum(numbers []float64) (total float64) {
	for _, n := range numbers {
		total += n
	}
	return total
}

// spread gives each table, for each word, the better of its own hit and a share of its neighbours'.
func spread(hits [][]float64, links [][]int, share float64) [][]float64 {
	wider := make([][]float64, len(hits))
	for i := range hits {
		wider[i] = slices.Clone(hits[i])
		for _, other := range links[i] {
			for w, hit := range hits[other] {
				wider[i][w] = max(wider[i][w], share*hit)
			}
		}
	}
	return wider
}

// hitsOf gives what each word counts for in each table.
func hitsOf(words []string, tables []Table) [][]float64 {
	places := placesOf(words, tables)
	hits := make([][]float64, len(tables))
	for i := range hits {
		hits[i] = make([]float64, len(words))
	}
	for w, searched := range words {
		_, isKnown := places[searched]
		for word, where := range places {
			like := likeness(searched, word)
			if like == 0 && !isKnown && suggest.IsSlip(searched, word) {
				like = 0.7
			}
			for i := 0; like > 0 && i < len(where); i++ {
				hits[where[i].table][w] = max(hits[where[i].table][w], like*where[i].weight)
			}
		}
		having := 0.0
		for i := range hits {
			having += min(hits[i][w], 1)
		}
		for i := range hits {
			hits[i][w] *= math.Log(1 + float64(len(tables))/max(having, 1))
		}
	}
	return hits
}

// place is where a word stands, and what it counts for there.
type place struct {
	table  int
	weight float64
}

func placesOf(searched []string, tables []Table) map[string][]place {
	places := map[string][]place{}
	split := map[string][]string{} // many tables have the same columns
	add := func(table int, text string, weight float64) {
		if _, known := split[text]; !known {
			split[text] = Words(text)
		}
		for _, word := range split[text] {
			places[word] = append(places[word], place{table, weight})
		}
	}
	for i, t := range tables {
		for _, name := range t.Names {
			share, _ := Share(searched, name) // a name counts for more when all of it is searched for
			add(i, name, inName*(0.5+share/2))
		}
		for _, column := range t.Columns {
			add(i, column, inColumn)
		}
		for _, text := range t.About {
			add(i, text, inAbout)
		}
		for _, value := range t.Values {
			add(i, value, inValue)
		}
	}
	return places
}
