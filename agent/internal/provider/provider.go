// Package provider holds what the model APIs have in common.
package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Retries is how often an SDK tries again after a rate limit, an overload or a lost connection. It waits as the server asks.
const Retries = 4

// longestWait is the most seconds of Retry-After that are waited out.
const longestWait = 120

// Client leaves the time to the question's budget. The SDKs' own give a slow model ten minutes.
var Client = &http.Client{}

// Exchange is one request with its retries. It keeps the last answer, since servers word their errors in more ways than an SDK reads.
type Exchange struct {
	// KeyVariable names where the key comes from, and URLHint says what a base URL looks like.
	Model, KeyVariable, URLHint string

	status int
	body   []byte
}

type limitKey struct{}

// OnRateLimit returns a context under which tell is called each time that a service asks for fewer requests.
func OnRateLimit(ctx context.Context, tell func()) context.Context {
	return context.WithValue(ctx, limitKey{}, tell)
}

// Watch is a middleware for either SDK.
func (e *Exchange) Watch(request *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	e.status = 0
	response, err := next(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	e.body, err = io.ReadAll(io.LimitReader(response.Body, 32<<20))
	if err != nil {
		return nil, err
	}
	if seconds, _ := strconv.ParseFloat(response.Header.Get("Retry-After"), 64); seconds > longestWait {
		response.Header.Set("X-Should-Retry", "false")
	}
	if tell, isWatched := request.Context().Value(limitKey{}).(func()); isWatched && response.StatusCode == http.StatusTooManyRequests {
		tell()
	}
	e.status, response.Body = response.StatusCode, io.NopCloser(bytes.NewReader(e.body))
	return response, nil
}

// Message is what the server's last answer says went wrong. Gemini puts its error in a list.
func (e *Exchange) Message() string {
	body := e.body
	var listed []json.RawMessage
	if json.Unmarshal(body, &listed) == nil && len(listed) > 0 {
		body = listed[0]
	}
	var plain struct{ Error, Message, Detail string }
	var nested struct{ Error struct{ Message string } }
	_, _ = json.Unmarshal(body, &plain), json.Unmarshal(body, &nested) // each takes what fits it
	return cmp.Or(nested.Error.Message, plain.Message, plain.Error, plain.Detail)
}

var aboutQuota = regexp.MustCompile(`(?i)quota|credit balance|insufficient (balance|credits)|billing|arrearage`)

// cause sorts the last answer into one of package fault's.
func (e *Exchange) cause() string {
	switch {
	case e.status == http.StatusTooManyRequests || e.status == http.StatusPaymentRequired || aboutQuota.MatchString(e.Message()):
		return fault.OutOfQuota
	case e.status == http.StatusBadRequest && bytes.Contains(e.body, []byte(`"content_filter"`)):
		return fault.Unwilling
	case e.status >= http.StatusBadRequest && e.status < http.StatusInternalServerError:
		return fault.Refused
	default:
		return fault.Silent
	}
}

var causeWords = map[string]string{
	fault.OutOfQuota: "is out of quota", fault.Unwilling: "declined to answer", fault.Refused: "refused the request", fault.Silent: "is in trouble",
}

// Failure words a request that ended with cause or, if that is nil, with a body that is no reply.
func (e *Exchange) Failure(ctx context.Context, cause error) error {
	message := e.Message()
	if failure, ok := errors.AsType[*url.Error](cause); ok {
		cause = failure.Err
	}
	switch {
	case e.status == 0 && ctx.Err() != nil:
		return ctx.Err()
	case e.status == 0:
		return fault.New(fault.ModelFailed, "%s cannot be used: %.600s", e.Model, engine.Redact(cause.Error())).WithCause(fault.Silent).
			WithHint("Check that the server can be reached. %s", e.URLHint)
	case e.status == http.StatusOK && message == "":
		return fault.New(fault.ModelFailed, "%s cannot be used: its answer is not a model's reply", e.Model).WithCause(fault.Silent).WithHint("%s", e.URLHint)
	case e.status == http.StatusUnauthorized:
		message = "" // some servers quote the key
	}
	hint := map[int]string{
		http.StatusUnauthorized:    "Set " + e.KeyVariable + " to a valid key.",
		http.StatusForbidden:       "Check that the key in " + e.KeyVariable + " may use this model.",
		http.StatusNotFound:        "Check the model's name. " + e.URLHint,
		http.StatusTooManyRequests: "The account is over its rate limit or its quota. Try again later.",
	}[e.status]
	if e.status >= http.StatusInternalServerError {
		hint = "The server is in trouble. Try again later."
	} else if e.status == http.StatusBadRequest && strings.Contains(message, "context") {
		hint = "The model's context must hold the conversation and ask.max_reply_tokens. Raise it, or lower sql.preview_rows."
	}
	return fault.New(fault.ModelFailed, "%s %s. It answered %d: %.600s", e.Model, causeWords[e.cause()], e.status, cmp.Or(message, http.StatusText(e.status))).
		WithCause(e.cause()).WithHint("%s", hint)
}

// Declined is the error for a reply that the provider's own filters stopped.
func (e *Exchange) Declined() error {
	return fault.New(fault.ModelFailed, "%s declined to answer", e.Model).WithCause(fault.Unwilling).WithHint("Ask in other words.")
}

// Adding returns a middleware for either SDK that puts more fields into each request. They take the place of its own.
func Adding(fields map[string]any) func(*http.Request, func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	return func(request *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
		if len(fields) == 0 {
			return next(request)
		}
		var own map[string]json.RawMessage
		if err := json.NewDecoder(request.Body).Decode(&own); err != nil {
			return nil, err
		}
		all := lists.MapValues(own, func(value json.RawMessage) any { return value })
		maps.Copy(all, fields)
		body, err := json.Marshal(all)
		if err != nil {
			return nil, err
		}
		request = request.Clone(request.Context())
		request.Body, request.GetBody, request.ContentLength = io.NopCloser(bytes.NewReader(body)), nil, int64(len(body))
		return next(request)
	}
}
