package auth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
)

// Door is one way in: the API's, or the pages'.
type Door struct {
	// Proof finds who a request is from. Shows reports whether the request has anything that could be one.
	Proof func(*Generation, *http.Request) (Proof, error)
	Shows func(*http.Request) bool
	// Refuse answers a request that may not come in.
	Refuse func(*Generation, http.ResponseWriter, *http.Request, error)
	// Limit, if it is set, bounds a body in place of serve.max_body_mb.
	Limit int64
}

// mostRequests is how many requests of one principal may be under way.
const mostRequests = 128

// Admit lets a request through to next with its [Caller], and with its body read.
func (g *Gate) Admit(door Door, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e := g.hold()
		defer e.requests.Done()
		c, err := g.identify(e, door, w, r)
		if err == nil {
			err = c.admit(door, next, w, r)
		}
		if err == nil {
			return
		}
		principal := ""
		if c != nil {
			principal = c.Options.Principal
		}
		failure := fault.From(err)
		if failure.Code != fault.Unauthenticated || door.Shows(r) { // not someone on the way to sign in
			g.refusals.add(e.service, principal, r, failure)
		}
		if failure.Code == fault.Unauthenticated {
			e.challenge(w, r)
		}
		door.Refuse(e, w, r, err)
	})
}

// AdmitLocal does some work as a principal, under the file as it is now. The work ends when the principal's grant changes.
func (g *Gate) AdmitLocal(ctx context.Context, principal string, work func(context.Context, *Caller)) error {
	e := g.hold()
	defer e.requests.Done()
	c := (*e.callers.Load())[principal]
	if c == nil {
		refusal := fault.New(fault.Unauthenticated, "the configuration has changed, and no longer admits this connection").
			WithHint("The operator can start it again, with --as and one of the configured principals.")
		return e.service.NewRun(rowseal.RunOptions{Source: g.options.Source}).LogRefusal(ctx, "mcp", principal, refusal)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.inForce, cancel)()
	work(ctx, c)
	return nil
}

// Anyone lets every request through to next, with the generation in force.
func (g *Gate) Anyone(next func(*Generation, http.ResponseWriter, *http.Request)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e := g.hold()
		defer e.requests.Done()
		next(e, w, r)
	})
}

func (door Door) limit(config rowseal.ServeConfig) int64 {
	return cmp.Or(door.Limit, config.MaxBodyMB<<20)
}

func (c *Caller) admit(door Door, next http.Handler, w http.ResponseWriter, r *http.Request) error {
	config := c.Service.Config().Serve
	defer c.requests.Add(-1)
	if c.requests.Add(1) > mostRequests || !c.rate.Allow() {
		return fault.New(fault.Busy, "a principal may have %d requests under way, and make %d a second", mostRequests, config.RequestsPerSecond).
			WithHint("Slow down, and send the same again.")
	}
	// Only once the body has been read does the server notice that a client has gone.
	body, err := io.ReadAll(r.Body)
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return fault.New(fault.InputTooLarge, "a request may have %d bytes", door.limit(config)).
			WithHint("Pass data by ref. The operator can raise serve.max_body_mb.")
	} else if err != nil {
		return fault.New(fault.InvalidArgument, "the body of the request did not arrive whole")
	}
	c.Options.ServerURL = c.Generation.Address(r)
	ctx, cancel := context.WithCancel(context.WithValue(r.Context(), callerKey{}, c))
	defer cancel()
	defer context.AfterFunc(c.inForce, cancel)()
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))
	next.ServeHTTP(w, r)
	return nil
}
