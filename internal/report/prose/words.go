package prose

import (
	"cmp"
	_ "embed"
	"regexp"
	"strings"
	"sync"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

//go:embed words.txt
var wordsText string

var entryName = regexp.MustCompile(`\{[a-z][a-z-]+\}`)

// entries has each list of words.txt as one regular expression, by its name in braces.
var entries = sync.OnceValue(func() map[string]string {
	all := map[string]string{}
	for line := range strings.Lines(strings.ReplaceAll(wordsText, "\n  |", " |")) {
		name, list, isEntry := strings.Cut(strings.TrimSpace(line), " = ")
		if !isEntry || line[0] == '#' {
			continue
		}
		alternatives := lists.Map(strings.Split(list, " | "), func(words string) string { return whole(expand(words, all)) })
		all["{"+name+"}"] = "(?:" + strings.Join(alternatives, "|") + ")"
	}
	return all
})

func expand(expression string, known map[string]string) string {
	return entryName.ReplaceAllStringFunc(expression, func(name string) string { return known[name] })
}

var startsInWord, endsInWord = regexp.MustCompile(`^(\(\?(-i)?:)*([A-Za-z\d]|\\[wd])`), regexp.MustCompile(`([A-Za-z\d]|[A-Za-z\d]\])[)?*+]*$`)

// whole keeps an English word from matching within another.
func whole(words string) string {
	if startsInWord.MatchString(words) {
		words = `\b` + words
	}
	if endsInWord.MatchString(words) {
		words += `\b`
	}
	return words
}

// pattern is a regular expression that ignores case, and is compiled when it is first used.
type pattern func() *regexp.Regexp

// words makes a pattern in which {name} stands for an entry of words.txt.
func words(expression string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + expand(expression, entries())) })
}

func (p pattern) in(text string) bool { return p().MatchString(text) }

// first returns the first match, or nothing.
func (p pattern) first(text string) string { return p().FindString(text) }

// group returns what the first of its groups to match anything has matched, or nothing.
func (p pattern) group(text string) string { return cmp.Or(groupsOf(p(), text)...) }

// groupsOf returns those groups of the first match that are not empty.
func groupsOf(pattern *regexp.Regexp, text string) []string {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return nil
	}
	return lists.Without(match[1:], "")
}

var nameBreak = regexp.MustCompile(`(\p{Ll})(\p{Lu})|[_.]`)

// spaced gives a column's name with spaces between its words.
func spaced(name string) string { return nameBreak.ReplaceAllString(name, "$1 $2") }
