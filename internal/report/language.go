package report

import (
	_ "embed"
	"regexp"
	"sync"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/report/format"
)

//go:embed chinese.txt
var chineseText string

// chinese has a translation for each English phrase, and a summary for each code of a warning.
var chinese = sync.OnceValue(func() format.Phrases { return format.ParsePhrases(chineseText) })

var han, latinWord = regexp.MustCompile(`\p{Han}`), regexp.MustCompile(`[A-Za-z]{2,}`)

// Language is zh if the prose has more Chinese characters than English words, and otherwise en.
func (r *Report) Language() string {
	if r.language == "" {
		r.language = "en"
		if len(han.FindAllStringIndex(r.prose(), -1)) > len(latinWord.FindAllStringIndex(r.prose(), -1)) {
			r.language = "zh"
		}
	}
	return r.language
}

// Say is [fmt.Sprintf] in the report's language.
func (r *Report) Say(english string, values ...any) string {
	return sayIn(r.Language(), english, values...)
}

func sayIn(language, english string, values ...any) string {
	var phrases format.Phrases
	if language == "zh" {
		phrases = chinese()
	}
	return phrases.Say(english, values...)
}

// inLanguage puts a summary before a result's own warning, which is in English, if the report is not.
func (r *Report) inLanguage(warning fault.Warning) fault.Warning {
	if summary := chinese()[warning.Code]; r.Language() == "zh" && summary != "" {
		warning.Message = summary + "（" + warning.Message + "）"
	}
	return warning
}
