package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/report/format"
)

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
	// isMetres matches an m that is no million.
	isMetres = words(`^ (m|k|b)\b`)
)

// scaledIn returns the unit that a cited value is in already, going by its name and by the code that computed it, or nothing.
func (r *Report) scaledIn(c *Citation, likely string) string {
	name, definition := spaced(c.cell.name()), r.sources[c.Ref].definitionOf(c.cell.name())
	for _, unit := range slices.Concat([]string{likely}, slices.Sorted(maps.Keys(scaledBy))) {
		if unit != "" && (scaledBy[unit].in(name) || scaledBy[unit].in(scalingOf(definition))) {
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

// checkUnit holds a unit that is typed after a citation, or that its format adds, against the value's own.
func (r *Report) checkUnit(c *Citation) {
	after := r.after(c.span())
	typedUnit, size := unitAt(after), math.Abs(c.cell.value())
	word := strings.TrimSpace(after[:len(after)-len(strings.TrimLeft(after, " "))] + append(unitWordIn(after, typedUnit), "")[0])
	own := r.scaledIn(c, cmp.Or(typedUnit, c.format.Unit))
	isPoints := c.format.Unit == "%" && strings.Contains(after, "百分点") || strings.HasPrefix(after, " percentage")
	switch {
	case typedUnit == "" && c.format.Unit == "%":
		r.checkPercentFormat(c, own)
	case typedUnit == "" || isMetres.in(after) || isPoints && c.format.Unit == "%":
	case c.format.Unit != "":
		r.contradict(c.span(), fmt.Sprintf("%s has its unit already, and %q follows it", c.Text, word), "Take the typed unit out.")
	case own == typedUnit:
	case typedUnit == "%" && size > 1 && (size <= 100 || isShare.in(spaced(c.cell.name()))), size == 0: // as stored percentages are
	case own != "" && (own == "%") == (typedUnit == "%"), typedUnit == "%" && size <= 1 && r.isFraction(c), typedUnit != "%" && size >= 10_000:
		r.contradict(c.span(), fmt.Sprintf("%q follows %s, and nothing has scaled %s to that", word, c.Text, c.cell.title()),
			fmt.Sprintf("Take the typed unit out, and give the citation the format .1%s, which scales it.", typedUnit))
	default:
		r.question(c.span(), c.Text+" "+word, "nothing in the code shows that the value is in that unit")
	}
}

func unitWordIn(after, unit string) []string {
	if unit == "" {
		return nil
	}
	return unitWords[unit]().FindStringSubmatch(after)
}

// isFraction reports whether a value of at most 1 was computed as a part of a whole, and not stored as a small percentage.
func (r *Report) isFraction(c *Citation) bool {
	definition := r.sources[c.Ref].definitionOf(c.cell.name())
	isSmall := slices.Max(append([]float64{0}, c.cell.column()...)) <= 1
	return isSmall && (strings.Contains(definition, "/") || strings.Contains(definition, "pct_change") || strings.Contains(definition, "normalize"))
}

func (r *Report) checkPercentFormat(c *Citation, own string) {
	size, definition := math.Abs(c.cell.value()), r.sources[c.Ref].ownDefinitionOf(c.cell.name())
	isTimesHundred := timesHundred.MatchString(definition) && !overHundred.MatchString(definition)
	switch {
	case isTimesHundred || own == "%" && size > 10:
		r.contradict(c.span(), fmt.Sprintf("%s is a percentage already, so the format %% makes it %s", c.cell.title(), c.Text),
			"Write the format .1f, and type the % after the citation.")
	case size > 10 || size > 1 && (own == "%" || isPart.in(spaced(c.cell.name()))):
		r.question(c.span(), c.Text, "the format %% has multiplied %s by a hundred, and it may be no fraction", format.Plain(c.Value))
	}
}

var (
	timesHundred, overHundred = regexp.MustCompile(`\*\s*100(\.0*)?\b|\b100(\.0*)?\s*\*`), regexp.MustCompile(`/\s*100(\.0*)?\b`)
	isPart                    = words(`\b(share|proportion|fraction)\b|占比`)
)
