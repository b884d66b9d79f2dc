package rowseal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/sandbox"
	"github.com/rowseal/rowseal/internal/table"
)

func (s *pythonStep) loadInputs(ctx context.Context) ([]sandbox.Input, error) {
	if len(s.request.Inputs) > maxInputs {
		return nil, fault.New(fault.InputTooLarge, "a step may have %d inputs", maxInputs).WithHint("Join the tables in SQL first.")
	}
	var loaded []sandbox.Input
	for _, given := range s.request.Inputs {
		if given.Name == "" || len(given.Name) > 128 || slices.ContainsFunc(s.inputs, func(in Input) bool { return in.Name == given.Name }) {
			return nil, fault.New(fault.InvalidArgument, "each input needs a short name of its own, and %.130q is not one", given.Name)
		}
		artifact, err := s.usable(ctx, given.Ref)
		if err != nil {
			return nil, err
		}
		if artifact.RowCount == nil {
			return nil, fault.New(fault.InvalidArgument, "%s is not a table", given.Ref).
				WithHint("An input is the result of a query, or of a step whose result is a dataframe.")
		}
		release, err := s.store.Lease(ctx, artifact.Ref, time.Now().Add(s.service.config.Python.Timeout+time.Hour))
		if s.leases = append(s.leases, release); err != nil {
			return nil, err
		}
		if err := cmp.Or(s.store.Load(ctx, artifact), s.admit(given.Name, artifact)); err != nil {
			return nil, err
		}
		loaded = append(loaded, sandbox.Input{Name: given.Name, Columns: artifact.Columns, Parquet: artifact.Content})
	}
	return loaded, nil
}

func (s *pythonStep) release() {
	for _, release := range s.leases {
		release()
	}
}

func sealed() *fault.Error {
	return fault.New(fault.InputChanged, "a step that is given inputs cannot query").
		WithHint("Start a new step with every table that it needs among its inputs, or with none.")
}

// reviewAhead keeps the last approval, since the script's next move is nearly always to run that query.
func (s *pythonStep) reviewAhead(ctx context.Context, sql string) (err error) {
	if len(s.request.Inputs) > 0 {
		return sealed()
	}
	if s.approved == nil || sql != s.approved.request.SQL {
		s.approved, err = s.review(ctx, SQLRequest{SQL: sql, Source: s.request.Source}, true)
	}
	return err
}

// broker takes a script's query through the whole SQL path.
func (s *pythonStep) broker(ctx context.Context, sql string) (_ *table.Table, err error) {
	defer func() {
		if failure := fault.From(err); failure != nil {
			s.refused = append(s.refused, evidence.Refused{SQL: sql, Code: failure.Code, Message: failure.Message})
		}
	}()
	if err := s.reviewAhead(ctx, sql); err != nil {
		return nil, err
	}
	s.reads = union(s.reads, readsOf(s.approved.view, s.approved.query)) // even an error may tell of the data
	artifact, rows, err := s.query(ctx, s.approved)
	if err != nil {
		return nil, err
	}
	artifact.ByScript = true
	if err := s.admit(fmt.Sprint("query", len(s.inputs)+1), artifact); err != nil {
		return nil, err
	}
	s.filled = make(chan error, 1)
	go func(done chan<- error) { done <- artifact.Fill(rows) }(s.filled)
	return rows, nil
}

// settleInputs waits for the last query's result, which is encoded while the script goes on.
func (s *pythonStep) settleInputs() error {
	if s.filled != nil {
		err, last := <-s.filled, len(s.inputs)-1
		if s.filled = nil; err != nil {
			return err
		}
		s.inputs[last].ContentHash, s.held = s.sources[last].ContentHash, s.held+s.sources[last].Size
	}
	if most := 2 * s.service.config.SQL.MaxResultMB; s.held > most<<20 {
		return fault.New(fault.OutputLimit, "the step's inputs and query results are over %d MB together", most).
			WithHint("Start a smaller step: filter and aggregate in SQL.")
	}
	return nil
}

// admit makes an artifact an input of the step. Truncation is refused, or else inherited.
func (s *pythonStep) admit(name string, artifact *evidence.Artifact) error {
	if artifact.Truncated && !s.request.AllowTruncated {
		return fault.New(fault.InputTruncated, "%s is partial: it was cut at a cap, and has %d rows", name, *artifact.RowCount).
			WithHint("Filter or aggregate in SQL until the result fits, or set allow_truncated to accept a partial answer.")
	}
	s.held += artifact.Size
	if err := s.settleInputs(); err != nil {
		return err
	}
	s.inputs = append(s.inputs, Input{Name: name, Ref: artifact.Ref, ContentHash: artifact.ContentHash})
	if s.sources = append(s.sources, artifact); *artifact.RowCount == 0 {
		s.warnings = append(s.warnings, fault.Warning{Code: "empty_input", Message: name + " has no rows"})
	}
	s.truncated = s.truncated || artifact.Truncated
	s.warnings, s.reads, s.metrics = union(s.warnings, artifact.Warnings), union(s.reads, artifact.Reads), union(s.metrics, artifact.MetricContext)
	return nil
}

func union[T comparable](have, more []T) []T {
	for _, item := range more {
		if !slices.Contains(have, item) {
			have = append(have, item)
		}
	}
	return have
}

// input reads one of the step's inputs back, or its only one for no name.
func (s *pythonStep) input(ctx context.Context, name string) (*table.Table, error) {
	i := slices.IndexFunc(s.inputs, func(in Input) bool { return in.Name == name || name == "" && len(s.inputs) == 1 })
	if i < 0 && name == "" {
		return nil, errors.New("the check must name one of the step's inputs")
	} else if i < 0 {
		return nil, fmt.Errorf("the step has no input called %q; its queries are called query1, query2 and so on", name)
	}
	return table.FromParquet(ctx, s.sources[i].Columns, s.sources[i].Content)
}
