package engine

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
)

// missingName finds the column in each engine's way of saying that there is none such.
var missingName = regexp.MustCompile(`(?i)(?:column named|column|field|key):? ["']?(?:[^"' .]+\.)*([^"']+?)(?:["']| does not exist| - |$)`)

var word = regexp.MustCompile(`^(?:[\pL\d_.]+|"[^"]*"|.)`)

// Place puts an engine's error on the word of sql that starts at a byte offset.
func Place(failure *fault.Error, sql string, offset int) *fault.Error {
	if offset < 0 || offset > len(sql) {
		return failure
	}
	return failure.At(sql, offset, offset+len(word.FindString(sql[offset:])))
}

// columnsInError is how many available columns an error lists.
const columnsInError = 200

// advise adds to an engine's error what to try next. It names only columns of the query's own tables.
func advise(failure *fault.Error, query *guard.Query) *fault.Error {
	if failure.Code == fault.QueryFailed && query.SQL() != query.Logical() && strings.Contains(failure.Message, "GROUP BY") {
		return failure.WithHint("List in GROUP BY every column that is not aggregated. A dataset or a restricted table has no primary key to stand for the others.")
	}
	if failure.Code == fault.QueryFailed && strings.Contains(failure.Message, "'sum(INTERVAL)'") {
		return failure.WithHint("Sum the seconds, as in to_seconds(sum(epoch(x))).")
	}
	if failure.Code == fault.QueryFailed && failure.Hint == "" {
		return failure.WithHint("Correct the query, in the SQL of %s.", query.Dialect())
	}
	if failure.Code != fault.ColumnNotFound {
		return failure
	}
	var columns, near []string
	for _, t := range query.Tables() {
		columns = append(columns, t.Columns...)
	}
	columns = slices.Compact(slices.Sorted(slices.Values(columns)))
	if found := missingName.FindAllStringSubmatch(failure.Message, 1); found != nil {
		near = suggest.Nearest(found[0][1], columns)
	}
	for i, name := range near {
		near[i] = query.Spell(name)
	}
	failure.AvailableColumns = columns[:min(len(columns), columnsInError)]
	return failure.WithHint("%sA text value goes in single quotes, and a name with capitals or spaces may need quoting.", suggest.Question(near))
}
