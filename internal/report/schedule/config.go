package schedule

import (
	"maps"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/plumbing/deliver"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

var scheduleName = regexp.MustCompile(`^[\pL\d_.-]{1,63}$`)

// Check finds the mistakes in the schedules and in how mail is sent.
func Check(schedules map[string]api.Schedule, mailing api.Mail, rules catalog.Rules) error {
	for _, name := range slices.Sorted(maps.Keys(schedules)) {
		if mistake := mistakeIn(name, schedules[name], mailing, rules); mistake != "" {
			return fault.New(fault.InvalidConfig, "the schedule %.100s %s", name, mistake).WithHint("docs/schedules.md has an example.")
		}
	}
	return nil
}

func mistakeIn(name string, s api.Schedule, mailing api.Mail, rules catalog.Rules) string {
	_, isKnown := rules.Principals[s.As]
	times, err := cron.ParseStandard(s.Cron)
	hook, hookErr := url.Parse(s.Webhook)
	isAddress := func(address string) bool { _, err := mail.ParseAddress(address); return err == nil }
	switch {
	case !scheduleName.MatchString(name):
		return "needs a name of up to 63 letters, digits, dots, hyphens and underscores"
	case !strings.HasPrefix(s.Report, "artifact://"):
		return "needs the ref of a report"
	case err != nil || strings.Contains(s.Cron, "TZ=") || strings.HasPrefix(s.Cron, "@every") || times.Next(time.Now()).IsZero():
		return `needs a cron of five fields, such as "0 7 * * 1", whose zone is the setting timezone`
	case !isKnown && (s.As != "" || len(rules.Roles) > 0):
		return "must run as one of the configured principals"
	case !lists.Every(s.Email, isAddress) || !isAddress(s.Owner) && (s.Owner != "" || s.Email != nil):
		return "needs an e-mail address as its owner, and only addresses under email"
	case s.Email == nil && s.Webhook == "":
		return "needs email or a webhook"
	case s.Webhook != "" && (hookErr != nil || hook.Host == "" || hook.Scheme != "https" && (hook.Scheme != "http" || !deliver.IsLoopback(hook))):
		return "needs an https:// URL as its webhook"
	case (s.Email != nil || mailing != api.Mail{}) && (deliver.CheckServer(mailing.URL) != nil || !isAddress(mailing.From)):
		return "needs mail, with a url such as smtp://USER:PASSWORD@HOST:587 and an address as from"
	default:
		return ""
	}
}

// wallClock is what a clock in a zone shows, as if that were UTC. Cron then meets no hour that is skipped or that comes twice.
func wallClock(t time.Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// mostMissed is how many editions are made up for, after a server has been down.
const mostMissed = 5

// dueDates returns the dates on which a cron has struck after one wall clock, and up to another.
func dueDates(expression string, after, until time.Time) (dates []string) {
	times, _ := cron.ParseStandard(expression) // it has been checked
	for next := times.Next(after); !next.IsZero() && !next.After(until); next = times.Next(next) {
		dates = lists.Union(dates, next.Format(time.DateOnly))
	}
	return dates[max(len(dates)-mostMissed, 0):]
}
