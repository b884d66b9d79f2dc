package rowseal

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/chart"
	"github.com/rowseal/rowseal/internal/derive/checks"
	"github.com/rowseal/rowseal/internal/derive/script"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sandbox/skills"
)

// PythonRequest is one script. docs/python.md describes what a script can use.
type PythonRequest struct {
	Code string `json:"code"`
	// Inputs are stored results for the script to read as tables. A step that has any cannot query.
	Inputs []NamedRef `json:"inputs,omitempty" jsonschema_description:"Stored results for load(name)."`
	// Expect lists checks that the host makes on the result.
	Expect []Check `json:"expect,omitempty"`
	// Repair is the ref in a failed step's error. The step then keeps that one's inputs and, unless
	// it has its own, its checks.
	Repair string `json:"repair,omitempty" jsonschema_description:"error.ref of the failed step that this code corrects. It keeps that step's inputs."`
	Seed   uint32 `json:"seed,omitempty" jsonschema:"minimum=0"`
	// AllowTruncated admits inputs and query results that were cut, and marks the result as such.
	AllowTruncated bool `json:"allow_truncated,omitempty" jsonschema_description:"Accept data that was cut at a cap. The result is then marked truncated."`
	// Source is the source of the script's queries, where there are several.
	Source string `json:"source,omitempty"`
}

// NamedRef gives an artifact the name by which a script loads it.
type NamedRef struct {
	Name string `json:"name"`
	Ref  string `json:"ref"`
}

// Check is one expectation of a result. docs/python.md says which fields each kind takes.
type Check struct {
	Check string `json:"check"`
	// Column is a column of a table, a key of a dict or of the rows in one, or "value" for a number.
	Column  string   `json:"column,omitempty"`
	Columns []string `json:"columns,omitempty"`

	Input       string   `json:"input,omitempty"`
	InputColumn string   `json:"input_column,omitempty"`
	Tolerance   *float64 `json:"tolerance,omitempty"`

	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
	// From and To are ISO 8601 dates or times, and are both inside the window.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`

	Types map[string]string `json:"types,omitempty"`
	Is    string            `json:"is,omitempty"`
}

// StepResult is a Python step that succeeded and was stored.
type StepResult struct {
	Ref         string          `json:"artifact_ref"`
	ContentHash string          `json:"content_hash"`
	Truncated   bool            `json:"truncated"`
	Warnings    []fault.Warning `json:"warnings"`
	Result      Result          `json:"result"`
	Outputs     []Output        `json:"outputs"`
	Inputs      []Input         `json:"inputs"`
	CodeHash    string          `json:"code_hash"`
	// Environment leaves the packages to the stored record.
	Environment   Environment     `json:"environment"`
	Seed          uint32          `json:"seed"`
	Models        []FittedModel   `json:"models,omitempty"`
	MetricContext []MetricVersion `json:"metric_context"`
	Stdout        string          `json:"stdout"`
	Usage         Usage           `json:"resource_usage"`
}

// Result is what a script set result to.
type Result struct {
	// Type is [ResultNumber] or one of the constants beside it.
	Type string `json:"type"`
	// Value is a [Preview] for a dataframe, the picture's ref for a plot, and json.RawMessage otherwise.
	Value any `json:"value"`
}

// The types of a [Result].
const (
	ResultNumber    = "number"
	ResultString    = "string"
	ResultDataFrame = "dataframe"
	ResultPlot      = "plot"
	// ResultMetrics is a dict of named values.
	ResultMetrics = "metrics"
)

// Skill is one of the operator's functions, as a model is shown it.
type Skill struct {
	Signature string `json:"signature"`
	Doc       string `json:"doc,omitempty"`
}

// ChartRequest asks for a chart of a stored table.
type ChartRequest struct {
	Ref string `json:"ref"`
	// Mark is bar, line, area or point.
	Mark string `json:"mark"`
	// X, Y and Color name columns. Color may be empty. Y may list several, parted by commas.
	X     string `json:"x"`
	Y     string `json:"y" jsonschema_description:"A column, or several series as a,b."`
	Color string `json:"color,omitempty"`
	Title string `json:"title,omitempty"`
	// XFormat and YFormat are those of a citation, for the axes of X and Y.
	XFormat string `json:"x_format,omitempty" jsonschema_description:"As in a citation: %b %Y."`
	YFormat string `json:"y_format,omitempty" jsonschema_description:"As in a citation: $,.0f or .0%."`
	// Stacked puts the series on top of one another, which suits only values that add up.
	Stacked bool `json:"stacked,omitempty" jsonschema_description:"Only for values that add up."`
	// Horizontal lays the bars on their side.
	Horizontal bool `json:"horizontal,omitempty"`
	// Line, if it is set, is a value at which a line is drawn, such as a target.
	Line      *float64 `json:"reference_line,omitempty"`
	LineLabel string   `json:"reference_label,omitempty"`
}

// Chart is a step whose outputs are chart.png and chart.vl.json, made from the same data.
type Chart struct {
	*StepResult
	// Spec is the Vega-Lite spec, with its data. One over 16 KiB is left to the output.
	Spec json.RawMessage `json:"spec,omitempty"`
}

// RunPython audits a script, runs it in the sandbox, checks its result, and stores that with its
// outputs and its queries' results. A step that fails stores only a record, which its error names.
func (r *Run) RunPython(ctx context.Context, request PythonRequest) (*StepResult, error) {
	made, err := r.service.makers.Scripts.Run(ctx, r.run, script.Request{
		Code: request.Code, Repair: request.Repair, Seed: request.Seed, AllowTruncated: request.AllowTruncated, Source: request.Source,
		Inputs: namedRefs(request.Inputs), Expect: lists.Map(request.Expect, func(c Check) checks.Check { return checks.Check(c) }),
	})
	if err != nil {
		return nil, err
	}
	return r.stepResultOf(made), nil
}

// MakeChart makes a Vega-Lite spec of a stored table, and a picture of it. It needs the sandbox.
func (r *Run) MakeChart(ctx context.Context, request ChartRequest) (*Chart, error) {
	made, err := r.service.makers.Scripts.Chart(ctx, r.run, chart.Request(request))
	if err != nil {
		return nil, err
	}
	chart := &Chart{StepResult: r.stepResultOf(made.Product)}
	if len(made.Spec) <= 16<<10 {
		chart.Spec = made.Spec
	}
	return chart, nil
}

// Skills lists the operator's functions that a script may call.
func (s *Service) Skills() []Skill {
	return append([]Skill{}, lists.Map(s.makers.Scripts.Skills.Functions, func(f skills.Function) Skill { return Skill(f) })...)
}

func namedRefs(refs []NamedRef) []derive.NamedRef {
	return lists.Map(refs, func(ref NamedRef) derive.NamedRef { return derive.NamedRef(ref) })
}

func (r *Run) stepResultOf(made *derive.Product) *StepResult {
	record, result := recordOf(made.Artifact), resultOf(made.Artifact)
	if made.Rows != nil {
		result.Value = r.preview(made.Rows, 0, 0)
	}
	return &StepResult{
		Ref: record.Ref, ContentHash: record.ContentHash, Result: *result, Outputs: record.Outputs, Inputs: record.Inputs,
		CodeHash: record.CodeHash, Seed: *record.Seed, Environment: Environment{ID: record.Environment.ID, Tier: record.Environment.Tier},
		Models: record.Models, MetricContext: record.MetricContext, Stdout: record.Stdout, Usage: *record.Usage,
		Truncated: record.Truncated, Warnings: record.Warnings,
	}
}

// resultOf reads a result back. The rows of a dataframe are left to the caller.
func resultOf(a *evidence.Artifact) *Result {
	result := &Result{Type: a.ResultType}
	switch a.ResultType {
	case ResultDataFrame:
	case ResultPlot:
		result.Value = a.Ref
		if i := slices.IndexFunc(a.Outputs, func(o evidence.Output) bool { return o.ContentHash == a.ContentHash }); i >= 0 {
			result.Value = a.Outputs[i].Ref
		}
	default:
		result.Value = json.RawMessage(a.Content)
	}
	return result
}
