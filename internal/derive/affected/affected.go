// Package affected finds the stored results that a correction bears on. Start with [Find].
//
// It runs each such query twice on today's data, as it was written and as it is corrected, so that new rows are not taken for the fault.
// It stores none of those results.
package affected

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/rerun"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/evidence/upkeep"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

var findAffected = caller.NewPrivateAction("find_affected")

// search is one call.
type search struct {
	*caller.Call
	makers     rerun.Makers
	correction correction
	found      *api.Affected
	// runs has the two results of each query that differs, by its ref.
	runs  map[string]*pair
	began time.Time
}

// pair is a query's result today, and today when corrected.
type pair struct {
	today, corrected *derive.Product
	// isSorted says that the order of the rows is a part of the result.
	isSorted bool
}

// Find sorts the results that the caller may read. If ctx ends, it returns what it has, and retracts nothing. zone is that of request.Since.
func Find(ctx context.Context, run *caller.Run, makers rerun.Makers, zone *time.Location, request api.AffectedRequest) (*api.Affected, error) {
	return caller.Logged(ctx, run, findAffected, request, func(c *caller.Call) (_ *api.Affected, err error) {
		s := &search{Call: c, makers: makers, runs: map[string]*pair{}, began: time.Now()}
		s.found = &api.Affected{Affected: []api.AffectedResult{}, Unchecked: []api.UncheckedResult{}}
		since, err := time.ParseInLocation(time.DateOnly, cmp.Or(request.Since, "0001-01-01"), zone)
		if err != nil {
			return nil, fault.New(fault.InvalidArgument, "since cannot be %.50q", request.Since).WithHint("Give a date, as in 2026-10-01.")
		}
		s.correction, err = s.correctionOf(ctx, request)
		if err != nil {
			return nil, err
		}
		if err := s.checkRetraction(request.Retract); err != nil {
			return nil, err
		}
		candidates, err := s.candidates(ctx, since)
		if err != nil {
			return nil, err
		}
		differing := s.compareAll(ctx, candidates, request.Progress)
		if err := s.describe(ctx, differing); err != nil {
			return nil, err
		}
		s.found.OnlyListed, s.found.Stopped, s.found.Note = s.correction.compare == nil, ctx.Err() != nil, s.note()
		if request.Retract == "" || s.found.Stopped {
			return s.found, nil
		}
		return s.found, s.retract(ctx, differing, request.Retract)
	})
}

func (s *search) checkRetraction(reason string) error {
	switch {
	case reason == "":
		return nil
	case s.correction.compare == nil:
		return fault.New(fault.InvalidArgument, "this only lists results, and shows none to differ, so none is retracted").
			WithHint("Look at each, and use `rowseal artifact retract` on those that are wrong.")
	case s.correction.isUndecided:
		return fault.New(fault.InvalidArgument, "nothing is retracted for a proposal that is not in force").WithHint("Approve it first.")
	default:
		return upkeep.CheckReason(reason)
	}
}

// candidates returns the queries, and the files read as they are, that the correction may bear on, oldest first. It runs none of them.
func (s *search) candidates(ctx context.Context, since time.Time) (readable []*evidence.Artifact, _ error) {
	var failure error
	all, err := s.Store.List(ctx, evidence.Filter{Readings: true}, math.MaxInt64, math.MaxInt32, func(a *evidence.Artifact) bool {
		source := s.sourceOf(a)
		if failure != nil || source == nil || a.Sealed || a.Created.Before(since) {
			return false
		}
		var bears bool
		bears, failure = s.correction.bearsOn(ctx, source, a)
		return bears && (s.IsMaker(a) || s.Lists(ctx, a))
	})
	if failure != nil {
		return nil, failure
	}
	for _, a := range slices.Backward(all) {
		switch {
		case a.State == evidence.Retracted, a.Gone && !s.isReported(ctx, a):
		case s.Lists(ctx, a):
			readable = append(readable, a)
		default:
			s.leaveUnchecked(ctx, a.Ref, fault.New(fault.Forbidden, "you made it under another grant or definition than yours is now, so only the operator can check it"))
		}
	}
	return readable, err
}

// isReported reports whether a report rests on an expired result, as a retired one may. If that cannot be told, it does.
func (s *search) isReported(ctx context.Context, a *evidence.Artifact) bool {
	reports, err := s.reportsOn(ctx, a)
	return reports != nil || err != nil
}

// sourceOf returns nil for a query of another source than the caller's.
func (s *search) sourceOf(a *evidence.Artifact) *catalog.Source {
	for _, source := range s.Catalog.Sources {
		if a.Reads != nil && source.ID == a.Reads[0].SourceID && slices.Contains(s.Entry.Sources, source.ID) {
			return source
		}
	}
	return nil
}

// compareAll returns those that differ or, where nothing is compared, all.
func (s *search) compareAll(ctx context.Context, candidates []*evidence.Artifact, progress func(done, total int)) (differing []*evidence.Artifact) {
	if s.correction.compare == nil {
		return candidates
	}
	for i, a := range candidates {
		if progress != nil && ctx.Err() == nil {
			progress(i, len(candidates))
		}
		switch runs, err := s.compare(ctx, a); {
		case err != nil:
			s.leaveUnchecked(ctx, a.Ref, err)
		case runs == nil:
			s.found.Unaffected++
		default:
			s.runs[a.Ref], differing = runs, append(differing, a)
		}
	}
	if progress != nil && ctx.Err() == nil && candidates != nil {
		progress(len(candidates), len(candidates))
	}
	return differing
}

func (s *search) leaveUnchecked(ctx context.Context, ref string, err error) {
	reason := fault.From(err).Message
	if ctx.Err() != nil {
		reason = "the search was stopped"
	}
	s.found.Unchecked = lists.Union(s.found.Unchecked, api.UncheckedResult{Ref: ref, Reason: reason})
}

// compare returns nil if the correction does not change a query's result.
func (s *search) compare(ctx context.Context, a *evidence.Artifact) (*pair, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if a.Reads[0].File != "" {
		return nil, fault.New(fault.CheckFailed, "it read the table's file as it is, so no query can be run again; check what rests on it by hand")
	}
	maker := s.Run // a principal can read only what was made under its own grant
	if s.Principal == "" && !s.isUnrestricted(ctx, a) {
		maker = s.As(a.Principal, a.Visitor)
	}
	if s.Catalog.Admit(maker.Grantee()) != nil {
		return nil, fault.New(fault.Forbidden, "%s has no grant to run it under: that principal, or its role, has gone, or signed on before records kept the role", a.Principal)
	}
	source, err := maker.FindSource(s.sourceOf(a).Name)
	if err != nil {
		return nil, err
	}
	runs, err := s.correction.compare(ctx, &attempt{Run: maker, queries: s.makers.Queries, source: source, stored: a, began: s.began})
	if err != nil || runs == nil || runs.differ() {
		return runs, err
	}
	if runs.today.Truncated {
		return nil, fault.New(fault.InputTruncated, "its result is cut at a cap, and the rows before that are the same")
	}
	return nil, nil
}

// isUnrestricted reports whether a query has read each table just as the operator would. The operator can then look into its views too.
func (s *search) isUnrestricted(ctx context.Context, a *evidence.Artifact) bool {
	view, err := s.Catalog.ViewOf(ctx, s.sourceOf(a), "", a.Tables...)
	return err == nil && lists.Every(a.Reads, func(read evidence.Read) bool {
		t, _ := view.Table(ctx, read.Table)
		return t != nil && t.Grant.Hash == read.Grant
	})
}

func (p *pair) differ() bool {
	a, b := p.today.Rows, p.corrected.Rows
	if len(a.Columns) != len(b.Columns) {
		return true
	}
	b = b.Like(a)
	d := table.Compare(a, b, true)
	if d.Lost != nil || d.Gained != nil {
		return true
	}
	for i := 0; p.isSorted && !d.Rounded && i < a.Len(); i++ {
		if !slices.Equal(lists.Map(a.Row(i), table.Text), lists.Map(b.Row(i), table.Text)) {
			return true
		}
	}
	return false
}

func (s *search) note() string {
	var notes []string
	if s.Principal != "" && len(s.Catalog.Rules().Roles) > 0 {
		notes = append(notes, "Only the results that you may read were looked at. The operator can check everyone's.")
	}
	for _, warning := range s.Unchecked {
		notes = append(notes, "Also, "+warning.Message+".")
	}
	return strings.Join(notes, " ")
}

// retract leaves the work of others alone, unless the caller is a curator.
func (s *search) retract(ctx context.Context, differing []*evidence.Artifact, reason string) error {
	var refs []string
	for _, a := range differing {
		if s.MayRetract(a.Principal) {
			refs = append(refs, a.Ref)
		} else {
			s.found.Kept = append(s.found.Kept, a.Ref)
		}
	}
	if refs == nil {
		return nil
	}
	marked, err := upkeep.Retract(ctx, s.Run, reason, refs...)
	for _, a := range marked {
		if a.State == evidence.Retracted {
			s.found.Retracted = append(s.found.Retracted, a.Ref)
		}
	}
	return err
}
