package search

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
)

var (
	//go:embed common.txt
	commonText string
	//go:embed synonyms.txt
	synonymsText string
)

// wordLists returns the words on each line of a list, less its comments.
func wordLists(text string) (lines [][]string) {
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "#") {
			lines = append(lines, strings.Fields(line))
		}
	}
	return lines
}

var common = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for _, word := range slices.Concat(wordLists(commonText)...) {
		words[word] = true
	}
	return words
})

// related gives, for each stem, the stems that may name what it means.
var related = sync.OnceValue(func() map[string][]string {
	stems := map[string][]string{}
	for _, group := range wordLists(synonymsText) {
		group = lists.Map(group, stem)
		for _, word := range group {
			stems[word] = lists.Union(stems[word], group...)
		}
	}
	return stems
})

// wordBreak finds where a name such as sbCustID2 or 订单id has a space that is not written.
var wordBreak = regexp.MustCompile(`(\p{Ll})(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})|(\pL)(\d)|(\p{Han})(\p{Latin})|(\p{Latin})(\p{Han})`)

// Words gives the stems of a text or a name, each once, less the words that any question has.
// Chinese has no spaces, so each pair of its characters counts as a word.
func Words(text string) (words []string) {
	spaced := wordBreak.ReplaceAllString(text, "$1$3$5$7$9 $2$4$6$8${10}")
	for _, word := range strings.Fields(suggest.Fold(spaced)) {
		characters := []rune(word)
		if !unicode.Is(unicode.Han, characters[0]) || len(characters) == 1 {
			if !common()[word] {
				words = lists.Union(words, stem(word))
			}
			continue
		}
		for i := range characters[1:] {
			if pair := string(characters[i : i+2]); !common()[pair] {
				words = lists.Union(words, pair)
			}
		}
	}
	return words
}

// stem is the same for city and cities, and for cite, cites, cited and citing.
func stem(word string) string {
	for _, ending := range [][2]string{{"ies", "y"}, {"ied", "y"}, {"ss", "ss"}, {"us", "us"}, {"s", ""}, {"ing", ""}, {"ed", ""}} {
		if root, has := strings.CutSuffix(word, ending[0]); has && len(root+ending[1]) >= 3 {
			word = root + ending[1]
			break
		}
	}
	if len(word) > 3 {
		word = strings.TrimSuffix(word, "e")
	}
	return word
}

// likeness says how surely a word of a search means a word of a name or a description, from 0 to 1.
func likeness(searched, word string) float64 {
	shorter := min(len(searched), len(word))
	switch {
	case searched == word:
		return 1
	case shorter >= 4 && strings.Contains(word, searched): // language, in countrylanguage
		return 0.7
	case shorter >= 4 && strings.HasPrefix(searched, word): // customer, for cust
		return 0.6
	case slices.Contains(related()[searched], word):
		return 0.5
	default:
		return 0
	}
}

// Share returns how much of a text's words are among the searched ones, and how many of those it has.
func Share(searched []string, text string) (share float64, found int) {
	words := Words(text)
	for _, word := range words {
		if slices.ContainsFunc(searched, func(s string) bool { return likeness(s, word) > 0.5 || suggest.IsSlip(s, word) }) {
			found++
		}
	}
	return float64(found) / float64(max(len(words), 1)), found
}

// Core gives the part of a stem that each of its words starts with.
func Core(stem string) string {
	if len(stem) > 3 {
		return strings.TrimSuffix(stem, "y")
	}
	return stem
}
