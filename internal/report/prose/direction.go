package prose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/format"
	"github.com/rowseal/rowseal/internal/rule"
)

func init() {
	Rules.Add(&Rule{
		Code:  "direction",
		Doc:   "the words give a change or a relation the other sign",
		Order: 50,
		Check: func(p *Pass) rule.Verdict {
			return rule.All(eachMeasure(wrongDirection)(p), rule.Each(p.CitedIn(span(0, len(p.Markdown))), wrongWords))
		},
	})
}

// between are the words that may stand between a word of direction and the size of the change.
const between = `(?: (?:\w+ly|again|further|\w+ by|by|{hedge}|(?:year|month)[- ]o\w+[- ](?:year|month)))* ?(?:了|约|近|达到?)* ?{currency}?$`

// ways are the places in which words give a change its direction. A noun may be that of a change of either sign, as in "growth of -2%".
var ways = []struct {
	up, down        pattern
	isAfter, isNoun bool
}{
	{up: words(`{rise}(?: rate)?(?: (?:in|for) \w+)?(?: of| was| is|[为达是:：])` + between), down: words(`{fall}(?: of| was| is|[为达是:：])` + between), isNoun: true},
	{up: words(`{rose}` + between), down: words(`{fell}` + between)},
	{up: words(`^%?(?: \w+ly| 的|的)? ?{rise}`), down: words(`^%?(?: \w+ly| 的|的)? ?{fall}`), isAfter: true, isNoun: true},
	{up: words(`^%? {higher}`), down: words(`^%? {lower}`), isAfter: true},
}

var (
	isChange, isFall     = words(`{change-name}`), words(`{fall-name}`)
	isCorrelation        = words(`{correlation-name}`)
	positive, negative   = words(`{positive}`), words(`{negative}`)
	isLevelNotChange     = words(`(至|\b(?:made|makes?|making|adds?|added|sums?|takes?|took|set|signed|picked) up)` + between)
	startsMove, endsMove = words(`(?:({rose})|({fell}))(?: \w+ly)? from {currency}?$|[从由][^\x00]{0,16}$`),
		words(`^[^\x00]{0,24}?(?:\bto |(?:({rose})|({fell}))[到至]?[^\x00]{0,16})$`)
)

func wrongDirection(p *Pass, c *cite.Citation) rule.Verdict {
	return rule.All(wrongMove(p, c), wrongCorrelation(p, c), wrongSideOfTarget(p, c), wrongSign(p, c), minusAhead(p, c))
}

// signOf is 1 or -1 for words that say just one of up and down, and otherwise 0.
func signOf(up, down bool) int {
	switch {
	case up == down:
		return 0
	case up:
		return 1
	default:
		return -1
	}
}

// directionOf returns 1 or -1 for what the words beside a citation say of it, or 0.
func (p *Pass) directionOf(c *cite.Citation) (direction int, word string, isNoun bool) {
	for _, way := range ways {
		text := p.Before(c.Span())
		if way.isAfter {
			text = p.After(c.Span())
		} else if isLevelNotChange.in(text) {
			continue
		}
		if found := way.down.first(text); found != "" { // first, since 负增长 has 增长 in it
			return -1, strings.TrimSpace(found), way.isNoun
		}
		if found := way.up.first(text); found != "" {
			return 1, strings.TrimSpace(found), way.isNoun
		}
	}
	return 0, "", false
}

var higherOrLower = words(`^%? ?({higher}|{lower})$`)

// wrongSign refuses "rose" beside a fall, and the reverse.
func wrongSign(p *Pass, c *cite.Citation) rule.Verdict {
	said, word, isNoun := p.directionOf(c)
	showsMinus := c.Node.Float() < 0 && !c.Parsed.Abs
	isDifference := higherOrLower.in(word) && !isChange.in(spaced(c.Node.Name())) // whose sign depends on what was taken from what
	if said*ownDirection(c) >= 0 || showsMinus && isNoun || isDifference {
		return rule.Clear
	}
	return contradicted(c.Span(), rule.Say("the text says %q, and %s is %s", word, c.Node.Title(), format.Plain(c.Value)),
		rule.Say("Word it the other way, or let %s pick the word. If the value is the size of the change, compute it with the sign that it should have.", bySign(c)))
}

// ownDirection is 0 for a positive value that may be the size of a fall, since nothing shows that it has a sign of its own.
func ownDirection(c *cite.Citation) int {
	value, name := c.Node.Float(), spaced(c.Node.Name())
	isNegative := func(other float64) bool { return other < 0 }
	switch {
	case value <= 0, isChange.in(name):
		return cmp.Compare(value, 0)
	case isFall.in(name):
		return -1
	case c.Parsed.Abs, c.Parsed.Plus, slices.ContainsFunc(c.Node.ColumnValues(), isNegative):
		return 1
	default:
		return 0
	}
}

var isRanking = words(`\b(rank\w*|position|place)\b|名次|排名`)

// isTurnedRound reports whether more may show as less: the value is a place in an order, or its sign is dropped.
func isTurnedRound(c *cite.Citation) bool { return c.Parsed.Abs || isRanking.in(spaced(c.Node.Name())) }

// wrongMove is for "rose from x to y", where a citation is x.
func wrongMove(p *Pass, from *cite.Citation) rule.Verdict {
	rest := p.MeasuresIn(span(from.End, p.Sentence(from.Span()).End))
	start := startsMove().FindStringSubmatch(p.Before(from.Span()))
	if start == nil || len(rest) == 0 || isTurnedRound(from) {
		return rule.Clear
	}
	to := rest[0]
	end := endsMove().FindStringSubmatch(strings.TrimRight(p.WordsOf(span(from.End, to.Start)), "$€£¥"))
	if end == nil || from.Parsed.Unit != to.Parsed.Unit {
		return rule.Clear
	}
	rose, fell := start[1]+end[1], start[2]+end[2]
	if signOf(rose != "", fell != "")*cmp.Compare(to.Node.Float(), from.Node.Float()) >= 0 {
		return rule.Clear
	}
	return contradicted(to.Span(), rule.Say("the text says %q, and the value went from %s to %s", rose+fell, from.Text, to.Text),
		rule.Say("Word it the other way, or cite the other rows. To have the word picked, compute the change and cite it with |sign:rose/fell."))
}

var namesRelation = words(`(?:{positive}|{negative}) (?:correlat|relat|associat|slope|trend)|(?:correlation|relationship|association|slope|trend)[^,]* (?:is|was) (?:\w+ )?(?:{positive}|{negative})|相关`)

func wrongCorrelation(p *Pass, c *cite.Citation) rule.Verdict {
	text := p.sentenceOf(c)
	cited := lists.Filter(p.measuresBeside(c.Span()), func(other *cite.Citation) bool { return isCorrelation.in(spaced(other.Node.Name())) })
	if len(cited) != 1 || cited[0] != c || denies.in(text) || !namesRelation.in(text) {
		return rule.Clear
	}
	if signOf(positive.in(text), negative.in(text))*cmp.Compare(c.Node.Float(), 0) >= 0 {
		return rule.Clear
	}
	return contradicted(c.Span(), rule.Say("the text says %q, and %s is %s", positive.first(text)+negative.first(text), c.Node.Title(), format.Plain(c.Value)),
		rule.Say("Word it the other way, or cite it with |sign:positive/negative."))
}

var (
	beatsTarget   = words(`(?:\b(?:beat|exceed\w*|above|over|ahead of)(?: \S+){0,2} {target} by|(?:超出|超过|高于)了?{target}) ?{currency}?$`)
	missesTarget  = words(`(?:\b(?:miss\w*|below|under|short of|behind)(?: \S+){0,2} {target} by|(?:低于|落后于?){target}) ?{currency}?$`)
	isOverATarget = words(`\b(?:vs|over|above) {target}|variance`)
)

// wrongSideOfTarget notes "beat the target by" beside a value that is below it, and the reverse.
func wrongSideOfTarget(p *Pass, c *cite.Citation) rule.Verdict {
	before := p.Before(c.Span())
	if !isOverATarget.in(spaced(c.Node.Name())) || signOf(beatsTarget.in(before), missesTarget.in(before))*cmp.Compare(c.Node.Float(), 0) >= 0 {
		return rule.Clear
	}
	return unverified(c.Span(), c.Text, rule.Say(otherWayRound, beatsTarget.first(before)+missesTarget.first(before)))
}

func bySign(c *cite.Citation) string {
	return cite.Citation{Ref: c.Ref, Path: c.Path, Format: "sign:rose/fell"}.Written()
}

var saysAhead = words(`^%?(?: points?| pp)? (?:ahead|(?:above|over|{higher} than)(?: \S+){0,2} {target})`)

// minusAhead is for "-0.7% ahead of plan". Where the sign is dropped, the value may have been taken the other way round.
func minusAhead(p *Pass, c *cite.Citation) rule.Verdict {
	word := strings.TrimSpace(strings.TrimPrefix(saysAhead.first(p.After(c.Span()))+beatsTarget.first(p.Before(c.Span())), "%"))
	isFoundAlready := wrongSign(p, c).Found != nil || wrongSideOfTarget(p, c).Found != nil
	if c.Node.Float() >= 0 || word == "" || isFoundAlready {
		return rule.Clear
	}
	if c.Parsed.Abs {
		return unverified(c.Span(), c.Text, rule.Say(otherWayRound, word))
	}
	return contradicted(c.Span(), rule.Say("the text says %q, and %s is %s", word, c.Node.Title(), format.Plain(c.Value)),
		rule.Say("Cite it with abs, and let |sign:ahead of/behind pick the word."))
}

var saysUp, saysDown = words(`^(?:{rose}|{rise}|{higher}|{ahead})`), words(`^(?:{fell}|{fall}|{lower}|{behind})`)

// wrongWords holds those of a sign: to the rules that typed words are held to.
func wrongWords(c *cite.Citation) rule.Verdict {
	if !c.Parsed.IsSign() {
		return rule.Clear
	}
	above, below, name := strings.ToLower(c.Parsed.Words[0]), strings.ToLower(c.Parsed.Words[1]), spaced(c.Node.Name())
	if typedNumbers(strings.Join(c.Parsed.Words[:], ", ")) != nil {
		return contradicted(c.Span(), rule.Say("the words of sign: state a number"), rule.Say("Let them say only which way it went, and cite the size."))
	}
	if (saysDown.in(above) || saysUp.in(below) && !saysDown.in(below)) && !isFall.in(name) && !isRanking.in(name) {
		return contradicted(c.Span(), rule.Say("sign: has %q for a value above zero, and %q for one below", above, below), rule.Say("Put the word for above zero first."))
	}
	return rule.Clear
}
