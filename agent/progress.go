package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/rowseal/rowseal/internal/tools"
)

var (
	comment = regexp.MustCompile(`^\s*(?:--|#)[ \t]*(\S.{2,119}?)\s*\n`)
	period  = regexp.MustCompile(`\b(?:(?:19|20)\d\d|[QH][1-4])\b`)
	digit   = regexp.MustCompile(`\p{N}`)
)

// describe takes a step's words from the comment that its code starts with, unless that has a figure, which nothing has proven.
func describe(call Call) Step {
	var arguments struct{ SQL, Code string }
	_ = json.Unmarshal(call.Arguments, &arguments) // the tool reports what is malformed
	doing := cmp.Or(tools.Named(call.Tool).Doing, "asking for a tool that does not exist")
	step := Step{Tool: call.Tool, Doing: doing, Code: cmp.Or(arguments.SQL, arguments.Code)}
	if words := comment.FindStringSubmatch(step.Code); words != nil && !digit.MatchString(period.ReplaceAllString(words[1], "")) {
		step.Doing = strings.TrimSuffix(words[1], ".")
	}
	return step
}

// identity is the same for two calls that ask for the same thing, whatever their spacing.
func identity(call Call) string {
	var arguments map[string]any
	if json.Unmarshal(call.Arguments, &arguments) != nil {
		return call.Tool + string(call.Arguments)
	}
	delete(arguments, "repair") // which names another failure each time
	for name, value := range arguments {
		if text, isText := value.(string); isText {
			arguments[name] = strings.Fields(text)
		}
	}
	return fmt.Sprint(call.Tool, arguments)
}
