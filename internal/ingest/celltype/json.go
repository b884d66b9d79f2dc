package celltype

import (
	"regexp"
	"strings"
	"time"
)

var (
	isoTime   = regexp.MustCompile(`^\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(?:Z|[+-]\d\d(?::?\d\d)?)?)?$`)
	isoClock  = regexp.MustCompile(`^([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?$`)
	plainUUID = regexp.MustCompile(`^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$`)
)

// parseISO is [dateParser.parse] for ISO 8601 alone.
func parseISO(text string) (string, Traits) {
	if _, err := time.Parse(time.RFC3339, text); err == nil && !strings.Contains(text, ",") { // as nearly all times are
		return strings.Replace(text, "Z", "+00:00", 1), hasClock | Zoned
	}
	if !isoTime.MatchString(text) {
		return "", 0
	}
	return (&dateParser{layouts: []dateLayout{{time.DateOnly, Universal}}}).parse(text)
}

// SQLTypeOfJSON returns DuckDB's type for a JSON string without its quotes. zones gets the offset that a time names.
func SQLTypeOfJSON(text []byte, zones *Offsets) string {
	switch {
	case len(text) > 8 && text[4] == '-' && text[7] == '-':
		value, found := parseISO(string(text))
		if found&Zoned != 0 {
			zones.Add(value)
		}
		if value != "" {
			return SQLType(Date, found, Digits{})
		}
	case len(text) > 7 && text[2] == ':' && isoClock.Match(text):
		return "TIME"
	case len(text) == 36 && plainUUID.Match(text):
		return "UUID"
	}
	return "VARCHAR"
}
