package library

import (
	"context"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/playbook"
)

const failsTests = "it fails its tests, as `rowseal playbook test` shows"

// version is a playbook with what the store knows of it.
type version struct {
	*playbook.Playbook
	// reason says why the status is not Ready.
	status, reason string
	// passed says that this code has passed these tests.
	passed bool
}

// versionOf gives a playbook's status, short of running its tests.
func versionOf(ctx context.Context, c *caller.Call, p *playbook.Playbook) (*version, error) {
	_, retired, err := c.Store.Marked(ctx, p.Key(), evidence.Retired)
	if err != nil {
		return nil, err
	}
	firstCode, pinned, err := c.Store.Marked(ctx, p.Key(), evidence.Pinned)
	if err != nil {
		return nil, err
	}
	_, failed, err := c.Store.Marked(ctx, p.Trial(false), evidence.Pinned)
	if err != nil {
		return nil, err
	}
	_, passed, err := c.Store.Marked(ctx, p.Trial(true), evidence.Pinned)
	if err != nil {
		return nil, err
	}
	v := &version{Playbook: p, status: api.PlaybookReady, passed: passed}
	switch {
	case p.Problem != nil:
		v.status, v.reason = api.PlaybookBroken, p.Problem.Error()
	case retired:
		v.status, v.reason = api.PlaybookRetired, "it has been retired"
	case pinned && firstCode != evidence.Hash([]byte(p.Code)):
		v.status, v.reason = api.PlaybookChanged, "its code has changed since this version was first used; put it back, or give it a new version"
	case !p.Reviewed():
		v.status, v.reason = api.PlaybookDraft, "nobody has reviewed it; whoever does puts their name in reviewed_by"
	case failed && !passed:
		v.status, v.reason = api.PlaybookFailing, failsTests
	}
	return v, nil
}

func (v *version) refusal(why string) *fault.Error {
	return fault.New(fault.Forbidden, "version %s of the playbook %s may not run: %s", v.Version, v.Name, why).
		WithHint("Use another playbook, or write the analysis as a script. `rowseal playbook list` shows which can run.")
}
