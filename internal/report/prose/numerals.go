package prose

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	"github.com/rowseal/rowseal/internal/report/format"
)

var englishNumbers = strings.Fields("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")

var englishTens = strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety")

var englishPowers = map[string]float64{"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9}

// valueOf reads a number in digits, one below a hundred in English or Chinese words, or one such as "two million". 七成 is 0.7.
func valueOf(written string) (value float64, ok bool) {
	written = strings.ToLower(written)
	if n, err := strconv.ParseFloat(written, 64); err == nil && format.IsNumber(written) {
		return n, true
	}
	if n := slices.Index(englishNumbers, written); n >= 0 {
		return float64(n), true
	}
	if n := slices.Index(englishTens, written); n >= 0 {
		return float64(20 + 10*n), true
	}
	if count, power, is := strings.Cut(written, " "); is && englishPowers[power] > 0 {
		value, ok = valueOf(strings.Replace(count, "a", "one", 1))
		return value * englishPowers[power], ok
	}
	if tenths, is := strings.CutSuffix(written, "成"); is {
		value, ok = valueOf(tenths)
		return value / 10, ok
	}
	digit := func(text string) int {
		return slices.Index(strings.Split("零一二三四五六七八九", ""), strings.Replace(text, "两", "二", 1))
	}
	tens, ones, hasTen := strings.Cut(written, "十")
	if !hasTen {
		return float64(digit(written)), digit(written) >= 0
	}
	t, o := digit(cmp.Or(tens, "一")), digit(cmp.Or(ones, "零"))
	return float64(10*t + o), t >= 0 && o >= 0
}

// unitWords are tried on the words after a number.
var unitWords = map[string]pattern{
	"%": words(`^ ?([%％]|per ?cent|个?百分点)`), "k": words(`^ ?(k|thousand)\b`), "M": words(`^ ?((m|mn|million)\b|百万)`),
	"B": words(`^ ?(bn?|billion)\b`), "万": words(`^ ?万`), "亿": words(`^ ?亿`),
}

// unitAt returns the key of [format.Units] that some words start with, or nothing.
func unitAt(after string) string {
	for unit, word := range unitWords {
		if word.in(after) {
			return unit
		}
	}
	return ""
}

// scaleOf is what one of a unit stands for, and 1 for none.
func scaleOf(unit string) float64 {
	if unit == "" {
		return 1
	}
	scale, _ := format.Units[unit].Float64()
	return scale
}

// digitsOf writes a number as code would, less the noise that scaling leaves in a float's last digits.
func digitsOf(value float64) string { return strconv.FormatFloat(value, 'g', 12, 64) }

// plainDigits writes ５８ as 58, and 1,200 as 1200.
func plainDigits(written string) string {
	return strings.ReplaceAll(width.Fold.String(written), ",", "")
}
