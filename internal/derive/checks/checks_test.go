package checks

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/table"
)

func TestEachCheckPassesAndFails(t *testing.T) {
	column := func(kind arrow.DataType, values string) arrow.Array {
		built, _, err := array.FromJSON(memory.DefaultAllocator, kind, strings.NewReader(values))
		if err != nil {
			t.Fatal(err)
		}
		return built
	}
	sales := table.New([]table.Column{{Name: "shop", Type: "VARCHAR"}, {Name: "amount", Type: "DOUBLE"}, {Name: "day", Type: "DATE"}}, []arrow.Array{
		column(arrow.BinaryTypes.String, `["a", "a", "b"]`), column(arrow.PrimitiveTypes.Float64, `[10, -5, 25]`),
		column(arrow.PrimitiveTypes.Date32, `["2025-01-01", "2025-02-01", "2025-03-31"]`),
	})
	input := func(string) (*table.Table, error) { return sales, nil } //nolint:unparam // the subject's field has this type
	frame := &Subject{Type: "dataframe", Table: sales, Input: input}
	number := func(text string) *Subject {
		return &Subject{Type: "number", Value: json.RawMessage(text), Input: input}
	}
	for _, c := range []struct {
		subject     *Subject
		check, want string
	}{
		{number("30"), `"total", "input_column": "amount"`, "<nil>"},
		{number("31"), `"total", "input_column": "amount"`, "check_failed: total"},
		{number("31"), `"total", "input_column": "amount", "tolerance": 2`, "<nil>"},
		{number(`"NaN"`), `"range", "max": 1`, "check_failed: range"},
		{frame, `"range", "column": "amount", "min": -5, "max": 25`, "<nil>"},
		{frame, `"range", "column": "amount", "min": 0`, "amount has -5"},
		{frame, `"range", "column": "gone", "min": 0`, `no column "gone"`},
		{frame, `"rows", "min": 3, "max": 3`, "<nil>"},
		{frame, `"rows", "max": 2`, "check_failed: rows"},
		{frame, `"unique", "columns": ["shop", "day"]`, "<nil>"},
		{frame, `"unique", "columns": ["shop"]`, "check_failed: unique"},
		{frame, `"window", "column": "day", "to": "2025-03-31"`, "<nil>"},
		{frame, `"window", "column": "day", "from": "2025-01-02"`, "check_failed: window"},
		{frame, `"columns", "types": {"shop": "string", "amount": "number"}`, "<nil>"},
		{frame, `"columns", "types": {"shop": "number"}`, "check_failed: columns"},
		{frame, `"type", "is": "number"`, "check_failed: type"},
		{frame, `"range", "column": "amount"`, "invalid_argument: check 1, range, needs min or max"},
		{frame, `"sum"`, "invalid_argument: there is no check"},
	} {
		var checks []api.Check
		if err := json.Unmarshal([]byte(`[{"check": `+c.check+`}]`), &checks); err != nil {
			t.Fatal(err)
		}
		err := Validate(checks)
		if err == nil {
			err = Run(checks, c.subject)
		}
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %s", c.check, err, c.want)
		}
	}
}
