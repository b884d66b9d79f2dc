package upkeep

import (
	"context"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/catalog/exposure"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/evidence/browse"
	"github.com/rowseal/rowseal/internal/ingest"
)

// Chores is the work that a long-lived program does beside its calls.
type Chores struct {
	*caller.Host
	Cache string
	// Background starts work that ends with its context.
	Background func(work func(context.Context))
	// Tell gets a line for the operator.
	Tell func(line string)
}

// Start begins them all.
func (c Chores) Start() {
	c.Catalog.Serve()
	c.Background(c.markAuditors)
	c.every(time.Second, func(context.Context) { c.Catalog.Refresh() })
	c.every(2*time.Second, c.storeWatcher())
	c.every(time.Minute, c.SweepCache)
	c.every(min(max(c.Retention/2, 2*time.Second), 10*time.Minute), c.collect)
	if len(c.Catalog.Rules().OneOfEachRole()) == 0 {
		return
	}
	for _, source := range c.Catalog.Sources {
		c.Background(func(ctx context.Context) { _, _ = c.Catalog.View(ctx, source, "") }) // a call meets any error again
		c.every(time.Second/2, c.exposureWatcher(source))
	}
}

// every does a chore at an interval. The first time comes within a few seconds, though not at once, when calls need the machine.
func (c Chores) every(interval time.Duration, chore func(context.Context)) {
	c.Background(func(ctx context.Context) {
		for pause := min(interval, 3*time.Second); ; pause = interval {
			select {
			case <-time.After(pause):
				chore(ctx)
			case <-ctx.Done():
				return
			}
		}
	})
}

func (c Chores) complain(ctx context.Context, doing string, err error) {
	if err != nil && ctx.Err() == nil {
		c.Tell(doing + " failed: " + fault.From(err).Message)
	}
}

// markAuditors lets each auditor go on seeing the calls to today's sources once those have been removed.
func (c Chores) markAuditors(ctx context.Context) {
	for name, p := range c.Catalog.Rules().Principals {
		if !p.Auditor {
			continue
		}
		for _, source := range c.Catalog.Sources {
			_, err := c.Store.Pin(context.WithoutCancel(ctx), browse.AuditorKey(name, source.ID), "") // the configuration may be about to change
			c.complain(ctx, "Noting the auditors", err)
		}
	}
}

// SweepCache drops the copies of files that have gone.
func (c Chores) SweepCache(ctx context.Context) {
	c.complain(ctx, "Tidying the cache", ingest.Sweep(c.Cache))
}

func (c Chores) collect(ctx context.Context) {
	store, err := c.Store.Get(ctx)
	if err != nil {
		return // every call says so
	}
	due, err := store.HasExpired(ctx)
	if due {
		_, err = Collect(ctx, c.NewRun(caller.Options{}), time.Time{})
	}
	c.complain(ctx, "Collecting what has expired", err)
}

func (c Chores) storeWatcher() func(context.Context) {
	wasFull := false
	return func(ctx context.Context) {
		failure := fault.From(c.Store.Ready(ctx))
		full := failure != nil && failure.Code == fault.DiskLimit
		switch {
		case full && !wasFull:
			c.Tell("The store's disk is full, so results are withheld. " + failure.Hint)
			c.collect(ctx)
		case wasFull && failure == nil:
			c.Tell("The store has room again.")
		}
		wasFull = full
	}
}

func (c Chores) exposureWatcher(source *catalog.Source) func(context.Context) {
	principals := c.Catalog.Rules().OneOfEachRole()
	views, told := map[string]*catalog.View{}, map[string]time.Time{}
	for role := range principals {
		told[role] = evidence.Now().Add(-time.Millisecond)
	}
	return func(life context.Context) {
		ctx, cancel := context.WithTimeout(life, c.Timeout)
		defer cancel()
		for role, principal := range principals {
			view, err := c.Catalog.Peek(ctx, source, principal)
			if err != nil || view == nil || view == views[role] {
				continue
			}
			views[role] = view
			history, err := exposure.RecordView(ctx, c.Store, view, role)
			c.complain(life, "Noting what the role "+role+" sees", err)
			for _, news := range history.News(told[role]) {
				c.Tell("The role " + role + " now also sees " + news.What + " in the source " + source.Name + ". " + exposure.Hint)
				told[role] = news.Time
			}
		}
	}
}
