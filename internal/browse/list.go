package browse

import (
	"cmp"
	"context"
	"math"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/caller"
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
	return Page{Before: cmp.Or(p.Before, math.MaxInt64), Limit: cmp.Or(p.Limit, 50)}, nil
}

// ListRequest chooses artifacts. Its JSON is what the audit log keeps.
type ListRequest struct {
	Run        string `json:"run,omitempty"`
	Reports    bool   `json:"reports,omitempty"`
	VersionsOf string `json:"versions_of,omitempty"`
	Page
}

func (r ListRequest) find(ctx context.Context, store *evidence.Store, before int64, limit int) ([]*evidence.Artifact, error) {
	if r.VersionsOf != "" {
		return store.ListVersions(ctx, r.VersionsOf, before, limit)
	}
	return store.List(ctx, r.Run, r.Reports, before, limit)
}

// Listing is a page of artifacts. Next is set if there may be more.
type Listing struct {
	Artifacts []*evidence.Artifact
	Next      int64
	Warnings  []fault.Warning
}

// mostPassed bounds how many of others' artifacts or entries one page looks past.
const mostPassed = 5000

var listArtifacts = caller.NewAction("list_artifacts", caller.Looks)

// List returns those that the caller may read, latest first.
func List(ctx context.Context, run *caller.Run, request ListRequest) (*Listing, error) {
	return caller.Logged(ctx, run, listArtifacts, request, func(c *caller.Call) (*Listing, error) {
		page, err := request.withDefaults()
		if err != nil {
			return nil, err
		}
		list := &Listing{Artifacts: []*evidence.Artifact{}, Next: page.Before}
		for seen := 0; list.Next > 0 && len(list.Artifacts) < page.Limit && seen < mostPassed; {
			wanted := page.Limit - len(list.Artifacts)
			found, err := request.find(ctx, c.Store, list.Next, wanted)
			if err != nil {
				return nil, err
			}
			seen += wanted
			list.Next = 0
			if len(found) == wanted {
				list.Next = found[wanted-1].Position
			}
			readable, err := c.Readable(ctx, found)
			if err != nil {
				return nil, err
			}
			list.Artifacts = append(list.Artifacts, readable...)
		}
		list.Warnings = c.Unchecked
		return list, nil
	})
}
