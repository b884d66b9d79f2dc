package rerun

import (
	"context"
	"encoding/json"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/replay"
	"github.com/rowseal/rowseal/internal/evidence"
)

type stepRecipe struct {
	Makers
	stored *evidence.Artifact
}

func (r stepRecipe) replay(ctx context.Context, c *caller.Call, inputs []derive.Input) (replay.Verdict, error) {
	again, err := r.Scripts.Repeat(ctx, c.Run, r.stored, inputs)
	if err != nil {
		return replay.Verdict{}, err
	}
	return replay.Step(&r.stored.Record, again), nil
}

// renew goes through the tool that made the step.
func (r stepRecipe) renew(ctx context.Context, c *caller.Call, inputs []api.NamedRef) (*derive.Product, error) {
	stored, maker := r.stored, c.OnBehalfOf(r.stored.Principal)
	source, err := r.sourceOfQueries(ctx, c)
	if err != nil {
		return nil, err
	}
	switch {
	case stored.Chart != nil:
		return r.renewChart(ctx, maker, inputs[0].Ref)
	case stored.Playbook != nil:
		version := r.Library.VersionToRenew(stored.Playbook.Name, stored.Playbook.Version)
		request := api.PlaybookRequest{Name: stored.Playbook.Name, Version: version, Inputs: inputs, Source: source}
		if err := json.Unmarshal(stored.Playbook.Parameters, &request.Parameters); err != nil {
			return nil, err
		}
		return r.Library.Run(ctx, maker, request)
	}
	request := api.PythonRequest{Code: stored.Code, Seed: *stored.Seed, AllowTruncated: stored.Truncated, Inputs: inputs, Source: source}
	if stored.Expect != nil {
		if err := json.Unmarshal(stored.Expect, &request.Expect); err != nil {
			return nil, err
		}
	}
	return r.Scripts.Run(ctx, maker, request)
}

func (r stepRecipe) renewChart(ctx context.Context, maker *caller.Run, data string) (*derive.Product, error) {
	var request api.ChartRequest
	if err := json.Unmarshal(r.stored.Chart, &request); err != nil {
		return nil, err
	}
	request.Ref = data
	drawn, err := r.Scripts.Chart(ctx, maker, request)
	if err != nil {
		return nil, err
	}
	return drawn.Product, nil
}

// sourceOfQueries is empty for a step that made none.
func (r stepRecipe) sourceOfQueries(ctx context.Context, c *caller.Call) (string, error) {
	if r.stored.Sealed || len(r.stored.Inputs) == 0 {
		return "", nil
	}
	first, err := c.Store.Get(ctx, r.stored.Inputs[0].Ref)
	if err != nil {
		return "", err
	}
	return c.SourceOf(first)
}
