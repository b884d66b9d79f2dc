package suggest

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Fold gives a text in lower case and without accents, with one space between its words.
func Fold(text string) string {
	var out strings.Builder
	inGap := false
	for _, r := range norm.NFKD.String(text) {
		switch {
		case unicode.Is(unicode.Mn, r):
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			if inGap && out.Len() > 0 {
				out.WriteByte(' ')
			}
			out.WriteRune(unicode.ToLower(r))
			inGap = false
		default:
			inGap = true
		}
	}
	return out.String()
}
