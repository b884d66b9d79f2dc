package script

import (
	"context"
	"fmt"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/query"
	"github.com/rowseal/rowseal/internal/table"
)

// broker takes a script's queries through the whole SQL path, and makes their results inputs of the step.
type broker struct {
	*derive.Derivation
	queries *query.Maker
	source  string
	// sealed says that the step was given inputs, and cannot query.
	sealed bool

	// approved caches the review of the script's last query, since its next move is nearly always to run it.
	approved *query.Reviewed
	refused  []api.RefusedQuery
	// encoding gives the outcome of writing the last result as Parquet, which goes on beside the script.
	encoding chan error
}

func (b *broker) review(ctx context.Context, sql string) (err error) {
	if b.sealed {
		return fault.New(fault.InputChanged, "a step that is given inputs cannot query").
			WithHint("Start a new step with every table that it needs among its inputs, or with none.")
	}
	if b.approved == nil || sql != b.approved.Asked() {
		b.approved, err = b.queries.Review(ctx, b.Run, query.Request{SQLRequest: api.SQLRequest{SQL: sql, Source: b.source}, ForScript: true})
	}
	return err
}

func (b *broker) query(ctx context.Context, sql string) (*table.Table, error) {
	rows, err := b.answer(ctx, sql)
	if failure := fault.From(err); failure != nil {
		b.refused = append(b.refused, api.RefusedQuery{SQL: sql, Code: failure.Code, Message: failure.Message})
	}
	return rows, err
}

func (b *broker) answer(ctx context.Context, sql string) (*table.Table, error) {
	if err := b.review(ctx, sql); err != nil {
		return nil, err
	}
	result, err := b.queries.Produce(ctx, b.Run, b.approved)
	if b.approved.Bases != nil {
		b.Try(b.approved.Reads())
	}
	if err != nil {
		return nil, err
	}
	if err := b.settle(); err != nil {
		return nil, err
	}
	if err := b.Admit(fmt.Sprint("query", len(b.Inputs)+1), result.Artifact); err != nil {
		return nil, err
	}
	encoding := make(chan error, 1)
	b.encoding = encoding
	go func() { encoding <- result.Fill(result.Rows) }()
	return result.Rows, nil
}

// settle waits until every input has its content and its hash.
func (b *broker) settle() error {
	if b.encoding == nil {
		return nil
	}
	err := <-b.encoding
	b.encoding = nil
	if err != nil {
		return err
	}
	return b.CheckSize(0)
}
