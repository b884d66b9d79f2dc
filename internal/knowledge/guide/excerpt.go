package guide

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/catalog/search"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// These are in bytes. A guide of up to wholeUpTo is sent whole, and of a longer one about as much.
const wholeUpTo, forOpening, forHeadings = 6500, 1500, 1500

const (
	cutMark    = " […]"
	shortening = "(This guide is long. Where a heading has no text, or the text ends in […], search for its words to get more.)"
)

// For returns the whole guide or, of a long one, its opening, its headings and the sections that fit a search.
func (g Guide) For(searched string) string {
	if g.IsEmpty() {
		return ""
	}
	if whole := joined(g.sections); len(whole) <= wholeUpTo {
		return whole
	}
	shown := make([]section, len(g.sections))
	room := forHeadings
	for _, i := range g.byLevel() {
		room -= len(g.sections[i].heading)
		if room >= 0 {
			shown[i].heading = g.sections[i].heading
		}
	}
	opening := slices.IndexFunc(g.sections, func(s section) bool { return s.body != "" })
	shown[opening] = section{heading: g.sections[opening].heading, body: start(g.sections[opening].body, forOpening)}
	words := search.Words(searched)
	for _, i := range g.byFit(words) {
		room = wholeUpTo - len(joined(shown))
		if room < shortestExcerpt {
			break
		}
		rest := g.sections[i]
		if i == opening && len(rest.body) > room { // its start stays, whatever the words
			rest.body = strings.TrimPrefix(rest.body, strings.TrimSuffix(shown[i].body, cutMark))
			shown[i].body += "\n" + rest.fitting(words, room)
			continue
		}
		shown[i] = section{heading: rest.heading, body: rest.fitting(words, room)}
	}
	return joined(shown) + "\n\n" + shortening
}

// shortestExcerpt is the room below which no further section is worth beginning.
const shortestExcerpt = 200

func joined(sections []section) string {
	var parts []string
	for _, s := range sections {
		parts = append(parts, strings.TrimSpace(s.heading+"\n"+s.body))
	}
	return strings.Join(lists.Without(parts, ""), "\n\n")
}

// byLevel puts the main headings first, since there may not be room for all.
func (g Guide) byLevel() []int {
	level := func(i int) int { return len(g.sections[i].heading) - len(strings.TrimLeft(g.sections[i].heading, "#")) }
	return ordered(len(g.sections), func(i int) float64 { return -float64(level(i)) })
}

// byFit returns the sections that have any of some words, the best first. With no words, that is all of them in their order.
func (g Guide) byFit(words []string) []int {
	scores := scoresOf(words, lists.Map(g.sections, func(s section) string { return s.above + " " + s.heading + " " + s.body }))
	for i, inHeading := range scoresOf(words, lists.Map(g.sections, func(s section) string { return s.heading })) {
		scores[i] += 2 * inHeading
	}
	order := ordered(len(g.sections), func(i int) float64 { return scores[i] })
	return lists.Filter(order, func(i int) bool { return words == nil || scores[i] > 0 })
}

// fitting returns the section's body or, if there is no room for all, the lines that fit some words best.
func (s section) fitting(words []string, room int) string {
	if len(s.body) <= room {
		return s.body
	}
	lines := strings.Split(s.body, "\n")
	scores, kept := scoresOf(words, lines), make([]string, len(lines))
	for _, i := range ordered(len(lines), func(i int) float64 { return scores[i] }) {
		if room < shortestExcerpt {
			break
		}
		kept[i] = start(lines[i], room)
		room -= len(kept[i]) + len("\n")
	}
	return strings.TrimSuffix(strings.Join(lists.Without(kept, ""), "\n"), cutMark) + cutMark
}

// scoresOf counts a word for more, the fewer of the texts have it.
func scoresOf(words, texts []string) []float64 {
	having := map[string][]int{}
	for i := 0; words != nil && i < len(texts); i++ {
		for _, word := range search.Words(texts[i]) {
			having[word] = append(having[word], i)
		}
	}
	scores := make([]float64, len(texts))
	for _, word := range words {
		for _, i := range having[word] {
			scores[i] += math.Log(1 + float64(len(texts))/float64(len(having[word])))
		}
	}
	return scores
}

// ordered returns the numbers below n, those with the highest score first.
func ordered(n int, score func(int) float64) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(score(b), score(a)) })
	return order
}

func start(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + cutMark
}
