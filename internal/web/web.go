// Package web is the pages. They are rendered here, and have no script. Start with [Mount].
package web

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"strings"
	"sync"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/gate"
	"github.com/rowseal/rowseal/internal/metrics"
	"github.com/rowseal/rowseal/internal/report"
)

//go:embed pages
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(words).ParseFS(files, "pages/*.html"))
})

// page is what the template of its name is given.
type page struct {
	name string
	// Title is the window's, and Section the link that is marked as current.
	Title, Section string
	// Caller is nil before signing in.
	Caller *gate.Caller
	Data   any
	// Error sets the status, and is for the template to show.
	Error *fault.Error
}

// Mount adds the pages.
func Mount(mux *http.ServeMux, g *gate.Gate, counts *metrics.Metrics) {
	door := gate.Door{Token: cookie, Refuse: turnAway}
	for pattern, build := range map[string]func(*http.Request) (page, error){
		"GET /{$}": home, "GET /sql": trySQL, "POST /sql": trySQL, "GET /reports": reports, "GET /runs": runs, "GET /runs/{run}": oneRun,
		"GET /a/{run}/{name}": artifact, "POST /a/{run}/{name}/replay": replay,
		"GET /operations": func(r *http.Request) (page, error) {
			data := operationsView{Counts: counts.Counts(), Broken: g.Broken()}
			return page{name: "operations", Title: "Operations", Section: "operations", Data: data}, gate.From(r).MayAudit()
		},
		"/": func(*http.Request) (page, error) {
			return page{}, fault.New(fault.NotFound, "there is no page at this address")
		},
	} {
		mux.Handle(pattern, g.Admit(door, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			p, err := build(r)
			if err != nil {
				p = failed(err)
			}
			p.Caller = gate.From(r)
			p.write(w)
		})))
	}
	mux.Handle("POST /ask", g.Admit(door, http.HandlerFunc(ask)))
	mux.Handle("GET /a/{run}/{name}/file", g.Admit(door, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := gate.Download(w, r); err != nil {
			p := failed(err)
			p.Caller = gate.From(r)
			p.write(w)
		}
	})))
	mux.Handle("GET /ask", http.RedirectHandler("/", http.StatusSeeOther))
	mux.HandleFunc("GET /a/{run}/{name}/replay", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, link(gate.Ref(r)), http.StatusSeeOther)
	})
	mountSignIn(mux, g)
	mux.HandleFunc("GET /style.css", func(w http.ResponseWriter, _ *http.Request) {
		own, _ := fs.ReadFile(files, "pages/style.css") // it is embedded
		w.Header().Set("Cache-Control", "max-age=300")
		gate.WriteHeader(w, "text/css; charset=utf-8", nil)
		fmt.Fprintf(w, "%s%s", report.Style, own)
	})
}

func failed(err error) page {
	failure := fault.From(err)
	return page{name: "failed", Title: plainly(failure.Code), Error: failure}
}

const html = "text/html; charset=utf-8"

func (p page) write(w http.ResponseWriter) {
	var out bytes.Buffer
	for _, name := range []string{"top", p.name, "bottom"} {
		if err := templates().ExecuteTemplate(&out, name, p); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	if p.Error != nil {
		gate.WriteHeader(w, html, p.Error)
	} else {
		gate.WriteHeader(w, html, nil)
	}
	_, _ = out.WriteTo(w) // it fails only if the client has gone
}

// link is the address of an artifact's page.
func link(ref string) string { return "/a/" + strings.TrimPrefix(ref, "artifact://") }
