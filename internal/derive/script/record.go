package script

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sandbox"
)

// commit stores a step's result, its outputs and its queries' results, all or none.
func (s *step) commit(ctx context.Context, outcome *sandbox.Outcome) (*derive.Product, error) {
	made, err := artifactsOf(s.NextRef("py"), outcome)
	if err != nil {
		return nil, err
	}
	result := made[0]
	if err := s.describe(result); err != nil {
		return nil, err
	}
	result.Warnings = append(result.Warnings, outcome.Warnings...)
	if result.Playbook == nil && result.Chart == nil { // whose names are not the caller's
		for _, a := range made {
			a.Warnings = append(a.Warnings, s.maker.Queries.MisnamedValues(ctx, s.Run, s.Inputs, a)...)
		}
	}
	fault.PutDoubtsFirst(result.Warnings)
	for _, output := range made[1:] {
		derive.Inherit(output, result)
	}
	if !s.isSealed() {
		queries := lists.Map(s.Inputs, func(input derive.Input) *evidence.Artifact { return input.Artifact })
		made = append(queries, made...)
	}
	return &derive.Product{Artifact: result, Rows: outcome.Result.Table}, s.Keep(ctx, slices.Concat(s.files, made)...)
}

// describe writes what a step was asked to do, and from what, whether or not it succeeded.
func (s *step) describe(a *evidence.Artifact) (err error) {
	a.Code, a.CodeHash = s.request.Code, evidence.Hash([]byte(s.request.Code))
	a.Seed, a.Skills = &s.request.Seed, skillHashes(s.skills)
	a.Repairs, a.Attempt = s.attempt.first, s.attempt.earlier+1
	a.Sealed, a.Refused = s.isSealed(), s.broker.refused
	a.Chart, a.Warnings = s.origin.Chart, append(a.Warnings, s.origin.Warnings...)
	if p := s.origin.Playbook; p != nil {
		a.Playbook = &api.PlaybookUse{Name: p.Name, Version: p.Version, Parameters: s.origin.Parameters}
	}
	a.Inputs = []api.Input{}
	s.Describe(a)
	s.describeFiles(a)
	if len(s.request.Expect) > 0 {
		a.Expect, err = json.Marshal(s.request.Expect)
		if err != nil {
			return err
		}
	}
	a.Limits, err = json.Marshal(s.maker.Limits)
	return err
}

func skillHashes(skills []sandbox.Skill) map[string]string {
	hashes := map[string]string{}
	for _, skill := range skills {
		hashes[skill.File] = evidence.Hash([]byte(skill.Code))
	}
	return hashes
}

// artifactsOf returns a step's result, and then its outputs.
func artifactsOf(ref evidence.Ref, outcome *sandbox.Outcome) ([]*evidence.Artifact, error) {
	result, err := resultArtifact(ref, api.KindPython, outcome.Result, outcome.Files)
	if err != nil {
		return nil, err
	}
	result.Environment, result.Usage = &outcome.Environment, &outcome.Usage
	result.Stdout, result.Models = outcome.Stdout, outcome.Models
	result.Outputs = []api.Output{}
	all := []*evidence.Artifact{result}
	addOutput := func(name string, a *evidence.Artifact) {
		a.Name, a.Step = name, result.Ref
		result.Outputs = append(result.Outputs, api.Output{Name: name, Ref: a.Ref, MediaType: a.MediaType, ContentHash: a.ContentHash})
		all = append(all, a)
	}
	outputRef := func(kind string, i int) evidence.Ref {
		return evidence.Ref{Run: ref.Run, Name: fmt.Sprintf("%s-%s%d", ref.Name, kind, i+1)}
	}
	for i, file := range outcome.Files {
		addOutput(file.Name, evidence.New(outputRef(api.KindFile, i), api.KindFile, file.MediaType, file.Data))
	}
	for i, kept := range outcome.Kept {
		a, err := resultArtifact(outputRef(api.KindKept, i), api.KindKept, kept.Result, outcome.Files)
		if err != nil {
			return nil, err
		}
		addOutput(kept.Name, a)
	}
	return all, nil
}

func resultArtifact(ref evidence.Ref, kind string, result sandbox.Result, files []sandbox.File) (a *evidence.Artifact, err error) {
	switch result.Type {
	case api.ResultDataFrame:
		a, err = evidence.NewTable(ref, kind, result.Table)
		if err != nil {
			return nil, err
		}
	case api.ResultPlot:
		a = evidence.New(ref, kind, files[result.Picture].MediaType, files[result.Picture].Data)
	default:
		a = evidence.New(ref, kind, "application/json", result.Value)
	}
	a.ResultType = result.Type
	return a, nil
}
