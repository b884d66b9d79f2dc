package auth

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
)

// refusalLog puts the requests that the gate turns away in the audit log. Anyone can send those, so
// beyond a rate, all of one principal and code within a second share an entry.
type refusalLog struct {
	gate *Gate
	rate *rate.Limiter

	mu       sync.Mutex
	gathered map[refusalKind]*refusal
}

type refusalKind struct {
	principal string
	code      fault.Code
}

// refusal is the first of count requests.
type refusal struct {
	request string
	cause   *fault.Error
	count   int
}

func newRefusalLog(g *Gate) *refusalLog {
	const perSecond, burst = 1, 200
	return &refusalLog{gate: g, rate: rate.NewLimiter(perSecond, burst), gathered: map[refusalKind]*refusal{}}
}

func (l *refusalLog) add(service *rowseal.Service, principal string, r *http.Request, cause *fault.Error) {
	// The query is left out, as it may hold a token.
	this := &refusal{request: fmt.Sprintf("%.20s %.200q from %s", r.Method, r.URL.Path, r.RemoteAddr), cause: cause, count: 1}
	if l.rate.Allow() {
		l.write(service, principal, this)
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.gathered) == 0 {
		time.AfterFunc(time.Second, l.flush)
	}
	kind := refusalKind{principal, cause.Code}
	if first := l.gathered[kind]; first != nil {
		first.count++
		l.gate.options.Unlogged(cause.Code)
		return
	}
	l.gathered[kind] = this
}

func (l *refusalLog) flush() {
	l.mu.Lock()
	gathered := l.gathered
	l.gathered = map[refusalKind]*refusal{}
	l.mu.Unlock()
	for kind, r := range gathered {
		l.gate.With(func(service *rowseal.Service) { l.write(service, kind.principal, r) })
	}
}

func (l *refusalLog) write(service *rowseal.Service, principal string, r *refusal) {
	cause := *r.cause
	if r.count > 1 {
		r.request += fmt.Sprintf(", and %d more requests like it", r.count-1)
	}
	run := service.NewRun(rowseal.RunOptions{Principal: principal, Source: l.gate.options.Source})
	_ = run.LogRefusal(context.Background(), "http", r.request, &cause) // the request is refused in any case
}
