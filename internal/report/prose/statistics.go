package prose

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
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
func isP(n *cite.Node) bool {
	isNamed := isPName.in(spaced(n.Name())) || n.Parent != nil && isPName.in(spaced(n.Parent.Name()))
	return isNamed && n.IsMeasure() && n.Float() >= 0 && n.Float() <= 1
}

// sourcesNear returns those that the sentence cites, or else the paragraph, or else the report.
func (p *Pass) sourcesNear(at cite.Span) (sources []*cite.Source) {
	for _, near := range []cite.Span{p.Sentence(at), p.Around(at, cite.ParagraphEnd)} {
		for _, c := range p.CitedIn(near) {
			sources = lists.Union(sources, p.Sources[c.Ref])
		}
		if sources != nil {
			return sources
		}
	}
	return lists.Map(p.Refs(), func(ref string) *cite.Source { return p.Sources[ref] })
}

// pValuesNear returns those that a sentence cites, or else those of the rows, or of the results, that are cited near it.
func (p *Pass) pValuesNear(at cite.Span) (values []float64) {
	gather := func(n *cite.Node) {
		left := valuesSearched
		n.Walk("", func(_ string, value *cite.Node) bool {
			if isP(value) {
				values = append(values, value.Float())
			}
			left--
			return left > 0
		})
	}
	cited := p.CitedIn(p.Sentence(at))
	for _, c := range cited {
		gather(c.Node)
	}
	for i := 0; values == nil && i < len(cited); i++ {
		gather(cited[i].Node.Row())
	}
	if values == nil {
		for _, source := range p.sourcesNear(at) {
			gather(source.Root())
		}
	}
	return values
}

// pValuesBoundBy is for "p < 0.001". It returns those that the words are about, or nil if they are no such bound.
func (p *Pass) pValuesBoundBy(c claim) []float64 {
	citesP := slices.ContainsFunc(p.CitedIn(p.Sentence(c.Span)), func(cited *cite.Citation) bool { return isP(cited.Node) })
	isLevelBeside := citesP && slices.Contains(usualLevels, c.value) && (isOver.in(c.before) || isUnder.in(c.before))
	if !boundsP.in(c.before) && !isLevelBeside {
		return nil
	}
	return p.pValuesNear(c.Span)
}

func (c claim) namesSignificanceLevel() bool { return namesLevel.in(c.after) || setsAlpha.in(c.before) }

// isLevel is for "95% CI", where the step computed an interval at that level, and for "the 5% level", where it computed a p-value.
func (p *Pass) isLevel(c claim) bool {
	switch {
	case c.namesSignificanceLevel():
		return slices.Contains(usualLevels, c.scaled()) && p.pValuesNear(c.Span) != nil
	case namesSpread.in(c.after), levelBefore.in(c.before):
		return slices.ContainsFunc(p.sourcesNear(c.Span), func(s *cite.Source) bool { return slices.Contains(intervalLevels(s), c.value) })
	default:
		return false
	}
}

// usualInterval is the level that every library takes unasked.
const usualInterval = 95

// intervalLevels returns those of the intervals that a source's code computes, in percent.
func intervalLevels(s *cite.Source) (levels []float64) {
	for written, level := range levelsByCode {
		if has, _ := s.CodeHas(written); has {
			levels = append(levels, level)
		}
	}
	if takesPercentiles := strings.Contains(s.Code(), "97.5") || strings.Contains(s.Code(), ".975"); !takesPercentiles && !computesOne.in(s.Code()) {
		return nil
	}
	for _, alpha := range alphaInCode.FindAllStringSubmatch(s.Code(), -1) {
		value, _ := strconv.ParseFloat(alpha[1], 64)
		levels = append(levels, math.Round(100-100*value))
	}
	if levels == nil || strings.Contains(s.Code(), "conf_int()") {
		levels = append(levels, usualInterval)
	}
	return levels
}
