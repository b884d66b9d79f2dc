package library

import (
	"context"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/replay"
	"github.com/rowseal/rowseal/internal/derive/script"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/playbook"
	"github.com/rowseal/rowseal/internal/sandbox"
)

var testPlaybook = caller.NewAction("test_playbook", caller.Acts)

// Test runs a playbook's tests, and returns it if they all pass.
func (l *Library) Test(ctx context.Context, run *caller.Run, name, number string) (*playbook.Playbook, error) {
	return caller.Logged(ctx, run, testPlaybook, api.PlaybookRequest{Name: name, Version: number}, func(c *caller.Call) (*playbook.Playbook, error) {
		if err := run.RequireOperator(); err != nil {
			return nil, err
		}
		v, err := l.find(ctx, c, name, number)
		if err != nil {
			return nil, err
		}
		if v.status == api.PlaybookBroken || v.status == api.PlaybookChanged {
			return nil, v.refusal(v.reason)
		}
		problems, err := l.try(ctx, c, v)
		if err != nil {
			return nil, err
		}
		if problems != nil {
			return nil, fault.New(fault.CheckFailed, "%d of %d tests failed:\n  %s", len(problems), len(v.Tests), strings.Join(problems, "\n  "))
		}
		return v.Playbook, nil
	})
}

// requirePassed runs the tests, unless that has been done. It does not say how they fail, since their data may not be the caller's to see.
func (l *Library) requirePassed(ctx context.Context, c *caller.Call, v *version) error {
	if v.passed {
		return nil
	}
	problems, err := l.try(ctx, c, v)
	if err != nil {
		return err
	}
	if problems != nil {
		return v.refusal(failsTests)
	}
	return nil
}

// try runs the tests, and has the store remember the outcome.
func (l *Library) try(ctx context.Context, c *caller.Call, v *version) (problems []string, _ error) {
	var outage error
	runner := func(ctx context.Context, job *sandbox.Job, answers []replay.Answer) (*sandbox.Outcome, error) {
		outcome, err := l.Scripts.Rehearse(ctx, c.Run, job, answers)
		if script.IsOutage(ctx, err) {
			outage = err
		}
		return outcome, err
	}
	for _, test := range v.Tests {
		problem := v.Try(ctx, test, runner)
		if outage != nil {
			return nil, outage
		}
		if problem != "" {
			problems = append(problems, test.Name+": "+problem)
		}
	}
	if problems != nil {
		_, err := c.Store.Pin(ctx, v.Trial(false), "")
		return problems, err
	}
	if !v.Reviewed() {
		return nil, nil
	}
	return nil, bindCode(ctx, c, v)
}

// bindCode ties a version that has been reviewed, and has passed its tests, to its code.
func bindCode(ctx context.Context, c *caller.Call, v *version) error {
	hash := evidence.Hash([]byte(v.Code))
	first, err := c.Store.Pin(ctx, v.Key(), hash)
	if err != nil {
		return err
	}
	if first != hash {
		return v.refusal("other code has just taken this version")
	}
	_, err = c.Store.Pin(ctx, v.Trial(true), "")
	return err
}
