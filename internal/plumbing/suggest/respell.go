package suggest

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Respellings returns up to three values that are a written one but for case, a slip or an abbreviation, the nearest first.
func Respellings(written string, values []string) (near []string) {
	word := Fold(written)
	for _, value := range values {
		folded := Fold(value)
		isShort := abbreviates(strings.ReplaceAll(word, " ", ""), folded) || abbreviates(folded, word)
		if folded == word || isShort || IsSlip(word, folded) {
			near = append(near, value)
		}
	}
	distance := func(value string) int { return levenshtein.ComputeDistance(word, Fold(value)) }
	slices.SortStableFunc(near, func(a, b string) int { return distance(a) - distance(b) })
	return near[:min(len(near), 3)]
}

// abbreviates reports whether a word is the initials of some others, perhaps with one letter more or less: US and USA, for United States.
func abbreviates(word, words string) bool {
	letters := initials(words)
	if isItselfInitials := len(letters) == 1 && len(words) == len("usa"); isItselfInitials {
		return word == words[:len("us")]
	}
	return len(word) > 1 && len(letters) > 1 && len(word)-len(letters) <= 1 && strings.HasPrefix(word, letters)
}

func initials(words string) (letters string) {
	for word := range strings.FieldsSeq(words) {
		if word != "of" && word != "and" {
			letters += string([]rune(word)[:1])
		}
	}
	return letters
}
