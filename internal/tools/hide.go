package tools

import (
	"regexp"
	"slices"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/lists"
)

func tablesWithoutValues(list *rowseal.TableList) any {
	for _, table := range list.Tables {
		for i := range table.Columns {
			table.Columns[i].Samples, table.Columns[i].Profile = nil, nil
		}
	}
	list.Values, list.Warnings = nil, codesOnly(list.Warnings)
	return list
}

// listWithoutValues keeps no title and no SQL, which a person may have written values into.
func listWithoutValues(list *rowseal.ArtifactList) any {
	return map[string]any{"artifacts": lists.Map(list.Artifacts, func(a rowseal.ArtifactSummary) map[string]any {
		return map[string]any{"ref": a.Ref, "kind": a.Kind, "created": a.Created, "status": a.State}
	})}
}

func queryWithoutValues(result *rowseal.QueryResult) any {
	return map[string]any{
		"dataframe_ref": result.Ref, "columns": result.Columns, "row_count": result.RowCount,
		"truncated": result.Truncated, "warnings": codesOnly(result.Warnings),
	}
}

// stepWithoutValues keeps no name, since a script can make a column, a key or a file's name of a cell.
func stepWithoutValues(step *rowseal.StepResult) any {
	outputs := []map[string]string{}
	for _, output := range step.Outputs {
		outputs = append(outputs, map[string]string{"artifact_ref": output.Ref, "media_type": output.MediaType})
	}
	return map[string]any{
		"artifact_ref": step.Ref, "type": step.Result.Type, "outputs": outputs,
		"truncated": step.Truncated, "warnings": codesOnly(step.Warnings),
	}
}

func artifactWithoutValues(a *rowseal.Artifact) any {
	return map[string]any{"ref": a.Ref, "kind": a.Kind, "row_count": a.RowCount}
}

func codesOnly(warnings []fault.Warning) []fault.Warning {
	bare := []fault.Warning{}
	for _, warning := range warnings {
		bare = append(bare, fault.Warning{Code: warning.Code})
	}
	return bare
}

// quoteless are the codes whose messages and hints are the host's own words, whatever the tool.
var quoteless = []fault.Code{
	fault.PythonSyntax, fault.NoDataUsed, fault.NoResult, fault.InputTruncated, fault.InputChanged, fault.RetriesExhausted,
	fault.SandboxUnavailable, fault.Busy, fault.Timeout, fault.CPULimit, fault.NotFound, fault.Expired,
}

// exception is the name of the class with which Python starts an error's message.
var exception = regexp.MustCompile(`^[A-Z][a-z][A-Za-z]{0,20}Error: `)

// ErrorWithoutValues keeps the parts of one of the tool's errors that cannot quote a cell.
func (t Traits) ErrorWithoutValues(failure *fault.Error) *fault.Error {
	bare := &fault.Error{
		Code: failure.Code, Message: "the details are withheld, as they may quote a value", Retryable: failure.Retryable,
		Line: failure.Line, Ref: failure.Ref, Attempt: failure.Attempt, MaxAttempts: failure.MaxAttempts,
	}
	switch code := failure.Code; {
	case t.takesSQL && code.Retryable() && code != fault.QueryFailed:
		return failure
	case slices.Contains(quoteless, code):
		bare.Message, bare.Hint = failure.Message, failure.Hint
	case code == fault.UnsupportedNumber:
		bare.Message, bare.Hint = failure.Message, "Cite it, as in {{REF#0.column}}."
	case code == fault.InvalidArgument && !t.checksInputs:
		bare.Message = failure.Message
		if failure.ListsChoices() {
			bare.Hint = failure.Hint
		}
	case code == fault.PythonError:
		bare.Message = exception.FindString(failure.Message) + bare.Message
	}
	return bare
}
