package report

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/format"
)

var (
	isPName      = words(`{p-name}`)
	boundsP      = words(`(?:\bp(?:[- ]?values?)?|p ?值)(?: is| was| are| were|均|都)?(?: well| far|远)? ?({over}|{under}) ?$`)
	usualLevels  = []float64{0.0001, 0.001, 0.005, 0.01, 0.05, 0.1}
	namesLevel   = words(`^%? ?{level}`)
	setsAlpha    = words(`(α|\balpha|significance (?:level|threshold)|显著性水平)( ?=| of| is| was|[取为设定]+)? ?$`)
	namesSpread  = words(`^% ?{interval}`)
	levelBefore  = words(`(confidence level|置信水平|置信度)( of| is|为|[:：])? ?$`)
	computesOne  = words(`{interval-code}`)
	alphaInCode  = regexp.MustCompile(`(?:alpha\s*=\s*|conf_int\()(0?\.\d+)`)
	levelsByCode = map[string]float64{
		"0.8": 80, "1.28": 80, "1.282": 80, "0.9": 90, "1.645": 90, "0.95": 95, "0.975": 95,
		"97.5": 95, "1.96": 95, "0.99": 99, "0.995": 99, "99.5": 99, "2.576": 99, "2.58": 99,
	}
)

// isP reports whether a value is named as a p-value, or is in a list or dict that is.
func (n *node) isP() bool {
	return n.isMeasure() && n.value() >= 0 && n.value() <= 1 && (isPName.in(spaced(n.name())) || n.parent != nil && isPName.in(spaced(n.parent.name())))
}

// sourcesNear returns those that the sentence cites, or else the paragraph, or else the report.
func (r *Report) sourcesNear(at span) (sources []*Source) {
	for _, near := range []span{r.sentence(at), r.around(at, paragraphEnd)} {
		for _, c := range r.citedIn(near) {
			sources = lists.Union(sources, r.sources[c.Ref])
		}
		if sources != nil {
			return sources
		}
	}
	return lists.Map(r.Refs(), func(ref string) *Source { return r.sources[ref] })
}

// pValuesNear returns those that a sentence cites, or else those of the rows, or of the results, that are cited near it.
func (r *Report) pValuesNear(at span) (values []float64) {
	gather := func(n *node) {
		left := valuesSearched
		n.walk("", func(_ string, value *node) bool {
			if value.isP() {
				values = append(values, value.value())
			}
			left--
			return left > 0
		})
	}
	cited := r.citedIn(r.sentence(at))
	for _, c := range cited {
		gather(c.cell)
	}
	for i := 0; values == nil && i < len(cited); i++ {
		gather(cited[i].cell.row())
	}
	if values == nil {
		for _, source := range r.sourcesNear(at) {
			gather(source.root())
		}
	}
	return values
}

// isBoundOnP is for "p < 0.001". If there are p-values and none meets the bound, it refuses the text itself.
func (r *Report) isBoundOnP(c claim) bool {
	citesP := slices.ContainsFunc(r.citedIn(r.sentence(c.span)), func(cited *Citation) bool { return cited.cell.isP() })
	isLevelBeside := citesP && slices.Contains(usualLevels, c.value) && (isOver.in(c.before) || isUnder.in(c.before))
	if !boundsP.in(c.before) && !isLevelBeside {
		return false
	}
	values := r.pValuesNear(c.span)
	if values == nil {
		return false
	}
	meets := func(p float64) bool { return p <= c.value == isUnder.in(c.before) || p == c.value }
	if !slices.ContainsFunc(values, meets) && !denies.in(c.before) && !isCriterion.in(c.before+c.after) {
		r.contradict(c.span, fmt.Sprintf("the text bounds p by %s, and the result has %s", c.digits, format.Plain(fmt.Sprint(values[0]))),
			"Cite the p-value, with the format p.")
	}
	return true
}

// isLevel is for "95% CI", where the step computed an interval at that level, and for "the 5% level", where it computed a p-value.
func (r *Report) isLevel(c claim) bool {
	if namesLevel.in(c.after) || setsAlpha.in(c.before) || strings.HasSuffix(c.before, " at ") && saysSignificant.in(c.before) {
		return slices.Contains(usualLevels, c.value/map[bool]float64{true: 100, false: 1}[c.unit == "%"]) && r.pValuesNear(c.span) != nil
	}
	if !namesSpread.in(c.after) && !levelBefore.in(c.before) {
		return false
	}
	return slices.ContainsFunc(r.sourcesNear(c.span), func(s *Source) bool { return slices.Contains(s.levels(), c.value) })
}

// levels returns those of the intervals that a source's code computes, in percent.
func (s *Source) levels() (levels []float64) {
	if !computesOne.in(s.code()) && !strings.Contains(s.code(), "97.5") && !strings.Contains(s.code(), ".975") {
		return nil
	}
	for _, alpha := range alphaInCode.FindAllStringSubmatch(s.code(), -1) {
		value, _ := strconv.ParseFloat(alpha[1], 64)
		levels = append(levels, math.Round(100-100*value))
	}
	for written, level := range levelsByCode {
		if has, _ := s.codeHas(written); has {
			levels = append(levels, level)
		}
	}
	if levels == nil || strings.Contains(s.code(), "conf_int()") { // every library's own
		levels = append(levels, 95)
	}
	return levels
}

var (
	saysSignificant, denies = words(`{significant}|insignificant`), words(`{denial}`)
	// isCriterion matches the words of a rule, which says what would count, and not what was found.
	isCriterion = words(`\b(criterion|threshold|cut-?off|require[sd]?|needs?|counts? as|defined?|would|means?|considered)\b|标准|阈值|视为|要求`)
)

// checkSignificance holds "significant" against the one p-value of its sentence.
func (r *Report) checkSignificance(c *Citation) {
	sentence := r.wordsOf(r.sentence(c.span()))
	if !c.cell.isP() || len(saysSignificant().FindAllString(sentence, 2)) != 1 || len(r.pValuesNear(c.span())) != 1 || isCriterion.in(sentence) {
		return
	}
	const hint = "Say what the p-value shows."
	level, isStated := r.levelOf(c)
	switch p := c.cell.value(); {
	case p > level && !denies.in(sentence) && (isStated || p > 0.1):
		r.contradict(c.span(), "the text says significant, and the p-value is "+c.Text, hint)
	case p < 0.001 && deniesSignificance.in(sentence):
		r.contradict(c.span(), "the text says not significant, and the p-value is "+c.Text, hint)
	case p > level && !denies.in(sentence) && !isMarginal.in(sentence), p < level && deniesSignificance.in(sentence):
		r.question(c.span(), c.Text, "at the level of %g, the p-value says otherwise than the text", level)
	}
}

var isMarginal = words(`marginal|borderline|weak|nearly|almost|边缘|接近`)

// levelOf returns the level of significance that a citation's sentence states, or else the usual one.
func (r *Report) levelOf(c *Citation) (level float64, isStated bool) {
	sentence := r.sentence(c.span())
	for _, at := range number.FindAllStringIndex(r.prose()[sentence.start:sentence.end], -1) {
		typed := span{sentence.start + at[0], sentence.start + at[1]}
		value, _ := valueOf(r.prose()[typed.start:typed.end])
		value *= scaleOf(unitAt(r.after(typed)))
		if value > 0 && value <= 0.1 && (namesLevel.in(r.after(typed)) || setsAlpha.in(r.before(typed))) {
			return value, true
		}
	}
	return 0.05, false
}

var ofTerms, namesTerms = words(`^ ?(?:\w+ )?{terms}`), words(`coef|param|weight|importance|系数`)

// countsTerms is for "4 predictors" and "the other 3 variables", of a cited model. Its intercept may be among its terms.
func (r *Report) countsTerms(c claim) bool {
	return ofTerms.in(c.after) && slices.ContainsFunc(r.sourcesNear(c.span), func(s *Source) bool {
		for i := 0; s.root() != nil && i < len(s.root().keys); i++ {
			spare := float64(s.root().at(i).size) - c.value
			if isOthers.in(c.before) {
				spare--
			}
			if namesTerms.in(s.root().keys[i]) && (spare == 0 || spare == 1) {
				return true
			}
		}
		return false
	})
}

var isOthers = words(`(other|remaining|其[他余]) ?$`)

var deniesSignificance = words(`\b(not|no|\w+n't)( statistically)? significant|\binsignificant|不显著|(没有|无)显著`)
