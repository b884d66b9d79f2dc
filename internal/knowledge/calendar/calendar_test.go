package calendar

import (
	"fmt"
	"testing"
	"time"
)

func TestThePeriodsAroundADay(t *testing.T) {
	for _, c := range []struct {
		now, zone string
		start     int
		want      string
	}{
		{"2027-01-01T03:00:00Z", "UTC", 0, "2027-01-01: Q1 2027-01-01 2027-03-31, Q4 2026-10-01 2026-12-31, 2027-01-01 2027-12-31, 2026-01-01 2026-12-31"},
		{"2027-01-01T03:00:00Z", "America/Los_Angeles", 0, "2026-12-31: Q4 2026-10-01 2026-12-31, Q3 2026-07-01 2026-09-30, 2026-01-01 2026-12-31, 2025-01-01 2025-12-31"},
		{"2027-01-31T12:00:00Z", "UTC", 2, "2027-01-31: Q4 2026-11-01 2027-01-31, Q3 2026-08-01 2026-10-31, 2026-02-01 2027-01-31, 2025-02-01 2026-01-31"},
		{"2028-03-01T00:00:00Z", "+05:30", 3, "2028-03-01: Q1 2028-03-01 2028-05-31, Q4 2027-12-01 2028-02-29, 2028-03-01 2029-02-28, 2027-03-01 2028-02-29"},
	} {
		now, _ := time.Parse(time.RFC3339, c.now)
		k := On(now, c.zone, c.start)
		got := fmt.Sprintf("%s: Q%d %s %s, Q%d %s %s, %s %s, %s %s", k.Today, k.ThisQuarter.Quarter, k.ThisQuarter.From, k.ThisQuarter.To,
			k.LastQuarter.Quarter, k.LastQuarter.From, k.LastQuarter.To, k.ThisYear.From, k.ThisYear.To, k.LastYear.From, k.LastYear.To)
		if got != c.want || (len(k.LastYear.Quarters) == 4) != (c.start > 1) {
			t.Errorf("got %s, want %s", got, c.want)
		}
		if c.start > 1 && (k.LastYear.Quarters[0].From != k.LastYear.From || k.LastYear.Quarters[3].Quarter != 4) {
			t.Error(k.LastYear)
		}
	}
}
