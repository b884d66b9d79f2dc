package rowseal

import (
	"context"
	"encoding/json"
	"time"

	"github.com/rowseal/rowseal/internal/playbook"
	"github.com/rowseal/rowseal/internal/playbook/library"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// PlaybookRequest chooses a playbook. docs/playbooks.md describes those that are built in.
type PlaybookRequest struct {
	Name string `json:"name"`
	// Version defaults to the highest that is in use.
	Version    string                     `json:"version,omitempty"`
	Parameters map[string]json.RawMessage `json:"parameters,omitempty"`
	Inputs     []NamedRef                 `json:"inputs,omitempty"`
	// Source is the source of the playbook's queries, where there are several.
	Source string `json:"source,omitempty"`
}

// Playbook describes one version of a playbook.
type Playbook struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	// Usage says in a line which inputs and parameters it takes.
	Usage string `json:"usage"`
	// Status is [PlaybookReady] or one of the constants beside it. Reason says why it is not ready.
	Status     string `json:"status"`
	Reason     string `json:"status_reason,omitempty"`
	ReviewedBy string `json:"reviewed_by,omitempty"`
	// Folder is empty for one that is built in.
	Folder      string    `json:"folder,omitempty"`
	Uses        int       `json:"uses"`
	FailureRate float64   `json:"failure_rate"`
	LastUsed    time.Time `json:"last_used,omitzero"`
	// Stale has a sentence for each of its metrics that has another version now.
	Stale []string `json:"stale,omitempty"`
}

// The statuses of a [Playbook]. Only one that is ready may run.
const (
	PlaybookReady   = "ready"
	PlaybookDraft   = "draft"
	PlaybookFailing = "failing"
	PlaybookChanged = "changed"
	PlaybookBroken  = "broken"
	PlaybookRetired = "retired"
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
	made, err := r.service.makers.Library.Run(ctx, r.run, library.Request{
		Name: request.Name, Version: request.Version, Parameters: request.Parameters, Inputs: namedRefs(request.Inputs), Source: request.Source,
	})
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
	return &PlaybookList{Playbooks: lists.Map(all, func(d library.Description) Playbook { return Playbook(d) })}, nil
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
	drafted, err := r.service.makers.Library.Promote(ctx, r.run, ref, name, version)
	return (*Playbook)(drafted), err
}

// RetirePlaybook ends a version for good. Its results stay, and can be replayed. It is for the operator.
func (r *Run) RetirePlaybook(ctx context.Context, name, version string) (*Playbook, error) {
	retired, err := r.service.makers.Library.Retire(ctx, r.run, name, version)
	return (*Playbook)(retired), err
}
