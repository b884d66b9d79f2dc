package curate

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/knowledge/guide"
	"github.com/rowseal/rowseal/internal/knowledge/proposal"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// covers reports whether the run's principal may read all that a grant could.
func covers(ctx context.Context, run *caller.Run, grant proposal.Grant) bool {
	return run.Grant().Covers(grant, func(table string) bool {
		ctx, cancel := context.WithTimeout(ctx, run.Timeout)
		defer cancel()
		return run.Catalog.GrantsWherever(ctx, run.Grantee(), table)
	})
}

// Visible returns the caller's own proposals and, for a curator, those of others, as far as its grant covers the one that they were made under.
// The latest come last.
func Visible(ctx context.Context, run *caller.Run) []*proposal.Proposal {
	isCovered := map[string]bool{}
	return lists.Filter(run.Proposals(), func(p *proposal.Proposal) bool {
		if !run.IsCurator() && p.Author() != run.Principal {
			return false
		}
		key := string(jsontext.Of(p.Grant()))
		if _, isKnown := isCovered[key]; !isKnown {
			isCovered[key] = covers(ctx, run, p.Grant())
		}
		return isCovered[key]
	})
}

// Find refuses a proposal that the caller may not see just as one that does not exist.
func Find(ctx context.Context, run *caller.Run, id string) (*proposal.Proposal, error) {
	for _, p := range Visible(ctx, run) {
		if p.ID == id {
			return p, nil
		}
	}
	return nil, fault.New(fault.NotFound, "there is no proposal %.100q that you may see", id).
		WithHint("`rowseal proposal list` shows them, with the --data or --config that they were made with.")
}

// List returns those that the caller may see, latest first. With an id, it returns that one.
func List(ctx context.Context, run *caller.Run, id string) (*api.ProposalList, error) {
	return caller.Logged(ctx, run, listProposals, id, func(*caller.Call) (*api.ProposalList, error) {
		if id != "" {
			p, err := Find(ctx, run, id)
			if err != nil {
				return nil, err
			}
			return &api.ProposalList{Proposals: []api.Proposal{*publicOf(run, p)}}, nil
		}
		list := &api.ProposalList{Proposals: []api.Proposal{}}
		for _, p := range slices.Backward(Visible(ctx, run)) {
			list.Proposals = append(list.Proposals, *publicOf(run, p))
		}
		return list, nil
	})
}

// Export gives the approved ones that the caller may see, and that are in force, as YAML.
func Export(ctx context.Context, run *caller.Run) (string, error) {
	return caller.Logged(ctx, run, listProposals, nil, func(*caller.Call) (string, error) {
		names := map[string]string{}
		for _, source := range run.Sources() {
			names[source.ID] = source.Name
		}
		return proposal.Export(lists.Filter(Visible(ctx, run), func(p *proposal.Proposal) bool { return isInForce(run, p) }), names, hasRoles(run)), nil
	})
}

// Examples returns those that have been approved for the caller.
func Examples(ctx context.Context, run *caller.Run) ([]api.Example, error) {
	return caller.Logged(ctx, run, listProposals, nil, func(*caller.Call) (examples []api.Example, _ error) {
		for _, source := range run.Sources() {
			view, err := run.Catalog.View(ctx, source, run.Grantee())
			if err != nil {
				return nil, err
			}
			for _, e := range caller.Together(source, run.Learnt(source)...).Examples {
				e.Value = "" // which may be that of another grant
				if view.Admits(ctx, e.SQL) {
					examples = append(examples, e)
				}
			}
		}
		return examples, nil
	})
}

func hasRoles(run *caller.Run) bool { return len(run.Catalog.Rules().Roles) > 0 }

func isInForce(run *caller.Run, p *proposal.Proposal) bool {
	return p.Status == api.ProposalApproved && whyIdle(run, p) == ""
}

func publicOf(run *caller.Run, p *proposal.Proposal) *api.Proposal {
	public := p.Public(hasRoles(run))
	public.Note = whyIdle(run, p)
	isOpen := p.Status == api.ProposalPending || p.Status == api.ProposalApproved
	if public.Note == "" && isOpen && rivalsOf(run, p) != nil {
		public.Note = "Another of this name is approved. For anyone whom both reach, the one that was approved last holds."
	}
	return &public
}

// rivalsOf returns the other approved proposals of the same name that reach some of the same people.
func rivalsOf(run *caller.Run, p *proposal.Proposal) []*proposal.Proposal {
	return lists.Filter(run.Proposals(), func(other *proposal.Proposal) bool {
		isNamesake := other.ID != p.ID && other.Kind == p.Kind && other.Name == p.Name && (p.Kind != api.ProposedFile || other.FileKey() == p.FileKey())
		return isNamesake && other.Status == api.ProposalApproved && run.SourceFor(other) == run.SourceFor(p) && p.Overlaps(other)
	})
}

// whyIdle says why a proposal would have no effect, or is empty.
func whyIdle(run *caller.Run, p *proposal.Proposal) string {
	rules, source := run.Catalog.Rules(), run.SourceFor(p)
	var isConfigured bool
	switch p.Kind {
	case api.ProposedTerm:
		_, isConfigured = rules.Terms[p.Name]
	case api.ProposedConvention:
		_, isConfigured = rules.Conventions[p.Name]
	case api.ProposedExample:
		isConfigured = rules.HasExample(proposal.As[api.Example](p.Value).Question)
	case api.ProposedFile:
		if source.IsUnderRule(p.Trial.Tables) {
			return "A rule or a dataset now rests on this file, so these settings are not used."
		}
		isConfigured = source.HasSettings(caller.FileOf(p))
	}
	if isConfigured {
		return "The configuration has one of this name, and that wins."
	}
	return ""
}

// Hash changes with any knowledge that the run has.
func Hash(ctx context.Context, run *caller.Run) (string, error) {
	if err := run.CatchUp(ctx); err != nil {
		return "", fault.From(err)
	}
	rules := run.Rules()
	own, err := guide.Read(rules.GuidesOf(run.Grant().Role)...)
	if err != nil {
		return "", fault.From(err)
	}
	parts := []any{fmt.Sprint(own), rules.Terms, rules.Examples, rules.Conventions}
	for _, source := range run.Sources() {
		parts = append(parts, lists.Map(run.Learnt(source), (*proposal.Proposal).Version))
	}
	return evidence.Hash(jsontext.Of(parts)), nil
}
