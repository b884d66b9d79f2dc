// Package rerun makes stored artifacts again from their records. [Makers.Replay] does so on the inputs
// that they had, and compares. [Renewal] does so on today's data, and stores the results.
package rerun

import (
	"cmp"
	"context"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/query"
	"github.com/rowseal/rowseal/internal/derive/replay"
	"github.com/rowseal/rowseal/internal/derive/script"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/playbook/library"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Makers make each kind of artifact again, under its maker's present grant.
type Makers struct {
	Queries *query.Maker
	Scripts *script.Maker
	Library *library.Library
}

// isMadeByItself is false of a report, and of a step's output.
func isMadeByItself(a *evidence.Artifact) bool {
	return a.Kind == api.KindQuery || a.Kind == api.KindPython
}

var replayArtifact = caller.NewAction("replay_artifact", caller.Acts)

// Replay replays a query or a step or, for a report, all of those behind it.
func (m Makers) Replay(ctx context.Context, run *caller.Run, ref string) (*replay.Verdict, error) {
	return caller.Logged(ctx, run, replayArtifact, caller.ByRef{Ref: ref}, func(c *caller.Call) (*replay.Verdict, error) {
		stored, err := c.Record(ctx, ref)
		if err != nil {
			return nil, err
		}
		if err := caller.RequireResult(stored); err != nil {
			return nil, err
		}
		parts, err := partsOf(ctx, c, stored)
		if err != nil {
			return nil, err
		}
		whole := &replay.Verdict{}
		for _, part := range parts {
			verdict, err := m.replayOne(ctx, c, part)
			if err != nil {
				return nil, err
			}
			placed := func(text string) string {
				if part.Ref == ref {
					return text
				}
				return part.Ref + ": " + text
			}
			whole.Differences = append(whole.Differences, lists.Map(verdict.Differences, placed)...)
			whole.Notes = append(whole.Notes, lists.Map(verdict.Notes, placed)...)
		}
		if stored.State == evidence.Retracted {
			whole.Notes = append(whole.Notes, "it has been retracted: "+stored.Reason)
		}
		return whole, nil
	})
}

func partsOf(ctx context.Context, c *caller.Call, stored *evidence.Artifact) ([]*evidence.Artifact, error) {
	if stored.Kind == api.KindReport {
		return c.Store.Ancestry(ctx, stored)
	}
	return c.Store.GetAll(ctx, []string{cmp.Or(stored.Step, stored.Ref)})
}

// replayOne uses the inputs that an artifact had, and stores nothing.
func (m Makers) replayOne(ctx context.Context, c *caller.Call, stored *evidence.Artifact) (none replay.Verdict, _ error) {
	if !isMadeByItself(stored) {
		return none, nil
	}
	if err := c.Store.Load(ctx, stored); err != nil {
		return none, err
	}
	inputs, err := inputsOf(ctx, c, stored)
	if err != nil {
		return none, err
	}
	if stored.Kind != api.KindQuery {
		return m.replayStep(ctx, c, stored, inputs)
	}
	again, err := m.replayQuery(ctx, c, stored, inputs)
	return again.Verdict, err
}

func inputsOf(ctx context.Context, c *caller.Call, stored *evidence.Artifact) (inputs []derive.Input, _ error) {
	for _, input := range stored.Inputs {
		a, err := c.Store.Get(ctx, input.Ref)
		if err != nil {
			return nil, err
		}
		if err := c.Store.Load(ctx, a); err != nil {
			return nil, err
		}
		inputs = append(inputs, derive.Input{Name: input.Name, Artifact: a})
	}
	return inputs, nil
}

// Renewal makes artifacts again on today's data, each once.
type Renewal struct {
	makers Makers
	call   *caller.Call
	// renewed gives the new ref for each old one.
	renewed map[string]string
	// AsOf, if it is set, takes the place of each recorded date.
	AsOf string
}

// Renewal begins one within a call. Each query and step is logged as a call of its own.
func (m Makers) Renewal(c *caller.Call) *Renewal {
	return &Renewal{makers: m, call: c, renewed: map[string]string{}}
}

// Renew makes an artifact again, with all that it came from, and returns the new ref.
func (r *Renewal) Renew(ctx context.Context, ref string) (string, error) {
	if r.renewed[ref] != "" {
		return r.renewed[ref], nil
	}
	stored, err := r.call.Store.Get(ctx, ref)
	if err != nil {
		return "", err
	}
	if !isMadeByItself(stored) {
		return r.renewOutput(ctx, stored)
	}
	var inputs []api.NamedRef
	for i := 0; stored.Sealed && i < len(stored.Inputs); i++ { // a script that was given none makes its queries itself
		renewed, err := r.Renew(ctx, stored.Inputs[i].Ref)
		if err != nil {
			return "", err
		}
		inputs = append(inputs, api.NamedRef{Name: stored.Inputs[i].Name, Ref: renewed})
	}
	call := r.call.On(cmp.Or(r.AsOf, stored.AsOf))
	if r.AsOf == "" || r.AsOf == stored.AsOf { // another date's result is no remaking of this one
		call.Caution = evidence.Remaking(r.call.Fault(ctx, stored))
	}
	renew := r.makers.renewStep
	if stored.Kind == api.KindQuery {
		renew = r.makers.renewQuery
	}
	product, err := renew(ctx, call, stored, inputs)
	if err != nil {
		failure := *fault.From(err)
		failure.Message = ref + " cannot be made again: " + failure.Message
		return "", &failure
	}
	r.renewed[ref] = product.Ref
	return product.Ref, nil
}

// renewOutput finds a file or a kept value among the outputs of its renewed step.
func (r *Renewal) renewOutput(ctx context.Context, stored *evidence.Artifact) (string, error) {
	ref, err := r.Renew(ctx, stored.Step)
	if err != nil {
		return "", err
	}
	step, err := r.call.Store.Get(ctx, ref)
	if err != nil {
		return "", err
	}
	outputs, err := r.call.Store.GetAll(ctx, lists.Map(step.Outputs, func(o api.Output) string { return o.Ref }))
	if err != nil {
		return "", err
	}
	for _, output := range outputs {
		if output.Kind == stored.Kind && output.Name == stored.Name {
			return output.Ref, nil
		}
	}
	return "", fault.New(fault.NotFound, "on today's data, the step behind %s no longer gives %s", stored.Ref, stored.Name)
}
