package prose

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// countryNames gives, for each name of a country in English or Chinese, all of its names.
var countryNames = sync.OnceValue(func() map[string][]string {
	byName := map[string][]string{}
	short := map[string][]string{"US": {"USA", "US", "U.S.", "American"}, "GB": {"UK", "Britain", "British"}, "CZ": {"Czech Republic"}}
	for _, region := range language.Supported.Regions() {
		if !region.IsCountry() || region != region.Canonicalize() || region.String() == "UK" {
			continue
		}
		names := append([]string{display.English.Regions().Name(region), display.Chinese.Regions().Name(region)}, short[region.String()]...)
		for _, name := range names {
			byName[name] = names
		}
	}
	delete(byName, "")
	return byName
})

// aliasesOf returns what else a writer calls a label: a country's other names and its people's, and
// each part of a name, such as Margaret for Margaret Park. A part that another label has too is none.
func aliasesOf(label string, all map[string][]int) []string {
	if names := countryNames()[label]; names != nil {
		stem := strings.TrimRight(label, "aey")
		return append(slices.Clone(names), stem+"ian", stem+"ese", stem+"an", stem)
	}
	// A shorter part, such as San or The, says too little. Among more labels, each part is likely to be shared.
	const shortestName, mostLabels = 4, 50
	parts := strings.Fields(label)
	if len(parts) != 2 || len(all) > mostLabels {
		return nil
	}
	return slices.DeleteFunc(parts, func(part string) bool {
		for other := range all {
			if other != label && strings.Contains(other, part) {
				return true
			}
		}
		return len(part) < shortestName || !unicode.IsUpper(rune(part[0]))
	})
}
