// Package schedule makes the editions of reports when they are due, and delivers them. Start with [Scheduler.Tick].
//
// Each date of each schedule has one state in the store. Whoever swaps that state for one with a lease does the work, so an
// edition is made once, whichever replicas look. A message may come twice only if a server dies just after sending it.
package schedule

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/rerun"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/publish"
)

// Scheduler has what the configuration says.
type Scheduler struct {
	*caller.Host
	Makers    rerun.Makers
	Schedules map[string]api.Schedule
	Mail      api.Mail
	Zone      *time.Location
	// URL is where the pages are served, or empty.
	URL string
}

// state is that of one date of one schedule.
type state struct {
	api.Delivery
	// Done has the recipients that have the edition, and Warned those that have heard of its retraction.
	Done, Warned []string
	// Told is the last thing that the owner has heard of it.
	Told     string
	Failures int
	// Corrects says that it takes the place of an edition that went out and was retracted.
	Corrects bool
	// Lease is until when someone is at work on it.
	Lease time.Time
}

const (
	leaseFor  = time.Hour
	keptDays  = 800
	mostKnown = 200
)

// group keeps apart the schedules of configurations that share a store.
func (s *Scheduler) group(name string) string {
	ids := slices.Sorted(maps.Values(lists.MapValues(s.Catalog.Sources, func(source *catalog.Source) string { return source.ID })))
	if strings.Contains(s.Store.Place, "://") { // whose replicas may reach a source by different addresses
		ids = nil
	}
	return "schedule " + name + " " + evidence.Hash(jsontext.Of(ids))
}

func (s *Scheduler) stored(st state) evidence.State {
	group := s.group(st.Schedule)
	return evidence.State{Key: group + " " + st.AsOf, Group: group, Value: string(jsontext.Of(st)), Expires: time.Now().AddDate(0, 0, keptDays)}
}

// Tick does all that is due at a time. A schedule starts with the first tick that meets it.
func (s *Scheduler) Tick(ctx context.Context, now time.Time) (err error) {
	for _, name := range slices.Sorted(maps.Keys(s.Schedules)) {
		err = errors.Join(err, s.tick(ctx, name, now))
	}
	return err
}

func (s *Scheduler) tick(ctx context.Context, name string, now time.Time) error {
	store, err := s.Store.Get(ctx)
	if err != nil {
		return err
	}
	if err := s.noteDue(ctx, store, name, wallClock(now, s.Zone)); err != nil {
		return err
	}
	states, err := s.statesOf(ctx, name)
	for _, st := range slices.Backward(states) {
		isWaiting := st.IsWaiting()
		if !isWaiting && lists.Without(st.Done, st.Warned...) != nil {
			_, isWaiting, _ = store.Marked(ctx, st.Ref, evidence.Retracted) // the next tick looks again
		}
		if isWaiting && !st.NextTry.After(now) {
			_, failure := s.advance(ctx, name, st.AsOf, now, publish.Holds, st.Status)
			if !errors.Is(failure, errTaken) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

// noteDue gives a state to each date that has come since the last tick.
func (s *Scheduler) noteDue(ctx context.Context, store *evidence.Store, name string, wall time.Time) error {
	cursor := evidence.State{Key: s.group(name) + " " + s.Schedules[name].Cron, Value: wall.Format(time.RFC3339), Expires: time.Now().AddDate(0, 0, keptDays)}
	last, err := store.StateOr(ctx, cursor)
	if err != nil {
		return err
	}
	since, err := time.Parse(time.RFC3339, last)
	if err != nil {
		return err
	}
	dates := dueDates(s.Schedules[name].Cron, since, wall)
	for _, date := range dates {
		if _, err := store.StateOr(ctx, s.stored(fresh(name, date))); err != nil {
			return err
		}
	}
	if len(dates) > 0 {
		_, err = store.SwapState(ctx, last, cursor)
	}
	return err
}

func fresh(name, date string) state {
	return state{Delivery: api.Delivery{Schedule: name, AsOf: date, Status: api.DeliveryDue}}
}

// statesOf returns a schedule's, the latest date first.
func (s *Scheduler) statesOf(ctx context.Context, name string) ([]state, error) {
	store, err := s.Store.Get(ctx)
	if err != nil {
		return nil, err
	}
	values, err := store.ListStates(ctx, s.group(name), nil, 0, mostKnown)
	if err != nil {
		return nil, err
	}
	var states []state
	err = json.Unmarshal([]byte("["+strings.Join(values, ",")+"]"), &states)
	slices.SortFunc(states, func(a, b state) int { return cmp.Compare(b.AsOf, a.AsOf) })
	return states, err
}

var errTaken = fault.New(fault.Busy, "a server is at work on this edition").WithHint("Try again in a moment.")

// advance takes a date's lease, does what is left to do, and gives the lease back.
// If the caller has seen a status, and it is another now, someone else has done the work.
func (s *Scheduler) advance(ctx context.Context, name, date string, now time.Time, caution publish.Caution, seen string) (*api.Delivery, error) {
	store, err := s.Store.Get(ctx)
	if err != nil {
		return nil, err
	}
	held, err := store.StateOr(ctx, s.stored(fresh(name, date)))
	if err != nil {
		return nil, err
	}
	j := &job{Scheduler: s, store: store, config: s.Schedules[name], now: now, held: held}
	if err := json.Unmarshal([]byte(held), &j.state); err != nil {
		return nil, err
	}
	if j.Lease.After(now) || seen != "" && seen != j.Status {
		return nil, errTaken
	}
	j.Lease = now.Add(leaseFor)
	if err := j.save(ctx); err != nil {
		return nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, leaseFor-time.Minute)
	defer cancel()
	j.work(bounded, caution)
	j.Lease = time.Time{}
	return &j.Delivery, j.save(context.WithoutCancel(ctx))
}

var (
	runSchedule   = caller.NewAction("run_schedule", caller.Acts)
	listSchedules = caller.NewAction("list_schedules", caller.Looks)
)

// Run makes and delivers one edition now: that of the run's date, or else the latest that is waiting, or else today's.
// For a date whose edition was retracted, it sends a corrected one.
// With release, it sends one that is held. It is for the operator, and for the principal that the schedule runs as.
func (s *Scheduler) Run(ctx context.Context, run *caller.Run, name string, release bool) (*api.Delivery, error) {
	arguments := map[string]any{"name": name, "as_of": run.AsOf, "release": release}
	return caller.Logged(ctx, run, runSchedule, arguments, func(*caller.Call) (*api.Delivery, error) {
		if config, isKnown := s.Schedules[name]; !isKnown || run.Principal != "" && run.Principal != config.As {
			return nil, fault.New(fault.NotFound, "there is no schedule %.100q that you may run", name).WithHint("`rowseal schedule list` shows them.")
		}
		states, err := s.statesOf(ctx, name)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(states, func(st state) bool {
			return cmp.Or(run.AsOf, st.AsOf) == st.AsOf && (st.Status == api.DeliveryHeld || !release && st.IsWaiting())
		})
		switch {
		case i >= 0 && release:
			return s.advance(ctx, name, states[i].AsOf, time.Now(), publish.Releases, states[i].Status)
		case i >= 0:
			return s.advance(ctx, name, states[i].AsOf, time.Now(), publish.Holds, states[i].Status)
		case release:
			return nil, fault.New(fault.NotFound, "no edition of %s is held", name).WithHint("Run it without --release.")
		}
		date := cmp.Or(run.AsOf, time.Now().In(s.Zone).Format(time.DateOnly))
		if err := caller.CheckDate(date); err != nil {
			return nil, err
		}
		return s.advance(ctx, name, date, time.Now(), publish.Holds, "")
	})
}

// List returns the latest deliveries of the schedules that the caller may run or, for an auditor, of all.
// Why one is held may quote values, and is for those who may run it.
func (s *Scheduler) List(ctx context.Context, run *caller.Run) (*api.Deliveries, error) {
	return caller.Logged(ctx, run, listSchedules, nil, func(*caller.Call) (*api.Deliveries, error) {
		const latest = 10
		list := &api.Deliveries{Deliveries: []api.Delivery{}}
		p, _ := s.Catalog.Principal(run.Grantee())
		for _, name := range slices.Sorted(maps.Keys(s.Schedules)) {
			mayRun := run.Principal == "" || run.Principal == s.Schedules[name].As
			if !mayRun && !p.Auditor {
				continue
			}
			states, err := s.statesOf(ctx, name)
			if err != nil {
				return nil, err
			}
			if len(states) == 0 {
				list.NotYetRun = append(list.NotYetRun, name)
			}
			for i, st := range states {
				if !mayRun && st.Status == api.DeliveryHeld {
					st.Reason = ""
				}
				if i < latest || st.IsWaiting() {
					list.Deliveries = append(list.Deliveries, st.Delivery)
				}
			}
		}
		return list, nil
	})
}
