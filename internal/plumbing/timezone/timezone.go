// Package timezone names time zones as records and Arrow do: Europe/Berlin, UTC, or an offset such as +05:30.
// No name means the host's own zone. Start with [Load].
package timezone

import (
	"regexp"
	"sync"
	"time"
	_ "time/tzdata" // for a host that has no zones of its own

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// UTC is the zone of all that names no other.
const UTC = "UTC"

var (
	offset = regexp.MustCompile(`^[+-](0\d|1[0-4]):[0-5]\d$`)
	// region leaves out localtime, posixrules and the like, which differ from host to host.
	region = regexp.MustCompile(`^[A-Z][\w+-]*(/[\w+-]+)*$`)
	loaded sync.Map
)

// IsOffset reports whether a name is a fixed offset.
func IsOffset(name string) bool { return offset.MatchString(name) }

// Load returns nil for a name that is no zone's.
func Load(name string) *time.Location {
	if known, has := loaded.Load(name); has {
		return known.(*time.Location)
	}
	var zone *time.Location
	if IsOffset(name) {
		t, _ := time.Parse("-07:00", name)
		_, east := t.Zone()
		zone = time.FixedZone(name, east)
	} else if region.MatchString(name) && name != "Local" {
		zone, _ = time.LoadLocation(name)
	}
	if zone != nil {
		loaded.Store(name, zone)
	}
	return zone
}

// OfOffset names a fixed offset, in seconds east of UTC.
func OfOffset(east int) string {
	if east == 0 {
		return UTC
	}
	return time.Time{}.In(time.FixedZone("", east)).Format("-07:00")
}

// Fixed returns a zone's offset, such as +07:00, if it has had no other since 1970. Otherwise it returns nothing.
func Fixed(name string) string {
	start := time.Unix(0, 0).In(Load(name))
	if _, end := start.ZoneBounds(); !end.IsZero() && end.Year() < 2038 { // some zones' files mark the end of 32-bit time
		return ""
	}
	return start.Format("-07:00")
}

// POSIX spells a zone for TZ and for PostgreSQL, where the sign of an offset is the other way round.
func POSIX(name string) string {
	if !IsOffset(name) {
		return name
	}
	label := "<" + name[:3] + name[4:] + ">"
	if name[0] == '+' {
		return label + "-" + name[1:]
	}
	return label + "+" + name[1:]
}

// ICU spells a zone for DuckDB, which would read UTC+05:30 as five hours.
func ICU(name string) string {
	if IsOffset(name) {
		return "GMT" + name
	}
	return name
}

// Common returns the one zone that all of some names are, or else UTC.
func Common(names []string) string {
	if len(names) == 0 || len(lists.Without(names, names[0])) > 0 {
		return UTC
	}
	return names[0]
}
