package search

import (
	"regexp"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
)

// keyEnding ends the name of a column that identifies something.
var keyEnding = regexp.MustCompile(`(id|key|code|编号|编码)$`)

// mostSharing is how many tables may share a key before it says nothing of which belong together.
const mostSharing = 12

// linksOf lists the tables that each one joins: by a foreign key, by a key column that both have, or
// by a column that is named after the other.
func linksOf(tables []Table) [][]int {
	links := make([][]int, len(tables))
	link := func(a, b int) {
		if a != b {
			links[a], links[b] = lists.Union(links[a], b), lists.Union(links[b], a)
		}
	}
	type name struct{ group, text string }
	byName, byEntity, byKey := map[name]int{}, map[name][]int{}, map[name][]int{}
	for i, t := range tables {
		byName[name{t.Group, t.Names[0]}] = i
		entity := name{t.Group, entityOf(t.Names[0][strings.LastIndexByte(t.Names[0], '.')+1:])}
		byEntity[entity] = append(byEntity[entity], i)
	}
	for i, t := range tables {
		for _, target := range t.Refers {
			if other, listed := byName[name{t.Group, target}]; listed {
				link(i, other)
			}
		}
		for _, column := range t.Columns {
			key := squeezed(column)
			if !keyEnding.MatchString(key) || keyEnding.FindString(key) == key {
				continue
			}
			byKey[name{t.Group, key}] = append(byKey[name{t.Group, key}], i)
			for _, other := range byEntity[name{t.Group, entityOf(column)}] {
				link(i, other)
			}
		}
	}
	for _, sharing := range byKey {
		for i := 0; i < len(sharing) && len(sharing) <= mostSharing; i++ {
			for _, other := range sharing[:i] {
				link(sharing[i], other)
			}
		}
	}
	return links
}

func squeezed(name string) string { return strings.ReplaceAll(suggest.Fold(name), " ", "") }

// entityOf is the same for categories, Category and category_id.
func entityOf(name string) string { return stem(keyEnding.ReplaceAllString(squeezed(name), "")) }
