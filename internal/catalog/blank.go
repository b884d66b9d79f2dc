package catalog

import (
	"regexp"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
)

var (
	// aboutAnObject matches the ways in which engines say that a table, column or file is missing or forbidden.
	aboutAnObject = regexp.MustCompile(`(?i)does ?n[o']t (exist|have a column)|no such (table|column)|denied|references invalid|unknown (column|table)` +
		`|cannot be resolved|not found|no files found|open file|has not been populated|stored view`)
	quotedName = regexp.MustCompile("\"[^\"]+\"|\\B'[^']+'|`[^`]+`")
	// bareName has a name in its last group.
	bareName = regexp.MustCompile(`(?i)(no such (?:table|column): |(?:for|from) (?:table|view|relation|materialized view) |with name |^column )([^\s"'…,]+)`)
)

// withoutHiddenNames blanks each name in an engine's complaint about an object, unless the view has it or the
// caller wrote it. A view or a definition that has broken would otherwise name what lies beneath.
// What is blanked does not depend on what else the database has, and so tells nothing of that.
func (v *View) withoutHiddenNames(failure *fault.Error, query *guard.Query) *fault.Error {
	seesAll := v == v.operator && v.source.spec.Tables == nil
	if seesAll || !aboutAnObject.MatchString(failure.Message) || !quotesEngine(failure) {
		return failure
	}
	shown := v.shownNames(query)
	blank := func(name string) string {
		if shown[strings.ToLower(name)] {
			return name
		}
		parts := strings.Split(name, ".")
		for i, part := range parts {
			if !shown[strings.ToLower(part)] {
				parts[i] = "…"
			}
		}
		return strings.Join(parts, ".")
	}
	failure.Message = quotedName.ReplaceAllStringFunc(failure.Message, func(quoted string) string {
		quote := quoted[:1]
		return quote + blank(quoted[1:len(quoted)-1]) + quote
	})
	failure.Message = bareName.ReplaceAllStringFunc(failure.Message, func(phrase string) string {
		parts := bareName.FindStringSubmatch(phrase)
		return parts[1] + blank(parts[2])
	})
	return failure
}

func quotesEngine(failure *fault.Error) bool {
	return failure.Code == fault.QueryFailed || failure.Code == fault.ColumnNotFound || failure.Code == fault.UnreadableFile
}

// shownNames is in lower case.
func (v *View) shownNames(query *guard.Query) map[string]bool {
	names := []string{v.schema.Database, "field list", "where clause", "order clause", "group statement", "on clause", "having clause"}
	for _, t := range query.Tables() {
		names = append(append(names, t.Schema), t.Columns...)
	}
	text := v.scan(query.Logical())
	for i := range text.Tokens {
		names = append(names, text.Name(i))
	}
	shown := map[string]bool{}
	for _, name := range names {
		shown[strings.ToLower(name)] = true
	}
	return shown
}
