package prose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/format"
	"github.com/rowseal/rowseal/internal/rule"
)

func init() {
	Rules.Add(&Rule{
		Code:  "significance",
		Doc:   "the words say otherwise than the p-value",
		Order: 70,
		Check: wrongSignificance,
	})
}

var (
	saysSignificant, denies = words(`{significant}|insignificant`), words(`{denial}`)
	// isCriterion matches the words of a rule, which says what would count, and not what was found.
	isCriterion        = words(`\b(criterion|threshold|cut-?off|require[sd]?|needs?|counts? as|defined?|would|means?|considered)\b|标准|阈值|视为|要求`)
	isMarginal         = words(`marginal|borderline|weak|nearly|almost|边缘|接近`)
	deniesSignificance = words(`\b(not|no|\w+n't)( statistically)? significant|\binsignificant|不显著|(没有|无)显著`)
)

func wrongSignificance(p *Pass) rule.Verdict {
	bounds := rule.Each(p.claims(), func(c claim) rule.Verdict { return wrongBoundOnP(p, c) })
	return rule.All(bounds, eachMeasure(wrongWordForP)(p))
}

// wrongBoundOnP refuses "p < 0.001" where none of the p-values near it is.
func wrongBoundOnP(p *Pass, c claim) rule.Verdict {
	values := p.pValuesBoundBy(c)
	meets := func(value float64) bool {
		return signOf(isOver.in(c.before), isUnder.in(c.before))*cmp.Compare(value, c.value) >= 0
	}
	if values == nil || slices.ContainsFunc(values, meets) || denies.in(c.before) || isCriterion.in(c.before+c.after) {
		return rule.Clear
	}
	return contradicted(c.Span, rule.Say("the text bounds p by %s, and the result has %s", c.digits, format.Plain(fmt.Sprint(values[0]))),
		rule.Say("Cite the p-value, with the format p."))
}

// Where no level is stated, it is usualLevel. Hardly anybody takes one above laxestLevel, or below strictestLevel.
const usualLevel, laxestLevel, strictestLevel = 0.05, 0.1, 0.001

// wrongWordForP holds "significant" against the one p-value of its sentence.
func wrongWordForP(p *Pass, c *cite.Citation) rule.Verdict {
	sentence := p.sentenceOf(c)
	if !isP(c.Node) || len(saysSignificant().FindAllString(sentence, 2)) != 1 || len(p.pValuesNear(c.Span())) != 1 || isCriterion.in(sentence) {
		return rule.Clear
	}
	stated, value, hint := p.levelStatedBeside(c), c.Node.Float(), rule.Say("Say what the p-value shows.")
	level := cmp.Or(stated, usualLevel)
	affirms, negates := !denies.in(sentence), deniesSignificance.in(sentence)
	switch {
	case affirms && value > cmp.Or(stated, laxestLevel):
		return contradicted(c.Span(), rule.Say("the text says significant, and the p-value is %s", c.Text), hint)
	case negates && value < strictestLevel:
		return contradicted(c.Span(), rule.Say("the text says not significant, and the p-value is %s", c.Text), hint)
	case affirms && value > level && !isMarginal.in(sentence), negates && value < level:
		return unverified(c.Span(), c.Text, rule.Say("at the level of %g, the p-value says otherwise than the text", level))
	default:
		return rule.Clear
	}
}

// levelStatedBeside returns the level of significance in a citation's sentence, or zero.
func (p *Pass) levelStatedBeside(c *cite.Citation) float64 {
	for _, t := range p.typed {
		if !p.Sentence(c.Span()).Has(t.Span) {
			continue
		}
		if stated, isNumber := p.claimOf(t); isNumber && stated.namesSignificanceLevel() && stated.scaled() <= laxestLevel {
			return stated.scaled()
		}
	}
	return 0
}
