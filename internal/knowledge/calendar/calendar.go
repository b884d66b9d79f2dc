// Package calendar gives the dates of this and the last quarter and year. Start with [On].
package calendar

import (
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
)

// The lengths of periods, in months.
const quarter, year = 3, 12

// On returns the calendar of an instant in a zone. fiscalYearStart is a month, or zero where the year is the calendar's.
func On(now time.Time, zone string, fiscalYearStart int) *api.Calendar {
	today := now.In(timezone.Load(zone))
	monthsIn := (int(today.Month()) - max(fiscalYearStart, 1) + year) % year
	// period starts some months after this year did.
	period := func(after, months int) api.CalendarPeriod {
		from := time.Date(today.Year(), today.Month()+time.Month(after-monthsIn), 1, 0, 0, 0, 0, time.UTC)
		return api.CalendarPeriod{From: from.Format(time.DateOnly), To: from.AddDate(0, months, -1).Format(time.DateOnly)}
	}
	quarterAt := func(after int) api.CalendarPeriod {
		p := period(after, quarter)
		p.Quarter = (after+year)%year/quarter + 1
		return p
	}
	yearAt := func(after int) api.CalendarPeriod {
		p := period(after, year)
		for month := 0; fiscalYearStart > 1 && month < year; month += quarter {
			p.Quarters = append(p.Quarters, quarterAt(after+month))
		}
		return p
	}
	thisQuarter := monthsIn - monthsIn%quarter
	return &api.Calendar{
		Today: today.Format(time.DateOnly), Timezone: zone, FiscalYearStart: fiscalYearStart,
		ThisQuarter: quarterAt(thisQuarter), LastQuarter: quarterAt(thisQuarter - quarter), ThisYear: yearAt(0), LastYear: yearAt(-year),
	}
}
