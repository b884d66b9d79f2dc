package auth

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/agent"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/tools"
)

// Caller is a principal under one reading of the configuration.
type Caller struct {
	Generation *Generation
	Service    *rowseal.Service
	Options    rowseal.RunOptions
	// Model is nil if none is set.
	Model   agent.Model
	Auditor bool
	// Label is what a page calls them, and Proof how this request has shown who they are.
	Label string
	Proof Proof
	// Tools are described for this caller.
	Tools func() []tools.Tool

	*account
	gate *Gate
}

// account lasts as long as a principal's grant stays the same. Its requests end with it.
type account struct {
	inForce context.Context
	revoke  context.CancelFunc
	// requests and rate pass to the principal's next account, so that its limits hold across a change.
	requests *atomic.Int64
	rate     *rate.Limiter
}

// renewed returns the account of a principal under a new configuration. a is nil for a new principal.
func (a *account) renewed(keepsGrant bool, perSecond int) *account {
	if a == nil {
		a, keepsGrant = &account{requests: new(atomic.Int64), rate: rate.NewLimiter(rate.Limit(perSecond), 2*perSecond)}, false
	}
	a.rate.SetLimit(rate.Limit(perSecond))
	a.rate.SetBurst(2 * perSecond)
	if keepsGrant {
		return a
	}
	next := &account{requests: a.requests, rate: a.rate}
	next.inForce, next.revoke = context.WithCancel(context.Background())
	return next
}

func (g *Gate) newCaller(e *Generation, options rowseal.RunOptions, auditor bool, a *account) *Caller {
	options.Source, options.AsOf, options.OwnSourcesOnly = g.options.Source, g.options.AsOf, true
	if !g.options.Local {
		options.MaxWait = e.Config().Serve.MaxWait
	}
	return &Caller{
		Generation: e, Service: e.service, Options: options, Model: e.model, Auditor: auditor, Label: options.Principal, account: a, gate: g,
		Tools: sync.OnceValue(func() []tools.Tool {
			return tools.For(a.inForce, e.service, e.service.NewRun(options), &tools.Asking{})
		}),
	}
}

type callerKey struct{}

// From returns the caller of a request that [Gate.Admit] has let in.
func From(r *http.Request) *Caller { return r.Context().Value(callerKey{}).(*Caller) }

// Run begins the run of one request.
func (c *Caller) Run() *rowseal.Run { return c.Service.NewRun(c.Options) }

// MayAudit refuses a request of someone who may not see what everyone has done, and logs that.
func (c *Caller) MayAudit(r *http.Request) error {
	if c.Auditor {
		return nil
	}
	refusal := fault.New(fault.Forbidden, "only an auditor may see this").WithHint("The operator can set auditor: true for a principal.")
	c.gate.refusals.add(c.Service, c.Options.Principal, r, refusal)
	return refusal
}

// Detach does work that outlasts its request. It ends when the caller's grant changes, or the server has drained.
func (c *Caller) Detach(work func(context.Context)) {
	c.Generation.requests.Add(1)
	c.gate.detached.Go(func() {
		defer c.Generation.requests.Done()
		ctx, cancel := context.WithCancel(c.inForce)
		defer cancel()
		defer context.AfterFunc(c.gate.life, cancel)()
		work(ctx)
	})
}

// heartbeat is well below the minute of silence after which proxies hang up.
const heartbeat = 15 * time.Second

// Ask answers a question. It calls progress on the caller's goroutine, and with no words to keep the line alive.
func (c *Caller) Ask(ctx context.Context, question string, earlier []agent.Exchange, progress func(doing string)) (*agent.Answer, error) {
	answer := &agent.Answer{Steps: []agent.Step{}}
	if c.Model == nil {
		return answer, fault.New(fault.InvalidConfig, "this server has no model").WithHint("Start it with --model, or set ask.model.")
	}
	began := false
	err := c.gate.questions.Do(ctx, c.Options.Principal, c.Options.MaxWait, func(ctx context.Context) (err error) {
		began = true
		answer, err = c.converse(ctx, question, earlier, progress)
		return err
	})
	if !began {
		err = c.Run().LogRefusal(ctx, "ask", question, err)
	}
	return answer, err
}

func (c *Caller) converse(ctx context.Context, question string, earlier []agent.Exchange, progress func(doing string)) (answer *agent.Answer, err error) {
	doings := make(chan string)
	go func() {
		defer close(doings)
		options := agent.Options{Run: c.Options, Earlier: earlier, Progress: func(doing string) { doings <- doing }}
		answer, err = agent.New(c.Service, c.Model, options).Ask(ctx, question)
	}()
	for {
		select {
		case doing, more := <-doings:
			if !more {
				return answer, err
			}
			progress(doing)
		case <-time.After(heartbeat):
			progress("")
		}
	}
}
