package browse

import (
	"cmp"
	"context"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// withDefaults checks a page, and fills in what it leaves out.
func withDefaults(p api.Page) (api.Page, error) {
	if p.Before < 0 || p.Limit < 0 || p.Limit > 1000 {
		return p, fault.New(fault.InvalidArgument, "before must not be negative, and limit must lie between 0 and 1000")
	}
	return api.Page{Before: p.Before, Limit: cmp.Or(p.Limit, 50)}, nil
}

var listArtifacts = caller.NewAction("list_artifacts", caller.Looks)

// List returns those that the caller may read, latest first.
func List(ctx context.Context, run *caller.Run, request api.ListRequest) (*api.ArtifactList, error) {
	return caller.Logged(ctx, run, listArtifacts, request, func(c *caller.Call) (*api.ArtifactList, error) {
		page, err := withDefaults(request.Page)
		if err != nil {
			return nil, err
		}
		codes, err := cursorsFor(ctx, c)
		if err != nil {
			return nil, err
		}
		before, err := codes.position(page.Before)
		if err != nil {
			return nil, err
		}
		var found []*evidence.Artifact
		if request.OwnRetracted {
			found, err = c.OwnRetracted(ctx, before, page.Limit+1)
		} else {
			found, err = c.List(ctx, evidence.Filter{Run: request.Run, Reports: request.Reports, VersionsOf: request.VersionsOf}, before, page.Limit+1)
		}
		if err != nil {
			return nil, err
		}
		list := &api.ArtifactList{Artifacts: summaries(found[:min(len(found), page.Limit)]), Warnings: c.Unchecked}
		if len(found) > page.Limit {
			list.Next = codes.of(found[page.Limit-1].Position)
		}
		return list, nil
	})
}

// summaries is never nil, since JSON would tell that from an empty list.
func summaries(artifacts []*evidence.Artifact) []api.ArtifactSummary {
	return append([]api.ArtifactSummary{}, lists.Map(artifacts, (*evidence.Artifact).Summary)...)
}
