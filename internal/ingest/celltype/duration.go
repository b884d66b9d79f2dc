package celltype

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A duration is written 37:30:00 or 37:30. A workbook's cell is spelled with its unit, so that a short one is no time of day.
var durationForm = regexp.MustCompile(`^(-?\d{1,6}:[0-5]\d)(:[0-5]\d(?:\.\d{1,6})?)?( h)?$`)

func parseDuration(cell string) (string, Traits) {
	if len(cell) > 32 || len(cell) < 4 || cell[0] > '9' {
		return "", 0
	}
	switch parts := durationForm.FindStringSubmatch(cell); {
	case parts == nil:
		return "", 0
	case parts[2] == "":
		return parts[1] + ":00", Universal
	default:
		return parts[1] + parts[2], Universal
	}
}

// parseHours gives a duration as a number, which DuckDB can sum. It cannot sum an interval.
func parseHours(cell string) (string, Traits) {
	spelled, _ := parseDuration(cell)
	if spelled == "" {
		return "", 0
	}
	length, err := time.ParseDuration(strings.Replace(strings.Replace(spelled, ":", "h", 1), ":", "m", 1) + "s")
	if err != nil {
		return "", 0
	}
	return strconv.FormatFloat(length.Hours(), 'g', -1, 64), Universal | Fraction
}
