package celltype

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
)

// dateLayout is a spelling of a date, as package time writes one.
type dateLayout struct {
	layout string
	traits Traits
}

func layouts(found Traits, list ...string) (all []dateLayout) {
	for _, layout := range list {
		all = append(all, dateLayout{layout, found})
		if !strings.Contains(layout, "2006") {
			all[len(all)-1].traits |= ShortYear
		}
	}
	return all
}

var (
	plainDates = layouts(Universal, time.DateOnly, "2006-1-2", "2006/1/2", "2006.1.2", "2006年1月2日", "2006년 1월 2일", "2 Jan 2006", "2 January 2006",
		"2-Jan-2006", "2/Jan/2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "January 2 2006", "Mon, 2 Jan 2006", "Monday, January 2, 2006")
	// Dots and a year of two digits before slashes are tried in the unusual order only if it is asked for.
	usualDates = map[string][]dateLayout{
		"dmy": layouts(Ordered, "2/1/2006", "2.1.2006", "2-1-2006", "2/1/06", "02.01.06", "02-01-06"),
		"mdy": layouts(Ordered, "1/2/2006", "1-2-2006", "1/2/06", "01-02-06"),
		"ymd": layouts(Ordered, "06-01-02"),
	}
	unusualDates = map[string][]dateLayout{"mdy": layouts(Ordered, "1.2.2006", "01.02.06"), "ymd": layouts(Ordered, "06/1/2", "06.01.02")}

	clockLayouts = []string{time.TimeOnly, "15:04", "3:04:05 PM", "3:04 PM", "3:04:05PM", "3:04PM"}
	zoneLayouts  = []string{"15:04:05Z07:00", "15:04:05Z0700", "15:04:05Z07", "15:04:05 Z07:00", "15:04:05 Z0700", "15:04Z07:00", "15:04Z0700", "15:04:05 UTC", "15:04:05 GMT"}
)

// dateParser keeps the layout that fitted last in front.
type dateParser struct {
	layouts []dateLayout
	// firstYear is the first of the hundred that two digits stand for.
	firstYear int
}

// UsualFirstYear is the first of the hundred years that two digits stand for, unless a setting names another.
const UsualFirstYear = 1969

func newDateParser(order string, o Options) *dateParser {
	p := &dateParser{slices.Concat(plainDates, usualDates[order]), cmp.Or(o.FirstYear, UsualFirstYear)}
	if o.DateOrder != "" {
		p.layouts = append(p.layouts, unusualDates[order]...)
	}
	return p
}

func (p *dateParser) parse(cell string) (string, Traits) {
	day, clock := cell, ""
	if colon := strings.IndexByte(cell, ':'); colon >= 0 {
		gap := strings.LastIndexAny(cell[:colon], " T")
		day, clock = strings.TrimRight(cell[:max(gap, 0)], ", "), cell[gap+1:]
	}
	if len(day) < len("1/2/06") || len(cell) > 64 {
		return "", 0
	}
	for i, l := range p.layouts {
		date, err := time.Parse(l.layout, day)
		if err != nil {
			continue
		}
		p.layouts[0], p.layouts[i] = l, p.layouts[0]
		if l.traits&ShortYear != 0 {
			date = date.AddDate(p.firstYear+(date.Year()-p.firstYear%100)%100-date.Year(), 0, 0)
		}
		value, found := day, unzoned
		if l.layout != time.DateOnly {
			value = date.Format(time.DateOnly)
		}
		if clock == "" {
			return value, l.traits | found
		}
		spelled, found := parseClock(clock)
		if spelled == "" {
			return "", 0
		} else if value == day && spelled == clock && len(cell) == len(day)+1+len(clock) {
			return cell, l.traits | found | hasClock
		}
		return value + " " + spelled, l.traits | found | hasClock
	}
	return "", 0
}

func parseClock(cell string) (string, Traits) {
	for _, layout := range clockLayouts {
		if t, err := time.Parse(layout, strings.ToUpper(cell)); err == nil && layout == time.TimeOnly && !strings.Contains(cell, ",") {
			return cell, unzoned
		} else if err == nil {
			return t.Format("15:04:05.999999"), unzoned
		}
	}
	for _, layout := range zoneLayouts {
		if t, err := time.Parse(layout, cell); err == nil {
			return t.Format("15:04:05.999999-07:00"), Zoned
		}
	}
	return "", 0
}

func parseTime(cell string) (string, Traits) {
	if len(cell) > 32 || !strings.Contains(cell, ":") {
		return "", 0
	}
	if value, found := parseClock(cell); found == unzoned {
		return value, Universal
	}
	return "", 0
}

// Offsets are the time zones that some times name.
type Offsets struct {
	Names []string
	last  string
}

// Add takes a time as a [Parser] spells it, which ends in its offset.
func (o *Offsets) Add(value string) {
	if offset := value[len(value)-len("+00:00"):]; offset != o.last && timezone.IsOffset(offset) {
		o.last, o.Names = offset, lists.Union(o.Names, strings.Replace(offset, "+00:00", timezone.UTC, 1))
	}
}
