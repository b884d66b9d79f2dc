// Package signon checks the tokens of an OpenID Connect issuer, and signs browsers in with it. Start with [New].
package signon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
)

// Issuer is safe for concurrent use. It is first asked when a token needs checking, so a server starts without it.
type Issuer struct {
	config rowseal.OIDCConfig
	client *http.Client

	// pace keeps a flood of forged tokens, each of which has the keys fetched again, from reaching the issuer.
	pace     *rate.Limiter
	fetching singleflight.Group
	known    atomic.Pointer[published]
	// failed is nil if the last fetch succeeded.
	failed atomic.Pointer[failure]
}

// New returns the issuer of a configuration.
func New(config rowseal.OIDCConfig) *Issuer {
	return &Issuer{config: config, client: &http.Client{Timeout: patience}, pace: rate.NewLimiter(2, 10)}
}

// Is reports whether a configuration has all the settings that the issuer itself uses. Either may be nil.
func (i *Issuer) Is(other *rowseal.OIDCConfig) bool {
	return i != nil && other != nil && i.config.Issuer == other.Issuer && i.config.Audience == other.Audience &&
		i.config.ClientID == other.ClientID && i.config.ClientSecret == other.ClientSecret && i.config.RoleClaim == other.RoleClaim && slices.Equal(i.config.Scopes, other.Scopes)
}

// String names the issuer with the audience and the client, since what it says holds only for those.
func (i *Issuer) String() string {
	return fmt.Sprintf("%q %q %q", i.config.Issuer, i.config.Audience, i.config.ClientID)
}

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.Unauthenticated, format, args...)
}

// Check returns the claims of a bearer access token that the issuer signed, and that has not expired.
// It must be meant for the configured audience, or for one of the server's own addresses.
func (i *Issuer) Check(ctx context.Context, token string, addresses ...string) (Claims, error) {
	claims, header, err := i.verify(ctx, token, append([]string{i.config.Audience}, addresses...))
	switch {
	case err != nil:
		return nil, err
	case claims["cnf"] != nil:
		return nil, invalid("the token is bound to a key of its client's, and this server takes only bearer tokens").
			WithHint("Switch DPoP, or binding to a certificate, off for this client.")
	case i.isIDToken(claims, header):
		return nil, invalid("the token is an ID token or another kind, and an access token is needed").WithHint("Send the access_token that came with it. It must have a scope.")
	default:
		return claims, nil
	}
}

// isIDToken goes by what a token says that it is, and then by the claims that only one kind has.
func (i *Issuer) isIDToken(c Claims, header jose.Header) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return c[name] != nil })
	}
	kind, _ := header.ExtraHeaders[jose.HeaderType].(string)
	switch {
	case c["typ"] == "ID" || c["typ"] == "Refresh" || c["token_use"] == "id" || has("events") || strings.HasPrefix(kind, "id_token"):
		return true
	case c["typ"] == "Bearer" || strings.HasSuffix(strings.ToLower(kind), "at+jwt"):
		return false
	case has("at_hash", "c_hash", "nonce"):
		return true
	case has("scope", "scp", "client_id", "cid", "appid", "azpacr", "gty"):
		return false
	}
	isForAClient := slices.ContainsFunc(c.texts("aud"), func(audience string) bool { return audience == i.config.ClientID || audience == c["azp"] })
	return isForAClient || has("auth_time", "tid")
}

func (i *Issuer) verify(ctx context.Context, token string, audiences []string) (claims Claims, _ jose.Header, _ error) {
	signed, err := jose.ParseSignedCompact(token, algorithms)
	if err != nil {
		return nil, jose.Header{}, invalid("the token is not valid: it is no JWT with a public key's signature").
			WithHint("If the issuer's tokens are opaque, as Auth0's are for a client that names no audience, the operator must have it issue JWTs.")
	}
	header := signed.Signatures[0].Header
	known, err := i.current()
	if err != nil {
		return nil, header, err
	}
	verified, err := known.verify(ctx, token)
	if err != nil && !known.knowsSigner(signed) {
		known, err = i.renew()
		if err != nil {
			return nil, header, err
		}
		verified, err = known.verify(ctx, token)
	}
	if err == nil {
		err = verified.Claims(&claims)
	}
	if err != nil {
		return nil, header, invalid("the token is not valid: %.200s", strings.TrimPrefix(err.Error(), "oidc: ")).WithHint("%s", i.wayOn(signed, err))
	}
	if !slices.ContainsFunc(verified.Audience, func(audience string) bool { return slices.Contains(audiences, audience) }) {
		return nil, header, invalid("the token is not valid: its audience is %.100q, and this server is %q", verified.Audience, audiences).
			WithHint("The client must ask for a token for this server, or the operator must correct serve.oidc.audience.")
	}
	return claims, header, nil
}

// wayOn is the hint for a token that has been refused. A new one helps only if it would be different.
func (i *Issuer) wayOn(signed *jose.JSONWebSignature, cause error) string {
	var said Claims
	_ = json.Unmarshal(signed.UnsafePayloadWithoutVerification(), &said) // it only chooses the hint
	_, hasExpired := errors.AsType[*oidc.TokenExpiredError](cause)
	switch {
	case hasExpired || said["iss"] == i.config.Issuer:
		return "Sign in again."
	case said["ver"] == "1.0" && said["tid"] != nil:
		return "Entra ID has issued a v1 token. The operator must set api.requestedAccessTokenVersion to 2 in the manifest of the API's app registration."
	default:
		return "Get a token from " + i.config.Issuer + ", or have the operator correct serve.oidc.issuer."
	}
}
