package queue

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rowseal/rowseal/fault"
)

// lasting is work that takes a time, unless it is stopped.
func lasting(d time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func isBusy(err error) bool { return err != nil && fault.From(err).Code == fault.Busy }

func TestPrincipalsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, served := New("jobs", 1, time.Hour), make(chan string, 7)
		for _, who := range strings.Split("aaaabbc", "") {
			go func() {
				_ = q.Do(t.Context(), who, 0, func(ctx context.Context) error {
					served <- who
					return lasting(time.Second)(ctx)
				})
			}()
			synctest.Wait()
		}
		time.Sleep(time.Minute)
		order := ""
		for range 7 {
			order += <-served
		}
		if order != "abcabaa" && order != "acbabaa" {
			t.Error(order)
		}
	})
}

func TestOnePrincipalCannotTakeEveryPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, served := New("jobs", 4, time.Hour), make(chan string, 6)
		for _, who := range strings.Split("aaaabc", "") {
			go func() {
				_ = q.Do(t.Context(), who, time.Second, func(ctx context.Context) error {
					served <- who
					return lasting(time.Minute)(ctx)
				})
			}()
			synctest.Wait()
		}
		time.Sleep(time.Hour)
		if got := <-served + <-served + <-served + <-served; got != "aaab" || len(served) > 0 {
			t.Error(got, len(served))
		}
	})
}

func TestALineIsBoundedAndThoseWhoLeaveItFreeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New("jobs", 1, time.Hour)
		ctx, cancel := context.WithCancel(t.Context())
		for range 1 + MostWaiting {
			go func() { _ = q.Do(ctx, "a", time.Hour, lasting(time.Hour)) }()
		}
		synctest.Wait()
		began := time.Now()
		if err := q.Do(t.Context(), "a", time.Hour, lasting(0)); !isBusy(err) || time.Since(began) > 0 {
			t.Error("a full line was joined")
		}
		cancel()
		synctest.Wait()
		if l := q.lines["a"]; len(l.waiting)+len(l.running) > 0 {
			t.Errorf("%+v is left", l)
		}
	})
}

func TestSlowPrincipalsCannotKeepTheQuickOut(t *testing.T) {
	for _, abusers := range []int{2, 4, 16} {
		synctest.Test(t, func(t *testing.T) {
			const places = 4
			q := New("jobs", places, time.Second)
			var running, slowDone, refused atomic.Int64
			do := func(who string, d time.Duration) error {
				return q.Do(t.Context(), who, 10*time.Second, func(ctx context.Context) error {
					defer running.Add(-1)
					if running.Add(1) > places {
						t.Error("more calls run than there are places")
					}
					return lasting(d)(ctx)
				})
			}
			var callers sync.WaitGroup
			end := time.Now().Add(5 * time.Minute)
			for i := range 8 * abusers {
				callers.Go(func() {
					for time.Now().Before(end) {
						if do(fmt.Sprint("slow", i%abusers), 30*time.Second) == nil {
							slowDone.Add(1)
						}
					}
				})
			}
			// The quick ask for half of the places.
			for i := 0; time.Now().Before(end); i++ {
				time.Sleep(50 * time.Millisecond)
				callers.Go(func() {
					if do(fmt.Sprint("quick", i%(3*abusers)), 100*time.Millisecond) != nil {
						refused.Add(1)
					}
				})
			}
			callers.Wait()
			if refused.Load() > 0 || slowDone.Load() < 5 {
				t.Errorf("with %d abusers, %d quick calls were refused, and %d slow ones done", abusers, refused.Load(), slowDone.Load())
			}
		})
	}
}

func TestWaitingCountsAgainstADeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New("jobs", 1, time.Hour)
		go func() { _ = q.Do(t.Context(), "a", 0, lasting(3*time.Second)) }()
		synctest.Wait()
		for i, wantBusy := range []bool{true, true, false} { // it never starts, starts late, and starts at once
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
			began := time.Now()
			if err := q.Do(ctx, "b", 0, lasting(time.Hour)); err == nil || isBusy(err) != wantBusy || time.Since(began) != 2*time.Second {
				t.Errorf("call %d: %v after %s", i, err, time.Since(began))
			}
			cancel()
		}
	})
}

func TestCallsThatAreRunningCountAgainstANewSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New("jobs", 2, time.Hour)
		go func() { _ = q.Do(t.Context(), "a", 0, lasting(time.Minute)) }()
		synctest.Wait()
		q.Resize(1)
		if err := q.Do(t.Context(), "b", time.Second, lasting(0)); !isBusy(err) {
			t.Error(err)
		}
		time.Sleep(time.Minute)
	})
}
