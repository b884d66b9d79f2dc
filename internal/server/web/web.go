// Package web is the pages. They are rendered here, and work without their one script. Start with [Mount].
package web

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/report/render"
	"github.com/rowseal/rowseal/internal/server/auth"
)

//go:embed pages
var files embed.FS

// page is what the template of its name is given.
type page struct {
	name string
	// next, if it is set, is an address to send the browser to instead.
	next string
	// Title is the window's, and Section the link that is marked as current.
	Title, Section string
	Language       string
	// IsWide gives it the whole screen, where prose has a column.
	IsWide bool
	// Caller is nil before signing in.
	Caller *auth.Caller
	Data   any
	// Error sets the status, and is for the template to show.
	Error *fault.Error
}

// builder makes the page of a request that has been let in.
type builder func(*http.Request) (page, error)

// Mount adds the pages.
func Mount(mux *http.ServeMux, g *auth.Gate) {
	for pattern, build := range map[string]builder{
		"GET /{$}": home, "POST /ask": within(ask),
		"GET /c/{id}": within(showConversation), "POST /c/{id}": within(ask), "POST /c/{id}/stop": within(stop), "POST /c/{id}/delete": within(forget),
		"GET /data": tables, "GET /sql": editSQL, "POST /sql": runSQL,
		"GET /reports": reports, "GET /runs": runs, "GET /runs/{run}": oneRun, "GET /operations": operations(g),
		"GET /a/{run}/{name}": artifact, "POST /a/{run}/{name}/replay": replay, "POST /a/{run}/{name}/chart": drawChart,
		"POST /a/{run}/{name}/refresh": refresh, "POST /a/{run}/{name}/retract": retract, "POST /a/{run}/{name}/retire": retire,
		"POST /a/{run}/{name}/edition": edition, "POST /a/{run}/{name}/share": share, "GET /a/{run}/{name}/bundle": bundle, "POST /schedules/{name}": runSchedule,
		"GET /knowledge": knowledge, "GET /knowledge/{id}": oneProposal, "POST /knowledge/{id}": decide, "GET /propose": draftProposal, "POST /propose": propose,
		"POST /affected": startSearch, "GET /affected/{id}": showSearch, "POST /affected/{id}/stop": stopSearch, "POST /affected/{id}/retract": retractFound,
		"/": func(*http.Request) (page, error) {
			return page{}, fault.New(fault.NotFound, "there is no page at this address")
		},
	} {
		mux.Handle(pattern, g.Admit(door, build))
	}
	mux.Handle("GET /a/{run}/{name}/file", g.Admit(door, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := auth.Download(w, r, auth.ForSpreadsheet); err != nil {
			builder(func(*http.Request) (page, error) { return page{}, err }).ServeHTTP(w, r)
		}
	})))
	mux.Handle("GET /ask", http.RedirectHandler("/", http.StatusSeeOther))
	mux.HandleFunc("GET /c/{id}/{action}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/c/"+url.PathEscape(r.PathValue("id")), http.StatusSeeOther)
	})
	mux.HandleFunc("GET /a/{run}/{name}/{action}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, link(auth.Ref(r)), http.StatusSeeOther)
	})
	mountSignIn(mux, g)
	mux.Handle("GET /style.css", asset("pages/style.css", "text/css", render.Style))
	mux.Handle("GET /pages.js", asset("pages/pages.js", "text/javascript", ""))
}

func asset(name, mediaType, before string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		own, _ := fs.ReadFile(files, name) // it is embedded
		w.Header().Set("Cache-Control", "max-age=300")
		auth.WriteHeader(w, mediaType+"; charset=utf-8", nil)
		fmt.Fprintf(w, "%s%s", before, own)
	}
}

func (build builder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p, err := build(r)
	if err != nil {
		p = failed(r, err)
	}
	p.Caller = auth.From(r)
	p.write(w, r)
}

func (p page) write(w http.ResponseWriter, r *http.Request) {
	if p.next != "" {
		http.Redirect(w, r, p.next, http.StatusSeeOther)
		return
	}
	p.Language = languageOf(r)
	var out bytes.Buffer
	for _, name := range []string{"top", p.name, "bottom"} {
		if err := templates()[p.Language].ExecuteTemplate(&out, name, p); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
	}
	var failure error
	if p.Error != nil {
		failure = p.Error
	}
	auth.WriteHeader(w, "text/html; charset=utf-8", failure)
	_, _ = out.WriteTo(w) // it fails only if the client has gone
}

// link is the address of an artifact's page.
func link(ref string) string { return "/a/" + strings.TrimPrefix(ref, "artifact://") }

// number reads a place in a list from a link of our own. Anything else is the start.
func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.URL.Query().Get(name))
	return max(n, 0)
}

// typed is a form's text, with the line ends that its author meant.
func typed(r *http.Request, name string) string {
	return strings.ReplaceAll(r.FormValue(name), "\r\n", "\n")
}
