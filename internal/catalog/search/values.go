package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rowseal/rowseal/internal/plumbing/suggest"
)

// Phrase is a search, ready to be held against many stored values.
type Phrase struct {
	// padded is the folded text between spaces, and words its words.
	padded string
	words  []string
}

// NewPhrase prepares a search.
func NewPhrase(text string) Phrase {
	folded := suggest.Fold(text)
	return Phrase{padded: " " + folded + " ", words: strings.Fields(folded)}
}

// Names says how surely the search names a value, which has been through [suggest.Fold]. It is zero if it does not.
func (p Phrase) Names(value string) float64 {
	first, _ := utf8.DecodeRuneInString(value)
	whole := strings.TrimSpace(p.padded)
	switch {
	case value == whole:
		return 1
	case len(value) < 3 || common()[value] || unicode.IsDigit(first):
		return 0
	case unicode.Is(unicode.Han, first) && (len(value) > 3 && strings.Contains(whole, value) || len(whole) > 3 && strings.Contains(value, whole)):
		return 0.9
	case strings.Contains(whole, value) && (strings.Contains(p.padded, " "+value+" ") || strings.Contains(p.padded, " "+value+"s ")):
		return 0.9
	case len(p.words) > 3: // the words of a whole question would be found in too many values
		return 0
	case suggest.IsSlip(whole, value) && whole[0] == value[0]: // or weather would find Heather
		return 0.7
	case len(whole) >= 3 && strings.Contains(" "+value+" ", p.padded):
		return 0.6
	default:
		return 0
	}
}
