// Package finding runs a search for affected results beyond the request that starts it, so that a page on any replica can follow it.
// Start with [Of].
package finding

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/server/auth"
)

// Search is one, as far as it has come. It has ended once it has Found or Error.
type Search struct {
	ID          string
	Request     rowseal.AffectedRequest
	Done, Total int
	Found       *rowseal.Affected
	Error       *fault.Error
	// Alive is when it last gave a sign of life.
	Alive time.Time
}

// Running reports whether it has yet to end.
func (s *Search) Running() bool { return s.Found == nil && s.Error == nil }

// Store has the searches of one caller, under its present grant. One runs at a time.
type Store struct {
	caller *auth.Caller
	store  *evidence.Store
	owner  string
	// keptFor is short under a grant that can narrow by itself, since a search has values.
	keptFor time.Duration
}

// A search writes its state every beat, and counts as lost if it has not for lostAfter.
const beat, lostAfter = 300 * time.Millisecond, 30 * time.Second

// Of returns a caller's.
func Of(ctx context.Context, c *auth.Caller) (*Store, error) {
	store, err := c.Generation.Store.Value.Get(ctx)
	run := c.Run()
	s := &Store{caller: c, store: store, keptFor: time.Hour}
	s.owner = "search " + evidence.Hash(jsontext.Of([]any{c.Options.Principal, c.Options.Visitor, run.SourceIDs(), run.Fingerprint(), c.Generation.Config().Roles}))
	if run.Fingerprint() == "" {
		s.keptFor = 10 * time.Minute
	}
	return s, err
}

// Save keeps a search as it is now.
func (s *Store) Save(ctx context.Context, search Search) error {
	search.Alive = time.Now()
	return s.store.PutState(ctx, evidence.State{Key: s.owner + " " + search.ID, Value: string(jsontext.Of(search)), Expires: search.Alive.Add(s.keptFor)})
}

// Start begins a search, and so stops the caller's last. It waits a moment, in which most end.
func (s *Store) Start(ctx context.Context, request rowseal.AffectedRequest) (id string, _ error) {
	search, ended := Search{ID: evidence.NewRun(), Request: request}, make(chan struct{})
	wanted := evidence.State{Key: s.owner, Value: search.ID, Expires: time.Now().Add(24 * time.Hour)}
	if err := errors.Join(s.store.PutState(ctx, wanted), s.Save(ctx, search)); err != nil {
		return "", err
	}
	s.caller.Detach(func(life context.Context) {
		defer close(ended)
		s.work(life, search)
	})
	select {
	case <-ended:
	case <-time.After(time.Second):
	}
	return search.ID, nil
}

func (s *Store) work(life context.Context, search Search) {
	ctx, stop := context.WithCancel(life)
	defer stop()
	var done, total atomic.Int64
	var watching sync.WaitGroup
	request := search.Request
	watching.Go(func() {
		for beats := time.Tick(beat); ctx.Err() == nil; <-beats {
			search.Done, search.Total = int(done.Load()), int(total.Load())
			wanted, err := s.store.State(ctx, s.owner)
			if err == nil && wanted != search.ID {
				stop()
			}
			_ = s.Save(ctx, search) // the next beat tries again
		}
	})
	request.Progress = func(d, t int) {
		done.Store(int64(d))
		total.Store(int64(t))
	}
	found, err := s.caller.Run().Affected(ctx, request)
	stop()
	watching.Wait()
	search.Found, search.Error = found, fault.From(err)
	_ = s.Save(context.WithoutCancel(life), search) // or it counts as lost
}

// Stop ends the one that is running. It keeps what it has found.
func (s *Store) Stop(ctx context.Context) error { return s.store.DeleteState(ctx, s.owner) }

// Get returns one that has not expired.
func (s *Store) Get(ctx context.Context, id string) (search *Search, _ error) {
	text, err := s.store.State(ctx, s.owner+" "+url.PathEscape(id))
	if err != nil {
		return nil, err
	}
	if json.Unmarshal([]byte(text), &search) != nil {
		return nil, fault.New(fault.NotFound, "this search is no longer kept").WithHint("Start it again, from the Knowledge page.")
	}
	if search.Running() && time.Since(search.Alive) > lostAfter {
		search.Error = fault.New(fault.Cancelled, "the server that was searching has stopped").WithHint("Start it again.")
	}
	return search, nil
}
