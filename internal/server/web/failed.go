package web

import (
	"net/http"
	"net/url"

	"github.com/rowseal/rowseal/fault"
)

// failedView has what a person needs to try again.
type failedView struct {
	// Typed has the texts of the form that failed, and Back the page that it was on, if the browser says.
	Typed []string
	Back  string
}

// typedFields are those that take some effort to type. A token is never shown again.
var typedFields = []string{"question", "sql", "name", "value", "require", "reason", "title"}

func failed(r *http.Request, err error) page {
	failure, view := fault.From(err), failedView{}
	if from, err := url.Parse(r.Referer()); err == nil && from.Host == r.Host && ownPage.MatchString(from.RequestURI()) {
		view.Back = from.RequestURI()
	}
	if r.Header.Get("Sec-Fetch-Site") != "cross-site" { // another site's words are not the reader's
		for _, name := range typedFields {
			if text := r.PostFormValue(name); text != "" {
				view.Typed = append(view.Typed, text)
			}
		}
	}
	return page{name: "failed", Title: headline(failure), Error: failure, Data: view}
}
