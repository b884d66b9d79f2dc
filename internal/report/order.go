package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

var highest, lowest, isQualified = words(`{highest}`), words(`{lowest}`), words(`{qualified}|(?:{highest}|{lowest}) (?-i:[A-Z])`)

// leadsWith matches the words by which a citation is the very thing that a row leads in.
var leadsWith = words(`(?:{highest}|{lowest})(?:(?: \w+)?,? (?:with|at)| of|,|[，为达]+)? ?{currency}?$`)

// checkExtreme notes "leads" and "lowest" beside a row that is not so: in the column that the words mean, or else in any.
func (r *Report) checkExtreme(c *Citation) {
	row, sentence := c.cell.row(), r.sentence(c.span())
	before := r.before(c.span())
	if row == nil || len(row.labels()) != 1 || strings.Contains(before, "\x00") || isQualified.in(r.wordsOf(sentence)) {
		return
	}
	word := highest().FindString(before) + lowest().FindString(before)
	if word == "" || highest.in(before) && lowest.in(before) || len(r.rowsNamedIn(sentence)) != 1 {
		return
	}
	_, rest, _ := strings.Cut(before, word)
	meansCited := leadsWith.in(before) || namesColumn(rest, c.cell.name())
	for i := range row.size {
		above, below := row.at(i).rank()
		isSo := highest.in(before) && above == 0 || below == 0 && (lowest.in(before) || i == c.cell.index && word == "best")
		if row.at(i).isMeasure() && isSo && (i == c.cell.index || !meansCited) {
			return
		}
	}
	r.question(c.span(), c.Text, "the text says %q, and other rows of the result go further", word)
}

var saysPlace = words(`(?:(?:ranks?|ranked|comes|came|placed|finished) |(?:排名?|位列|位居|名列)在?第)({ordinal}|\d\d?|[一二三四五六七八九十])` +
	`|({ordinal})[ -](?:place|{highest})`)

var ordinals = strings.Fields("first second third fourth fifth sixth seventh eighth ninth tenth")

// checkPlace notes "ranks third" beside the only row of its sentence, if that has another place.
func (r *Report) checkPlace(c *Citation) {
	sentence, row := r.sentence(c.span()), c.cell.row()
	said := saysPlace().FindAllStringSubmatch(r.wordsOf(sentence), 2)
	if row == nil || len(said) != 1 || len(r.measuresIn(sentence)) != 1 || len(r.rowsNamedIn(sentence)) > 1 || isAmongSome.in(r.wordsOf(sentence)) {
		return
	}
	written := strings.ToLower(said[0][1] + said[0][2])
	place, isNumber := valueOf(written)
	if !isNumber {
		place = float64(1 + slices.Index(ordinals, written))
	}
	if !row.hasPlace(place, false) {
		r.question(c.span(), c.Text, "the text says %q, and the row has another place in the result", strings.TrimSpace(said[0][0]))
	}
}

var isAmongSome = words(`\b(among|within|in (?-i:[A-Z])|excluding|outside)|[中里除]`)

// hasPlace reports whether a row is at a place in its list, or in the order of one of its columns.
func (n *node) hasPlace(place float64, fromBelow bool) bool {
	for i := range n.size {
		if above, below := n.at(i).rank(); n.at(i).isMeasure() && (float64(above+1) == place || fromBelow && float64(below+1) == place) {
			return true
		}
	}
	return float64(n.index+1) == place
}

var isAhead, isBehind = words(`{ahead}`), words(`{behind}`)

// checkOrder is for "A (x) is ahead of B (y)", where x and y are the two citations of a sentence, from one column.
func (r *Report) checkOrder(first *Citation) {
	cited := r.measuresIn(r.sentence(first.span()))
	if len(cited) != 2 || cited[0] != first || first.format.Abs || isRanking.in(spaced(first.cell.name())) {
		return
	}
	second := cited[1]
	link := r.wordsOf(span{first.End, second.Start})
	if first.cell.row() == nil || second.cell.name() != first.cell.name() ||
		isAhead.in(link) == isBehind.in(link) || denies.in(link) || strings.ContainsAny(link, ";；") {
		return
	}
	order := cmp.Compare(first.cell.value(), second.cell.value())
	if isAhead.in(link) && order < 0 || isBehind.in(link) && order > 0 {
		word := isAhead().FindString(link) + isBehind().FindString(link)
		r.question(second.span(), fmt.Sprint(first.Text, ", ", second.Text), "the text says %q, and the values are the other way round", word)
	}
}

var movesTo, namesBase = words(`(?:({rose})|({fell}))(?: \w+ly)?(?: to |[到至]?了? ?){currency}?$`),
	words(`\b(from|since|vs|versus|compared|against|than|after|over)\b|[从由较比自]`)

// checkStep notes "rose to x" where x is below the period before it, and the reverse.
func (r *Report) checkStep(c *Citation) {
	row, before := c.cell.row(), r.before(c.span())
	said := movesTo().FindStringSubmatch(before)
	isLevel := strings.Contains(before, " to ") || strings.ContainsAny(before, "到至")
	if said == nil || !isLevel || row == nil || row.index == 0 || !row.parent.isOverTime() || namesBase.in(r.wordsOf(r.sentence(c.span()))) {
		return
	}
	previous := row.parent.at(row.index - 1)
	if len(row.labels()) != 1 || slices.Compare(previous.labels(), row.labels()) >= 0 || previous.member(c.cell.name()) == nil {
		return
	}
	change := cmp.Compare(c.cell.value(), previous.member(c.cell.name()).value())
	if said[1] != "" && change < 0 || said[2] != "" && change > 0 {
		r.question(c.span(), c.Text, "the text says %q, and the values are the other way round", said[1]+said[2])
	}
}
