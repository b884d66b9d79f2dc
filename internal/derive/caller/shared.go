package caller

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// share is the value of a mark: a sharing, or its end.
type share struct {
	api.Share
	IsRevoked bool              `json:"revoked,omitempty"`
	Visitor   *evidence.Visitor `json:"visitor,omitempty"`
	// AsOf is the report's date. Only editions for later dates follow it.
	AsOf string `json:"as_of,omitempty"`
}

func sharesSubject(a *evidence.Artifact) string { return evidence.SharesPrefix + a.Series() }

func (s share) covers(a *evidence.Artifact) bool {
	return s.Ref == a.Ref || s.Editions && a.EditionOf != "" && a.AsOf > s.AsOf && !a.Created.Before(s.Time)
}

// sharesOf returns those of a report that have not been revoked, and whose sharers may still share it. With wasEver, it returns all.
func (c *Call) sharesOf(ctx context.Context, a *evidence.Artifact, isWanted func(share) bool, wasEver bool) (shares []share, _ error) {
	marks, err := c.Store.MarksOn(ctx, sharesSubject(a))
	for _, mark := range marks {
		var s share
		if err := json.Unmarshal([]byte(mark.Value), &s); err != nil {
			return nil, err
		}
		if !wasEver {
			shares = slices.DeleteFunc(shares, func(earlier share) bool { return earlier.Role == s.Role && earlier.Ref == s.Ref })
		}
		if !s.IsRevoked && s.covers(a) && isWanted(s) {
			shares = append(shares, s)
		}
	}
	return lists.Filter(shares, func(s share) bool { return wasEver || c.stillShares(ctx, s, a) }), err
}

// stillShares holds the sharer to today's configuration. The operator's sharing counts only where the report's sources are open.
func (c *Call) stillShares(ctx context.Context, s share, a *evidence.Artifact) bool {
	sharer := *c
	sharer.Run = c.As(s.By, s.Visitor)
	sharer.OwnSourcesOnly = true
	if c.Catalog.Admit(sharer.Grantee()) != nil || !sharer.MayShare() {
		return false
	}
	allowed, _ := sharer.accessTo(ctx, a, listPatience)
	return allowed == open
}

// MayShare is true of the operator too.
func (r *Run) MayShare() bool {
	return r.Principal == "" || !r.Grant().IsWhole() && r.Grant().Rules.MayShare
}

// isSharedWith reports whether a report is shared with the caller's role or, with wasEver, whether it has been.
func (c *Call) isSharedWith(ctx context.Context, a *evidence.Artifact, wasEver bool) bool {
	role := c.Grant().Role
	if a.Kind != api.KindReport || role == "" {
		return false
	}
	shares, _ := c.sharesOf(ctx, a, func(s share) bool { return s.Role == role }, wasEver) // an error admits nobody
	return shares != nil
}

// Published is [Call.Whole], but also gives a report that is shared with the caller. Nothing that such a one cites may be shown, beyond its page.
func (c *Call) Published(ctx context.Context, ref string) (_ *evidence.Artifact, isShared bool, _ error) {
	a, refusal := c.Whole(ctx, ref)
	if code := fault.From(refusal); refusal == nil || code.Code != fault.Forbidden && code.Code != fault.Retracted {
		return a, false, refusal
	}
	a, err := c.Store.Get(ctx, ref)
	if err != nil || !c.isSharedWith(ctx, a, false) {
		return nil, false, refusal
	}
	a.WithholdReasons()
	a.Warnings = withRetraction(a)
	return a, true, c.Store.Load(ctx, a)
}

// Shares returns those of a report that are in force.
func (c *Call) Shares(ctx context.Context, a *evidence.Artifact) ([]api.Share, error) {
	shares, err := c.sharesOf(ctx, a, func(share) bool { return true }, false)
	return append([]api.Share{}, lists.Map(shares, func(s share) api.Share { return s.Share })...), err
}

// Share shares a report that the caller may read. To revoke ends each sharing that lets the role have it, with any editions that those have.
func (c *Call) Share(ctx context.Context, a *evidence.Artifact, request api.ShareRequest) error {
	own := share{Share: api.Share{Ref: a.Ref, Role: request.Role, Editions: request.Editions, By: c.Principal, Time: evidence.Now()}, AsOf: a.AsOf, Visitor: c.visitor()}
	markOf := func(s share) api.Mark {
		return api.Mark{Subject: sharesSubject(a), Kind: evidence.NewRun(), Value: string(jsontext.Of(s))}
	}
	if !request.Revoke {
		return c.Mark(ctx, markOf(own))
	}
	shares, err := c.sharesOf(ctx, a, func(s share) bool { return s.Role == request.Role }, true)
	if err != nil {
		return err
	}
	if shares == nil {
		return fault.New(fault.NotFound, "%s is not shared with the role %.100q", a.Ref, request.Role)
	}
	return c.Mark(ctx, lists.Map(shares, func(s share) api.Mark {
		own.Ref, own.IsRevoked = s.Ref, true
		return markOf(own)
	})...)
}
