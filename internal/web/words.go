package web

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/table"
	"github.com/rowseal/rowseal/internal/tools"
)

var kinds = map[string]string{
	rowseal.KindQuery: "Result of a query", rowseal.KindPython: "Result of an analysis", rowseal.KindKept: "Saved value",
	rowseal.KindFailure: "Failed analysis", rowseal.KindFile: "Saved file", rowseal.KindReport: "Report",
}

// otherLabels name the calls in the log that are not a model's tools.
var otherLabels = map[string]string{
	"refresh_report": "New version of a report", "retire_report": "Retirement of a report", "retract_artifact": "Retraction",
	"ask": "Question", "http": "Request",
}

func labelOf(tool string) string {
	return cmp.Or(tools.Named(tool).Label, otherLabels[tool], strings.ReplaceAll(tool, "_", " "))
}

// plain says what happened to someone who did not write the code.
var plain = map[string][]fault.Code{
	"It would have changed data":               {fault.NotSelect, fault.WriteInQuery, fault.SelectInto, fault.LockingClause},
	"It reached for something beyond the data": {fault.DangerousFunction, fault.FunctionNotAllowed, fault.ImportNotAllowed, fault.CallNotAllowed, fault.SandboxViolation},
	"This is not open to you":                  {fault.Forbidden, fault.Unauthenticated},
	"It named a table that is not available":   {fault.TableNotAllowed},
	"It named a column that does not exist":    {fault.ColumnNotFound},
	"It has a mistake":                         {fault.ParseError, fault.MultipleStatements, fault.QueryFailed, fault.PythonSyntax, fault.PythonError, fault.NoResult, fault.ResultMismatch, fault.InvalidArgument},
	"It is written in a way that is not safe":  {fault.UnsupportedSyntax, fault.UnstablePagination, fault.InputChanged},
	"It would have been too much work":         {fault.TooManyJoins, fault.CartesianJoin, fault.CostCap, fault.InputTooLarge},
	"It took too long":                         {fault.Timeout, fault.CPULimit},
	"It needed too much room":                  {fault.MemoryLimit, fault.DiskLimit, fault.OutputLimit},
	"Its result failed a check":                {fault.CheckFailed},
	"It rested on incomplete data":             {fault.InputTruncated},
	"It had a number with no evidence":         {fault.UnsupportedNumber, fault.NoDataUsed},
	"The model did not reach an answer":        {fault.RetriesExhausted, fault.BudgetExhausted, fault.ModelFailed},
	"The server was busy":                      {fault.Busy},
	"It was stopped":                           {fault.Cancelled},
	"The data could not be reached":            {fault.SourceUnavailable, fault.UnreadableFile},
	"Nothing is here":                          {fault.NotFound},
	"It is no longer in force":                 {fault.Expired, fault.Retracted},
	"The server is not set up for this":        {fault.InvalidConfig, fault.SandboxUnavailable},
}

func plainly(code fault.Code) string {
	for text, codes := range plain {
		if slices.Contains(codes, code) {
			return text
		}
	}
	return "Something went wrong"
}

var numeric = regexp.MustCompile(`(?i)^(unsigned )?(u?(tiny|small|medium|big|huge)?int(eger|\d+)?|decimal.*|numeric.*|double.*|float\d*|real)$`)

var words = template.FuncMap{
	"link": link, "plainly": plainly, "cell": table.Text,
	"capital": func(text string) string {
		_, size := utf8.DecodeRuneInString(text)
		return strings.ToUpper(text[:size]) + text[size:]
	},
	"kind":    func(kind string) string { return kinds[kind] },
	"label":   labelOf,
	"numeric": func(column rowseal.Column) bool { return numeric.MatchString(column.Type) },
	"when":    func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") },
	"percent": func(ratio float64) string { return fmt.Sprintf("%.1f%%", 100*ratio) },
	"null":    func(value any) bool { return value == nil },
	"refs":    func(records map[string]string) []string { return slices.Sorted(maps.Keys(records)) },
	"short":   func(ref string) string { return ref[strings.LastIndexByte(ref, '/')+1:] },
	"size": func(bytes int64) string {
		if bytes < 1e6 {
			return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
		}
		return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
	},
	"json": func(value any) (string, error) {
		var out bytes.Buffer
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false) // the template does that
		encoder.SetIndent("", "  ")
		err := encoder.Encode(value)
		return out.String(), err
	},
	// sent is the heart of a call's arguments.
	"sent": func(arguments json.RawMessage) string {
		var text string
		var fields struct{ SQL, Code, Markdown, Name, Ref string }
		_, _ = json.Unmarshal(arguments, &text), json.Unmarshal(arguments, &fields) // at most one fits
		return cmp.Or(text, fields.SQL, fields.Code, fields.Markdown, fields.Name, fields.Ref, string(arguments))
	},
}
