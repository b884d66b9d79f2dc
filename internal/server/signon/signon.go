// Package signon checks the tokens of an OpenID Connect issuer, and signs browsers in with it. Start with [New].
package signon

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/time/rate"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
)

// Issuer is safe for concurrent use. It is first asked when a token needs checking, so a server starts without it.
type Issuer struct {
	config rowseal.OIDCConfig
	client *http.Client

	mu         sync.Mutex
	provider   *oidc.Provider
	discovered time.Time
	// failure is that of the last attempt, which was made at tried.
	failure error
	tried   time.Time
}

const (
	patience = 10 * time.Second
	// keysLast is how long a key that the issuer has withdrawn may still be trusted, while the issuer answers.
	keysLast = 5 * time.Minute
)

// New returns the issuer of a configuration.
func New(config rowseal.OIDCConfig) *Issuer {
	return &Issuer{config: config, client: &http.Client{Timeout: patience, Transport: paced{rate.NewLimiter(2, 10)}}}
}

// Is reports whether a configuration differs from the issuer's only in what it makes of claims. Either may be nil.
func (i *Issuer) Is(other *rowseal.OIDCConfig) bool {
	return i != nil && other != nil && i.config.Issuer == other.Issuer && i.config.Audience == other.Audience &&
		i.config.ClientID == other.ClientID && i.config.ClientSecret == other.ClientSecret && slices.Equal(i.config.Scopes, other.Scopes)
}

// String names the issuer with the audience and the client, since what it says holds only for those.
func (i *Issuer) String() string {
	return fmt.Sprintf("%q %q %q", i.config.Issuer, i.config.Audience, i.config.ClientID)
}

// paced keeps a flood of forged tokens, each of which has the keys fetched again, from reaching the issuer.
type paced struct{ rate *rate.Limiter }

func (p paced) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodGet {
		if err := p.rate.Wait(r.Context()); err != nil {
			return nil, err
		}
	}
	return http.DefaultTransport.RoundTrip(r)
}

// discover keeps the last good answer while the issuer is down, so that its tokens go on working until they expire.
func (i *Issuer) discover() (*oidc.Provider, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	switch {
	case time.Since(i.tried) < time.Second || time.Since(i.discovered) < keysLast:
	case i.provider == nil:
		i.provider, i.failure = i.ask()
		i.tried = time.Now()
		if i.provider != nil {
			i.discovered = i.tried
		}
	default:
		i.discovered = time.Now()
		go i.renew()
	}
	if i.provider == nil {
		return nil, unreachable(i.failure)
	}
	return i.provider, nil
}

func (i *Issuer) ask() (*oidc.Provider, error) {
	return oidc.NewProvider(oidc.ClientContext(context.Background(), i.client), i.config.Issuer)
}

func (i *Issuer) renew() {
	if provider, err := i.ask(); err == nil {
		i.mu.Lock()
		defer i.mu.Unlock()
		i.provider = provider
	}
}

func unreachable(cause error) *fault.Error {
	return fault.New(fault.SourceUnavailable, "the sign-on service cannot be used: %.300v", cause).
		WithHint("Try again. If it goes on, the operator can check serve.oidc.issuer.")
}

// Check returns the claims of an access token that the issuer signed for this server, and that has not expired.
func (i *Issuer) Check(ctx context.Context, token string) (Claims, error) {
	claims, err := i.verify(ctx, token, i.config.Audience)
	isIdentity := claims["typ"] == "ID" || claims["typ"] != "Bearer" && (claims["nonce"] != nil || claims["at_hash"] != nil)
	if err == nil && isIdentity {
		return nil, fault.New(fault.Unauthenticated, "the token is an ID token, and an access token is needed")
	}
	return claims, err
}

func (i *Issuer) verify(ctx context.Context, token, audience string) (claims Claims, _ error) {
	provider, err := i.discover()
	if err != nil {
		return nil, err
	}
	verified, err := provider.Verifier(&oidc.Config{ClientID: audience}).Verify(ctx, token)
	if err != nil && strings.Contains(err.Error(), "fetching keys") { // go-oidc has no type for it
		return nil, unreachable(err)
	}
	if err == nil {
		err = verified.Claims(&claims)
	}
	if err != nil {
		return nil, fault.New(fault.Unauthenticated, "the token is not valid: %.200s", strings.TrimPrefix(err.Error(), "oidc: ")).WithHint("Sign in again.")
	}
	return claims, nil
}
