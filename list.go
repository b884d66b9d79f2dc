package rowseal

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
)

// ArtifactSummary is a line about an artifact.
type ArtifactSummary struct {
	Ref       string    `json:"ref"`
	Kind      string    `json:"kind"`
	Created   time.Time `json:"created"`
	Principal string    `json:"principal,omitempty"`
	// About is the start of a query, the title of a report, or the like.
	About       string `json:"about"`
	ContentHash string `json:"content_hash"`
	Truncated   bool   `json:"truncated"`
	// Version is that of a report.
	Version int `json:"version,omitempty"`
	Status
}

func summarize(a *evidence.Artifact) ArtifactSummary {
	about := cmp.Or(a.Name, a.SQL, a.ResultType)
	switch {
	case a.Error != nil:
		about = a.Error.Error()
	case a.Playbook != nil:
		about = "playbook " + a.Playbook.Name + " " + a.Playbook.Version
	case a.Chart != nil:
		about = "chart"
	}
	return ArtifactSummary{
		Ref: a.Ref, Kind: a.Kind, Created: a.Created, Principal: a.Principal, About: fmt.Sprintf("%.200s", strings.Join(strings.Fields(about), " ")),
		ContentHash: a.ContentHash, Truncated: a.Truncated, Version: a.Version, Status: a.Status,
	}
}

// Page asks for a part of a list that has the latest first.
type Page struct {
	// Before is the Next of the page before.
	Before int64 `json:"before,omitempty"`
	// Limit defaults to 50, and is at most 1,000.
	Limit int `json:"limit,omitempty"`
}

func (p Page) bounds() (before int64, limit int, _ error) {
	if p.Before < 0 || p.Limit < 0 || p.Limit > 1000 {
		return 0, 0, fault.New(fault.InvalidArgument, "before must not be negative, and limit must lie between 0 and 1000")
	}
	return cmp.Or(p.Before, math.MaxInt64), cmp.Or(p.Limit, 50), nil
}

// ListRequest asks for the artifacts of one Run, or the Reports, or else all.
type ListRequest struct {
	Run     string `json:"run,omitempty"`
	Reports bool   `json:"reports,omitempty"`
	Page
}

// ArtifactList is a page of artifacts. Next is set if there may be more.
type ArtifactList struct {
	Artifacts []ArtifactSummary `json:"artifacts"`
	Next      int64             `json:"next,omitempty"`
	// Warnings says if some may be left out, since their source cannot be reached to check the grant.
	Warnings []fault.Warning `json:"warnings,omitempty"`
}

// mostPassed bounds how many of others' artifacts one page looks past.
const mostPassed = 5000

// ListArtifacts lists those that the run may read, latest first.
func (r *Run) ListArtifacts(ctx context.Context, request ListRequest) (*ArtifactList, error) {
	return logged(ctx, r, "list_artifacts", request, func(c *call) (*ArtifactList, error) {
		before, limit, err := request.bounds()
		list := &ArtifactList{Artifacts: []ArtifactSummary{}, Next: before}
		for seen := 0; err == nil && list.Next > 0 && len(list.Artifacts) < limit && seen < mostPassed; {
			var found []*evidence.Artifact
			wanted := limit - len(list.Artifacts)
			if found, err = c.store.List(ctx, request.Run, request.Reports, list.Next, wanted); err != nil {
				break
			}
			if list.Next, seen = 0, seen+wanted; len(found) == wanted {
				list.Next = found[wanted-1].Position
			}
			found, err = c.readable(ctx, found)
			for _, a := range found {
				list.Artifacts = append(list.Artifacts, summarize(a))
			}
		}
		list.Warnings = c.unchecked
		return list, err
	})
}
