package engine

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/url"
	"regexp"
	"strings"

	"github.com/rowseal/rowseal/fault"
)

var (
	urlSecret     = regexp.MustCompile(`(?s)(://[^\s:/]*:).*@`)
	dsnSecret     = regexp.MustCompile(`((?:^|[\s"])[\w.-]+:)[^\s/]\S*@`)
	keywordSecret = regexp.MustCompile(`(?i)((?:password|accessToken)\s*=\s*)('[^']*'|[^\s&]*)`)
)

// Redact hides the password of any connection string in text.
func Redact(text string) string {
	text = dsnSecret.ReplaceAllString(urlSecret.ReplaceAllString(text, "${1}***@"), "${1}***@")
	return keywordSecret.ReplaceAllString(text, "${1}***")
}

// ParseURL parses a connection URL. Its error quotes no part of it, since any part may be the
// password of a URL that is malformed.
func ParseURL(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	// An unescaped /, ? or # in a password moves the rest of it into a later part.
	if err != nil || u.Fragment != "" || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return nil, fault.New(fault.InvalidConfig, "a source's URL is malformed").
			WithHint("Write SCHEME://USER:PASSWORD@HOST:PORT/DATABASE, with any of @ : / ? # %% in the password percent-encoded.")
	}
	return u, nil
}

// Unavailable is the error for a server that cannot be reached or that turns the account away.
func Unavailable(server string, cause error) *fault.Error {
	if errors.As(cause, new(*tls.CertificateVerificationError)) || errors.As(cause, new(x509.UnknownAuthorityError)) || lacksTLS.MatchString(cause.Error()) {
		return Unusable(server, cause)
	}
	return cannotBeUsed(server, cause).WithHint("Try again. If it goes on, check that the server is running, and the URL's host, user, password and database.")
}

// Unusable is the final error for a server that answers, and will not serve this URL.
func Unusable(server string, cause error) *fault.Error {
	failure := cannotBeUsed(server, cause).WithHint("No query can run until the operator mends the source's URL or its account.")
	failure.Retryable = false
	return failure
}

// Unsupported is the final error for a product that speaks an engine's protocol, and lacks what keeps a session safe.
func Unsupported(product string) *fault.Error {
	return Unusable(product, errors.New("it lacks the session settings and catalogs that rowseal needs")).
		WithHint("The operator can reach it through Trino, which has a connector for it.")
}

func cannotBeUsed(server string, cause error) *fault.Error {
	return fault.New(fault.SourceUnavailable, "%s cannot be used: %s", server, Redact(strings.Join(strings.Fields(cause.Error()), " ")))
}

// lacksTLS matches the drivers' words for a server without it. Neither has a type for that.
var lacksTLS = regexp.MustCompile(`^[^\n]*server (refused TLS connection|does not support TLS)$`)
