package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/report/format"
)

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

// directionOf returns 1 or -1 for what the words beside a citation say of it, or 0.
func (r *Report) directionOf(c *Citation) (direction int, word string, isNoun bool) {
	before, after := r.before(c.span()), r.after(c.span())
	for _, way := range ways {
		text := map[bool]string{false: before, true: after}[way.isAfter]
		if !way.isAfter && isLevelNotChange.in(before) {
			continue
		}
		if found := way.down().FindString(text); found != "" { // first, since 负增长 has 增长 in it
			return -1, strings.TrimSpace(found), way.isNoun
		}
		if found := way.up().FindString(text); found != "" {
			return 1, strings.TrimSpace(found), way.isNoun
		}
	}
	return 0, "", false
}

// checkDirection refuses "rose" beside a fall, and the reverse.
func (r *Report) checkDirection(c *Citation) {
	r.checkMove(c)
	r.checkCorrelation(c)
	r.checkTarget(c)
	said, word, isNoun := r.directionOf(c)
	value, name := c.cell.value(), spaced(c.cell.name())
	if said == 0 || value == 0 || value < 0 && !c.format.Abs && (isNoun || said < 0) { // its sign is there to see
		return
	}
	actual := cmp.Compare(value, 0)
	if isFall.in(name) && !isChange.in(name) && value > 0 {
		actual = -1
	}
	// A positive value may be the size of a fall, unless something shows that it has a sign of its own.
	hasSign := value < 0 || c.format.Abs || c.format.Plus || isChange.in(name) || isFall.in(name) || slices.Min(append([]float64{0}, c.cell.column()...)) < 0
	isDifference := higherOrLower.in(word) && !isChange.in(name) // which depends on what was taken from what
	if actual != said && hasSign && !isDifference {
		r.contradict(c.span(), fmt.Sprintf("the text says %q, and %s is %s", word, c.cell.title(), format.Plain(c.Value)),
			"Word it the other way. If the value is the size of the change, compute it with the sign that it should have.")
	}
}

var higherOrLower = words(`^%? ?({higher}|{lower})$`)

// checkMove is for "rose from x to y", where a citation is x.
func (r *Report) checkMove(from *Citation) {
	rest := r.measuresIn(span{from.End, r.sentence(from.span()).end})
	start := startsMove().FindStringSubmatch(r.before(from.span()))
	if start == nil || len(rest) == 0 || from.format.Abs {
		return
	}
	to := rest[0]
	end := endsMove().FindStringSubmatch(strings.TrimRight(r.wordsOf(span{from.End, to.Start}), "$€£¥"))
	if end == nil || from.format.Unit != to.format.Unit {
		return
	}
	rose, fell, change := start[1]+end[1], start[2]+end[2], cmp.Compare(to.cell.value(), from.cell.value())
	if rose != "" && fell == "" && change < 0 || fell != "" && rose == "" && change > 0 {
		if !isRanking.in(spaced(from.cell.name())) {
			r.contradict(to.span(), fmt.Sprintf("the text says %q, and the value went from %s to %s", rose+fell, from.Text, to.Text),
				"Word it the other way, or cite the other rows.")
		}
	}
}

// isRanking matches the name of a place in an order, where to rise is to get a smaller number.
var isRanking = words(`\b(rank\w*|position|place)\b|名次|排名`)

func (r *Report) checkCorrelation(c *Citation) {
	sentence := r.sentence(c.span())
	text := r.wordsOf(sentence)
	cited := slices.DeleteFunc(r.measuresIn(sentence), func(other *Citation) bool { return !isCorrelation.in(spaced(other.cell.name())) })
	if len(cited) != 1 || cited[0] != c || positive.in(text) == negative.in(text) || denies.in(text) || !namesRelation.in(text) {
		return
	}
	if positive.in(text) && c.cell.value() < 0 || negative.in(text) && c.cell.value() > 0 {
		word := positive().FindString(text) + negative().FindString(text)
		r.contradict(c.span(), fmt.Sprintf("the text says %q, and %s is %s", word, c.cell.title(), format.Plain(c.Value)), "Word it the other way.")
	}
}

var namesRelation = words(`(?:{positive}|{negative}) (?:correlat|relat|associat|slope|trend)|(?:correlation|relationship|association|slope|trend)[^,]* (?:is|was) (?:\w+ )?(?:{positive}|{negative})|相关`)

var (
	beatsTarget   = words(`(?:\b(?:beat|exceed\w*|above|over|ahead of)(?: \S+){0,2} {target} by|(?:超出|超过|高于)了?{target}) ?{currency}?$`)
	missesTarget  = words(`(?:\b(?:miss\w*|below|under|short of|behind)(?: \S+){0,2} {target} by|(?:低于|落后于?){target}) ?{currency}?$`)
	isOverATarget = words(`\b(?:vs|over|above) {target}|variance`)
)

// checkTarget notes "beat the target by" beside a value that is below it, and the reverse.
func (r *Report) checkTarget(c *Citation) {
	before := r.before(c.span())
	if isOverATarget.in(spaced(c.cell.name())) && (beatsTarget.in(before) && c.cell.value() < 0 || missesTarget.in(before) && c.cell.value() > 0) {
		r.question(c.span(), c.Text, "the text says %q, and the values are the other way round",
			beatsTarget().FindString(before)+missesTarget().FindString(before))
	}
}
