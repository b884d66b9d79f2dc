// Package report makes a report of a text and the evidence that it cites, and makes it again on new evidence.
// Start with [Compose]. It reads no store, and authorises nothing.
//
// Package cite fills the citations in, prose checks the words around them, render shows the result, and publish stores it.
package report

import (
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/prose"
)

// Compose fills a parsed text in from sources, which has all of its refs, checks its words, and writes its notes.
// A refusal has every problem of the text.
func Compose(r *cite.Report, sources map[string]*cite.Source) error {
	r.Fill(sources)
	prose.Check(r)
	return r.Refusal()
}
