package format

import (
	"cmp"
	"fmt"
	"strings"
)

// Phrases has the translations of English phrases into one language. Nil leaves them in English.
type Phrases map[string]string

// ParsePhrases reads lines of the form "English  =  translation".
func ParsePhrases(text string) Phrases {
	phrases := Phrases{}
	for line := range strings.Lines(text) {
		english, translated, _ := strings.Cut(strings.TrimSpace(line), "  =  ")
		phrases[english] = translated
	}
	return phrases
}

// Say translates a phrase, and fills in any values as [fmt.Sprintf] does.
func (p Phrases) Say(english string, values ...any) string {
	phrase := cmp.Or(p[english], english)
	if values == nil {
		return phrase
	}
	return fmt.Sprintf(phrase, values...)
}
