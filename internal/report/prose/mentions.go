package prose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/format"
)

// mention is a place where the prose, or a citation of a label, names a value of one of a list's dimensions.
type mention struct {
	cite.Span
	dimension, value string
	// isAlias says that the words are not the value itself, but what people also call it.
	isAlias bool
}

func (m mention) isOfTime() bool {
	return strings.HasSuffix(m.dimension, cite.OfYears) || strings.HasSuffix(m.dimension, cite.OfMonths)
}

type mentionsKey struct {
	list     *cite.Node
	sentence cite.Span
}

var (
	yearWords   = regexp.MustCompile(`(?:^|[^\d.,$])((?:19|20)\d\d)(?:$|[^\d%])`)
	monthWords  = regexp.MustCompile(`\b(Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b|(?:^|\D)(\d\d?) ?月`)
	commonLabel = words(`^{common-label}$`)
)

// mentions returns those of a list's rows within a sentence, in order. A year or a month is one even if no row has it.
func (p *Pass) mentions(list *cite.Node, sentence cite.Span) []mention {
	key := mentionsKey{list, sentence}
	if known, has := p.mentioned[key]; has {
		return known
	}
	var all []mention
	for dimension, values := range list.Dimensions() {
		for _, m := range mentionsIn(p.Prose()[sentence.Start:sentence.End], dimension, values) {
			m.Span, m.dimension = span(sentence.Start+m.Start, sentence.Start+m.End), dimension
			all = append(all, m)
		}
	}
	for _, c := range p.CitedIn(sentence) {
		if row := c.Node.Row(); row != nil && row.Parent == list && !c.Node.IsMeasure() {
			for dimension, value := range cite.NamesOfCell(c.Node) {
				all = append(all, mention{Span: c.Span(), dimension: dimension, value: value})
			}
		}
	}
	found := lists.Filter(all, func(m mention) bool { // but not Korea, within South Korea
		return !slices.ContainsFunc(all, func(longer mention) bool { return longer.Span != m.Span && longer.Has(m.Span) })
	})
	slices.SortFunc(found, func(a, b mention) int { return cmp.Or(a.Start-b.Start, cmp.Compare(a.dimension, b.dimension)) })
	p.mentioned[key] = found
	return found
}

func mentionsIn(text, dimension string, values map[string][]int) (found []mention) {
	switch {
	case strings.HasSuffix(dimension, cite.OfYears):
		for _, at := range yearWords.FindAllStringSubmatchIndex(text, -1) {
			found = append(found, mention{Span: span(at[2], at[3]), value: text[at[2]:at[3]]})
		}
	case strings.HasSuffix(dimension, cite.OfMonths):
		for _, at := range monthWords.FindAllStringSubmatchIndex(text, -1) {
			found = append(found, monthAt(text, at))
		}
	default:
		for value := range values {
			for _, name := range lists.Union([]string{value}, aliasesOf(value, values)...) {
				for _, at := range placesOf(name, dimension, text) {
					found = append(found, mention{Span: at, value: value, isAlias: name != value})
				}
			}
		}
	}
	return found
}

// monthAt reads a match of monthWords, which has a name in its first group or a number in its second.
func monthAt(text string, at []int) mention {
	if at[2] < 0 {
		return mention{Span: span(at[4], at[1]), value: strings.TrimPrefix(text[at[4]:at[5]], "0")}
	}
	month, _ := time.Parse("Jan", text[at[2]:at[2]+len("Jan")]) // the pattern has only real ones
	return mention{Span: span(at[2], at[3]), value: month.Format("1")}
}

// placesOf finds a label as whole words. One with a capital must keep its case, and a number needs its column's name before it.
func placesOf(label, column, prose string) (places []cite.Span) {
	if format.IsNumber(label) {
		label = strings.ToLower(column) + " " + label
	}
	if lower := strings.ToLower(prose); label == strings.ToLower(label) && len(lower) == len(prose) {
		prose = lower
	}
	isWordy := func(r rune) bool { return unicode.IsDigit(r) || unicode.Is(unicode.Latin, r) }
	for from := 0; label != "" && strings.Contains(prose[from:], label) && !commonLabel.in(label); {
		start := from + strings.Index(prose[from:], label)
		from = start + len(label)
		before, _ := utf8.DecodeLastRuneInString(prose[:start])
		after, _ := utf8.DecodeRuneInString(prose[from:])
		if label[0] >= utf8.RuneSelf || !isWordy(before) && !isWordy(after) {
			places = append(places, span(start, from))
		}
	}
	return places
}

// rowsNamedIn returns the rows of the cited lists that a sentence names, each by a value that only it has.
func (p *Pass) rowsNamedIn(sentence cite.Span) (rows []*cite.Node) {
	for _, list := range p.lists {
		for _, m := range p.mentions(list, sentence) {
			if having := list.Dimensions()[m.dimension][m.value]; len(having) == 1 {
				rows = append(rows, list.At(having[0]))
			}
		}
	}
	return rows
}

var nounsOf = regexp.MustCompile(`^[ 个家名种项款]*(\pL+)(?: (\pL+))?`)

// namesColumn reports whether one of the first two words of a text is a word of a column's name.
func namesColumn(text, column string) bool {
	stem := func(word string) string { return strings.TrimRight(strings.ToLower(word), "iesy") }
	for _, noun := range groupsOf(nounsOf, text) {
		for word := range strings.FieldsSeq(spaced(column)) {
			isChinese := word[0] >= utf8.RuneSelf
			if stem(noun) == stem(word) || isChinese && strings.HasPrefix(noun, word) {
				return true
			}
		}
	}
	return false
}

var namesTime = words(`{span}|period|date`)

func isOverTime(list *cite.Node) bool {
	for dimension := range list.Dimensions() {
		if namesTime.in(spaced(dimension)) {
			return true
		}
	}
	return false
}
