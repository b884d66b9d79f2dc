package format

import (
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/message/catalog"
)

// Phrases words English phrases in one language.
type Phrases struct{ printer *message.Printer }

// English leaves them as they are.
var English = ParsePhrases(language.English, "")

// ParsePhrases reads lines of the form "English  =  translation".
func ParsePhrases(tag language.Tag, text string) Phrases {
	translations := catalog.NewBuilder()
	for line := range strings.Lines(text) {
		english, translated, _ := strings.Cut(strings.TrimSpace(line), "  =  ")
		_ = translations.SetString(tag, english, translated) // a plain text cannot fail
	}
	return Phrases{message.NewPrinter(tag, message.Catalog(translations))}
}

// Say translates a phrase, and fills in any values as [fmt.Sprintf] does. It groups the digits of numbers.
func (p Phrases) Say(english string, values ...any) string {
	if len(values) == 0 {
		return p.printer.Sprintf(message.Key(english, "%s"), english)
	}
	return p.printer.Sprintf(english, values...)
}
