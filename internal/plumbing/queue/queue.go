// Package queue shares a few places fairly between principals. Start with [New] and [Queue.Do].
//
// A free place goes to the principal that holds fewest. Principals whose calls are slow leave a
// quarter of the places to the others. If a quick principal is kept waiting all the same, the slow
// ones are held to a quarter for a while, and their calls beyond it are stopped.
package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/rowseal/rowseal/fault"
)

// MostWaiting is how many calls of one principal may wait, where waiting is bounded.
const MostWaiting = 64

// crowdedFor is how long slow principals are held back after a quick one was kept waiting.
const crowdedFor = 30 * time.Second

// Queue is safe for concurrent use.
type Queue struct {
	what      string
	slowAfter time.Duration

	mu           sync.Mutex
	places       int
	lines        map[string]*line
	turns        int64
	crowdedUntil time.Time
}

// New returns a queue. what names its work, in the plural. A call that takes over slowAfter is slow.
func New(what string, places int, slowAfter time.Duration) *Queue {
	return &Queue{what: what, places: places, slowAfter: slowAfter, lines: map[string]*line{}}
}

// Resize changes the number of places. Calls that are running keep theirs.
func (q *Queue) Resize(places int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.places = places
	q.deal()
}

var errDisplaced = errors.New("the call gave way to another principal's")

// Do waits for a place, for at most patience unless that is zero, and does work in it. The operator
// has no name, and no rivals. The code is busy whenever other calls are the reason for a failure.
func (q *Queue) Do(ctx context.Context, principal string, patience time.Duration, work func(context.Context) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	arrived := time.Now()
	c := &call{admitted: make(chan struct{}), stop: stop}
	l := q.join(principal, c, patience > 0)
	if l == nil {
		return q.busy()
	}
	defer q.leave(l, c)
	if err := q.await(ctx, l, c, patience); err != nil {
		return err
	}
	waited := time.Since(arrived)
	err := work(ctx)
	switch {
	case err == nil:
		return nil
	case errors.Is(context.Cause(ctx), errDisplaced):
		return q.busy().WithHint("This one was slow, and was stopped to let others in. Send it again later, or make it smaller.")
	case errors.Is(ctx.Err(), context.DeadlineExceeded) && waited > time.Since(arrived)/4:
		return q.busy().WithHint("This one spent much of its time waiting. Send the same again in a few seconds.")
	default:
		return err
	}
}

func (q *Queue) busy() *fault.Error {
	return fault.New(fault.Busy, "too many %s are running", q.what).WithHint("Send the same again in a few seconds.")
}

// join returns nil if the principal's line is full.
func (q *Queue) join(principal string, c *call, bounded bool) *line {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := q.lines[principal]
	if l == nil {
		l = &line{operator: principal == ""}
		q.lines[principal] = l
	}
	if bounded && len(l.waiting) >= MostWaiting {
		return nil
	}
	l.waiting = append(l.waiting, c)
	q.deal()
	return l
}

func (q *Queue) await(ctx context.Context, l *line, c *call, patience time.Duration) error {
	select {
	case <-c.admitted:
		return nil
	default:
	}
	var impatient <-chan time.Time
	interval := q.slowAfter
	if patience > 0 {
		impatient = time.After(patience)
		interval = min(interval, patience/2+1)
	}
	keptWaiting := time.Tick(interval)
	for {
		select {
		case <-c.admitted:
			return nil
		case <-keptWaiting:
			q.makeRoomFor(l)
		case <-impatient:
			return q.busy()
		case <-ctx.Done():
			if errors.Is(ctx.Err(), context.DeadlineExceeded) {
				return q.busy()
			}
			return fault.From(ctx.Err())
		}
	}
}

func (q *Queue) leave(l *line, c *call) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l.remove(c, 10*q.slowAfter)
	q.deal()
}

func (q *Queue) isSlow(l *line) bool { return !l.operator && l.pace() > q.slowAfter }

// held counts the places in use, and those of them that slow principals are not about to give up.
func (q *Queue) held() (all, slow int) {
	for _, l := range q.lines {
		all += len(l.running)
		if len(l.running) > 0 && q.isSlow(l) {
			slow += len(l.staying())
		}
	}
	return all, slow
}

// slowShare is how many places the slow principals may hold together.
func (q *Queue) slowShare() int {
	if time.Now().Before(q.crowdedUntil) {
		return max(q.places/4, 1)
	}
	return q.places - q.places/4
}

func (q *Queue) deal() {
	for next := q.next(); next != nil; next = q.next() {
		q.turns++
		next.admit(q.turns)
	}
}

// next returns the line that gets a place now, or nil.
func (q *Queue) next() (best *line) {
	held, heldBySlow := q.held()
	free := q.places - held
	for _, l := range q.lines {
		switch {
		case free <= 0 || len(l.waiting) == 0:
		case free <= q.places/4 && len(l.running) > 0 && !l.operator:
		case heldBySlow >= q.slowShare() && q.isSlow(l):
		case best == nil || cmp.Or(len(l.running)-len(best.running), cmp.Compare(l.served, best.served)) < 0:
			best = l
		}
	}
	return best
}

// makeRoomFor stops one call of the slowest principal, if waiter is quick and the slow hold too much.
func (q *Queue) makeRoomFor(waiter *line) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.deal() // the share of the slow may have grown again
	if len(waiter.waiting) == 0 || q.isSlow(waiter) {
		return
	}
	var slow []*line
	for _, l := range q.lines {
		if len(l.staying()) > 0 && q.isSlow(l) {
			slow = append(slow, l)
		}
	}
	if len(slow) == 0 {
		return
	}
	q.crowdedUntil = time.Now().Add(crowdedFor)
	if _, heldBySlow := q.held(); heldBySlow > q.slowShare() {
		slowest := slices.MaxFunc(slow, func(a, b *line) int { return cmp.Compare(a.pace(), b.pace()) })
		slowest.displaceYoungest()
	}
}
