package curate

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/query"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/knowledge/proposal"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Tested is the outcome of holding one piece of knowledge against the data.
type Tested struct {
	api.Misfit
	// Failure is set if it cannot be used, or has not given its pinned value. Doubts are what else the data has against it.
	Failure *fault.Error `json:"failure,omitempty"`
	Doubts  []string     `json:"doubts,omitempty"`
	// Grant is the one that it was tested under, and Version that of its proposal.
	Grant   proposal.Grant `json:"grant"`
	Version string         `json:"version,omitempty"`
}

// TestAll tests every convention, metric and example of the configuration as the operator, and each approved proposal under the grant that it was tried under.
func TestAll(ctx context.Context, host *caller.Host, queries *query.Maker) (all []Tested, _ error) {
	if err := host.CatchUp(ctx); err != nil {
		return nil, err
	}
	run, rules := host.NewRun(caller.Options{}), host.Catalog.Rules()
	configured := func(kind, name, source string, try func(*trial, *catalog.Source) error) {
		t := &trial{Run: run, queries: queries, Offer: proposal.Offer{Kind: kind, Name: name}, source: source}
		all = append(all, t.tested(t.onFirstSource(func(s *catalog.Source) error { return try(t, s) })))
	}
	for _, name := range slices.Sorted(maps.Keys(rules.Conventions)) {
		c := rules.Conventions[name]
		configured(api.ProposedConvention, name, c.Source, func(t *trial, s *catalog.Source) error { return t.convention(ctx, s, c) })
	}
	for _, id := range slices.Sorted(maps.Keys(rules.Metrics)) {
		m := rules.Metrics[id]
		configured("metric", id, m.Source, func(t *trial, s *catalog.Source) error { return t.metric(ctx, s, id, m) })
	}
	for _, e := range rules.Examples {
		configured(api.ProposedExample, e.Question, e.Source, func(t *trial, s *catalog.Source) error { return t.example(ctx, s, e) })
	}
	for _, p := range run.Proposals() {
		if isInForce(run, p) && p.Kind != api.ProposedTerm {
			all = append(all, testApproved(ctx, run, queries, p))
		}
	}
	return all, ctx.Err()
}

func testApproved(ctx context.Context, run *caller.Run, queries *query.Maker, p *proposal.Proposal) Tested {
	if g := p.Trial.Grant; !g.IsWhole() {
		run = run.As("\x00proposer", &evidence.Visitor{Role: g.Role, Attributes: g.Attributes})
	}
	t := &trial{Run: run, queries: queries, Offer: p.Offer, source: run.SourceFor(p).Name}
	var err error = fault.New(fault.InvalidConfig, "the role %s, under which it was tried, has gone", p.Trial.Grant.Role)
	if run.Catalog.Admit(run.Grantee()) == nil {
		err = t.try(ctx, p.Value, p.Events[0].Reason)
	}
	tested := t.tested(err)
	tested.Proposal, tested.Version = p.ID, p.Version()
	return tested
}

func (t *trial) tested(err error) Tested {
	tested := Tested{Misfit: api.Misfit{Kind: t.Kind, Name: t.Offer.Name, Detail: t.Outcome}, Failure: fault.From(err), Doubts: t.doubts, Grant: t.Run.Grant()}
	if err != nil {
		tested.Detail = tested.Failure.Message
	} else if t.doubts != nil {
		tested.Detail = strings.Join(t.doubts, "; ")
	}
	return tested
}

// lastTest is what the store keeps for the curators.
type lastTest struct {
	Time    time.Time
	Misfits []Tested
}

// keyOf changes with the configuration's knowledge, so that an edit is tested at once.
func keyOf(run *caller.Run) string {
	rules := run.Catalog.Rules()
	ids := lists.MapValues(run.Catalog.Sources, func(s *catalog.Source) string { return s.ID })
	return "misfits " + evidence.Hash(jsontext.Of([]any{ids, rules.Conventions, rules.Metrics, rules.Examples, rules.Datasets}))
}

func lastTestOf(ctx context.Context, run *caller.Run) (last lastTest, _ error) {
	store, err := run.Store.Get(ctx)
	if err != nil {
		return last, err
	}
	text, err := store.State(ctx, keyOf(run))
	if err != nil || text == "" {
		return last, err
	}
	return last, json.Unmarshal([]byte(text), &last)
}

// Remember keeps what a test has found, for the curators' page.
func Remember(ctx context.Context, host *caller.Host, all []Tested) ([]api.Misfit, error) {
	store, err := host.Store.Get(ctx)
	if err != nil {
		return nil, err
	}
	last := lastTest{Time: evidence.Now(), Misfits: lists.Filter(all, func(t Tested) bool { return t.Failure != nil || t.Doubts != nil })}
	state := evidence.State{Key: keyOf(host.NewRun(caller.Options{})), Value: string(jsontext.Of(last)), Expires: last.Time.AddDate(0, 0, 7)}
	return lists.Map(last.Misfits, func(t Tested) api.Misfit { return t.Misfit }), store.PutState(ctx, state)
}

// TestDaily is [TestAll], unless some replica has done that within a day. It returns what it has found.
// A test that has met a source that is down or busy is repeated after an hour.
func TestDaily(ctx context.Context, host *caller.Host, queries *query.Maker) ([]api.Misfit, error) {
	last, err := lastTestOf(ctx, host.NewRun(caller.Options{}))
	interval := 24 * time.Hour
	if slices.ContainsFunc(last.Misfits, func(t Tested) bool {
		return t.Failure != nil && (t.Failure.Code == fault.SourceUnavailable || t.Failure.Code == fault.Busy)
	}) {
		interval = time.Hour
	}
	if err != nil || time.Since(last.Time) < interval {
		return nil, err
	}
	all, err := TestAll(ctx, host, queries)
	if err != nil || all == nil {
		return nil, err
	}
	return Remember(ctx, host, all)
}

var listMisfits = caller.NewAction("list_misfits", caller.Looks)

// Misfits returns those of the last test, for a curator. It gives the cause only where the curator's grant covers the one of the test.
func Misfits(ctx context.Context, run *caller.Run) (*api.Misfits, error) {
	return caller.Logged(ctx, run, listMisfits, nil, func(*caller.Call) (*api.Misfits, error) {
		if !run.IsCurator() {
			return nil, fault.New(fault.Forbidden, "only a curator may see what no longer fits")
		}
		last, err := lastTestOf(ctx, run)
		found, versions := &api.Misfits{Tested: last.Time, Misfits: []api.Misfit{}}, lists.Map(Visible(ctx, run), (*proposal.Proposal).Version)
		for _, t := range last.Misfits {
			if t.Proposal != "" && !slices.Contains(versions, t.Version) {
				continue
			}
			if t.Proposal == "" { // the operator's knowledge is for the listed tables
				t.Grant.Rules = &api.Role{Tables: []string{"*"}}
			}
			if !covers(ctx, run, t.Grant) {
				t.Detail = "The operator sees why with `rowseal doctor`."
				if t.Kind == api.ProposedExample && t.Proposal == "" {
					t.Name = ""
				}
			}
			found.Misfits = append(found.Misfits, t.Misfit)
		}
		return found, err
	})
}
