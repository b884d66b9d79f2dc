package tools

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	values "github.com/rowseal/rowseal/internal/table"
)

func tablesWithoutValues(_ rowseal.TablesRequest, list *rowseal.TableList) any {
	for n, t := range list.Tables {
		if t.File != nil {
			list.Tables[n].File = &rowseal.FileReport{Name: t.File.Name, Inferred: t.File.Inferred}
		}
		for i, column := range t.Columns {
			t.Columns[i].Type, t.Columns[i].Samples, t.Columns[i].Profile = values.WithoutLabels(column.Type), nil, nil
		}
	}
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
	warnings := lists.Map(result.Warnings, doubtWithoutValues)
	if hasInputs(request) {
		columns, warnings = onlyNamedIn(request.SQL, columns), codesOnly(result.Warnings)
	}
	return map[string]any{
		"dataframe_ref": result.Ref, "columns": columns, "row_count": result.RowCount,
		"truncated": result.Truncated, "warnings": warnings,
	}
}

// hasInputs reports whether a query may read a script's result, whose columns may be named after cells.
func hasInputs(request rowseal.SQLRequest) bool {
	return request.Inputs != nil && len(*request.Inputs) > 0
}

// inBrackets are the parameters of a type, among which a struct names its fields.
var inBrackets = regexp.MustCompile(`(?s)\(.*\)`)

// onlyNamedIn keeps the names that the model has written itself, as whole words.
func onlyNamedIn(sql string, columns []rowseal.Column) []rowseal.Column {
	const edge = `(^|$|[^\pL\pN_])`
	return lists.Map(columns, func(column rowseal.Column) rowseal.Column {
		if written, _ := regexp.MatchString(edge+regexp.QuoteMeta(column.Name)+edge, sql); !written {
			column.Name = "(withheld)"
		}
		column.Type = inBrackets.ReplaceAllString(column.Type, "")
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

// blindMessages take the place of messages that may quote a stored value.
var blindMessages = map[string]string{
	"truncated":             "the result was cut at a cap, or made from one that was, so totals over it are partial",
	"empty_result":          "no row meets the query's conditions",
	"tie_at_limit":          "the LIMIT cuts through a tie",
	"partial_period":        "the data ends within the last period, so that one is not whole",
	fault.DoubleCounted:     "a total is over rows that a join repeats",
	fault.RepeatedRows:      "a join lists some rows several times",
	fault.DoubtfulJoin:      "a join's columns do not belong together",
	fault.RowsDropped:       "a join loses rows that have no partner",
	fault.NoSuchValue:       "a filter names a value that its column never has",
	fault.OtherSpellings:    "some values differ only in case or spaces",
	string(fault.Retracted): "this, or the same work before it, has been retracted",
}

func codesOnly(warnings []fault.Warning) []fault.Warning {
	bare := []fault.Warning{}
	for _, w := range warnings {
		told := fault.Warning{Code: w.Code, Message: cmp.Or(blindMessages[w.Code], withheld), Doubt: w.Doubt, Line: w.Line, From: w.From}
		if w.Doubt {
			told.Hint = cmp.Or(blindHints[w.Code], "Look for what the code names in your SQL or script, and correct that.")
		}
		bare = append(bare, told)
	}
	return bare
}

// blindHints take the place of the hints that may quote a stored value.
var blindHints = map[string]string{
	fault.NoSuchValue:    "Try another spelling, or compare in lower case with LIKE.",
	fault.OtherSpellings: "Compare lower(trim(…)) with the value in lower case.",
	fault.ComparedAsText: "Check the column's name, and convert it to a number or a date first.",
}

// doubtWithoutValues keeps the words of a doubt about the caller's own SQL. One that is inherited may quote a script's, or a person's.
func doubtWithoutValues(warning fault.Warning) fault.Warning {
	if !warning.Doubt || warning.From != "" {
		return codesOnly([]fault.Warning{warning})[0]
	}
	warning.Hint = cmp.Or(blindHints[warning.Code], warning.Hint)
	return warning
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
	case code == fault.ImportNotAllowed:
		bare.Hint = failure.Hint
	case code == fault.PythonError:
		bare.Message = exception.FindString(failure.Message) + bare.Message
	}
	return bare
}
