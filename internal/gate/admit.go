package gate

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
)

// Door is one way in: the API's, or the pages'.
type Door struct {
	// Token finds the token of a request.
	Token func(*http.Request) string
	// Refuse answers a request that may not come in.
	Refuse func(http.ResponseWriter, *http.Request, error)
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
		c, err := e.identify(door, w, r)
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
		if failure := fault.From(err); failure.Code != fault.Unauthenticated || door.Token(r) != "" { // not someone on the way to sign in
			g.refusals.add(e.service, principal, r, failure)
		}
		door.Refuse(w, r, err)
	})
}

func (door Door) limit(config rowseal.ServeConfig) int64 {
	return cmp.Or(door.Limit, config.MaxBodyMB<<20)
}

func (e *edition) identify(door Door, w http.ResponseWriter, r *http.Request) (*Caller, error) {
	config := e.service.Config().Serve
	r.Body = http.MaxBytesReader(w, r.Body, door.limit(config))
	if err := checkPlace(config, r); err != nil {
		return nil, err
	}
	// Comparing hashes leaves the time of a lookup with nothing to tell of a token.
	token := door.Token(r)
	c := (*e.callers.Load())[Hash(token)]
	if c == nil || token == "" {
		return nil, fault.New(fault.Unauthenticated, "the token is missing, or is not valid").WithHint("Send Authorization: Bearer TOKEN. The operator makes one with `rowseal token`.")
	}
	return c, nil
}

func (c *Caller) admit(door Door, next http.Handler, w http.ResponseWriter, r *http.Request) error {
	config := c.Service.Config().Serve
	defer c.requests.Add(-1)
	if c.requests.Add(1) > mostRequests || !c.rate.Allow() {
		return fault.New(fault.Busy, "a principal may have %d requests under way, and make %d a second", mostRequests, config.RequestsPerSecond).WithHint("Slow down, and send the same again.")
	}
	// Only once the body has been read does the server notice that a client has gone.
	body, err := io.ReadAll(r.Body)
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return fault.New(fault.InputTooLarge, "a request may have %d bytes", door.limit(config)).WithHint("Pass data by ref. The operator can raise serve.max_body_mb.")
	} else if err != nil {
		return fault.New(fault.InvalidArgument, "the body of the request did not arrive whole")
	}
	here := *c
	here.Options.ServerURL = cmp.Or(config.URL, addressOf(r))
	ctx, cancel := context.WithCancel(context.WithValue(r.Context(), callerKey{}, &here))
	defer cancel()
	defer context.AfterFunc(c.inForce, cancel)()
	r = r.WithContext(ctx)
	r.Body = io.NopCloser(bytes.NewReader(body))
	next.ServeHTTP(w, r)
	return nil
}

// checkPlace keeps other sites' pages out, those that point a name of theirs at this server included.
func checkPlace(config rowseal.ServeConfig, r *http.Request) error {
	listed := func(name string) bool {
		return slices.ContainsFunc(config.Hosts, func(host string) bool { return strings.EqualFold(host, name) })
	}
	name := (&url.URL{Host: r.Host}).Hostname()
	if own, _, _ := net.SplitHostPort(config.Listen); name != "localhost" && net.ParseIP(name) == nil && name != own && !listed(name) {
		return fault.New(fault.Forbidden, "this server does not go by the name %.100q", name).WithHint("The operator can add it with --host, or to serve.hosts.")
	}
	given := r.Header.Get("Origin")
	origin, err := url.Parse(given)
	foreign := given != "" && (err != nil || origin.Host == "" || !strings.EqualFold(origin.Host, r.Host) && !listed(origin.Host))
	if foreign || new(http.CrossOriginProtection).Check(r) != nil {
		return fault.New(fault.Forbidden, "the request comes from another site's page")
	}
	return nil
}

// addressOf is where a request was sent. Its Host has been checked.
func addressOf(r *http.Request) string {
	if r.TLS != nil {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}
