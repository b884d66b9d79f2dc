package rowseal

import (
	"cmp"
	"context"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
	"github.com/rowseal/rowseal/internal/report/schedule"
)

// The statuses of a [Delivery].
const (
	DeliveryDue       = api.DeliveryDue
	DeliveryHeld      = api.DeliveryHeld
	DeliveryFailed    = api.DeliveryFailed
	DeliveryRetracted = api.DeliveryRetracted
	DeliverySent      = api.DeliverySent
)

func (s *Service) scheduler() *schedule.Scheduler {
	c := s.config
	zone := timezone.Load(cmp.Or(c.Timezone, timezone.UTC))
	return &schedule.Scheduler{Host: s.host, Makers: s.makers, Schedules: c.Schedules, Mail: c.Mail, Zone: zone, URL: c.Serve.URL}
}

// RunSchedules makes and delivers the editions that are due at a time, and tries again those that are held or have failed.
// Call it every minute or so. Any number of programs that share the store may.
func (s *Service) RunSchedules(ctx context.Context, now time.Time) (err error) {
	defer caller.Settle(&err)
	return s.scheduler().Tick(ctx, now)
}

// RunSchedule makes and delivers one edition now: that of [RunOptions.AsOf], or else the latest that is waiting, or else today's.
// With release, it sends one that is held.
func (r *Run) RunSchedule(ctx context.Context, name string, release bool) (*Delivery, error) {
	return r.service.scheduler().Run(ctx, r.run, name, release)
}

// ListDeliveries returns the latest of the schedules that run as the run's principal or, for the operator and an auditor, of all.
func (r *Run) ListDeliveries(ctx context.Context) (*Deliveries, error) {
	return r.service.scheduler().List(ctx, r.run)
}
