package rowseal

import (
	"context"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/exposure"
	"github.com/rowseal/rowseal/internal/ingest"
)

// Maintain is for a program that will go on for long. Until Close, the service keeps its schemas fresh,
// collects what has expired and tidies the cache. It tells [Config.Progress] what a role has newly come
// to see, and when the store is full. A call gets the code busy rather than outlast its timeout while files load.
func (s *Service) Maintain() {
	if s.maintained.Swap(true) {
		return
	}
	s.catalog.Serve()
	s.background.Go(s.markAuditors)
	s.every(time.Second, s.catalog.Refresh)
	s.every(2*time.Second, s.storeWatcher())
	s.every(time.Minute, s.sweepCache)
	s.every(min(max(s.config.Retention.Interactive/2, 2*time.Second), 10*time.Minute), s.collect)
	for _, source := range s.catalog.Sources {
		if len(s.oneOfEachRole()) > 0 {
			s.background.Go(func() { _, _ = s.catalog.View(s.life, source, "") }) // a call meets any error again
			s.every(time.Second/2, s.exposureWatcher(source))
		}
	}
}

// every does a chore at an interval. The first time comes within a few seconds, though not at once, when calls need the machine.
func (s *Service) every(interval time.Duration, chore func()) {
	s.background.Go(func() {
		for pause := min(interval, 3*time.Second); ; pause = interval {
			select {
			case <-time.After(pause):
				chore()
			case <-s.life.Done():
				return
			}
		}
	})
}

func (s *Service) complain(doing string, err error) {
	if err != nil && s.life.Err() == nil {
		s.config.Progress(doing + " failed: " + fault.From(err).Message)
	}
}

// markAuditors lets each auditor go on seeing the calls to today's sources once those have been removed.
func (s *Service) markAuditors() {
	for name, p := range s.config.Principals {
		for _, source := range s.catalog.Sources {
			if p.Auditor {
				_, err := s.pin(s.life, auditorKey(name, source.ID), "")
				s.complain("Noting the auditors", err)
			}
		}
	}
}

func (s *Service) sweepCache() { s.complain("Tidying the cache", ingest.Sweep(s.config.Cache)) }

func (s *Service) collect() {
	store, err := s.evidence(s.life)
	if err != nil {
		return // every call says so
	}
	due, err := store.HasExpired(s.life)
	if due {
		_, err = s.NewRun(RunOptions{}).CollectExpired(s.life, time.Time{})
	}
	s.complain("Collecting what has expired", err)
}

func (s *Service) storeWatcher() func() {
	wasFull := false
	return func() {
		failure := fault.From(s.Ready(s.life))
		full := failure != nil && failure.Code == fault.DiskLimit
		switch {
		case full && !wasFull:
			s.config.Progress("The store's disk is full, so results are withheld. " + failure.Hint)
			s.collect()
		case wasFull && failure == nil:
			s.config.Progress("The store has room again.")
		}
		wasFull = full
	}
}

const exposureHint = "If it should not, list the columns that it may see under columns, and its tables by name."

func (s *Service) exposureWatcher(source *catalog.Source) func() {
	principals := s.oneOfEachRole()
	views, told := map[string]*catalog.View{}, map[string]time.Time{}
	began := evidence.Now().Add(-time.Millisecond)
	return func() {
		ctx, cancel := context.WithTimeout(s.life, s.config.SQL.Timeout)
		defer cancel()
		for role, principal := range principals {
			view, err := s.catalog.Peek(ctx, source, principal)
			if err != nil || view == nil || view == views[role] {
				continue
			}
			views[role] = view
			history, err := s.recordSight(ctx, view, role)
			s.complain("Noting what the role "+role+" sees", err)
			if told[role].IsZero() {
				told[role] = began
			}
			for _, news := range history.News(told[role]) {
				s.config.Progress("The role " + role + " now also sees " + news.What + " in the source " + source.Name + ". " + exposureHint)
				told[role] = news.Time
			}
		}
	}
}

func (s *Service) recordSight(ctx context.Context, view *catalog.View, role string) (exposure.History, error) {
	sight := exposure.Sight{}
	for _, t := range view.Tables(ctx) {
		columns := []string{}
		for _, column := range t.Columns {
			if t.Masks[column.Name] != "" {
				column.Name += exposure.Masked
			}
			columns = append(columns, column.Name)
		}
		sight[t.String()] = columns
	}
	store, err := s.evidence(ctx)
	if err != nil {
		return nil, err
	}
	return exposure.Record(ctx, store, view.Source.ID, role, sight)
}
