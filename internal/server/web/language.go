package web

import (
	_ "embed"
	"html/template"
	"net/http"
	"sync"
	"time"

	"golang.org/x/text/language"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/knowledge/proposal"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/format"
)

//go:embed chinese.txt
var chineseText string

// chinese has a translation for each of the pages' phrases.
var chinese = sync.OnceValue(func() format.Phrases { return format.ParsePhrases(language.Chinese, chineseText) })

// languageOf is the first of en and zh that a browser asks for.
func languageOf(r *http.Request) string {
	asked, _, _ := language.ParseAcceptLanguage(r.Header.Get("Accept-Language")) // what cannot be read asks for nothing
	for _, tag := range asked {
		if base, _ := tag.Base(); base.String() == "zh" || base.String() == "en" {
			return base.String()
		}
	}
	return "en"
}

// templates has the pages in each language. In them, say translates a phrase, and fills any values in.
var templates = sync.OnceValue(func() map[string]*template.Template {
	speaking := func(code string, phrases format.Phrases, timeLayout string) *template.Template {
		return template.Must(template.New("").Funcs(words).Funcs(template.FuncMap{
			"say":    phrases.Say,
			"warned": func(w fault.Warning) string { return cite.WarningIn(code, w).Message },
			"who":    func(a rowseal.Audience) string { return proposal.Who(a, phrases.Say) },
			"when":   func(t time.Time) string { return t.UTC().Format(timeLayout) },
		}).ParseFS(files, "pages/*.html"))
	}
	return map[string]*template.Template{"en": speaking("en", format.English, "2 Jan 2006, 15:04 UTC"), "zh": speaking("zh", chinese(), "2006年1月2日 15:04 UTC")}
})
