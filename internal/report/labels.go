package report

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/format"
)

// mention is a place where the prose, or a citation of a label, names a value of one of a list's dimensions.
type mention struct {
	span
	dimension, value string
	// isOfRow says that some row has the value. A year or a month is a mention even if none has.
	isOfRow bool
	// isAlias says that the words are not the value itself, but what people also call it.
	isAlias bool
}

var (
	yearWords   = regexp.MustCompile(`(?:^|[^\d.,$])((?:19|20)\d\d)(?:$|[^\d%])`)
	monthWords  = regexp.MustCompile(`\b(Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b|(?:^|\D)(\d\d?) ?月`)
	commonLabel = words(`^{common-label}$`)
)

// mentions returns those of a list's rows within a sentence, in order.
func (r *Report) mentions(list *node, sentence span) (found []mention) {
	key := mentionsKey{list, sentence}
	if known, has := r.mentioned[key]; has {
		return known
	}
	prose := r.prose()[sentence.start:sentence.end]
	for dimension, values := range list.dimensions() {
		isAlias := false
		add := func(start, end int, value string) {
			found = append(found, mention{span{sentence.start + start, sentence.start + end}, dimension, value, values[value] != nil, isAlias})
		}
		switch {
		case strings.HasSuffix(dimension, ofYears):
			for _, at := range yearWords.FindAllStringSubmatchIndex(prose, -1) {
				add(at[2], at[3], prose[at[2]:at[3]])
			}
		case strings.HasSuffix(dimension, ofMonths):
			for _, at := range monthWords.FindAllStringSubmatchIndex(prose, -1) {
				if at[2] < 0 {
					add(at[4], at[1], strings.TrimPrefix(prose[at[4]:at[5]], "0"))
				} else if month, err := time.Parse("Jan", prose[at[2]:at[2]+3]); err == nil {
					add(at[2], at[3], month.Format("1"))
				}
			}
		default:
			for value := range values {
				for _, name := range lists.Union([]string{value}, aliasesOf(value, values)...) {
					isAlias = name != value
					for _, at := range placesOf(name, dimension, prose) {
						add(at.start, at.end, value)
					}
				}
			}
		}
	}
	for _, c := range r.citedIn(sentence) {
		if row := c.cell.row(); row != nil && row.parent == list && !c.cell.isMeasure() {
			for dimension, value := range namesOfCell(c.cell) {
				found = append(found, mention{c.span(), dimension, value, true, false})
			}
		}
	}
	all := slices.Clone(found)
	found = slices.DeleteFunc(found, func(m mention) bool { // Korea, within South Korea
		return slices.ContainsFunc(all, func(longer mention) bool { return longer.span != m.span && longer.has(m.span) })
	})
	slices.SortFunc(found, func(a, b mention) int { return cmp.Or(a.start-b.start, cmp.Compare(a.dimension, b.dimension)) })
	r.mentioned[key] = found
	return found
}

type mentionsKey struct {
	list     *node
	sentence span
}

// placesOf finds a label as whole words. One with a capital must keep its case, and a number needs its column's name before it.
func placesOf(label, column, prose string) (places []span) {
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
			places = append(places, span{start, from})
		}
	}
	return places
}

// rowsNamedIn returns the rows of the cited lists that a sentence names, each by a value that only it has.
func (r *Report) rowsNamedIn(sentence span) (rows []*node) {
	for _, list := range r.citedLists() {
		for _, m := range r.mentions(list, sentence) {
			if having := list.dimensions()[m.dimension][m.value]; len(having) == 1 {
				rows = append(rows, list.at(having[0]))
			}
		}
	}
	return rows
}

var (
	isCompared = words(`{against}( the| that of| those of| an? \w+)? ?$`)
	// These are around the value in "With 100 orders, Kenya …".
	opensWith, leadsToSubject = words(`^\W*(with|at) {currency}?$`), words(`^( \w+){0,2}, (the )?$`)
	isShifted                 = words(`{shifted}`)
	// linksTo stands between a value and a label that follows it, as in "100 in 2024".
	linksTo, linksToTime = words(`^\)? ?(\w+ ){0,2}(in|for|from|at) (the )?$`), words(`^\)? ?(\w+ )?(in|for|during) (FY ?|fiscal )?$`)
)

// labelOf returns the mention that the words give to a citation, of those of one dimension, or nil.
func (r *Report) labelOf(c *Citation, mentions []mention, cited []*Citation) *mention {
	follows := func(c *Citation, m mention) bool {
		between := r.wordsOf(span{c.End, m.start})
		isTime := strings.HasSuffix(m.dimension, ofYears) || strings.HasSuffix(m.dimension, ofMonths)
		return m.start >= c.End && (linksToTime.in(between) || !isTime && linksTo.in(between) && !isCompared.in(strings.Replace(between, "from", "", 1)))
	}
	var nearest *mention
	for i, m := range mentions {
		if follows(c, m) {
			return &mentions[i]
		}
		if m.end <= c.Start && !isCompared.in(r.before(m.span)) {
			nearest = &mentions[i]
		}
	}
	if len(mentions) == 1 && len(cited) == 1 && opensWith.in(r.before(c.span())) && leadsToSubject.in(r.wordsOf(span{c.End, mentions[0].start})) {
		return &mentions[0]
	}
	for _, other := range cited {
		isBetween := nearest != nil && other.Start >= nearest.end && other.End <= c.Start && other.cell.row().index != c.cell.row().index
		if nearest != nil && (isBetween || follows(other, *nearest)) {
			return nil
		}
	}
	return nearest
}

// checkLabel refuses a value that the words give to another row than its own.
func (r *Report) checkLabel(c *Citation) {
	row, sentence := c.cell.row(), r.sentence(c.span())
	if row == nil {
		return
	}
	cited := slices.DeleteFunc(r.measuresIn(sentence), func(other *Citation) bool { return other.cell.row() == nil || other.cell.row().parent != row.parent })
	names := row.names()
	for _, dimension := range slices.Sorted(maps.Keys(names)) {
		own := names[dimension]
		mentions := slices.DeleteFunc(slices.Clone(r.mentions(row.parent, sentence)), func(m mention) bool { return m.dimension != dimension })
		given, inTurn := r.labelOf(c, mentions, cited), isInTurn.in(r.wordsOf(sentence)) && len(mentions) == len(cited)
		if inTurn {
			given = &mentions[slices.Index(cited, c)]
		}
		if given == nil || slices.Contains(slices.Collect(maps.Values(names)), given.value) || strings.Contains(c.cell.name(), given.value) {
			continue
		}
		nearby := r.wordsOf(span{min(given.end, c.Start), min(c.End+30, sentence.end)})
		isFar := !given.isOfRow && len(strings.Fields(r.wordsOf(span{given.end, c.Start}))) > 3
		if isShifted.in(nearby) || isFar || !inTurn && r.hasOtherReading(c, own, given, mentions, cited) {
			continue
		}
		if given.isAlias {
			r.question(c.span(), c.Text, "the text speaks of %s, and the value is that of %s", r.shown(given.span), own)
			return
		}
		r.contradict(c.span(), fmt.Sprintf("the text gives %s to %s, and it is from the row of %s",
			c.Text, r.shown(given.span), strings.Join(row.labels(), ", ")),
			"Cite the row by its key, as in {{REF#column=value.measure}}, or cite its label too.")
		return
	}
}

// hasOtherReading reports whether a citation may belong to its own label all the same, as in "A and B had x and y".
func (r *Report) hasOtherReading(c *Citation, own string, given *mention, mentions []mention, cited []*Citation) bool {
	isNamed := false
	for _, m := range mentions {
		if m.value != own {
			continue
		}
		isNamed = true
		isTaken := slices.ContainsFunc(cited, func(other *Citation) bool {
			label := r.labelOf(other, mentions, cited)
			return other != c && label != nil && *label == m && other.cell.row().names()[m.dimension] != own
		})
		if !isTaken {
			return true
		}
	}
	// In "2023 fell from x to y", the label is that of y.
	return !isNamed && slices.ContainsFunc(cited, func(other *Citation) bool { return other.cell.row().names()[given.dimension] == given.value })
}

// shown gives some bytes as the reader sees them.
func (r *Report) shown(at span) string {
	if cited := r.citedIn(at); cited != nil {
		return cited[0].Text
	}
	return r.Markdown[at.start:at.end]
}

// checkName notes a value that the words call by the name of another column, or of another key of its dict.
func (r *Report) checkName(c *Citation) {
	dict, own := c.cell.parent, c.cell.name()
	sentence := strings.ToLower(r.wordsOf(r.sentence(c.span())))
	isNamed := func(key, text string) bool {
		return placesOf(strings.ToLower(spaced(key)), "", strings.ToLower(text)) != nil
	}
	if own == "" || isNamed(own, sentence) || len(r.measuresIn(r.sentence(c.span()))) > 1 {
		return
	}
	noun := strings.Join(append(nextWord().FindStringSubmatch(r.after(c.span())), "")[1:], "")
	hasLabelsForKeys := dict.name() != ""
	for i, key := range dict.keys {
		isGiven := isNamed(key, noun) && c.format.Unit == "" ||
			hasLabelsForKeys && isNamed(key, r.before(c.span())) && !isShifted.in(sentence) && !isAgainst.in(sentence)
		if dict.at(i).isMeasure() && isGiven && !namesColumn(noun, own) {
			r.question(c.span(), c.Text, "the text speaks of %s, and the value is that of %s", key, own)
			return
		}
	}
}

var isAgainst, isInTurn = words(`\b(than|vs|versus|unlike|compared|controlling|holding|adjust\w+)\b|[比较]|控制`), words(`respectively|分别`)
