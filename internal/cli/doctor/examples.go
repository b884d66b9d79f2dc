package doctor

import (
	"context"
	"fmt"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/query"
)

// checkExamples runs each example as the operator, and stores nothing.
func (d *Doctor) checkExamples(ctx context.Context) {
	for _, example := range d.Catalog.Rules().Examples {
		check := fmt.Sprintf("example %q", example.Question)
		result, err := d.tryExample(ctx, example)
		if err != nil {
			d.failed(check, err)
			continue
		}
		d.note(check, api.FindingOK, fmt.Sprintf("rows: %d", result.Rows.Len()), "")
		for _, warning := range result.Warnings {
			d.note(check, api.FindingWarning, warning.Message, warning.Hint)
		}
	}
}

// tryExample uses the first source that approves an example which names none.
func (d *Doctor) tryExample(ctx context.Context, example api.Example) (*derive.Product, error) {
	run := d.NewRun(caller.Options{Source: example.Source})
	var refusal error = fault.New(fault.InvalidConfig, "there is no source to run it on")
	for i, source := range run.Sources() {
		q, err := d.Queries.Review(ctx, run, query.Request{SQLRequest: api.SQLRequest{SQL: example.SQL, Source: source.Name}})
		if err == nil {
			return d.Queries.Produce(ctx, run, q)
		}
		if i == 0 || fault.From(refusal).Code == fault.TableNotAllowed {
			refusal = err
		}
	}
	return nil, refusal
}
