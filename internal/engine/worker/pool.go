// Package worker runs an embedded database in processes that can be killed, since no such engine can
// be stopped, or held to a limit on memory, inside one of its own functions.
//
// The engine's package calls [Register] from its init, and [NewPool] to open a database.
package worker

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
)

// Spec says what the workers of a pool run.
type Spec struct {
	// Dialect's name is the role that was registered.
	Dialect guard.Dialect
	// MaxMemory is what the worker passes to [LimitMemory].
	MaxMemory int64
	// Locks says that a worker keeps other programs from writing to its database.
	Locks bool
	// Cache, if it is set, is where each worker gets a folder of its own. See [OwnFolder].
	Cache string
}

// Pool has workers that each run one query at a time.
type Pool struct {
	spec Spec

	mu sync.Mutex
	// idle has the one that was used last at its end.
	idle   []*process
	closed bool
}

// A worker keeps the memory that a heavy query took, so it is ended once it has rested a while. So is one that locks.
const heavyQuery, restFor = 250 * time.Millisecond, 5 * time.Second

// NewPool returns a pool. Its workers start when they are needed.
func NewPool(spec Spec) *Pool { return &Pool{spec: spec} }

// Engine is an [engine.Engine] that runs on a pool's workers.
type Engine struct {
	*Pool
	// Options reaches the registered function of a new worker, by way of encoding/gob.
	Options any
	// Holds names the parts of the data that such a worker has. A running worker will do if it has all of Needs.
	Holds, Needs []string
	// Zone is the time zone that the options give a worker.
	Zone string
}

// Schema implements [engine.Engine].
func (e Engine) Schema(ctx context.Context) (*engine.Schema, error) {
	var schema engine.Schema
	err := e.with(ctx, func(p *process) error {
		return p.exchange(ctx, Request{Describe: true}, func(r *reply) error { schema = r.Schema; return nil })
	})
	schema.Dialect = e.spec.Dialect
	return &schema, err
}

// Query implements [engine.Engine].
func (e Engine) Query(ctx context.Context, query *guard.Query, maxBytes int64) (*engine.Result, error) {
	if err := engine.Expect(query, e.spec.Dialect); err != nil {
		return nil, err
	}
	var result *engine.Result
	err := e.with(ctx, func(p *process) (err error) {
		result, err = p.query(ctx, Request{SQL: query.SQL(), Values: query.Values(), MaxRows: query.MaxRows(), MaxBytes: maxBytes})
		return err
	})
	if err != nil {
		return nil, err
	}
	result.Table = result.Table.In(e.Zone)
	return result, nil
}

func (e Engine) with(ctx context.Context, use func(*process) error) (err error) {
	p := e.take(e.Needs)
	if p == nil {
		p, err = start(ctx, e.spec, e.Options)
		if err != nil {
			return err
		}
		p.holds = e.Holds
	}
	began := time.Now()
	err = use(p)
	p.retires = p.retires || e.spec.Locks || time.Since(began) > heavyQuery
	e.putBack(p)
	return err
}

// take returns an idle worker that holds all that is needed. If there is none, it ends the one that
// has rested longest, so that there are never more workers than there have been queries at once.
func (pool *Pool) take(needs []string) *process {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for i, p := range slices.Backward(pool.idle) {
		if slices.ContainsFunc(needs, func(part string) bool { return !slices.Contains(p.holds, part) }) {
			continue
		}
		pool.idle = slices.Delete(pool.idle, i, i+1)
		if (!p.retires || p.retirement.Stop()) && p.alive() {
			return p
		}
	}
	if len(pool.idle) > 0 {
		pool.idle[0].kill()
		pool.idle = pool.idle[1:]
	}
	return nil
}

func (pool *Pool) putBack(p *process) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if pool.closed || !p.alive() {
		p.kill()
		return
	}
	if p.retires {
		p.retirement = time.AfterFunc(restFor, p.kill)
	}
	pool.idle = append(pool.idle, p)
}

// Close ends the idle workers, and each of the others when its query is done.
func (pool *Pool) Close() error {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for _, p := range pool.idle {
		p.kill()
	}
	pool.idle, pool.closed = nil, true
	return nil
}
