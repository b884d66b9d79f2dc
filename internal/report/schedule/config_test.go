package schedule

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/catalog"
)

func TestEachDateIsDueOnceWhenTheClocksChange(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for start, want := range map[time.Time]string{
		time.Date(2026, 3, 28, 12, 0, 0, 0, berlin): "[2026-03-29 2026-03-30]", time.Date(2026, 10, 24, 12, 0, 0, 0, berlin): "[2026-10-25 2026-10-26]",
	} {
		var due []string
		since := wallClock(start, berlin)
		for now := start; now.Before(start.Add(48 * time.Hour)); now = now.Add(10 * time.Minute) {
			if dates := dueDates("30 2 * * *", since, wallClock(now, berlin)); len(dates) > 0 {
				due, since = append(due, dates...), wallClock(now, berlin)
			}
		}
		if fmt.Sprint(due) != want {
			t.Error(due)
		}
	}
}

func TestAScheduleIsChecked(t *testing.T) {
	mailing := api.Mail{URL: "smtp://mail.example", From: "a@example.com"}
	for want, change := range map[string]func(*api.Schedule){
		"<nil>":      func(*api.Schedule) {},
		"five field": func(s *api.Schedule) { s.Cron = "TZ=UTC 0 7 * * 1" },
		"principals": func(s *api.Schedule) { s.As = "nobody" },
		"addresses":  func(s *api.Schedule) { s.Email = []string{"a@example.com\r\nBcc: b@example.com"} },
		"https":      func(s *api.Schedule) { s.Webhook = "http://hooks.example/x" },
	} {
		s := api.Schedule{Report: "artifact://a/report1", Cron: "0 7 * * 1", Owner: "a@example.com", Email: []string{"b@example.com"}}
		change(&s)
		if got := fmt.Sprint(Check(map[string]api.Schedule{"s": s}, mailing, catalog.Rules{})); !strings.Contains(got, want) {
			t.Error(want, got)
		}
	}
}
