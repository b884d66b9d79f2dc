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

func (m Makers) replayStep(ctx context.Context, c *caller.Call, stored *evidence.Artifact, inputs []derive.Input) (replay.Verdict, error) {
	again, err := m.Scripts.Repeat(ctx, c, stored, inputs)
	if err != nil {
		return replay.Verdict{}, err
	}
	return replay.Step(&stored.Record, &again[0].Record), nil
}

// renewStep goes through the tool that made the step.
func (m Makers) renewStep(ctx context.Context, c *caller.Call, stored *evidence.Artifact, inputs []api.NamedRef) (*derive.Product, error) {
	maker := c.OnBehalfOf(stored.Principal)
	source, err := sourceOfStep(ctx, c, stored)
	if err != nil {
		return nil, err
	}
	switch {
	case stored.Chart != nil:
		return m.renewChart(ctx, maker, stored, inputs[0].Ref)
	case stored.Playbook != nil:
		version := m.Library.VersionToRenew(stored.Playbook.Name, stored.Playbook.Version)
		request := api.PlaybookRequest{Name: stored.Playbook.Name, Version: version, Inputs: inputs, Source: source}
		if err := json.Unmarshal(stored.Playbook.Parameters, &request.Parameters); err != nil {
			return nil, err
		}
		return m.Library.Run(ctx, maker, request)
	}
	request := api.PythonRequest{Code: stored.Code, Seed: *stored.Seed, AllowTruncated: stored.Truncated, Inputs: inputs, Files: stored.FilePatterns, Source: source}
	if stored.Expect != nil {
		if err := json.Unmarshal(stored.Expect, &request.Expect); err != nil {
			return nil, err
		}
	}
	return m.Scripts.Run(ctx, maker, request)
}

func (m Makers) renewChart(ctx context.Context, maker *caller.Run, stored *evidence.Artifact, data string) (*derive.Product, error) {
	var request api.ChartRequest
	if err := json.Unmarshal(stored.Chart, &request); err != nil {
		return nil, err
	}
	request.Ref = data
	drawn, err := m.Scripts.Chart(ctx, maker, request)
	if err != nil {
		return nil, err
	}
	return drawn.Product, nil
}

// sourceOfStep is that of its queries, or else of its files. It is empty for a step that had neither.
func sourceOfStep(ctx context.Context, c *caller.Call, stored *evidence.Artifact) (string, error) {
	var ref string
	switch {
	case !stored.Sealed && len(stored.Inputs) > 0:
		ref = stored.Inputs[0].Ref
	case len(stored.Files) > 0:
		ref = stored.Files[0].Ref
	default:
		return "", nil
	}
	first, err := c.Store.Get(ctx, ref)
	if err != nil {
		return "", err
	}
	return c.SourceOf(first)
}
