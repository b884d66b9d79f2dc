package format

import (
	"strconv"
	"strings"
	"time"

	"github.com/lestrrat-go/strftime"
)

var isoLayouts = []string{time.DateOnly, "2006-01-02T15:04:05", time.RFC3339, time.DateTime, "2006-01"}

// Time reads a date, a time or a month as results have them.
func Time(text string) (t time.Time, ok bool) {
	if len(text) < len("2006-01") || text[4] != '-' {
		return t, false
	}
	for _, layout := range isoLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return t, false
}

func (f Format) layout() (*strftime.Strftime, error) {
	unpadded := func(letter byte, part func(time.Time) int) strftime.Option {
		return strftime.WithSpecification(letter, strftime.AppendFunc(func(b []byte, t time.Time) []byte { return strconv.AppendInt(b, int64(part(t)), 10) }))
	}
	pattern := strings.NewReplacer("%-m", "%1", "%-d", "%2").Replace(f.Date)
	return strftime.New(pattern, unpadded('1', func(t time.Time) int { return int(t.Month()) }), unpadded('2', time.Time.Day))
}

// Moment writes a time by the format's Date.
func (f Format) Moment(t time.Time) string {
	layout, _ := f.layout() // Parse has tried it
	return layout.FormatString(t)
}

// PlainTime writes an ISO 8601 time without the parts that say nothing. Any other text stays as it is.
func PlainTime(text string) string {
	t, isTime := Time(text)
	if !isTime || !strings.Contains(text, "T") {
		return text
	}
	zone := ""
	if strings.HasSuffix(text, "+00:00") {
		zone = " UTC"
	}
	if _, offset := t.Zone(); offset != 0 {
		zone = t.Format(" -07:00")
	}
	switch {
	case t.Hour()+t.Minute()+t.Second()+t.Nanosecond() == 0:
		return t.Format(time.DateOnly)
	case t.Second()+t.Nanosecond() == 0:
		return t.Format("2006-01-02 15:04") + zone
	default:
		return t.Format(time.DateTime) + zone
	}
}
