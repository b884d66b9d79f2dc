package eval

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

// reads reports whether a person would take a result for the gold one: it has each of that's columns somewhere, and the same rows.
func (r result) reads(gold result, ordered bool) bool {
	if len(r.cells) != len(gold.cells) || r.isAllCited && r.width != gold.width {
		return false
	}
	tries := 0
	var choose func(chosen []int) bool
	choose = func(chosen []int) bool {
		const mostTries = 1000 // many columns of one value could be paired in too many ways
		tries++
		if tries > mostTries || !r.hasRows(gold, chosen, ordered) {
			return false
		}
		for column := 0; column < r.width && len(chosen) < gold.width; column++ {
			if !slices.Contains(chosen, column) && choose(append(slices.Clip(chosen), column)) {
				return true
			}
		}
		return len(chosen) == gold.width
	}
	return choose(nil)
}

// hasRows compares some of a result's columns with the gold's first ones.
func (r result) hasRows(gold result, columns []int, ordered bool) bool {
	own := lists.Map(r.cells, func(row []string) []string { return lists.Map(columns, func(c int) string { return row[c] }) })
	theirs := lists.Map(gold.cells, func(row []string) []string { return row[:len(columns)] })
	if !ordered {
		slices.SortFunc(own, compareRows)
		slices.SortFunc(theirs, compareRows)
	}
	return slices.EqualFunc(own, theirs, func(a, b []string) bool { return slices.EqualFunc(a, b, readsAs) })
}

// compareRows goes by cents first, so that rounding does not change the order.
func compareRows(a, b []string) int {
	byText := func(form func(string) string) int {
		return slices.CompareFunc(a, b, func(x, y string) int { return strings.Compare(form(x), form(y)) })
	}
	return cmp.Or(byText(inCents), byText(plainDate))
}

func inCents(cell string) string {
	if number, isNumber := table.DecimalOf(cell); isNumber {
		return strings.Replace(number.FloatString(2), "-0.00", "0.00", 1)
	}
	return plainDate(cell)
}

var (
	midnight = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)[T ]00:00:00(Z|[+-]\d\d(:\d\d)?)?$`)
	month    = regexp.MustCompile(`^\d{4}-\d\d$`)
)

// plainDate writes a month, and a midnight, as its first day.
func plainDate(cell string) string {
	if month.MatchString(cell) {
		return cell + "-01"
	}
	return midnight.ReplaceAllString(cell, "$1")
}

func readsAs(a, b string) bool {
	return plainDate(a) == plainDate(b) || isRounded(a, b) || isRounded(b, a)
}

// isRounded reports whether a number is another to two decimals or more, and within a hundredth of it. So 0.03 is not 0.034.
func isRounded(exact, shown string) bool {
	a, isNumber := table.DecimalOf(exact)
	b, isShownNumber := table.DecimalOf(shown)
	if !isNumber || !isShownNumber || paddedCode.MatchString(exact) || paddedCode.MatchString(shown) {
		return false
	}
	if a.FloatString(6) == b.FloatString(6) {
		return true
	}
	decimals, _ := b.FloatPrec()
	x, _ := a.Float64()
	y, _ := b.Float64()
	return table.RoundsTo(exact, b.FloatString(max(decimals, 2))) && math.Abs(x-y) <= 0.01*math.Abs(x)
}

// paddedCode matches one such as 007, which is not the number 7.
var paddedCode = regexp.MustCompile(`^0\d`)
