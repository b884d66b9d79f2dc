package prose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/report/cite"
)

var (
	listItem   = regexp.MustCompile(`^ ?([-*+] |(\*\*)?\d+[.)、]|#+ |\|)`)
	inlineList = regexp.MustCompile(`^[^:：]{1,40}[:：](.*)`)
	listComma  = words(`,? and |, |[、，和及]`)
)

// countsWhatIsListed is for "3 things to know", before a list of three.
func (p *Pass) countsWhatIsListed(c claim) bool {
	if c.value < 2 {
		return false
	}
	if rest := inlineList.FindStringSubmatch(c.after); rest != nil && strings.TrimSpace(rest[1]) != "" {
		return float64(len(listComma().Split(rest[1], -1))) == c.value
	}
	const longestList = 20_000 // bytes
	_, following, _ := strings.Cut(p.Prose()[c.End:min(c.End+longestList, len(p.Markdown))], "\n")
	return float64(itemsAtStartOf(following)) == c.value
}

// itemsAtStartOf counts the bullets, numbers, headings or rows of a table with which a text starts.
func itemsAtStartOf(text string) (items int) {
	marker := ""
	for line := range strings.Lines(text) {
		own := strings.Trim(listItem.FindString(line), " 0123456789")
		continuesItem := line[0] == ' ' && own == "" || strings.HasPrefix(marker, "#") && !strings.HasPrefix(own, "#")
		if strings.TrimSpace(line) == "" || continuesItem {
			continue
		}
		if own == "" || marker != "" && own != marker {
			break
		}
		items, marker = items+1, own
	}
	if marker == "|" {
		const linesOfHead = 2
		return items - linesOfHead
	}
	return items
}

var (
	ranked   = words(`(\b(top|bottom|best|worst|largest|biggest|first|last)[ -]|[前后] ?)$`)
	overSpan = words(`{spanning} ?$`)
	ofSpans  = words(`^[ -]?(consecutive |straight |full )?{span}`)
	ofGroups = words(`^ ?(\w+ )?{group}`)
)

// countsRows is for "top 3" and "all 5 countries", of a cited table that has so many.
func (p *Pass) countsRows(c claim) bool {
	return slices.ContainsFunc(p.lists, func(list *cite.Node) bool { return countsRowsOf(list, c) })
}

func countsRowsOf(list *cite.Node, c claim) bool {
	for column, values := range list.Dimensions() {
		if float64(len(values)) == c.value && namesColumn(c.after, column) {
			return true
		}
	}
	switch {
	case c.value < 1 || c.value > float64(list.Size):
		return false
	case ofSpans.in(c.after):
		return overSpan.in(c.before) && isOverTime(list)
	case ranked.in(c.before):
		return true
	default:
		return c.value == float64(list.Size) && (ofGroups.in(c.after) || countsAll(c))
	}
}

var (
	isAllOf, ofThings       = words(`\b(the|all|these|our) $`), words(`^ [a-z]+s\b`)
	ofKinds, isGainedOrLost = words(`^ ?[个位家种类名款]\p{Han}`), words(`(?:{rose}|{fell}|新增|流失|失去|[有仅])\p{Han}{0,3} ?$`)
)

// countsAll reports whether the words count all that there is, as "the 3 reps" and 3位代表 do.
func countsAll(c claim) bool {
	if ofKinds.in(c.after) {
		return !isGainedOrLost.in(c.before)
	}
	return isAllOf.in(c.before) && ofThings.in(c.after)
}

var rankBefore, rankAfter = words(`{rank} ?$`), words(`^(st|nd|rd|th)\b`)

// isRank is for "#2", where the row that the sentence cites or names has that place.
func (p *Pass) isRank(c claim) bool {
	startsHeading := strings.HasSuffix(c.before, "# ") && strings.Trim(c.before, "# ") == ""
	if startsHeading || !rankBefore.in(c.before) && !rankAfter.in(c.after) {
		return false
	}
	rows := p.rowsNamedIn(p.Sentence(c.Span))
	for _, cited := range p.CitedIn(p.Sentence(c.Span)) {
		if row := cited.Node.Row(); row != nil {
			rows = append(rows, row)
		}
	}
	if rows == nil { // "our #1 concern"
		return c.value == 1
	}
	return slices.ContainsFunc(rows, func(row *cite.Node) bool { return hasPlace(row, c.value) })
}
