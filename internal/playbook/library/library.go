// Package library keeps the playbooks: which versions may run, their tests, and their runs. Start with [Library.Run].
package library

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/script"
	"github.com/rowseal/rowseal/internal/playbook"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Library is the playbooks that are built in, and those in Folder.
type Library struct {
	Folder  string
	Scripts *script.Maker
}

var runPlaybook = caller.NewAction("run_playbook", caller.Acts)

// Run runs a playbook as a Python step, if it is [Ready] and passes its tests.
func (l *Library) Run(ctx context.Context, run *caller.Run, request api.PlaybookRequest) (*derive.Product, error) {
	return caller.Logged(ctx, run, runPlaybook, request, func(c *caller.Call) (*derive.Product, error) {
		v, err := l.find(ctx, c, request.Name, request.Version)
		if err != nil {
			return nil, err
		}
		if v.status != api.PlaybookReady {
			return nil, v.refusal(v.reason)
		}
		origin := script.Origin{Playbook: v.Playbook}
		origin.Parameters, err = v.Bind(request.Parameters)
		if err != nil {
			return nil, err
		}
		inputs := slices.SortedFunc(slices.Values(request.Inputs), func(a, b api.NamedRef) int { return cmp.Compare(a.Name, b.Name) })
		names := lists.Map(inputs, func(input api.NamedRef) string { return input.Name })
		if !slices.Equal(names, slices.Sorted(maps.Keys(v.Inputs))) {
			return nil, v.Misused("it needs just the inputs that it names")
		}
		if err := l.requirePassed(ctx, c, v); err != nil {
			return nil, err
		}
		for _, stale := range staleMetrics(c, v.Playbook) {
			origin.Warnings = append(origin.Warnings, fault.Warning{Code: "stale_playbook", Message: stale})
		}
		return l.Scripts.Step(ctx, c, api.PythonRequest{Code: v.Code, Seed: v.Seed, Expect: v.Checks(), Inputs: inputs, Source: request.Source}, origin)
	})
}

// VersionToRenew is the version of a playbook that makes a step again: the same, unless a release has replaced it.
func (l *Library) VersionToRenew(name, used string) string {
	builtIn := ""
	for _, p := range playbook.Load(l.Folder) {
		if p.Name == name && p.Version == used {
			return used
		}
		if p.Name == name && p.Folder == "" {
			builtIn = p.Version
		}
	}
	return cmp.Or(builtIn, used)
}

// find returns a version, or else the highest that is ready, or else the highest.
func (l *Library) find(ctx context.Context, c *caller.Call, name, number string) (highest *version, _ error) {
	all := playbook.Load(l.Folder)
	for _, p := range slices.Backward(all) {
		if p.Name != name || number != "" && p.Version != number {
			continue
		}
		v, err := versionOf(ctx, c, p)
		if err != nil || v.status == api.PlaybookReady {
			return v, err
		}
		highest = cmp.Or(highest, v)
	}
	if highest == nil {
		known := lists.Map(all, func(p *playbook.Playbook) string { return p.Name + " " + p.Version })
		return nil, fault.New(fault.InvalidArgument, "there is no playbook %.200q", strings.TrimSpace(name+" "+number)).WithChoices("There are", known)
	}
	return highest, nil
}

func staleMetrics(c *caller.Call, p *playbook.Playbook) (stale []string) {
	for _, id := range slices.Sorted(maps.Keys(p.Metrics)) {
		current := c.Catalog.Rules().Metrics[id].Version
		if current != p.Metrics[id] {
			const sentence = "%s was reviewed for version %s of the metric %s, which is now %s"
			stale = append(stale, fmt.Sprintf(sentence, p.Name, p.Metrics[id], id, cmp.Or(current, "not defined")))
		}
	}
	return stale
}
