package library

import (
	"context"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/playbook"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

var (
	listPlaybooks   = caller.NewAction("list_playbooks", caller.Looks)
	promotePlaybook = caller.NewAction("promote_playbook", caller.Acts)
	retirePlaybook  = caller.NewAction("retire_playbook", caller.Acts)
)

// List describes every version of every playbook.
func (l *Library) List(ctx context.Context, run *caller.Run) ([]api.Playbook, error) {
	return caller.Logged(ctx, run, listPlaybooks, nil, func(c *caller.Call) (all []api.Playbook, _ error) {
		for _, p := range playbook.Load(l.Folder) {
			described, err := describe(ctx, c, p)
			if err != nil {
				return nil, err
			}
			all = append(all, *described)
		}
		return all, nil
	})
}

func describe(ctx context.Context, c *caller.Call, p *playbook.Playbook) (*api.Playbook, error) {
	v, err := versionOf(ctx, c, p)
	if err != nil {
		return nil, err
	}
	uses, err := c.Store.Series(ctx, p.Key())
	if err != nil {
		return nil, err
	}
	return &api.Playbook{
		Name: p.Name, Version: p.Version, Description: p.Description, Usage: p.Usage(), Folder: p.Folder,
		Status: v.status, Reason: v.reason, ReviewedBy: p.ReviewedBy, Stale: staleMetrics(c, p),
		Uses: uses.Count, FailureRate: float64(uses.Failures) / float64(max(uses.Count, 1)), LastUsed: uses.Last,
	}, nil
}

// Promote drafts a playbook from a step that succeeded.
func (l *Library) Promote(ctx context.Context, run *caller.Run, ref, name, number string) (*api.Playbook, error) {
	arguments := map[string]string{"ref": ref, "name": name, "version": number}
	return caller.Logged(ctx, run, promotePlaybook, arguments, func(c *caller.Call) (*api.Playbook, error) {
		if err := run.RequireOperator(); err != nil {
			return nil, err
		}
		step, err := c.Usable(ctx, ref)
		if err != nil {
			return nil, err
		}
		if step.Kind != api.KindPython || step.Chart != nil || step.Playbook != nil || step.Truncated {
			return nil, fault.New(fault.InvalidArgument, "%s is not the result of a script on whole data", ref).
				WithHint("Promote the artifact_ref of a Python step.")
		}
		if l.Folder == "" {
			return nil, fault.New(fault.InvalidConfig, "no folder is set for playbooks")
		}
		if _, err := l.find(ctx, c, name, number); err == nil {
			return nil, fault.New(fault.InvalidArgument, "version %s of %s is there already", number, name).WithHint("Choose another name or version.")
		}
		if err := l.draft(ctx, c, step, name, number); err != nil {
			return nil, err
		}
		v, err := l.find(ctx, c, name, number)
		if err != nil {
			return nil, err
		}
		return describe(ctx, c, v.Playbook)
	})
}

func (l *Library) draft(ctx context.Context, c *caller.Call, step *evidence.Artifact, name, number string) error {
	if step.Files != nil {
		return fault.New(fault.InvalidArgument, "%s reads files, and a playbook takes only tables", step.Ref).
			WithHint("Have one step read the files into a table, and promote a step that takes that as an input.")
	}
	inputs, err := c.Store.GetAll(ctx, lists.Map(step.Inputs, func(input api.Input) string { return input.Ref }))
	if err != nil {
		return err
	}
	var all []playbook.Stored
	for _, a := range append([]*evidence.Artifact{step}, inputs...) {
		rows, err := c.Store.LoadRows(ctx, a)
		if err != nil {
			return err
		}
		all = append(all, playbook.Stored{Artifact: a, Table: rows})
	}
	_, err = playbook.Draft(l.Folder, name, number, all[0], all[1:])
	return err
}

// Retire ends a version for good.
func (l *Library) Retire(ctx context.Context, run *caller.Run, name, number string) (*api.Playbook, error) {
	return caller.Logged(ctx, run, retirePlaybook, api.PlaybookRequest{Name: name, Version: number}, func(c *caller.Call) (*api.Playbook, error) {
		if err := run.RequireOperator(); err != nil {
			return nil, err
		}
		v, err := l.find(ctx, c, name, number)
		if err != nil {
			return nil, err
		}
		isAnother := func(other *playbook.Playbook) bool { return other.Name == name && other.Version != v.Version }
		if number == "" && slices.ContainsFunc(playbook.Load(l.Folder), isAnother) {
			return nil, fault.New(fault.InvalidArgument, "%s has several versions", name).WithHint("Name the one to retire.")
		}
		if err := c.Mark(ctx, api.Mark{Subject: v.Key(), Kind: evidence.Retired}); err != nil {
			return nil, err
		}
		return describe(ctx, c, v.Playbook)
	})
}
