package prose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/rule"
)

func init() {
	Rules.Add(&Rule{
		Code:  "order",
		Doc:   "the words put rows in another order than the result's",
		Order: 40,
		Check: eachMeasure(wrongOrder),
	})
}

func wrongOrder(p *Pass, c *cite.Citation) rule.Verdict {
	if c.Node.Row() == nil {
		return rule.Clear
	}
	return rule.All(wrongExtreme(p, c), wrongPlace(p, c), wrongLead(p, c), wrongStep(p, c))
}

var highest, lowest, isQualified = words(`{highest}`), words(`{lowest}`), words(`{qualified}|(?:{highest}|{lowest}) (?-i:[A-Z])`)

// leadsWith matches the words by which a citation is the very thing that a row leads in.
var leadsWith = words(`(?:{highest}|{lowest})(?:(?: \w+)?,? (?:with|at)| of|,|[，为达]+)? ?{currency}?$`)

// wrongExtreme notes "leads" and "lowest" beside a row that is not so: in the column that the words mean, or else in any.
func wrongExtreme(p *Pass, c *cite.Citation) rule.Verdict {
	row, before := c.Node.Row(), p.Before(c.Span())
	isFirstCitation := !strings.Contains(before, "\x00")
	if highest.in(before) == lowest.in(before) || !isFirstCitation || isQualified.in(p.sentenceOf(c)) {
		return rule.Clear
	}
	if len(row.Labels()) != 1 || len(p.rowsNamedIn(p.Sentence(c.Span()))) != 1 {
		return rule.Clear
	}
	word := highest.first(before) + lowest.first(before)
	meant := measuresOf(row)
	if _, rest, _ := strings.Cut(before, word); leadsWith.in(before) || namesColumn(rest, c.Node.Name()) {
		meant = []*cite.Node{c.Node}
	}
	for _, cell := range meant {
		above, below := cell.Rank()
		if highest.in(before) && above == 0 || lowest.in(before) && below == 0 {
			return rule.Clear
		}
	}
	return unverified(c.Span(), c.Text, rule.Say("the text says %q, and other rows of the result go further", word))
}

func measuresOf(row *cite.Node) (cells []*cite.Node) {
	for i := range row.Size {
		if cell := row.At(i); cell.IsMeasure() {
			cells = append(cells, cell)
		}
	}
	return cells
}

var saysPlace = words(`(?:(?:ranks?|ranked|comes|came|placed|finished) |(?:排名?|位列|位居|名列)在?第)({ordinal}|\d\d?|[一二三四五六七八九十])` +
	`|({ordinal})[ -](?:place|{highest})`)

var ordinals = strings.Fields("first second third fourth fifth sixth seventh eighth ninth tenth")

var isAmongSome = words(`\b(among|within|in (?-i:[A-Z])|excluding|outside)|[中里除]`)

// wrongPlace notes "ranks third" beside the only row of its sentence, if that has another place.
func wrongPlace(p *Pass, c *cite.Citation) rule.Verdict {
	sentence := p.sentenceOf(c)
	said := saysPlace().FindAllString(sentence, 2)
	if len(said) != 1 || isAmongSome.in(sentence) || len(p.measuresBeside(c.Span())) != 1 || len(p.rowsNamedIn(p.Sentence(c.Span()))) > 1 {
		return rule.Clear
	}
	written := strings.ToLower(saysPlace.group(sentence))
	place, isNumber := valueOf(written)
	if !isNumber {
		place = float64(1 + slices.Index(ordinals, written))
	}
	if hasPlace(c.Node.Row(), place) {
		return rule.Clear
	}
	return unverified(c.Span(), c.Text, rule.Say("the text says %q, and the row has another place in the result", strings.TrimSpace(said[0])))
}

// hasPlace reports whether a row is at a place in its list, or in the order of one of its columns.
func hasPlace(row *cite.Node, place float64) bool {
	ranksSo := func(cell *cite.Node) bool {
		above, _ := cell.Rank()
		return float64(above+1) == place
	}
	return float64(row.Index+1) == place || slices.ContainsFunc(measuresOf(row), ranksSo)
}

var isAhead, isBehind = words(`{ahead}`), words(`{behind}`)

const otherWayRound = "the text says %q, and the values are the other way round"

// wrongLead is for "A (x) is ahead of B (y)", where x and y are the two citations of a sentence, from one column.
func wrongLead(p *Pass, first *cite.Citation) rule.Verdict {
	cited := p.measuresBeside(first.Span())
	if len(cited) != 2 || cited[0] != first || cited[1].Node.Name() != first.Node.Name() || isTurnedRound(first) {
		return rule.Clear
	}
	second := cited[1]
	link := p.WordsOf(span(first.End, second.Start))
	said := signOf(isAhead.in(link), isBehind.in(link))
	if denies.in(link) || said*cmp.Compare(first.Node.Float(), second.Node.Float()) >= 0 {
		return rule.Clear
	}
	return unverified(second.Span(), first.Text+", "+second.Text, rule.Say(otherWayRound, isAhead.first(link)+isBehind.first(link)))
}

var movesTo, namesBase = words(`(?:({rose})|({fell}))(?: \w+ly)?(?: to |[到至]?了? ?){currency}?$`),
	words(`\b(from|since|vs|versus|compared|against|than|after|over)\b|[从由较比自]`)

// wrongStep notes "rose to x" where x is below the period before it, and the reverse.
func wrongStep(p *Pass, c *cite.Citation) rule.Verdict {
	row, before := c.Node.Row(), p.Before(c.Span())
	said := movesTo().FindStringSubmatch(before)
	isLevel := strings.Contains(before, " to ") || strings.ContainsAny(before, "到至")
	if said == nil || !isLevel || namesBase.in(p.sentenceOf(c)) {
		return rule.Clear
	}
	previous := periodBefore(row)
	if previous == nil || previous.Member(c.Node.Name()) == nil {
		return rule.Clear
	}
	rose, fell := said[1], said[2]
	if signOf(rose != "", fell != "")*cmp.Compare(c.Node.Float(), previous.Member(c.Node.Name()).Float()) >= 0 {
		return rule.Clear
	}
	return unverified(c.Span(), c.Text, rule.Say(otherWayRound, rose+fell))
}

// periodBefore returns the row before one in a series over time, or nil.
func periodBefore(row *cite.Node) *cite.Node {
	if row.Index == 0 || !isOverTime(row.Parent) || len(row.Labels()) != 1 {
		return nil
	}
	if previous := row.Parent.At(row.Index - 1); slices.Compare(previous.Labels(), row.Labels()) < 0 {
		return previous
	}
	return nil
}
