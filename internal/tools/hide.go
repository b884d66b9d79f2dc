package tools

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard/duckdb"
	"github.com/rowseal/rowseal/internal/doubt/rules"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
	values "github.com/rowseal/rowseal/internal/table"
)

func tablesWithoutValues(_ rowseal.TablesRequest, list *rowseal.TableList) any {
	for n, t := range list.Tables {
		if t.File != nil {
			list.Tables[n].File = &rowseal.FileReport{Name: t.File.Name, Inferred: t.File.Inferred}
			if t.File.Warnings != nil {
				list.Tables[n].File.Warnings = codesOnly(t.File.Warnings)
			}
		}
		for i, column := range t.Columns {
			t.Columns[i].Type, t.Columns[i].Samples, t.Columns[i].Profile = values.WithoutLabels(column.Type), nil, nil
		}
	}
	for i, f := range list.Files {
		if f.Code != "" {
			list.Files[i].Reason = withheld
		}
	}
	list.Notes = nil
	list.Values, list.Warnings = nil, codesOnly(list.Warnings)
	return list
}

// listWithoutValues keeps no title and no SQL, which a person may have written values into.
func listWithoutValues(_ rowseal.SearchRequest, list *rowseal.ArtifactList) any {
	return map[string]any{"artifacts": lists.Map(list.Artifacts, func(a rowseal.ArtifactSummary) map[string]any {
		return map[string]any{"ref": a.Ref, "kind": a.Kind, "created": a.Created, "status": a.State, "truncated": a.Truncated}
	})}
}

func queryWithoutValues(request rowseal.SQLRequest, result *rowseal.QueryResult) any {
	columns := result.Columns
	warnings := lists.Map(result.Warnings, ownWithoutValues)
	if hasInputs(request) {
		columns, warnings = onlyNamedIn(request.SQL, columns), codesOnly(result.Warnings)
	}
	return map[string]any{
		"dataframe_ref": result.Ref, "columns": columns, "row_count": result.RowCount,
		"truncated": result.Truncated, "warnings": warnings,
	}
}

// fileWithoutValues keeps no text of the file. The request has had a table's columns numbered.
func fileWithoutValues(_ rowseal.FileRequest, result *rowseal.FileResult) any {
	if result.QueryResult == nil {
		return map[string]any{"path": result.Path, "sheets": result.Sheets, "values_hidden": true, "hint": "Read it with as_table, and query that."}
	}
	numbers := make([]string, len(result.Columns))
	for i := range numbers {
		numbers[i] = fmt.Sprint("column", i+1)
	}
	return map[string]any{
		"dataframe_ref": result.Ref, "columns": onlyNamedIn(strings.Join(numbers, " "), result.Columns), "row_count": result.RowCount,
		"truncated": result.Truncated, "warnings": codesOnly(result.Warnings),
	}
}

// hasInputs reports whether a query may read a script's result, whose columns may be named after cells.
func hasInputs(request rowseal.SQLRequest) bool {
	return len(request.Inputs) > 0
}

// onlyNamedIn keeps the names that the model has written itself. It drops the parameters of each type, where a struct names its fields.
func onlyNamedIn(sql string, columns []rowseal.Column) []rowseal.Column {
	text := sqltext.Scan(sql, duckdb.Dialect().Grammar().Lexis)
	return lists.Map(columns, func(column rowseal.Column) rowseal.Column {
		if !text.Spells(column.Name) {
			column.Name = "(withheld)"
		}
		if open := strings.IndexByte(column.Type, '('); open >= 0 {
			column.Type = column.Type[:open] + column.Type[max(strings.LastIndexByte(column.Type, ')'), open)+1:]
		}
		return column
	})
}

// stepWithoutValues keeps no name, since a script can make a column, a key or a file's name of a cell.
func stepWithoutValues[Request any](_ Request, step *rowseal.StepResult) any {
	outputs := []map[string]string{}
	for _, output := range step.Outputs {
		outputs = append(outputs, map[string]string{"artifact_ref": output.Ref, "media_type": output.MediaType})
	}
	return map[string]any{
		"artifact_ref": step.Ref, "type": step.Result.Type, "outputs": outputs,
		"truncated": step.Truncated, "warnings": codesOnly(step.Warnings),
	}
}

func artifactWithoutValues(_ rowseal.ReadRequest, a *rowseal.Artifact) any {
	return map[string]any{
		"ref": a.Ref, "kind": a.Kind, "row_count": a.RowCount,
		"status": a.State, "truncated": a.Truncated, "warnings": codesOnly(a.Warnings),
	}
}

const withheld = "the details are withheld, as they may quote a value"

// summaries are for the warnings that no rule raises. That of any other is withheld.
var summaries = map[string]string{
	fault.Unchecked:         "a check of this result has not finished",
	"truncated":             "the result was cut at a cap, or made from one that was, so totals over it are partial",
	string(fault.Retracted): "this, or the same work before it, has been retracted",
}

func codesOnly(warnings []fault.Warning) []fault.Warning {
	return append([]fault.Warning{}, lists.Map(warnings, codeOnly)...)
}

// codeOnly is for a warning that may quote a script, or a person's SQL.
func codeOnly(w fault.Warning) fault.Warning {
	told := fault.Warning{Code: w.Code, Message: cmp.Or(summaries[w.Code], withheld), Doubt: w.Doubt, Line: w.Line, From: w.From, About: w.About}
	if r := rules.All.Find(w.Code); r != nil {
		told.Message, told.Hint = r.Doc, r.Advice
	}
	if w.Doubt {
		told.Hint = cmp.Or(told.Hint, "Look for what the code names in your SQL or script, and correct that.")
	}
	return told
}

// ownWithoutValues keeps what a rule says of the caller's own SQL, but for any stored value.
func ownWithoutValues(w fault.Warning) fault.Warning {
	if safe, has := w.WithoutValues(); has && w.From == "" {
		return safe
	}
	return codeOnly(w)
}

// quoteless are the codes whose messages and hints are the host's own words, whatever the tool.
var quoteless = []fault.Code{
	fault.PythonSyntax, fault.NoDataUsed, fault.NoResult, fault.InputTruncated, fault.InputChanged, fault.RetriesExhausted,
	fault.SandboxUnavailable, fault.Busy, fault.Timeout, fault.CPULimit, fault.NotFound, fault.Expired, fault.Doubted,
}

// exception is the name of the class with which Python starts an error's message.
var exception = regexp.MustCompile(`^[A-Z][a-z][A-Za-z]{0,20}Error: `)

// ErrorWithoutValues keeps the parts of a call's error that cannot quote a cell.
func (t Traits) ErrorWithoutValues(arguments json.RawMessage, failure *fault.Error) *fault.Error {
	var query rowseal.SQLRequest
	overInputs := json.Unmarshal(arguments, &query) != nil || hasInputs(query)
	bare := &fault.Error{
		Code: failure.Code, Message: withheld, Retryable: failure.Retryable,
		Line: failure.Line, Ref: failure.Ref, Attempt: failure.Attempt, MaxAttempts: failure.MaxAttempts,
	}
	for _, p := range failure.Problems {
		bare.Problems = append(bare.Problems, fault.Problem{Code: p.Code, Line: p.Line, Column: p.Column})
	}
	switch code := failure.Code; {
	case code == fault.ColumnNotFound && overInputs:
	case t.takesSQL && (code.Retryable() || code == fault.NotSelect) && code != fault.QueryFailed:
		return failure
	case slices.Contains(quoteless, code):
		bare.Message, bare.Hint = failure.Message, failure.Hint
	case code == fault.UnsupportedNumber:
		bare.Message, bare.Hint = failure.Message, "Cite it, as in {{REF#0.column}}, or write a figure of your own as {{given:95%}}."
	case code == fault.Contradicted:
		bare.Column = failure.Column
		bare.Hint = "The words beside this citation do not fit its value. Cite labels, and show a change with its sign and no word of direction."
	case code == fault.InvalidArgument && !t.checksInputs:
		bare.Message = failure.Message
		if failure.ListsChoices() {
			bare.Hint = failure.Hint
		}
	case code == fault.ImportNotAllowed, code == fault.UnreadableFile:
		bare.Hint = failure.Hint
	case code == fault.PythonError:
		bare.Message = exception.FindString(failure.Message) + bare.Message
	}
	return bare
}
