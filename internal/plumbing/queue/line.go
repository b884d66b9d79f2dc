package queue

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// call is one that waits for a place, or holds one.
type call struct {
	admitted  chan struct{}
	began     time.Time
	stop      context.CancelCauseFunc
	displaced bool
}

// line is the calls of one principal, oldest first. The queue's mutex guards it.
type line struct {
	operator         bool
	waiting, running []*call
	// served is the number of its last turn.
	served int64
	// average is the moving average of the time of its calls, as of lastEnded.
	average   time.Duration
	lastEnded time.Time
}

// halfLife is how quickly the slow calls of a principal are forgotten.
const halfLife = time.Minute

func (l *line) fadedAverage() time.Duration {
	return time.Duration(float64(l.average) * math.Exp2(-time.Since(l.lastEnded).Seconds()/halfLife.Seconds()))
}

// pace is how long the principal's calls take: those of late, or the oldest that is running.
func (l *line) pace() time.Duration {
	if len(l.running) == 0 {
		return l.fadedAverage()
	}
	return max(l.fadedAverage(), time.Since(l.running[0].began))
}

func (l *line) admit(turn int64) {
	c := l.waiting[0]
	c.began = time.Now()
	l.waiting = l.waiting[1:]
	l.running = append(l.running, c)
	l.served = turn
	close(c.admitted)
}

// remove notes how long a call took. One that was stopped counts as having taken at least unfinished.
func (l *line) remove(c *call, unfinished time.Duration) {
	isIt := func(other *call) bool { return other == c }
	if c.began.IsZero() {
		l.waiting = slices.DeleteFunc(l.waiting, isIt)
		return
	}
	l.running = slices.DeleteFunc(l.running, isIt)
	took := time.Since(c.began)
	if c.displaced {
		took = max(took, unfinished)
	}
	l.average = (3*l.fadedAverage() + took) / 4
	l.lastEnded = time.Now()
}

// staying lists the running calls that have not been told to stop.
func (l *line) staying() []*call {
	return lists.Filter(l.running, func(c *call) bool { return !c.displaced })
}

// displaceYoungest stops the call that has least work to lose.
func (l *line) displaceYoungest() {
	staying := l.staying()
	youngest := staying[len(staying)-1]
	youngest.displaced = true
	youngest.stop(errDisplaced)
}
