package browse

import (
	"cmp"
	"context"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
)

// withDefaults checks a page, and fills in what it leaves out.
func withDefaults(p api.Page) (api.Page, error) {
	if p.Before < 0 || p.Limit < 0 || p.Limit > 1000 {
		return p, fault.New(fault.InvalidArgument, "before must not be negative, and limit must lie between 0 and 1000")
	}
	return api.Page{Before: p.Before, Limit: cmp.Or(p.Limit, 50)}, nil
}

// Listing is a page of artifacts. Next is set if there are more.
type Listing struct {
	Artifacts []*evidence.Artifact
	Next      int64
	Warnings  []fault.Warning
}

var listArtifacts = caller.NewAction("list_artifacts", caller.Looks)

// List returns those that the caller may read, latest first.
func List(ctx context.Context, run *caller.Run, request api.ListRequest) (*Listing, error) {
	return caller.Logged(ctx, run, listArtifacts, request, func(c *caller.Call) (*Listing, error) {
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
		found, err := c.List(ctx, evidence.Filter{Run: request.Run, Reports: request.Reports, VersionsOf: request.VersionsOf}, before, page.Limit+1)
		if err != nil {
			return nil, err
		}
		list := &Listing{Artifacts: append([]*evidence.Artifact{}, found[:min(len(found), page.Limit)]...), Warnings: c.Unchecked}
		if len(found) > page.Limit {
			list.Next = codes.of(found[page.Limit-1].Position)
		}
		return list, nil
	})
}
