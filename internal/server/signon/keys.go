package signon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-jose/go-jose/v4"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

const (
	patience = 10 * time.Second
	// keysLast is how long a key that the issuer has withdrawn may still be trusted, while the issuer answers.
	keysLast = 5 * time.Minute
	// backoff is how long an issuer is left alone after it has failed.
	backoff = time.Second
)

// algorithms are those of public keys. With any other, whoever can check a token could also make one.
var algorithms = []jose.SignatureAlgorithm{jose.RS256, jose.RS384, jose.RS512, jose.PS256, jose.PS384, jose.PS512, jose.ES256, jose.ES384, jose.ES512, jose.EdDSA}

// published is what the issuer said of itself at one time. go-oidc's own set of keys would keep a withdrawn one for ever.
type published struct {
	*oidc.Provider
	issuer  string
	keys    []jose.JSONWebKey
	fetched time.Time
}

// failure is that of a fetch.
type failure struct {
	cause error
	time  time.Time
}

// verify checks a token's signature, issuer and times, but not its audience.
func (p *published) verify(ctx context.Context, token string) (*oidc.IDToken, error) {
	names := lists.Map(algorithms, func(a jose.SignatureAlgorithm) string { return string(a) })
	return oidc.NewVerifier(p.issuer, p, &oidc.Config{SkipClientIDCheck: true, SupportedSigningAlgs: names}).Verify(ctx, token)
}

// VerifySignature implements [oidc.KeySet].
func (p *published) VerifySignature(_ context.Context, token string) ([]byte, error) {
	signed, err := jose.ParseSignedCompact(token, algorithms)
	if err != nil {
		return nil, err
	}
	for _, key := range p.keys {
		if payload, err := signed.Verify(key); err == nil {
			return payload, nil
		}
	}
	return nil, errors.New("no key of the issuer's made it")
}

// knowsSigner is false of a token whose key may be newer than these.
func (p *published) knowsSigner(signed *jose.JSONWebSignature) bool {
	id := signed.Signatures[0].Header.KeyID
	return slices.ContainsFunc(p.keys, func(key jose.JSONWebKey) bool {
		if id != "" && key.KeyID != id {
			return false
		}
		_, err := signed.Verify(key)
		return err == nil
	})
}

// current returns what the issuer has said within keysLast. While it does not answer, the last that it said holds, and no request waits for it.
func (i *Issuer) current() (*published, error) {
	known, failed := i.known.Load(), i.failed.Load()
	switch {
	case known == nil:
		return i.renew()
	case time.Since(known.fetched) < keysLast:
		return known, nil
	case failed != nil && time.Since(failed.time) < keysLast:
		go i.renew() //nolint:errcheck // the next request finds what has come of it
		return known, nil
	}
	if renewed, err := i.renew(); err == nil {
		return renewed, nil
	}
	return known, nil
}

func (i *Issuer) renew() (*published, error) {
	renewed, err, _ := i.fetching.Do("", func() (any, error) {
		if failed := i.failed.Load(); failed != nil && time.Since(failed.time) < backoff {
			return nil, failed.cause
		}
		time.Sleep(i.pace.Reserve().Delay())
		renewed, err := i.fetch()
		if err != nil {
			i.failed.Store(&failure{err, time.Now()})
			return nil, err
		}
		i.known.Store(renewed)
		i.failed.Store(nil)
		return renewed, nil
	})
	if err != nil {
		return nil, unreachable(err)
	}
	return renewed.(*published), nil
}

func (i *Issuer) fetch() (*published, error) {
	provider, err := oidc.NewProvider(oidc.ClientContext(context.Background(), i.client), i.config.Issuer)
	if err != nil {
		return nil, err
	}
	var where struct {
		URI string `json:"jwks_uri"`
	}
	if err := provider.Claims(&where); err != nil {
		return nil, err
	}
	response, err := i.client.Get(where.URI)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var set struct{ Keys []json.RawMessage }
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&set) != nil || response.StatusCode != http.StatusOK || set.Keys == nil {
		return nil, fmt.Errorf("%s gave no keys: %s", where.URI, response.Status)
	}
	p := &published{Provider: provider, issuer: i.config.Issuer, fetched: time.Now()}
	for _, written := range set.Keys {
		var key jose.JSONWebKey
		if json.Unmarshal(written, &key) == nil && key.IsPublic() && key.Use != "enc" { // a kind that is unknown here spoils no other
			p.keys = append(p.keys, key)
		}
	}
	return p, nil
}

func unreachable(cause error) *fault.Error {
	return fault.New(fault.SourceUnavailable, "the sign-on service cannot be used: %.300v", cause).
		WithHint("Try again. If it goes on, the operator can check serve.oidc.issuer.")
}
