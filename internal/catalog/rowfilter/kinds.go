package rowfilter

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// kind is a family of types, by what an attribute must be to fit it.
type kind string

const (
	unknown   kind = ""
	text      kind = "a text"
	integer   kind = "a whole number"
	number    kind = "a number"
	boolean   kind = "true or false"
	date      kind = "a date such as 2025-01-31"
	timestamp kind = "a time such as 2025-01-31 09:30:00"
	uuid      kind = "a UUID"
)

// kinds go by how the name of a type starts, in any engine.
var kinds = []struct {
	kind
	names *regexp.Regexp
}{
	{text, regexp.MustCompile(`^(N?(VAR)?CHAR|CHARACTER|BPCHAR|(CI|TINY|MEDIUM|LONG)?TEXT|CLOB|STRING|NAME|ENUM|SET)\b`)},
	{integer, regexp.MustCompile(`^(UNSIGNED )?(U?(TINY|SMALL|MEDIUM|BIG|HUGE|BIG )?INT(EGER|\d+)?|YEAR|BIT)\b`)},
	{number, regexp.MustCompile(`^(UNSIGNED )?(DECIMAL|NUMERIC|REAL|FLOAT|DOUBLE)`)},
	{boolean, regexp.MustCompile(`^BOOL`)},
	{timestamp, regexp.MustCompile(`^(TIMESTAMP|DATETIME)`)},
	{date, regexp.MustCompile(`^DATE\b`)},
	{uuid, regexp.MustCompile(`^UUID\b`)},
}

func kindOf(typeName string) kind {
	for _, k := range kinds {
		if k.names.MatchString(strings.ToUpper(typeName)) && !strings.HasSuffix(typeName, "]") {
			return k.kind
		}
	}
	return unknown
}

var (
	// plainNumber has no sign, zero or space that the number itself would be written without.
	plainNumber = regexp.MustCompile(`^-?(?:0|[1-9]\d{0,34})(?:\.(\d{1,30}))?$`)
	plainUUID   = regexp.MustCompile(`^(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$`)
	scale       = regexp.MustCompile(`^(?i:DECIMAL|NUMERIC)\(\d+, ?(\d+)\)`)
	timeLayouts = []string{time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", time.RFC3339}
)

// fits reports whether a type has that very value, so that no engine need cut, round or guess to compare the two.
func fits(value any, typeName string) bool {
	written := spelled(value)
	_, isBool := value.(bool)
	parses := func(layout string) bool {
		_, err := time.Parse(layout, written)
		return err == nil
	}
	switch kindOf(typeName) {
	case integer:
		return isBool || plainNumber.MatchString(written) && !strings.Contains(written, ".") // MySQL and SQLite keep true as 1
	case number:
		return plainNumber.MatchString(written) && hasRoomFor(typeName, written)
	case boolean:
		return slices.Contains([]string{"true", "false", "0", "1"}, written)
	case date:
		return parses(time.DateOnly)
	case timestamp:
		return slices.ContainsFunc(timeLayouts, parses)
	case uuid:
		return plainUUID.MatchString(written)
	default:
		return true
	}
}

func hasRoomFor(typeName, number string) bool {
	declared := scale.FindStringSubmatch(typeName)
	if declared == nil {
		return true
	}
	places, _ := strconv.Atoi(declared[1])
	_, fraction, _ := strings.Cut(number, ".")
	return len(strings.TrimRight(fraction, "0")) <= places
}

func spelled(value any) string {
	if number, is := value.(float64); is {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}
