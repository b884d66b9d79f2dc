package signon

import (
	"crypto/ed25519"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
)

func TestKeysAfterAnIdleSpell(t *testing.T) {
	var inUse atomic.Pointer[jose.JSONWebKey]
	var areKeysDown atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/keys":
			fmt.Fprintf(w, `{"issuer": "http://%[1]s", "jwks_uri": "http://%[1]s/keys"}`, r.Host)
		case areKeysDown.Load():
			http.Error(w, `{}`, http.StatusServiceUnavailable)
		default:
			_ = json.NewEncoder(w).Encode(map[string]any{"keys": []any{map[string]string{"kty": "new"}, inUse.Load().Public()}})
		}
	}))
	defer server.Close()
	rotate := func(id string) (token string) {
		_, key, _ := ed25519.GenerateKey(nil)
		inUse.Store(&jose.JSONWebKey{Key: key, KeyID: id})
		signer, _ := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: inUse.Load()}, nil)
		signed, _ := signer.Sign(fmt.Appendf(nil, `{"iss": %q, "aud": "rowseal", "sub": "ada", "exp": %d}`, server.URL, time.Now().Add(time.Hour).Unix()))
		token, _ = signed.CompactSerialize()
		return token
	}
	issuer := New(rowseal.OIDCConfig{Issuer: server.URL, Audience: "rowseal"})
	idle := func() {
		aged := *issuer.known.Load()
		aged.fetched = aged.fetched.Add(-keysLast)
		issuer.known.Store(&aged)
	}
	expect := func(token string, want fault.Code) {
		t.Helper()
		if _, err := issuer.Check(t.Context(), token); (err == nil) != (want == "") || err != nil && fault.From(err).Code != want {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	old := rotate("old")
	expect(old, "")
	current := rotate("current")
	idle()
	expect(old, fault.Unauthenticated)
	expect(current, "")

	areKeysDown.Store(true)
	idle()
	expect(current, "")
	expect(current, "")
	expect(rotate("next"), fault.SourceUnavailable)
	expect(current, "")
}

func TestAnIssuerThatHasFailedIsLeftAlone(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	defer server.Close()
	issuer := New(rowseal.OIDCConfig{Issuer: server.URL})
	for _, c := range []struct {
		since time.Duration
		want  int32
	}{{-time.Hour, 0}, {backoff, 1}} {
		issuer.failed.Store(&failure{io.EOF, time.Now().Add(-c.since)})
		if _, err := issuer.current(); err == nil || requests.Load() != c.want {
			t.Error(c, err, requests.Load())
		}
	}
}
