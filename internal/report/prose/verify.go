package prose

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/internal/report/cite"
)

// claim is a typed number with its value, and the rest of its sentence.
type claim struct {
	typed
	value         float64
	unit          string
	before, after string
}

func (c claim) scaled() float64 {
	value, _ := strconv.ParseFloat(digitsOf(c.value*scaleOf(c.unit)), 64)
	return value
}

func (p *Pass) claimOf(t typed) (c claim, isNumber bool) {
	c = claim{typed: t, before: p.Before(t.Span), after: p.After(t.Span)}
	c.value, isNumber = valueOf(t.digits)
	c.unit = unitAt(c.after)
	if strings.HasSuffix(t.digits, "成") {
		c.value, c.unit = 100*c.value, "%"
	}
	return c, isNumber
}

func (p *Pass) claims() (all []claim) {
	for _, t := range p.typed {
		if c, isNumber := p.claimOf(t); isNumber {
			all = append(all, c)
		}
	}
	return all
}

// isVerified reports whether a typed number is a fact of the cited evidence. The rule on significance judges a bound on p.
func (p *Pass) isVerified(t typed) bool {
	c, isNumber := p.claimOf(t)
	if !isNumber {
		return false
	}
	facts := []func(claim) bool{p.isLevel, p.isBound, p.isChoice, p.isInLabel, p.isRatio}
	if isCount := !t.hasUnit() && c.value == math.Trunc(c.value); isCount {
		facts = append(facts, p.countsWhatIsListed, p.countsRows, p.isRank)
	}
	return p.pValuesBoundBy(c) != nil || slices.ContainsFunc(facts, func(is func(claim) bool) bool { return is(c) })
}

var (
	isOver, isUnder = words(`{over}(?: the)? ?{currency}?$`), words(`{under}(?: the)? ?{currency}?$`)
	isAbout         = words(`{about} ?{currency}?$`)
	overAfter       = words(`^\S{0,3}(\+|以上| or more)`)
	pointsBack      = words(`^\W*(both|that|this|these|it)( \w+)? (is|are|was|were)\b|[均都]{over}$|[均都]{under}$`)
	ofWhole         = words(`^% of (the |our )?(total|revenue|sales|all|whole)`)
	isGrammar       = words(`^(and|but|with|for|the|while|which|from|again|mark|exactly|times|[的了和与，])$`)
)

// A bound says something of a value only if it is near: within farthestBound times, or within roughly for "about".
const farthestBound, roughly = 2, 0.05

// boundTest returns the test that a value must pass to bear out a claim such as "more than 70%", or nil for any other claim.
func boundTest(c claim) func(value float64) bool {
	bound := c.scaled()
	switch {
	case isUnder.in(c.before) && !strings.Contains(c.before, "不低于"):
		return func(value float64) bool { return value <= bound && (value >= bound/farthestBound || bound <= 1) }
	case isOver.in(c.before), overAfter.in(c.after):
		isPlainFraction := bound <= 1 && c.unit == ""
		return func(value float64) bool { return value >= bound && (value <= bound*farthestBound || isPlainFraction) }
	case isAbout.in(c.before):
		return func(value float64) bool { return math.Abs(value-bound) <= roughly*bound }
	default:
		return nil
	}
}

// isBound is for "more than 70%", beside a cited value that is so.
func (p *Pass) isBound(c claim) bool {
	meets := boundTest(c)
	if meets == nil {
		return false
	}
	cited := p.measuresBeside(c.Span)
	if start := p.Sentence(c.Span).Start; len(cited) == 0 && pointsBack.in(c.before) {
		withinLast := max(start-len("。")-1, 0)
		cited = p.measuresBeside(span(withinLast, withinLast))
	}
	return slices.ContainsFunc(cited, func(other *cite.Citation) bool { return slices.ContainsFunc(p.valuesMeantBy(c, other), meets) })
}

// valuesMeantBy returns those that a bound may be about: a citation's own, and for "of the total" the shares in its row.
func (p *Pass) valuesMeantBy(c claim, cited *cite.Citation) (values []float64) {
	if row := cited.Node.Row(); row != nil && ofWhole.in(c.after) {
		for _, cell := range measuresOf(row) {
			if isPart.in(spaced(cell.Name())) {
				values = append(values, cell.Float())
			}
		}
	}
	after, value := p.After(cited.Span()), cited.Node.Float()
	unit := cmp.Or(cited.Parsed.Unit, unitAt(after))
	if cited.Parsed.Abs {
		value = math.Abs(value)
	}
	if cited.Parsed.Unit == "" {
		value *= scaleOf(unit)
	}
	noun := nextWord.group(c.after)
	namesNoThing := c.unit != "" || isGrammar.in(noun)
	namesTheSame := strings.HasPrefix(strings.TrimSpace(after), noun) || namesColumn(noun, cited.Node.Name())
	if (unit == "%") == (c.unit == "%") && (namesNoThing || namesTheSame) {
		values = append(values, value)
	}
	return values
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
func (p *Pass) isChoice(c claim) bool {
	digits, otherEnd := digitsOf(c.value), cmp.Or(startsRange.group(c.after), endsRange.group(c.before))
	isPeriod := ofSpans.in(c.after) && overSpan.in(c.before) || isWithinSpan.in(c.after)
	switch {
	case c.unit != "" && c.unit != "%":
		return false
	case otherEnd != "" && !isBetween.in(c.before): // "from 18 to 25" would be a change
		return p.inCode(digits, false) && p.inCode(otherEnd, false)
	case atThreshold.in(c.after):
		return p.inCode(digits, true)
	case isPeriod, isSetting.in(c.before), isTarget.in(c.after), setsTarget.in(c.before):
		return p.inCode(digits, false)
	default:
		return false
	}
}

// isInLabel is for "Store 204", where a row of a cited table has that name.
func (p *Pass) isInLabel(c claim) bool {
	hasIt := func(m mention) bool { return !m.isOfTime() && m.Has(c.Span) && m.Span != c.Span }
	return slices.ContainsFunc(p.lists, func(list *cite.Node) bool { return slices.ContainsFunc(p.mentions(list, p.Sentence(c.Span)), hasIt) })
}

var (
	multiplies             = words(`^ ?(times\b|[x×]\B|x\b|-fold|倍)`)
	partOfWhole, wholeOfIt = words(`^ (?:in|out of)(?: every)? (\d\d?)\b`), words(`\b(\d) (?:in|out of)(?: every)? $`)
)

// closely is how far a ratio that is given in digits may be off, as by its rounding.
const closely = 0.03

// isRatio is for "1.7 times" and "3 in 4", where the values that are cited near it are so related.
func (p *Pass) isRatio(c claim) bool {
	size, near := c.value, p.Sentence(c.Span)
	whole, hasWhole := valueOf(partOfWhole.group(c.after))
	part, hasPart := valueOf(wholeOfIt.group(c.before))
	switch {
	case hasWhole:
		size = c.value / whole
	case hasPart:
		size = part / c.value
	case multiplies.in(c.after):
		near = p.Around(c.Span, cite.ParagraphEnd)
	default:
		return false
	}
	fits := func(ratio float64) bool { return math.Abs(ratio-size) <= closely*size }
	if isRound := multiplies.in(c.after) && !strings.Contains(c.digits, "."); isRound {
		fits = p.fitsSize(c.Span, size)
	}
	return len(p.MeasuresIn(near)) > 0 && slices.ContainsFunc(p.ratiosNear(c.Span, size), fits)
}
