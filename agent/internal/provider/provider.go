// Package provider holds what the model APIs have in common.
package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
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
	e.status, response.Body = response.StatusCode, io.NopCloser(bytes.NewReader(e.body))
	return response, nil
}

// Failure words a request that ended with cause or, if that is nil, with a body that is no reply.
func (e *Exchange) Failure(ctx context.Context, cause error) error {
	var plain struct{ Error, Message, Detail string }
	var nested struct{ Error struct{ Message string } }
	_, _ = json.Unmarshal(e.body, &plain), json.Unmarshal(e.body, &nested) // each takes what fits it
	message := cmp.Or(nested.Error.Message, plain.Message, plain.Error, plain.Detail)
	if failure, ok := errors.AsType[*url.Error](cause); ok {
		cause = failure.Err
	}
	switch {
	case e.status == 0 && ctx.Err() != nil:
		return ctx.Err()
	case e.status == 0:
		return fault.New(fault.ModelFailed, "%s cannot be used: %.600s", e.Model, engine.Redact(cause.Error())).WithHint("Check that the server can be reached. %s", e.URLHint)
	case e.status == http.StatusOK && message == "":
		return fault.New(fault.ModelFailed, "%s cannot be used: its answer is not a model's reply", e.Model).WithHint("%s", e.URLHint)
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
	return fault.New(fault.ModelFailed, "%s answered %d: %.600s", e.Model, e.status, cmp.Or(message, http.StatusText(e.status))).WithHint("%s", hint)
}

// Declined is the error for a reply that the provider's own filters stopped.
func (e *Exchange) Declined() error {
	return fault.New(fault.ModelFailed, "%s declined to answer", e.Model).WithHint("Ask in other words.")
}
