package cite

import (
	_ "embed"
	"regexp"
	"sync"

	"golang.org/x/text/language"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/report/format"
)

//go:embed chinese.txt
var chineseText string

// chinese has a translation for each English phrase, and a summary for each code of a warning.
var chinese = sync.OnceValue(func() format.Phrases { return format.ParsePhrases(language.Chinese, chineseText) })

var han, latinWord = regexp.MustCompile(`\p{Han}`), regexp.MustCompile(`[A-Za-z]{2,}`)

// Language is zh if the prose has more Chinese characters than English words, and otherwise en.
func (r *Report) Language() string {
	if r.language == "" {
		r.language = "en"
		if len(han.FindAllStringIndex(r.Prose(), -1)) > len(latinWord.FindAllStringIndex(r.Prose(), -1)) {
			r.language = "zh"
		}
	}
	return r.language
}

// Say is [fmt.Sprintf] in the report's language.
func (r *Report) Say(english string, values ...any) string {
	return SayIn(r.Language(), english, values...)
}

// SayIn is [Report.Say] in a language, which is en or zh.
func SayIn(language, english string, values ...any) string {
	if language == "zh" {
		return chinese().Say(english, values...)
	}
	return format.English.Say(english, values...)
}

// WarningIn puts a summary before a result's own warning, which is in English, for a reader of another language.
func WarningIn(language string, warning fault.Warning) fault.Warning {
	if summary := SayIn(language, warning.Code); summary != warning.Code {
		warning.Message = summary + "（" + warning.Message + "）"
	}
	return warning
}

// InLanguage is [WarningIn] the report's language.
func (r *Report) InLanguage(warning fault.Warning) fault.Warning {
	return WarningIn(r.Language(), warning)
}
