package web

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/gate"
)

// cookieName has the port, since a browser would otherwise share one cookie between two servers on a machine.
func cookieName(r *http.Request) string { return "rowseal" + (&url.URL{Host: r.Host}).Port() }

// cookie is the token itself, so that there is no session to store, and none that outlives a token.
func cookie(r *http.Request) string {
	if c, err := r.Cookie(cookieName(r)); err == nil {
		return c.Value
	}
	return ""
}

var ownPage = regexp.MustCompile(`^(/[\w-][\w.-]*)+$`)

func mountSignIn(mux *http.ServeMux, g *gate.Gate) {
	enter := func(token func(*http.Request) string) http.Handler {
		return g.Admit(gate.Door{Token: token, Refuse: turnAway, Limit: 4 << 10}, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			secure := r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https"
			c := &http.Cookie{Name: cookieName(r), Value: token(r), Path: "/", HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode}
			if r.URL.Path == "/signout" {
				c.Value, c.MaxAge = "", -1
			}
			next := r.PostFormValue("next")
			http.SetCookie(w, c)
			if !ownPage.MatchString(next) {
				next = "/"
			}
			http.Redirect(w, r, next, http.StatusSeeOther)
		}))
	}
	mux.Handle("POST /signin", enter(func(r *http.Request) string { return strings.TrimSpace(r.PostFormValue("token")) }))
	mux.Handle("POST /signout", enter(cookie))
	// A link could sign its reader in as its author, so it works only where there is no one else.
	mux.Handle("GET /signin", enter(func(r *http.Request) string {
		if token := r.URL.Query().Get("token"); gate.Hash(token) == gate.Hash(g.OperatorToken) {
			return token
		}
		return ""
	}))
}

func turnAway(w http.ResponseWriter, r *http.Request, err error) {
	p := failed(err)
	if p.Error.Code == fault.Unauthenticated {
		next, tried := r.PostForm.Get("next"), r.PostForm.Has("token") || r.URL.Query().Has("token")
		if r.Method == http.MethodGet && r.URL.Path != "/signin" {
			next = r.URL.Path
		}
		p.name, p.Title, p.Data = "signin", "Sign in", signInView{Next: next, Tried: tried}
	}
	p.write(w)
}
