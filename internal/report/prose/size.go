package prose

import (
	"math"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/rule"
)

func init() {
	Rules.Add(&Rule{
		Code:  "size",
		Doc:   "no cited value bears out a word such as doubled",
		Order: 80,
		Check: unfoundedSizes,
	})
}

const numberWord = `(two|three|four|five|six|seven|eight|nine|ten|[二两三四五六七八九十])`

// sizeWords give a multiple or a part. Where size is zero, the groups of the pattern give it.
var sizeWords = []struct {
	pattern
	size float64
}{
	{words(`\b(?:doubl(?:e[sd]?|ing)|twice)\b|翻了?一?[倍番]|[增涨长]了?一倍`), 2},
	{words(`\btripl(?:e[sd]?|ing)\b`), 3},
	{words(`\bquadrupl(?:e[sd]?|ing)\b|翻了?两番`), 4},
	{words(`\b(?:half|halved)\b|一半|减半|过半|半数|腰斩`), 0.5},
	{words(`\bthe majority of\b`), 0.5},
	{words(`\b(one|two|three|four|five|six|seven|eight|nine) (?:in|out of)(?: every)? (three|four|five|ten)(\b)`), 0},
	{words(`\b` + numberWord + `(?:-?fold\b| times (?:as|the|that|what|more|higher|larger|bigger|greater|its|their|(?-i:[A-Z])\w*)\b)|` + numberWord + `倍`), 0},
	{words(`(?:\b(a|one|two|three|four)[ -](third|quarter|fifth|tenth)s?(?: of\b| the size| as\b| ?[(,.]|$))|([三四五十])分之([一二三四])`), 0},
}

var notSize = words(`{not-size}`)

// sizeOf reads the groups of a multiple, or of a fraction.
func sizeOf(groups []string) float64 {
	if len(groups) == 3 {
		times, _ := valueOf(groups[1] + groups[2])
		return times
	}
	if len(groups) == 4 {
		part, _ := valueOf(groups[1])
		whole, _ := valueOf(groups[2])
		return part / whole
	}
	parts, _ := valueOf(strings.Replace(strings.ToLower(groups[1]), "a", "one", 1) + groups[4])
	whole, isChinese := valueOf(groups[3])
	if !isChinese {
		whole = map[string]float64{"third": 3, "quarter": 4, "fifth": 5, "tenth": 10}[strings.ToLower(groups[2])]
	}
	return parts / whole
}

// unfoundedSizes notes each word such as "doubled" that no value cited or named near it bears out.
func unfoundedSizes(p *Pass) (verdict rule.Verdict) {
	prose := notSize().ReplaceAllStringFunc(p.Prose(), blank)
	for _, word := range sizeWords {
		verdict = rule.All(verdict, rule.Each(word.pattern().FindAllStringIndex(prose, mostMatches), func(found []int) rule.Verdict {
			at, size := span(found[0], found[1]), word.size
			written := prose[at.Start:at.End]
			if size == 0 {
				size = sizeOf(word.pattern().FindStringSubmatch(written))
			}
			if slices.ContainsFunc(p.ratiosNear(at, size), p.fitsSize(at, size)) {
				return rule.Clear
			}
			return unverified(at, `"`+strings.TrimRight(written, " (,.")+`"`, unfounded)
		}))
	}
	return verdict
}

var isMost = words(`过半|majority`)

var saysOver, saysUnder, saysNearly = words(`{over}\D{0,8}$|过$`), words(`{under}\D{0,8}$`), words(`(\b(nearly|almost|just under)|接近|将近|近)\D{0,8}$`)

// fitsSize returns a test of a ratio against a size, as the words before it hedge that.
// Without a hedge, "doubled" fits anything that rounds to 2 at a glance: from 1.76 to 2.24.
func (p *Pass) fitsSize(at cite.Span, size float64) func(float64) bool {
	low, high := 0.88, 1.12
	switch before := p.Before(at); {
	case saysNearly.in(before):
		low, high = 0.8, 1.03
	case saysOver.in(before) || isMost.in(p.Prose()[at.Start:at.End]):
		low, high = 1, 2
	case saysUnder.in(before):
		low, high = 0, 1
	}
	return func(ratio float64) bool { return ratio >= low*size && ratio <= high*size }
}

// mostCompared bounds the values whose ratios are tried, each with each.
const mostCompared = 20

// cellsNear returns the values that are cited near some words. If those are too few to compare, it adds those of the rows that the words name.
func (p *Pass) cellsNear(at cite.Span) (cited, named []*cite.Node) {
	citations := p.measuresBeside(at)
	if len(citations) == 0 {
		citations = p.MeasuresIn(p.Around(at, cite.ParagraphEnd))
	}
	cited = lists.Map(citations[:min(len(citations), mostCompared)], func(c *cite.Citation) *cite.Node { return c.Node })
	for _, row := range p.rowsNamedIn(p.Sentence(at)) {
		if len(cited) < 2 && len(named) < mostCompared {
			named = append(named, measuresOf(row)...)
		}
	}
	return cited, named
}

var saysBy = words(`(?:{rose}|{fell})` + between)

// ratiosNear returns all that a size could be true of: the values near it, their shares of their columns, and their ratios.
func (p *Pass) ratiosNear(at cite.Span, size float64) (ratios []float64) {
	cited, named := p.cellsNear(at)
	cells := slices.Concat(cited, named)
	for _, cell := range cells {
		ratios = append(ratios, asRatio(cell, size))
		if column := cell.ColumnValues(); size < 1 && len(column) > 1 {
			ratios = append(ratios, cell.Float()/sum(column))
		}
		for _, other := range lists.Without(cells, cell) {
			if areBothCited := slices.Contains(cited, cell) && slices.Contains(cited, other); areBothCited || other.Name() == cell.Name() && other.Text != cell.Text {
				ratios = append(ratios, cell.Float()/other.Float())
			}
		}
	}
	if before := p.Before(at); saysBy.in(before) && !isLevelNotChange.in(before) { // "fell by a third" leaves two thirds
		ratios = append(ratios, lists.Map(ratios, func(ratio float64) float64 { return math.Abs(ratio - 1) })...)
	}
	return ratios
}

// asRatio reads 50 in a column of percentages as a half, and a growth of 1 as twice.
func asRatio(cell *cite.Node, size float64) float64 {
	value, name := cell.Float(), spaced(cell.Name())
	if isPercent.in(name) && math.Abs(value) > 1 {
		value /= 100
	}
	if size > 1 && isChange.in(name) {
		value++
	}
	return math.Abs(value)
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}
