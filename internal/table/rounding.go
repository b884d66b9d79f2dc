package table

import (
	"math/big"
	"regexp"
	"strings"
)

// RoundsTo reports whether two texts are the same, or the second is the first as a number, rounded to the second's decimals.
func RoundsTo(exact, shown string) bool {
	a, isNumber := DecimalOf(exact)
	b, isShownNumber := DecimalOf(shown)
	if !isNumber || !isShownNumber {
		return exact == shown
	}
	_, decimals, _ := strings.Cut(shown, ".")
	half, _ := new(big.Rat).SetString("0." + strings.Repeat("0", len(decimals)) + "5")
	return a.Abs(a.Sub(a, b)).Cmp(half) <= 0
}

// decimalText bounds the exponent, with which a short text could ask for a huge number.
var decimalText = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d{1,3})?$`)

// DecimalOf reads a number exactly.
func DecimalOf(text string) (_ *big.Rat, isNumber bool) {
	if !decimalText.MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}
