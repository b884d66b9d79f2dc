package playbook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/checks"
	"github.com/rowseal/rowseal/internal/derive/replay"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sandbox"
	"github.com/rowseal/rowseal/internal/table"
)

// Test is a worked example. It says what the Result has, what to Expect of it, or words of the Error.
type Test struct {
	Name       string           `yaml:"name"`
	Parameters map[string]Value `yaml:"parameters,omitempty"`
	Inputs     map[string]Data  `yaml:"inputs,omitempty"`
	Queries    []Data           `yaml:"queries,omitempty"`
	Result     Value            `yaml:"result,omitempty"`
	Expect     Checks           `yaml:"expect,omitempty"`
	Error      string           `yaml:"error,omitempty"`
}

// Data is a table: Rows under Columns, or a Parquet File. SQL is the query that it answers.
type Data struct {
	SQL     string   `yaml:"sql,omitempty"`
	Columns []string `yaml:"columns,flow"`
	// Types are the engine's, for a File.
	Types []string    `yaml:"types,flow,omitempty"`
	File  string      `yaml:"file,omitempty"`
	Rows  [][]*string `yaml:"rows,omitempty"`
}

var kinds = map[string]table.Kind{
	"integer": table.KindInteger, "number": table.KindFloat64, "float": table.KindFloat64, "boolean": table.KindBool,
	"date": table.KindDate, "datetime": table.KindTimestamp, "timestamp": table.KindTimestamp,
}

// table gives written rows the types of schema.
func (d Data) table(ctx context.Context, files fs.FS, schema map[string]string) (*table.Table, error) {
	columns, arrays := make([]table.Column, len(d.Columns)), make([]arrow.Array, len(d.Columns))
	for c, name := range d.Columns {
		texts := array.NewStringBuilder(memory.DefaultAllocator)
		for i, row := range d.Rows {
			if len(row) != len(d.Columns) {
				return nil, fmt.Errorf("row %d does not have a value for each column", i+1)
			}
			if row[c] == nil {
				texts.AppendNull()
			} else {
				texts.Append(*row[c])
			}
		}
		arrays[c] = table.Parse(kinds[schema[name]], texts.NewStringArray())
		columns[c] = table.Column{Name: name, Type: table.TypeName(arrow.Field{Type: arrays[c].DataType()}, nil)}
		if c < len(d.Types) {
			columns[c].Type = d.Types[c]
		}
	}
	if d.File == "" {
		return table.New(columns, arrays), nil
	}
	content, err := fs.ReadFile(files, d.File)
	if err != nil {
		return nil, err
	}
	return table.FromParquet(ctx, columns, content)
}

// Runner runs a script whose queries get these answers.
type Runner func(context.Context, *sandbox.Job, []replay.Answer) (*sandbox.Outcome, error)

// Try runs one test, and says what is wrong, or nothing.
func (p *Playbook) Try(ctx context.Context, test Test, run Runner) string {
	subject, err := p.outcome(ctx, test, run)
	switch {
	case err != nil && test.Error != "" && strings.Contains(err.Error(), test.Error):
		return ""
	case err != nil:
		return err.Error()
	case test.Error != "":
		return "it should have failed with " + test.Error
	case test.Result == nil:
		return ""
	}
	result := subject.Value
	if subject.Table != nil {
		var rows bytes.Buffer
		_ = subject.Table.WriteJSON(&rows) // a buffer takes all
		result = rows.Bytes()
	}
	var got, want any
	_, _ = json.Unmarshal(result, &got), json.Unmarshal(test.Result, &want) // a picture has no value
	return mismatch("result", got, want)
}

func (p *Playbook) outcome(ctx context.Context, test Test, run Runner) (_ *checks.Subject, err error) {
	job, tables := &sandbox.Job{Code: p.Code, Seed: p.Seed, Audit: true}, map[string]*table.Table{}
	for _, name := range slices.Sorted(maps.Keys(test.Inputs)) {
		rows, err := test.Inputs[name].table(ctx, p.files, p.Inputs[name].Columns)
		if err != nil {
			return nil, fmt.Errorf("the test's input %s: %w", name, err)
		}
		content, err := rows.Parquet()
		if err != nil {
			return nil, err
		}
		tables[name], job.Inputs = rows, append(job.Inputs, sandbox.Input{Name: name, Columns: rows.Columns, Parquet: content})
	}
	var answers []replay.Answer
	for i, query := range test.Queries {
		rows, err := query.table(ctx, p.files, nil)
		if err != nil {
			return nil, fmt.Errorf("the test's query %d: %w", i+1, err)
		}
		tables[fmt.Sprint("query", i+1)], answers = rows, append(answers, replay.Answer{SQL: query.SQL, Rows: rows})
	}
	input := func(name string) (*table.Table, error) {
		for known, rows := range tables {
			if known == name || name == "" && len(tables) == 1 {
				return rows, nil
			}
		}
		return nil, fault.New(fault.InvalidArgument, "the test has no input %s", name)
	}
	job.Parameters, err = p.Bind(lists.MapValues(test.Parameters, func(value Value) json.RawMessage { return json.RawMessage(value) }))
	if err != nil {
		return nil, err
	}
	if err := p.Admit(input); err != nil {
		return nil, err
	}
	outcome, err := run(ctx, job, answers)
	if err != nil {
		return nil, err
	}
	subject := &checks.Subject{Type: outcome.Result.Type, Table: outcome.Result.Table, Value: outcome.Result.Value, Input: input}
	return subject, checks.Run(append(p.Checks(), test.Expect...), subject)
}

// mismatch holds a dict only to the keys that are wanted, and a number to nine digits.
func mismatch(place string, got, want any) (problem string) {
	switch want := want.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if _, has := members[key]; !has {
				return place + " has no " + key
			}
			problem = cmp.Or(problem, mismatch(place+"."+key, members[key], want[key]))
		}
		return problem
	case []any:
		items, isList := got.([]any)
		if !isList || len(items) != len(want) {
			return fmt.Sprintf("%s has %d items, and should be a list of %d", place, len(items), len(want))
		}
		for i := range want {
			problem = cmp.Or(problem, mismatch(fmt.Sprint(place, ".", i), items[i], want[i]))
		}
		return problem
	case float64:
		if number, ok := got.(float64); ok && math.Abs(number-want) <= 1e-9*max(math.Abs(want), 1) {
			return ""
		}
	default:
		if got == want {
			return ""
		}
	}
	return fmt.Sprintf("%s is %.100s, and should be %.100s", place, cmp.Or(table.Text(got), "null"), cmp.Or(table.Text(want), "null"))
}
