package engine

import (
	"context"
	"errors"
	"time"

	"github.com/rowseal/rowseal/fault"
)

// timeUp is why a context from [WithTimeout] ended.
type timeUp time.Duration

func (t timeUp) Error() string { return "the query was stopped after " + time.Duration(t).String() }

func (timeUp) Unwrap() error { return context.DeadlineExceeded }

func (t timeUp) failure() *fault.Error {
	return fault.New(fault.Timeout, "%s", t.Error()).
		WithHint("Start a smaller query: filter earlier, aggregate before joining, and give a recursion an end.")
}

// WithTimeout bounds all the work on one query.
func WithTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return WithTimeLeft(ctx, timeout, 0)
}

// WithTimeLeft is [WithTimeout] for a query that has spent a part of its time.
func WithTimeLeft(ctx context.Context, timeout, spent time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout-spent, timeUp(timeout))
}

// Ended says why ctx has ended.
func Ended(ctx context.Context) *fault.Error {
	if timeout, ok := errors.AsType[timeUp](context.Cause(ctx)); ok {
		return timeout.failure()
	}
	return fault.From(ctx.Err())
}

// grace is how long a driver gets to stop a query, before its caller stops waiting for that.
const grace = 250 * time.Millisecond

// Promptly returns what work does or, soon after ctx ends, the error of ctx. A driver may take many
// seconds to give up on a server that has fallen silent. It then does so in the background.
func Promptly[T any](ctx context.Context, work func() (T, error)) (T, error) {
	return Within(ctx, grace, work)
}

// Within is [Promptly] with another time of grace.
func Within[T any](ctx context.Context, grace time.Duration, work func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- outcome{err: fault.New(fault.Internal, "a driver failed unexpectedly: %v", cause)}
			}
		}()
		value, err := work()
		done <- outcome{value, err}
	}()
	var ended outcome
	select {
	case ended = <-done:
	case <-ctx.Done():
		select {
		case ended = <-done:
		case <-time.After(grace):
			ended.err = ctx.Err()
		}
	}
	return ended.value, ended.err
}
