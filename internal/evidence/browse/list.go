package browse

import (
	"cmp"
	"context"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
)

// Page asks for a part of a list that has the latest first.
type Page struct {
	Before int64 `json:"before,omitempty"`
	Limit  int   `json:"limit,omitempty"`
}

// withDefaults checks a page, and fills in what it leaves out.
func (p Page) withDefaults() (Page, error) {
	if p.Before < 0 || p.Limit < 0 || p.Limit > 1000 {
		return p, fault.New(fault.InvalidArgument, "before must not be negative, and limit must lie between 0 and 1000")
	}
	return Page{Before: p.Before, Limit: cmp.Or(p.Limit, 50)}, nil
}

// ListRequest chooses artifacts. Its JSON is what the audit log keeps.
type ListRequest struct {
	Run        string `json:"run,omitempty"`
	Reports    bool   `json:"reports,omitempty"`
	VersionsOf string `json:"versions_of,omitempty"`
	Page
}

// Listing is a page of artifacts. Next is set if there are more.
type Listing struct {
	Artifacts []*evidence.Artifact
	Next      int64
	Warnings  []fault.Warning
}

var listArtifacts = caller.NewAction("list_artifacts", caller.Looks)

// List returns those that the caller may read, latest first.
func List(ctx context.Context, run *caller.Run, request ListRequest) (*Listing, error) {
	return caller.Logged(ctx, run, listArtifacts, request, func(c *caller.Call) (*Listing, error) {
		page, err := request.withDefaults()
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
