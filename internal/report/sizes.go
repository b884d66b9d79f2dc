package report

import (
	"math"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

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

// checkSizes notes each word such as "doubled" that no value cited or named near it bears out.
func (r *Report) checkSizes() {
	prose := notSize().ReplaceAllStringFunc(r.prose(), func(found string) string { return strings.Repeat("\x00", len(found)) })
	for _, word := range sizeWords {
		for _, found := range word.pattern().FindAllStringIndex(prose, mostProblems*10) {
			at, size := span{found[0], found[1]}, word.size
			written := prose[at.start:at.end]
			if size == 0 {
				size = sizeOf(word.pattern().FindStringSubmatch(written))
			}
			if strings.Contains(r.Question, written) && strings.HasSuffix(strings.TrimSpace(r.prose()[at.end:min(r.sentence(at).end+1, len(prose))]), "?") {
				continue
			}
			if !slices.ContainsFunc(r.ratiosNear(at, size), r.fitsSize(at, size)) {
				r.question(at, `"`+strings.TrimRight(written, " (,.")+`"`, "no cited value bears this out")
			}
		}
	}
}

var isMost = words(`过半|majority`)

var saysOver, saysUnder, saysNearly = words(`{over}\D{0,8}$|过$`), words(`{under}\D{0,8}$`), words(`(\b(nearly|almost|just under)|接近|将近|近)\D{0,8}$`)

// fitsSize returns a test of a ratio against a size, as the words before it hedge that.
func (r *Report) fitsSize(at span, size float64) func(float64) bool {
	low, high := 0.88, 1.12
	switch before := r.before(at); {
	case saysNearly.in(before):
		low, high = 0.8, 1.03
	case saysOver.in(before) || isMost.in(r.prose()[at.start:at.end]):
		low, high = 1, 2
	case saysUnder.in(before):
		low, high = 0, 1
	}
	return func(ratio float64) bool { return ratio >= low*size && ratio <= high*size }
}

// ratiosNear returns all that a size could be true of: the values cited near it or in the rows that it names, and their ratios.
func (r *Report) ratiosNear(at span, size float64) (ratios []float64) {
	cited := r.measuresIn(r.sentence(at))
	if len(cited) == 0 {
		cited = r.measuresIn(r.around(at, paragraphEnd))
	}
	const most = 20
	cells := lists.Map(cited[:min(len(cited), most)], func(c *Citation) *node { return c.cell })
	for _, cell := range cells {
		for _, other := range cells {
			if other != cell && other.value() != 0 {
				ratios = append(ratios, cell.value()/other.value())
			}
		}
	}
	for _, row := range r.rowsNamedIn(r.sentence(at)) {
		for i := 0; i < row.size && len(cells) < 3*most; i++ {
			if len(cited) < 2 && row.at(i).isMeasure() {
				cells = append(cells, row.at(i))
			}
		}
	}
	if len(cells) == 0 {
		cells = r.cellsBeside(at)
	}
	for _, cell := range cells {
		value := cell.value()
		if isPercent.in(spaced(cell.name())) && math.Abs(value) > 1 {
			value /= 100
		}
		if size > 1 && isChange.in(spaced(cell.name())) {
			value++
		}
		ratios = append(ratios, math.Abs(value))
		if total := sum(cell.column()); size < 1 && total != 0 && len(cell.column()) > 1 {
			ratios = append(ratios, cell.value()/total)
		}
		for _, other := range cells {
			if other.name() == cell.name() && other.value() != 0 && other.value() != cell.value() {
				ratios = append(ratios, cell.value()/other.value())
			}
		}
	}
	if saysBy.in(r.before(at)) && !isLevelNotChange.in(r.before(at)) { // "fell by a third" leaves two thirds, and 增长了两倍 makes three times
		ratios = append(ratios, lists.Map(ratios, func(ratio float64) float64 { return math.Abs(ratio - 1) })...)
	}
	return ratios
}

var saysBy = words(`(?:{rose}|{fell})` + between)

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

var (
	multiplies             = words(`^ ?(times\b|[x×]\B|x\b|-fold|倍)`)
	partOfWhole, wholeOfIt = words(`^ (?:in|out of)(?: every)? (\d\d?)\b`), words(`\b(\d) (?:in|out of)(?: every)? $`)
)

// isRatio is for "1.7 times" and "3 in 4", where the values that the sentence cites are so related.
func (r *Report) isRatio(c claim) bool {
	size := c.value
	if whole := partOfWhole().FindStringSubmatch(c.after); whole != nil {
		of, _ := valueOf(whole[1])
		size = c.value / of
	} else if part := wholeOfIt().FindStringSubmatch(c.before); part != nil {
		some, _ := valueOf(part[1])
		size = some / c.value
	} else if !multiplies.in(c.after) {
		return false
	}
	fits := func(ratio float64) bool { return math.Abs(ratio-size) <= 0.03*size }
	if multiplies.in(c.after) && !strings.Contains(c.digits, ".") {
		fits = r.fitsSize(c.span, size)
	}
	return len(r.measuresIn(r.around(c.span, paragraphEnd))) > 0 && (multiplies.in(c.after) || len(r.measuresIn(r.sentence(c.span))) > 0) &&
		slices.ContainsFunc(r.ratiosNear(c.span, size), fits)
}

// cellsBeside returns the measures of the small tables, typed or embedded, in the section of some words.
func (r *Report) cellsBeside(at span) (cells []*node) {
	const mostRows = 4
	section := r.around(at, sectionEnd)
	for _, c := range r.Citations {
		if c.cell == nil || !section.has(c.span()) {
			continue
		}
		if c.cell.isMeasure() && strings.HasPrefix(strings.TrimSpace(r.before(c.span())), "|") {
			cells = append(cells, c.cell)
		} else if c.Table != nil && c.cell.size <= mostRows {
			c.cell.walk("", func(_ string, value *node) bool {
				if value.isMeasure() {
					cells = append(cells, value)
				}
				return len(cells) < 10*mostRows
			})
		}
	}
	return cells[:min(len(cells), 10*mostRows)]
}
