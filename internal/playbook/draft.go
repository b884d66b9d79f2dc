package playbook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"go.yaml.in/yaml/v3"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/table"
)

// Stored is an artifact with its content, and its Table if it is one.
type Stored struct {
	*evidence.Artifact
	Table *table.Table
}

// rowsWritten is the most rows of a result that a drafted test spells out. Of more, it has the count.
const rowsWritten = 200

const preamble = `# A draft. Read playbook.py and the test, describe what it answers, and put your name in reviewed_by.
# The test's files are copies of real query results: replace them if they may not be shared.
`

// Draft writes a playbook that does what a step did, with that step as its test, and returns its folder.
func Draft(folder, name, version string, step Stored, inputs []Stored) (string, error) {
	p := &Playbook{
		Name: name, Version: version, Seed: *step.Seed,
		Metrics: map[string]string{}, Inputs: map[string]Input{}, Output: Output{Type: step.ResultType},
	}
	for _, m := range step.MetricContext {
		p.Metrics[m.MetricID] = m.Version
	}
	test, files := Test{Name: "the step that it was drafted from", Inputs: map[string]Data{}}, map[string][]byte{Script: []byte(step.Code)}
	for i, input := range inputs {
		data := Data{File: fmt.Sprintf("test-%d.parquet", i+1)}
		for _, column := range input.Columns {
			data.Columns, data.Types = append(data.Columns, column.Name), append(data.Types, column.Type)
		}
		files[data.File] = input.Content
		if step.Sealed {
			p.Inputs[step.Inputs[i].Name], test.Inputs[step.Inputs[i].Name] = Input{Columns: schemaOf(input.Table)}, data
		} else {
			data.SQL = input.SQL
			test.Queries = append(test.Queries, data)
		}
	}
	test.Expect = Checks{{Check: "type", Is: step.ResultType}}
	if step.Table != nil {
		var rows bytes.Buffer
		p.Output.Columns, test.Expect = schemaOf(step.Table), Checks{{Check: "rows", Min: new(float64(step.Table.Len())), Max: new(float64(step.Table.Len()))}}
		if step.Table.Len() <= rowsWritten && step.Table.WriteJSON(&rows) == nil {
			test.Result, test.Expect = rows.Bytes(), nil
		}
	} else if step.MediaType == "application/json" {
		test.Result, test.Expect = step.Content, nil
	}
	p.Tests = []Test{test}
	if step.Expect != nil {
		if err := json.Unmarshal(step.Expect, &p.Expect); err != nil {
			return "", err
		}
	}
	if err := p.check(); err != nil {
		return "", fault.New(fault.InvalidArgument, "the playbook cannot be drafted: %v", err)
	}
	manifest := bytes.NewBufferString(preamble)
	encoder := yaml.NewEncoder(manifest)
	encoder.SetIndent(2)
	if encoder.Encode(p) != nil {
		return "", fault.New(fault.InvalidArgument, "the result of %s cannot be written as YAML", step.Ref)
	}
	files[Manifest], folder = manifest.Bytes(), filepath.Join(folder, name, version)
	return folder, write(folder, files)
}

func write(folder string, files map[string][]byte) error {
	err := os.MkdirAll(filepath.Dir(folder), 0o777)
	if err == nil {
		err = os.Mkdir(folder, 0o777)
	}
	if errors.Is(err, fs.ErrExist) {
		return fault.New(fault.InvalidArgument, "%s is there already", folder).WithHint("Choose another name or version.")
	}
	for name, content := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name), content, 0o666)
		}
	}
	if err != nil {
		return fault.New(fault.InvalidConfig, "the playbook cannot be written: %v", err)
	}
	return nil
}

func schemaOf(t *table.Table) map[string]string {
	types := map[string]string{}
	for c, values := range t.Data.Columns() {
		name := t.Columns[c].Name
		switch id := values.DataType().ID(); {
		case arrow.IsInteger(id), arrow.IsFloating(id), arrow.IsDecimal(id):
			types[name] = "number"
		case id == arrow.BOOL:
			types[name] = "boolean"
		case id == arrow.DATE32, id == arrow.TIMESTAMP:
			types[name] = "date"
		default:
			types[name] = anyType
		}
	}
	return types
}
