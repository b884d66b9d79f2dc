package affected

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/curate"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/knowledge/proposal"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// correction is what a search is for.
type correction struct {
	// bearsOn goes by a query's record. source is its own, as it is configured.
	bearsOn func(ctx context.Context, source *catalog.Source, a *evidence.Artifact) (bool, error)
	// compare is nil where results are only listed. It gives nil for a query that it can tell is right.
	compare func(context.Context, *attempt) (*pair, error)
	// isUndecided is true of a proposal that is not in force as it is tried.
	isUndecided bool
}

func (s *search) correctionOf(ctx context.Context, r api.AffectedRequest) (none correction, _ error) {
	switch {
	case len(lists.Without([]string{r.Convention, r.Table, r.Metric, r.Proposal}, "")) != 1:
		return none, fault.New(fault.InvalidArgument, "name one convention, table, metric or proposal")
	case r.Table != "":
		return s.ofTable(ctx, r.Table)
	case r.Metric != "":
		return s.ofMetric(ctx, r.Metric)
	case r.Convention != "":
		return s.ofNamedConvention(ctx, r.Convention)
	}
	p, err := curate.Find(ctx, s.Run, r.Proposal)
	if err != nil {
		return none, err
	}
	tried, err := curate.Retry(ctx, s.Run, s.makers.Queries, p, r.Value)
	if err != nil {
		return none, err
	}
	c := s.ofProposal(tried)
	c.isUndecided = p.Status != api.ProposalApproved || !bytes.Equal(tried.Value, p.Value)
	return c, nil
}

// ofProposal has no result for a term or an example, which change no query.
func (s *search) ofProposal(p *proposal.Proposal) correction {
	switch p.Kind {
	case api.ProposedConvention:
		return s.ofConvention(p.Name, caller.Together(s.SourceFor(p), p).Conventions[p.Name])
	case api.ProposedFile:
		return s.ofFile(p)
	default:
		return correction{bearsOn: func(context.Context, *catalog.Source, *evidence.Artifact) (bool, error) { return false, nil }}
	}
}

// reading returns a test of whether a query has read a table, or its file. Unless isAnyRoute, it passes over the views that the caller cannot look into.
func (s *search) reading(sourceName, name string, isAnyRoute bool) func(context.Context, *catalog.Source, *evidence.Artifact) (bool, error) {
	known := map[[2]string]bool{}
	return func(ctx context.Context, source *catalog.Source, a *evidence.Artifact) (bool, error) {
		if sourceName != "" && s.Catalog.Sources[sourceName].ID != source.ID {
			return false, nil
		}
		if a.Reads[0].File != "" {
			view, err := s.Catalog.ViewOf(ctx, source, s.Grantee(), name)
			comesFrom := func(read evidence.Read) bool { return view.ComesFrom(name, read.File, read.Sheet) }
			return err == nil && slices.ContainsFunc(a.Reads, comesFrom), err
		}
		for _, read := range a.Tables {
			key := [2]string{source.ID, read}
			if _, isKnown := known[key]; !isKnown {
				view, err := s.Catalog.ViewOf(ctx, source, s.Grantee(), read, name)
				if err != nil {
					return false, err
				}
				rests, err := view.RestsOn(ctx, read, name)
				if err != nil {
					return false, err
				}
				own := view.Spelled(read)
				known[key] = rests && (isAnyRoute || s.Grant().IsWhole() || own == nil || own == view.Spelled(name) || !view.IsOpaque(ctx, own))
			}
			if known[key] {
				return true, nil
			}
		}
		return false, nil
	}
}

// hasTable reports whether one of the caller's sources grants it a table.
func (s *search) hasTable(ctx context.Context, name string, test func(*catalog.View, *catalog.Table) bool) (bool, error) {
	var failure error
	for _, source := range s.Sources() {
		view, err := s.Catalog.ViewOf(ctx, source, s.Grantee(), name)
		if err != nil {
			failure = err
		} else if t := view.Spelled(name); t != nil && test(view, t) {
			return true, nil
		}
	}
	return false, failure
}

// ofTable takes one that has been dropped too, as long as some record has its name.
func (s *search) ofTable(ctx context.Context, name string) (none correction, _ error) {
	has, err := s.hasTable(ctx, name, func(*catalog.View, *catalog.Table) bool { return true })
	if err != nil {
		return none, err
	}
	if !has {
		once, err := s.Store.List(ctx, evidence.Filter{Readings: true}, math.MaxInt64, 1, func(a *evidence.Artifact) bool {
			return slices.Contains(a.Tables, name) && s.Lists(ctx, a)
		})
		if err != nil {
			return none, err
		}
		if once == nil {
			return none, fault.New(fault.NotFound, "there is no table %.100q that you may query", name).WithHint("Name it as `rowseal tables` does.")
		}
	}
	return correction{bearsOn: s.reading("", name, false)}, nil
}

// ofNamedConvention takes one that the caller is held to, or else one that has been approved for others and that it may see.
func (s *search) ofNamedConvention(ctx context.Context, name string) (none correction, _ error) {
	if c, isKnown := s.Rules().Conventions[name]; isKnown {
		isTold, err := s.hasTable(ctx, c.Table, func(view *catalog.View, t *catalog.Table) bool {
			return slices.ContainsFunc(view.Conventions(ctx, t), func(own *catalog.Convention) bool { return own.Name == name && !own.IsWithheld })
		})
		if isTold || s.Grant().IsWhole() || err != nil {
			return s.ofConvention(name, c), err
		}
	}
	for _, p := range slices.Backward(curate.Visible(ctx, s.Run)) {
		if _, isConfigured := s.Catalog.Rules().Conventions[name]; p.Kind == api.ProposedConvention && p.Name == name && p.Status == api.ProposalApproved && !isConfigured {
			return s.ofProposal(p), nil
		}
	}
	return none, fault.New(fault.NotFound, "there is no convention %.100q that you may check", name).
		WithHint("`rowseal tables` lists them. For one that is only proposed, use `rowseal proposal show`.")
}

// ofConvention judges a query as a doubt would, with all the time that it needs. So one that asks for the failing rows is left alone.
func (s *search) ofConvention(name string, c api.Convention) correction {
	found := correction{bearsOn: s.reading(c.Source, c.Table, !c.Avoid)}
	if c.Avoid {
		return found
	}
	held := map[*catalog.Source]*catalog.Source{}
	found.compare = func(ctx context.Context, a *attempt) (*pair, error) {
		if held[a.source] == nil {
			c.Source = a.source.Name
			held[a.source] = a.source.HeldTo(name, c)
		}
		runs, err := a.underConvention(ctx, held[a.source])
		if err == nil || fault.From(err).Code != fault.CheckFailed || !s.IsOperator() || a.Principal == "" {
			return runs, err
		}
		wider, err := held[a.source].GrantingLookups(ctx) // its maker may lack a table that the convention reads
		if err != nil {
			return nil, err
		}
		return a.underConvention(ctx, wider)
	}
	return found
}

func (s *search) ofMetric(ctx context.Context, id string) (none correction, _ error) {
	m, isKnown := s.Catalog.Rules().Metrics[id]
	isUsable, err := s.hasTable(ctx, m.Table, func(view *catalog.View, _ *catalog.Table) bool {
		return slices.ContainsFunc(view.MetricsCalled(ctx, id), func(named catalog.NamedMetric) bool { return named.ID == id })
	})
	if err != nil {
		return none, err
	}
	if !isKnown || !isUsable && !s.Grant().IsWhole() {
		return none, fault.New(fault.NotFound, "there is no metric %.100q that you may use", id).WithHint("`rowseal tables` lists them.")
	}
	isIt := func(used api.MetricVersion) bool { return used.MetricID == id }
	return correction{
		bearsOn: func(_ context.Context, _ *catalog.Source, a *evidence.Artifact) (bool, error) {
			return slices.ContainsFunc(a.MetricContext, isIt), nil
		},
		compare: func(ctx context.Context, a *attempt) (*pair, error) {
			return a.underMetric(ctx, a.stored.MetricContext[slices.IndexFunc(a.stored.MetricContext, isIt)], m)
		},
	}, nil
}

// ofFile compares the tables as each maker has them without the proposal, and with it.
func (s *search) ofFile(p *proposal.Proposal) correction {
	source := s.SourceFor(p)
	return correction{
		bearsOn: func(_ context.Context, own *catalog.Source, a *evidence.Artifact) (bool, error) {
			isReread := func(read evidence.Read) bool { return read.File == p.Name }
			hadIt := p.Status == api.ProposalApproved && !a.Created.Before(p.Events[len(p.Events)-1].Time) && slices.ContainsFunc(a.Consulted, isReread)
			readsIt := slices.ContainsFunc(a.Tables, func(table string) bool { return slices.Contains(p.Trial.Tables, table) })
			return own.ID == source.ID && readsIt && !hadIt, nil
		},
		compare: func(ctx context.Context, a *attempt) (*pair, error) {
			maker := a.As(a.stored.Principal, a.stored.Visitor)
			if !source.MayReread(maker.Grantee(), p.Name) {
				return nil, fault.New(fault.Forbidden, "its maker has the table, and not the whole file")
			}
			others := lists.Filter(maker.Learnt(source), func(other *proposal.Proposal) bool { return other.ID != p.ID })
			return a.under(ctx, source.With(caller.Together(source, others...)), source.With(caller.Together(source, append(others, p)...)))
		},
	}
}
