package report

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// claim is a typed number with its value, and the rest of its sentence.
type claim struct {
	typed
	value         float64
	unit          string
	before, after string
}

// verify reports whether a typed number is a fact of the cited evidence.
func (r *Report) verify(t typed, e excuses) bool {
	value, ok := valueOf(t.digits)
	if !ok {
		return false
	}
	c := claim{typed: t, value: value, before: r.before(t.span), after: r.after(t.span)}
	c.unit = unitAt(c.after)
	if strings.HasSuffix(t.digits, "成") {
		c.value, c.unit = 100*value, "%"
	}
	isCount := c.unit == "" && value == math.Trunc(value) && !endsInCurrency(t.before)
	return r.isBoundOnP(c) || r.isLevel(c) || r.isBound(c) || isChoice(c, e) || r.isInLabel(c) || r.isRatio(c) || r.isKeyOfRow(c) ||
		isCount && (r.countsWhatIsListed(c) || r.countsRows(c) || r.countsTerms(c) || r.spansDates(c) || r.isRank(c))
}

var (
	listItem   = regexp.MustCompile(`^ ?([-*+] |(\*\*)?\d+[.)、]|#+ |\|)`)
	inlineList = regexp.MustCompile(`^[^:：]{1,40}[:：](.*)`)
	listComma  = words(`,? and |, |[、，和及]`)
)

// countsWhatIsListed is for "3 things to know", before a list of three.
func (r *Report) countsWhatIsListed(c claim) bool {
	if rest := inlineList.FindStringSubmatch(c.after); rest != nil && strings.TrimSpace(rest[1]) != "" {
		return c.value > 1 && float64(len(listComma().Split(rest[1], -1))) == c.value
	}
	const farthest = 20_000
	_, following, _ := strings.Cut(r.prose()[c.end:min(c.end+farthest, len(r.Markdown))], "\n")
	items, marker := 0.0, ""
	for line := range strings.Lines(following) {
		own := strings.Trim(listItem.FindString(line), " 0123456789")
		isAside := strings.TrimSpace(line) == "" || line[0] == ' ' && own == "" || strings.HasPrefix(marker, "#") && !strings.HasPrefix(own, "#")
		if isAside {
			continue
		}
		if own == "" || marker != "" && own != marker {
			break
		}
		items, marker = items+1, own
	}
	if marker == "|" {
		items -= 2 // the head of a table
	}
	return items == c.value && items > 1
}

var (
	ranked   = words(`(\b(top|bottom|best|worst|largest|biggest|first|last)[ -]|[前后] ?)$`)
	overSpan = words(`{spanning} ?$`)
	ofSpans  = words(`^[ -]?(consecutive |straight |full )?{span}`)
	ofGroups = words(`^ ?(\w+ )?{group}`)
	nounsOf  = regexp.MustCompile(`^[ 个家名种项款]*(\pL+)(?: (\pL+))?`)
)

// countsRows is for "top 3" and "all 5 countries", of a cited table that has so many.
func (r *Report) countsRows(c claim) bool {
	for _, list := range r.citedLists() {
		size := float64(list.size)
		switch {
		case c.value < 1 || c.value > size:
		case ranked.in(c.before) && !ofSpans.in(c.after), c.value == size && (ofGroups.in(c.after) || countsAll(c)):
			return true
		case ofSpans.in(c.after) && overSpan.in(c.before) && list.isOverTime():
			return true
		}
		for column, values := range list.dimensions() {
			if float64(len(values)) == c.value && namesColumn(c.after, column) {
				return true
			}
		}
	}
	return false
}

var (
	isAllOf, ofThings       = words(`\b(the|all|these|our) $`), words(`^ [a-z]+s\b`)
	ofKinds, isGainedOrLost = words(`^ ?[个位家种类名款]\p{Han}`), words(`(?:{rose}|{fell}|新增|流失|失去|[有仅])\p{Han}{0,3} ?$`)
)

// countsAll reports whether the words count all that there is, as "the 3 reps" and 3位代表 do.
func countsAll(c claim) bool {
	return !ofSpans.in(c.after) && (isAllOf.in(c.before) && ofThings.in(c.after) || ofKinds.in(c.after) && !isGainedOrLost.in(c.before))
}

// namesColumn reports whether one of the first two words of a text is a word of a column's name.
func namesColumn(text, column string) bool {
	stem := func(word string) string { return strings.TrimRight(strings.ToLower(word), "iesy") }
	for _, noun := range append(nounsOf.FindStringSubmatch(text), "")[1:] {
		for word := range strings.FieldsSeq(spaced(column)) {
			if noun != "" && (stem(noun) == stem(word) || word[0] >= utf8.RuneSelf && strings.HasPrefix(noun, word)) {
				return true
			}
		}
	}
	return false
}

// citedLists returns the tables and lists that the report cites a part of.
func (r *Report) citedLists() []*node {
	if r.lists == nil {
		r.lists = []*node{}
		for _, c := range r.Citations {
			for n := c.cell; n != nil; n = n.parent {
				if n.isList() {
					r.lists = lists.Union(r.lists, n)
				}
			}
		}
	}
	return r.lists
}

var rankBefore, rankAfter = words(`{rank} ?$`), words(`^(st|nd|rd|th)\b`)

// isRank is for "#2", where the row that the sentence cites or names has that place.
func (r *Report) isRank(c claim) bool {
	if !rankBefore.in(c.before) && !rankAfter.in(c.after) ||
		strings.HasPrefix(c.before, "#") && strings.Trim(c.before, "# ") == "" && strings.HasSuffix(c.before, " ") {
		return false
	}
	rows := r.rowsNamedIn(r.sentence(c.span))
	for _, cited := range r.citedIn(r.sentence(c.span)) {
		if row := cited.cell.row(); row != nil {
			rows = append(rows, row)
		}
	}
	hasPlace := func(row *node) bool { return row.hasPlace(c.value, lowest.in(c.before+c.after)) }
	return slices.ContainsFunc(rows, hasPlace) || rows == nil && c.value == 1
}

var (
	isOver, isUnder = words(`{over}(?: the)? ?{currency}?$`), words(`{under}(?: the)? ?{currency}?$`)
	isAbout         = words(`{about} ?{currency}?$`)
	overAfter       = words(`^\S{0,3}(\+|以上| or more)`)
	pointsBack      = words(`^\W*(both|that|this|these|it)( \w+)? (is|are|was|were)\b|[均都]{over}$|[均都]{under}$`)
	ofWhole         = words(`^% of (the |our )?(total|revenue|sales|all|whole)`)
	nextWord        = words(`^ ?(?:([a-z]{3,})|(\p{Han}))`)
	isGrammar       = words(`^(and|but|with|for|the|while|which|from|again|mark|exactly|times|[的了和与，])$`)
)

// isBound is for "more than 70%", beside a cited value that is so, and not far from it.
func (r *Report) isBound(c claim) bool {
	bound := c.value * scaleOf(c.unit)
	var meets func(value, bound float64) bool
	switch {
	case isUnder.in(c.before) && !strings.Contains(c.before, "不低于"):
		meets = func(value, bound float64) bool {
			return value <= bound && (2*value >= bound || c.unit == "%" || bound <= 1)
		}
	case isOver.in(c.before) || overAfter.in(c.after):
		meets = func(value, bound float64) bool {
			return value >= bound && (value <= 2*bound || bound <= 1 && c.unit == "")
		}
	case isAbout.in(c.before):
		meets = func(value, bound float64) bool { return math.Abs(value-bound) <= 0.05*bound }
	default:
		return false
	}
	noun := strings.Join(append(nextWord().FindStringSubmatch(c.after), "")[1:], "")
	sentence := r.sentence(c.span)
	if pointsBack.in(c.before) && len(r.measuresIn(sentence)) == 0 && sentence.start > 3 {
		sentence = r.sentence(span{sentence.start - 4, sentence.start - 4})
	}
	for _, cited := range r.measuresIn(sentence) {
		isShareOfRow := func(i int) bool {
			beside := cited.cell.row().at(i)
			return beside.isMeasure() && isPart.in(spaced(beside.name())) && meets(beside.value(), bound)
		}
		for i := 0; c.unit == "%" && ofWhole.in(c.after) && cited.cell.row() != nil && i < cited.cell.row().size; i++ {
			if isShareOfRow(i) {
				return true
			}
		}
		after := r.after(cited.span())
		unit := cmp.Or(cited.format.Unit, unitAt(after))
		value := cited.cell.value()
		if cited.format.Abs {
			value = math.Abs(value)
		}
		if cited.format.Unit == "" {
			value *= scaleOf(unit)
		}
		isOfSameThing := noun == "" || c.unit != "" || isGrammar.in(noun) ||
			strings.HasPrefix(strings.TrimSpace(after), noun) || namesColumn(noun, cited.cell.name())
		if (unit == "%") == (c.unit == "%") && isOfSameThing && meets(value, bound) {
			return true
		}
	}
	return false
}

var (
	isWithinSpan         = words(`^ ?{span}(之?内|以来|未|没有|[的里中])`)
	atThreshold          = words(`^ ?(?:{span} )?{threshold}`)
	isSetting            = words(`\b(k|lag|seed|window|degree|alpha|aged?)[ =-]*$|满 ?$`)
	startsRange          = words(`^(?:%| ?{span})? ?(?:[-–~～至到]|to|and) ?{currency}?(\d+(?:\.\d+)?)`)
	endsRange            = words(`(\d+(?:\.\d+)?)%? ?(?:[-–~～至到]|to|and) ?{currency}?$`)
	isTarget, setsTarget = words(`^%?(?: \w+ly| ?元的?| ?的)? ?{target}`), words(`{target}(?: of| is| was|[为是值])? ?{currency}?$`)
	isBetween            = words(`\bfrom {currency}?(\d[\d.]* to {currency}?)?$|从 ?[\d.至到]*$`)
)

// isChoice is for "within 90 days", "500 or more" and "18–25", where the cited code has those numbers.
func isChoice(c claim, e excuses) bool {
	digits := strconv.FormatFloat(c.value, 'f', -1, 64)
	otherEnd := append(slices.Concat(startsRange().FindStringSubmatch(c.after), endsRange().FindStringSubmatch(c.before)), "", "")[1]
	switch {
	case c.unit != "" && c.unit != "%":
		return false
	case otherEnd != "" && !isBetween.in(c.before): // "from 18 to 25" would be a change
		return e.inCode(digits, false) && e.inCode(otherEnd, false)
	case isTarget.in(c.after) || setsTarget.in(c.before):
		return e.inCode(digits, false)
	case atThreshold.in(c.after):
		return e.inCode(digits, true)
	default:
		return (isSetting.in(c.before) || ofSpans.in(c.after) && overSpan.in(c.before) || isWithinSpan.in(c.after)) && e.inCode(digits, false)
	}
}

// isInLabel is for "Store 204", where a row of a cited table has that name.
func (r *Report) isInLabel(c claim) bool {
	return slices.ContainsFunc(r.citedLists(), func(list *node) bool {
		return slices.ContainsFunc(r.mentions(list, r.sentence(c.span)), func(m mention) bool { return m.isOfRow && m.has(c.span) && m.span != c.span })
	})
}

// isKeyOfRow is for "at 10% off", where the first column of a row that the sentence cites has 0.1.
func (r *Report) isKeyOfRow(c claim) bool {
	return slices.ContainsFunc(r.measuresIn(r.sentence(c.span)), func(cited *Citation) bool {
		row := cited.cell.row()
		return row != nil && row.parent.size > 1 && cited.cell.index > 0 && row.at(0).number && math.Abs(row.at(0).value()-c.value*scaleOf(c.unit)) < 1e-9 &&
			(c.unit == "%" || namesColumn(c.after, row.keys[0]))
	})
}
