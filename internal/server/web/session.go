package web

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/server/auth"
)

// door lets in a browser that has a session.
var door = auth.Door{Proof: proofOfSession, Shows: func(r *http.Request) bool { return cookie(r, sessionCookie) != "" }, Refuse: turnAway}

// The cookies: one names a session, and one keeps an attempt to sign on while the browser is at the issuer.
const sessionCookie, attemptCookie = "rowseal", "rowseal-signon"

// cookieName has the port, since a browser would otherwise share one cookie between two servers on a machine.
func cookieName(r *http.Request, kind string) string { return kind + (&url.URL{Host: r.Host}).Port() }

func cookie(r *http.Request, kind string) string {
	if c, err := r.Cookie(cookieName(r, kind)); err == nil {
		return c.Value
	}
	return ""
}

// setCookie removes it if it is to last no time.
func setCookie(e *auth.Generation, w http.ResponseWriter, r *http.Request, kind, value string, lasts time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r, kind), Value: value, Path: "/", MaxAge: cmp.Or(int(lasts.Seconds()), -1),
		HttpOnly: true, Secure: strings.HasPrefix(e.Address(r), "https:"), SameSite: http.SameSiteLaxMode,
	})
}

// sessionKey is a hash, so that reading the store lets nobody sign in.
func sessionKey(secret string) string { return "session " + auth.Hash(secret) }

func proofOfSession(e *auth.Generation, r *http.Request) (proof auth.Proof, _ error) {
	signedOut := fault.New(fault.Unauthenticated, "you are not signed in, or the session has ended")
	if cookie(r, sessionCookie) == "" {
		return proof, signedOut
	}
	store, err := e.Store.Value.Get(r.Context())
	if err != nil {
		return proof, storeDown()
	}
	kept, err := store.State(r.Context(), sessionKey(cookie(r, sessionCookie)))
	if err != nil {
		return proof, storeDown()
	}
	if json.Unmarshal([]byte(kept), &proof) != nil {
		return proof, signedOut
	}
	return proof, nil
}

// storeDown gives no detail, since the caller is not yet known.
func storeDown() error { return fault.New(fault.SourceUnavailable, "the store cannot be reached") }

// beginSession keeps the proof that a request came in with, in place of any session that its browser has.
func beginSession(w http.ResponseWriter, r *http.Request) error {
	caller, secret := auth.From(r), rand.Text()
	store, err := caller.Generation.Store.Value.Get(r.Context())
	if err != nil {
		return err
	}
	if err := store.DeleteState(r.Context(), sessionKey(cookie(r, sessionCookie))); err != nil {
		return err
	}
	proof, _ := json.Marshal(caller.Proof) // its claims came from JSON
	lasts := caller.Generation.Config().Serve.Session
	if err := store.PutState(r.Context(),
		evidence.State{Key: sessionKey(secret), Group: "sessions", Value: string(proof), Expires: time.Now().Add(lasts)}); err != nil {
		return err
	}
	setCookie(caller.Generation, w, r, sessionCookie, secret, lasts)
	return nil
}

// signOut also works for a session that no longer gives access.
func signOut(e *auth.Generation, w http.ResponseWriter, r *http.Request) error {
	if err := e.CheckPlace(r); err != nil {
		return err
	}
	store, err := e.Store.Value.Get(r.Context())
	if err != nil || store.DeleteState(r.Context(), sessionKey(cookie(r, sessionCookie))) != nil {
		return storeDown()
	}
	setCookie(e, w, r, sessionCookie, "", 0)
	http.Redirect(w, r, "/", http.StatusSeeOther)
	return nil
}
