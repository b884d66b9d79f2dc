package rowseal

import (
	"context"

	"github.com/rowseal/rowseal/internal/playbook"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// PlaybookList is every version of every playbook.
type PlaybookList struct {
	Playbooks []Playbook `json:"playbooks"`
}

// PlaybookTests names the tests that a version of a playbook Passed, which are all of them.
type PlaybookTests struct {
	Name    string   `json:"name"`
	Version string   `json:"version"`
	Passed  []string `json:"passed"`
}

// RunPlaybook runs a playbook as a Python step, if it has been reviewed, passes its tests, and has
// the code that its version first had.
func (r *Run) RunPlaybook(ctx context.Context, request PlaybookRequest) (*StepResult, error) {
	made, err := r.service.makers.Library.Run(ctx, r.run, request)
	if err != nil {
		return nil, err
	}
	return r.stepResultOf(made), nil
}

// ListPlaybooks describes the playbooks, and how they have fared.
func (r *Run) ListPlaybooks(ctx context.Context) (*PlaybookList, error) {
	all, err := r.service.makers.Library.List(ctx, r.run)
	if err != nil {
		return nil, err
	}
	return &PlaybookList{Playbooks: all}, nil
}

// TestPlaybook runs a playbook's tests, and returns the code check_failed with those that fail. It is for the operator.
func (r *Run) TestPlaybook(ctx context.Context, name, version string) (*PlaybookTests, error) {
	p, err := r.service.makers.Library.Test(ctx, r.run, name, version)
	if err != nil {
		return nil, err
	}
	return &PlaybookTests{Name: p.Name, Version: p.Version, Passed: lists.Map(p.Tests, func(t playbook.Test) string { return t.Name })}, nil
}

// PromotePlaybook drafts a playbook from a step that succeeded, in [Config.Playbooks]. Its test holds
// copies of the step's inputs. It is for the operator.
func (r *Run) PromotePlaybook(ctx context.Context, ref, name, version string) (*Playbook, error) {
	return r.service.makers.Library.Promote(ctx, r.run, ref, name, version)
}

// RetirePlaybook ends a version for good. Its results stay, and can be replayed. It is for the operator.
func (r *Run) RetirePlaybook(ctx context.Context, name, version string) (*Playbook, error) {
	return r.service.makers.Library.Retire(ctx, r.run, name, version)
}
