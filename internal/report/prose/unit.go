package prose

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/format"
	"github.com/rowseal/rowseal/internal/rule"
)

func init() {
	Rules.Add(&Rule{
		Code:  "unit",
		Doc:   "the words give a value a unit that it is not in",
		Order: 60,
		Check: eachMeasure(wrongUnit),
	})
}

var (
	isShare, isPercent = words(`{share-name}`), words(`{percent-name}`)
	// scaledBy matches, in a name or in code, what shows that a value is already in a unit.
	scaledBy = map[string]pattern{
		"%": words(`{percent-name}|\b100(\.0*)?\b|\b1e2\b|\b0\.01\b`),
		"k": words(`\b(k|thousands?|1_?000(\.0*)?|1e3)\b|千`),
		"M": words(`\b(m|mn|mm|mio|millions?|1_?000_?000(\.0*)?|1e6|10 ?\*\* ?6)\b|百万`),
		"B": words(`\b(b|bn|billions?|1_?000_?000_?000(\.0*)?|1e9|10 ?\*\* ?9)\b`),
		"万": words(`\b(wan|w|10_?000(\.0*)?|1e4|10 ?\*\* ?4)\b|万`),
		"亿": words(`\b(yi|100_?000_?000(\.0*)?|1e8|10 ?\*\* ?8)\b|亿`),
	}
)

// scaledIn returns the unit that a cited value is in already, going by its name and by the code that computed it, or nothing.
func (p *Pass) scaledIn(c *cite.Citation, likely string) string {
	name, scaling := spaced(c.Node.Name()), scalingOf(p.Sources[c.Ref].DefinitionOf(c.Node.Name()))
	for _, unit := range slices.Concat([]string{likely}, slices.Sorted(maps.Keys(scaledBy))) {
		if unit != "" && (scaledBy[unit].in(name) || scaledBy[unit].in(scaling)) {
			return unit
		}
	}
	return ""
}

var factor = regexp.MustCompile(`[*/]\s*\(?(\d[\d_.e]*(?: ?\*\* ?\d)?)|(\d[\d_.e]*)\s*\*|\b(?:mul|div|multiply|divide)\((\d[\d_.e]*)|\w*(?:pct|percent|million|thousand|billion)\w*|[万亿]`)

// scalingOf keeps the numbers that some code multiplies or divides by, and the names that say a unit.
func scalingOf(code string) string {
	return spacedWords.Replace(strings.Join(factor.FindAllString(strings.ReplaceAll(code, "pct_change", ""), -1), " "))
}

var spacedWords = strings.NewReplacer("_pct", " pct", "pct_", "pct ", "_percent",
	" percent", "_million", " million", "_thousand", " thousand", "_billion", " billion")

// wrongUnit holds a unit that is typed after a citation, or that its format adds, against the value's own.
func wrongUnit(p *Pass, c *cite.Citation) rule.Verdict {
	after := p.After(c.Span())
	typed := unitAt(after)
	if typed == "" {
		return wrongPercentFormat(p, c)
	}
	word := strings.TrimSpace(unitWords[typed].first(after))
	if c.Parsed.Unit != "" {
		return contradicted(c.Span(), rule.Say("%s has its unit already, and %q follows it", c.Text, word), rule.Say("Take the typed unit out."))
	}
	switch own := p.scaledIn(c, typed); {
	case own == typed, c.Node.Float() == 0, typed == "%" && looksLikeStoredPercentage(c):
		return rule.Clear
	case p.isPlainlyNotIn(c, own, typed):
		return contradicted(c.Span(), rule.Say("%q follows %s, and nothing has scaled %s to that", word, c.Text, c.Node.Title()),
			rule.Say("Take the typed unit out, and give the citation the format .1%s, which scales it.", typed))
	default:
		return unverified(c.Span(), c.Text+" "+word, notInThatUnit)
	}
}

var notInThatUnit = rule.Say("nothing in the code shows that the value is in that unit")

func looksLikeStoredPercentage(c *cite.Citation) bool {
	size := math.Abs(c.Node.Float())
	return size > 1 && (size <= 100 || isShare.in(spaced(c.Node.Name())))
}

// unscaledFrom is a size that nobody writes before "million" or "thousand". They would take the next unit.
const unscaledFrom = 10_000

func (p *Pass) isPlainlyNotIn(c *cite.Citation, own, typed string) bool {
	if typed == "%" {
		return p.isFraction(c)
	}
	return own != "" && own != "%" || math.Abs(c.Node.Float()) >= unscaledFrom
}

var divides = regexp.MustCompile(`/|pct_change|normalize`)

// isFraction reports whether a value was computed as a part of a whole, and not stored as a small percentage.
func (p *Pass) isFraction(c *cite.Citation) bool {
	isSmall := slices.Max(append([]float64{math.Abs(c.Node.Float())}, c.Node.ColumnValues()...)) <= 1
	return isSmall && divides.MatchString(p.Sources[c.Ref].DefinitionOf(c.Node.Name()))
}

var (
	timesHundred, overHundred = regexp.MustCompile(`\*\s*100(\.0*)?\b|\b100(\.0*)?\s*\*`), regexp.MustCompile(`/\s*100(\.0*)?\b`)
	isPart                    = words(`\b(share|proportion|fraction)\b|占比`)
)

// wrongPercentFormat is for the format %, which multiplies by a hundred, on a value that is a percentage already.
func wrongPercentFormat(p *Pass, c *cite.Citation) rule.Verdict {
	if c.Parsed.Unit != "%" {
		return rule.Clear
	}
	size, isPercentage := math.Abs(c.Node.Float()), p.scaledIn(c, "%") == "%"
	definition, _, _ := strings.Cut(p.Sources[c.Ref].OwnDefinitionOf(c.Node.Name()), "\n")
	isTimesHundred := timesHundred.MatchString(definition) && !overHundred.MatchString(definition)
	switch {
	case isTimesHundred, isPercentage && size > format.LargestFraction:
		return contradicted(c.Span(), rule.Say("%s is a percentage already, so the format %% makes it %s", c.Node.Title(), c.Text),
			rule.Say("Write the format .1f, and type the %% after the citation."))
	case size > format.LargestFraction, size > 1 && (isPercentage || isPart.in(spaced(c.Node.Name()))):
		return unverified(c.Span(), c.Text, rule.Say("the format %% has multiplied %s by a hundred, and it may be no fraction", format.Plain(c.Value)))
	default:
		return rule.Clear
	}
}
