package affected

import (
	"context"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/query"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/report/cite"
)

// world makes again what was derived from the queries that differ, from one of their two results. Any other query keeps its stored result.
type world struct {
	*search
	choose func(*pair) *derive.Product
	// made has each artifact with its content, under its stored ref, and steps what each step has made.
	made  map[string]*evidence.Artifact
	steps map[string][]*evidence.Artifact
}

func (s *search) newWorld(choose func(*pair) *derive.Product) *world {
	return &world{search: s, choose: choose, made: map[string]*evidence.Artifact{}, steps: map[string][]*evidence.Artifact{}}
}

// source returns an artifact as a citation reads it.
func (w *world) source(ctx context.Context, ref string) (*cite.Source, error) {
	a, err := w.get(ctx, ref)
	if err != nil {
		return nil, err
	}
	return citable(ctx, a)
}

func citable(ctx context.Context, a *evidence.Artifact) (*cite.Source, error) {
	rows, err := a.Rows(ctx)
	return &cite.Source{Artifact: a, Table: rows, Lineage: []*evidence.Artifact{a}}, err
}

func (w *world) get(ctx context.Context, ref string) (*evidence.Artifact, error) {
	if w.made[ref] != nil {
		return w.made[ref], nil
	}
	stored, err := w.Store.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	a, err := w.remake(ctx, stored)
	if err != nil {
		return nil, err
	}
	a.Ref, a.SQL = stored.Ref, stored.SQL // a script knows its query's result by the SQL that it sends
	w.made[ref] = a
	return a, nil
}

func (w *world) remake(ctx context.Context, stored *evidence.Artifact) (*evidence.Artifact, error) {
	if runs := w.runs[stored.Ref]; runs != nil {
		return evidence.NewTable(evidence.Ref{}, api.KindQuery, w.choose(runs).Rows)
	}
	lineage, err := w.Store.Ancestry(ctx, stored)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(lineage, func(a *evidence.Artifact) bool { return w.runs[a.Ref] != nil }) {
		return stored, w.Store.Load(ctx, stored)
	}
	if stored.Step != "" {
		return w.output(ctx, stored)
	}
	var inputs []derive.Input
	for _, input := range stored.Inputs {
		a, err := w.get(ctx, input.Ref)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, derive.Input{Name: input.Name, Artifact: a})
	}
	if stored.Kind == api.KindQuery {
		return w.query(ctx, stored, inputs)
	}
	made, err := w.makers.Scripts.Repeat(ctx, w.Call, stored, inputs)
	if err != nil {
		return nil, err
	}
	if made[0].Error != nil {
		return nil, made[0].Error
	}
	w.steps[stored.Ref] = made
	return made[0], nil
}

func (w *world) query(ctx context.Context, stored *evidence.Artifact, inputs []derive.Input) (*evidence.Artifact, error) {
	q, err := w.makers.Queries.ReviewOver(ctx, w.On(stored.AsOf), query.Request{SQLRequest: api.SQLRequest{SQL: stored.SQL}}, inputs)
	if err != nil {
		return nil, err
	}
	q.Replayed = true
	result, err := w.makers.Queries.Produce(ctx, w.Run, q)
	if err != nil {
		return nil, err
	}
	return result.Artifact, result.Fill(result.Rows)
}

// output finds a kept value or a file among those of its step.
func (w *world) output(ctx context.Context, stored *evidence.Artifact) (*evidence.Artifact, error) {
	if _, err := w.get(ctx, stored.Step); err != nil {
		return nil, err
	}
	for _, a := range w.steps[stored.Step] {
		if a.Kind == stored.Kind && a.Name == stored.Name {
			return a, nil
		}
	}
	return nil, fault.New(fault.NotFound, "its script no longer gives %s", stored.Name)
}
