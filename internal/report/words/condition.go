package words

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// comparisons have a column, and then its values.
var comparisons = map[string]string{
	"=": "%s is %s", "<>": "%s is not %s", "<": "%s is below %s", "<=": "%s is at most %s", ">": "%s is above %s", ">=": "%s is at least %s",
	"in": "%s is one of %s", "not in": "%s is none of %s",
	"contains": "%s contains %s", "starts with": "%s starts with %s", "ends with": "%s ends with %s",
	"not contains": "%s does not contain %s", "not starts with": "%s does not start with %s", "not ends with": "%s does not end with %s",
}

var (
	ofDates = map[string]string{"<": "%s is before %s", "<=": "%s is no later than %s", ">": "%s is after %s", ">=": "%s is no earlier than %s"}
	isDate  = regexp.MustCompile(`^\d{4}-\d\d`)
)

// scoped says which value a condition is for, unless it is for all.
func (say Speaker) scoped(c api.Condition) string {
	switch {
	case c.For == "":
		return say.condition(c)
	case c.Operator == "":
		return say("%s depends on a condition that cannot be put into words", value(c.For))
	case c.IsPart:
		return say("for a part of %s, only where %s", value(c.For), say.condition(c))
	default:
		return say("for %s, only where %s", value(c.For), say.condition(c))
	}
}

func (say Speaker) condition(c api.Condition) string {
	values := lists.Map(c.Values, value)
	switch {
	case c.Operator == "":
		return say("a condition holds that cannot be put into words")
	case c.Among != "":
		return say(comparisons[c.Operator], c.Column, say.among(c))
	case c.Operator == "and":
		return say("(%s)", strings.Join(lists.Map(c.Parts, say.condition), say("%s and %s", "", "")))
	case c.Operator == "or":
		return say("(%s)", strings.Join(lists.Map(c.Parts, say.condition), say("%s or %s", "", "")))
	case c.Operator == "is null":
		return say("%s is empty", c.Column)
	case c.Operator == "is not null":
		return say("%s is not empty", c.Column)
	case c.Operator == "between":
		return say("%s is from %s to %s", c.Column, values[0], values[1])
	case c.Operator == "not between":
		return say("%s is outside %s to %s", c.Column, values[0], values[1])
	case ofDates[c.Operator] != "" && isDate.MatchString(c.Values[0]):
		return say(ofDates[c.Operator], c.Column, values[0])
	default:
		return say(comparisons[c.Operator], c.Column, strings.Join(values, say("%s, %s", "", "")))
	}
}

func (say Speaker) among(c api.Condition) string {
	if c.Parts == nil {
		return say("the values of %s", c.Among)
	}
	return say("the values of %s where %s", c.Among, strings.Join(lists.Map(c.Parts, say.condition), say("%s and %s", "", "")))
}

// plainValue matches a number, a date, a time or a flag.
var plainValue = regexp.MustCompile(`^(-?\d[\d.:+ -]*|true|false)$`)

// value puts any other text in quotes, so that an author's literal cannot pass for the host's own words.
func value(text string) string {
	if plainValue.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
