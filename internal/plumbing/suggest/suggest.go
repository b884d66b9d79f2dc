// Package suggest finds the names that a mistyped one may have meant.
package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longest is the length beyond which a word is no slip of the hand, and not worth comparing.
const longest = 128

// Nearest returns up to three of names that resemble word, closest first.
func Nearest(word string, names []string) []string {
	if len(word) > longest {
		return nil
	}
	word = strings.ToLower(word)
	distance := map[string]int{}
	var near []string
	for _, name := range names {
		lower := strings.ToLower(name)
		d := levenshtein.ComputeDistance(word, lower)
		inside := min(len(word), len(lower)) > 2 && (strings.Contains(lower, word) || strings.Contains(word, lower))
		swapped := d == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(word))), slices.Sorted(slices.Values([]rune(lower))))
		if _, seen := distance[name]; !seen && (inside || swapped || d <= min(len([]rune(word))/2, 3)) {
			distance[name] = d
			near = append(near, name)
		}
	}
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(distance[a]-distance[b], cmp.Compare(a, b)) })
	return near[:min(len(near), 3)]
}

// Question returns "Did you mean a or b? ", or nothing for no names.
func Question(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "Did you mean " + strings.Join(names, " or ") + "? "
}

// IsSlip reports whether two words differ by a letter, or by two that have changed places.
// One of them must have five letters, since in shorter words a slip often gives another word.
func IsSlip(typed, word string) bool {
	a, b := []rune(typed), []rune(word)
	if len(a) < 4 || len(b) < 4 || len(a) > longest || max(len(a)-len(b), len(b)-len(a)) > 1 || len(a) == 4 && len(b) == 4 {
		return false
	}
	distance := levenshtein.ComputeDistance(typed, word)
	slices.Sort(a)
	slices.Sort(b)
	return distance == 1 || distance == 2 && slices.Equal(a, b)
}
