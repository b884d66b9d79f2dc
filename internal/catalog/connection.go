package catalog

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/ingest"
)

// connection keeps the last good reading of a source, and makes new ones in the background, one at a time.
type connection struct {
	opening
	progress func(string)
	// loader is set for data files, of which each caller waits only for those that it needs.
	loader *ingest.Loader
	// life ends when the last user closes the connection.
	life context.Context
	end  context.CancelFunc

	mu    sync.Mutex
	users int
	// engine is open, though it may never have given a reading.
	engine   engine.Engine
	last     *reading
	attempt  *attempt
	lastUsed time.Time
}

// attempt is one try at a reading. The fields below done are set when that is closed.
type attempt struct {
	began time.Time
	done  chan struct{}

	took    time.Duration
	reading *reading
	err     error
}

func (a *attempt) running() bool {
	select {
	case <-a.done:
		return false
	default:
		return true
	}
}

const (
	// freshFor is how long a reading is used before another is begun.
	freshFor = time.Minute
	// inUseFor is how long after its last call a source is kept fresh. An idle database may want to sleep.
	inUseFor = 15 * time.Minute
)

func newConnection(how opening, progress func(string), asWorkbook ingest.AsWorkbook) *connection {
	c := &connection{opening: how, progress: progress, users: 1}
	c.life, c.end = context.WithCancel(context.Background())
	if c.isDataFiles() {
		c.openFiles(asWorkbook)
	}
	return c
}

// lastGood waits only if there is no reading yet, or if a database file has changed. It is not for data files.
func (c *connection) lastGood(ctx context.Context) (*reading, error) {
	c.mu.Lock()
	c.lastUsed = time.Now()
	last := c.last
	if last == nil {
		a := c.attemptSince(time.Now())
		c.mu.Unlock()
		return c.await(ctx, a)
	}
	c.attemptSince(time.Now().Add(-freshFor))
	c.mu.Unlock()
	if last.stamps.Changed() {
		return c.readNow(ctx)
	}
	return last, nil
}

// use notes that the source is in use, and returns the last good reading, or nil.
func (c *connection) use() *reading {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastUsed = time.Now()
	return c.last
}

// peek returns the last good reading, or nil.
func (c *connection) peek() *reading {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.last
}

// readNow waits for a reading that begins after it was called.
func (c *connection) readNow(ctx context.Context) (*reading, error) {
	for now := time.Now(); ; {
		c.mu.Lock()
		a := c.attemptSince(now)
		c.mu.Unlock()
		r, err := c.await(ctx, a)
		if !a.began.Before(now) || ctx.Err() != nil {
			return r, err
		}
	}
}

// suspect has the schema read again soon, since something did not fit it. Reading takes a tenth of the time at most.
func (c *connection) suspect() {
	if c == nil { // stored results have no connection, and never change
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.attempt != nil && !c.attempt.running() {
		c.attemptSince(time.Now().Add(-max(time.Second, 10*c.attempt.took)))
	}
}

func (c *connection) refreshIfInUse() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.lastUsed) < inUseFor {
		c.attemptSince(time.Now().Add(-freshFor))
	}
}

// attemptSince begins an attempt, unless one is running or began after a time. It returns the latest.
// The caller holds the mutex.
func (c *connection) attemptSince(since time.Time) *attempt {
	if a := c.attempt; a != nil && (a.running() || !a.began.Before(since)) {
		return a
	}
	a := &attempt{began: time.Now(), done: make(chan struct{})}
	c.attempt = a
	go c.make(a, c.last)
	return a
}

func (c *connection) make(a *attempt, last *reading) {
	r, err := engine.Promptly(c.life, func() (*reading, error) { return c.read(last) })
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.loader != nil: // load has kept its reading, and a caller may have made a later one since
	case err == nil:
		c.last = r
	case last != nil && c.life.Err() == nil:
		c.progress("The tables of a source could not be listed again: " + fault.From(err).Message)
	}
	a.took, a.reading, a.err = time.Since(a.began), r, err
	close(a.done)
}

func (c *connection) await(ctx context.Context, a *attempt) (*reading, error) {
	select {
	case <-a.done:
		if a.err != nil {
			return nil, new(*fault.From(a.err)) // each caller may add to its own
		}
		return a.reading, nil
	case <-ctx.Done():
	}
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, fault.From(ctx.Err())
	case c.URL == "":
		return nil, ingest.StillLoading()
	default:
		return nil, fault.New(fault.SourceUnavailable, "the server has not listed its tables in time").
			WithHint("Try again. If it goes on, check that the server answers.")
	}
}

// share adds a user, unless the connection has been closed.
func (c *connection) share() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.users > 0 {
		c.users++
	}
	return c.users > 0
}

// useEngine puts an engine in the place of the one before, whose running queries may finish.
func (c *connection) useEngine(e engine.Engine) {
	c.mu.Lock()
	before := c.engine
	c.engine = e
	c.mu.Unlock()
	if before != nil {
		_ = before.Close() // only workers are ever replaced, and closing those cannot fail
	}
	if c.life.Err() != nil {
		_ = e.Close()
	}
}

func (c *connection) currentEngine() engine.Engine {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.engine
}

func (c *connection) close() error {
	c.mu.Lock()
	c.users--
	users, running := c.users, c.attempt
	c.mu.Unlock()
	if users > 0 {
		return nil
	}
	c.end()
	if running != nil {
		<-running.done
	}
	if c.loader != nil {
		c.loader.Wait()
	}
	e := c.currentEngine()
	if e == nil {
		return nil
	}
	if c.URL == "" {
		return e.Close()
	}
	_, _ = engine.Promptly(c.life, func() (any, error) { return nil, e.Close() }) // a silent server is not waited for
	return nil
}
