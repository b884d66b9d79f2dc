package caller

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// refusal tells someone who could read a report what has become of it. It leaves out the reason of a retraction, which may quote a value.
func (c *Call) refusal(ctx context.Context, a *evidence.Artifact, allowed access) error {
	refusal := fault.New(fault.Forbidden, "%s was made from data that you may not query, or under another grant than yours", a.Ref).
		WithHint("Run the query again yourself.")
	if allowed == closed && c.IsMaker(a) {
		refusal = fault.New(fault.Forbidden, "%s is closed, since it may have rows that your grant no longer lets through", a.Ref).
			WithHint("Run its query or script again.")
	}
	if a.Kind != api.KindReport {
		return refusal
	}
	if c.isSharedWith(ctx, a, false) {
		return fault.New(fault.Forbidden, "%s is shared with you as a page, without the results behind it", a.Ref).WithHint("Ask whoever has shared it.")
	}
	if c.mayRenew(ctx, a, allowed) {
		refusal.Ref, refusal.Hint = a.Ref, "Refresh it, and it is made again from the rows that you may read now."
	}
	versions, err := c.Store.Versions(ctx, a.FirstVersion)
	if err != nil {
		return err
	}
	later := versions[a.Version:]
	if a.State != evidence.Retracted && len(later) == 0 || allowed != closed && !c.couldRead(ctx, a) {
		return refusal
	}
	const unshown = "%s has been %s. It is not shown, since you may no longer read what it was made from"
	refusal.Message = fmt.Sprintf(unshown, a.Ref, "replaced by a newer version")
	if a.State == evidence.Retracted {
		refusal.Code, refusal.Message = fault.Retracted, fmt.Sprintf(unshown, a.Ref, "retracted")
	}
	for _, version := range later {
		if c.Lists(ctx, version) || c.isSharedWith(ctx, version, false) {
			refusal.Latest, refusal.Hint = version.Ref, "The newest version that you may read is "+version.Ref+"."
		}
	}
	return refusal
}

// IsMaker is false of the work of someone with the same name, under a configuration that only shares the store.
func (c *Call) IsMaker(a *evidence.Artifact) bool {
	isOwnSource := func(read evidence.Read) bool { return slices.Contains(c.Entry.Sources, read.SourceID) }
	return a.Principal == c.Principal && lists.Every(a.Reads, isOwnSource)
}

// mayRenew takes an artifact that the caller may not read. Each of its tables must be as it was, a dataset, or under no rule at all.
func (c *Call) mayRenew(ctx context.Context, a *evidence.Artifact, allowed access) bool {
	if !c.IsMaker(a) || allowed == closed {
		return c.IsMaker(a)
	}
	return lists.Every(a.Reads, func(read evidence.Read) bool {
		return slices.ContainsFunc(c.Sources(), func(source *catalog.Source) bool {
			if source.ID != read.SourceID || read.Table == "" {
				return source.ID == read.SourceID
			}
			own, _ := c.lookUp(ctx, lookup{source, c.Grantee(), read.Table}, c.Timeout)
			whole, _ := c.lookUp(ctx, lookup{source, "", read.Table}, c.Timeout)
			return own != nil && whole != nil && (own.Grant.Hash == read.Grant || own.Grant.Hash == "" || whole.Grant.Hash != "")
		})
	})
}

// couldRead reports whether the caller has made, read or been given a report, or has the same grant on its tables as its maker.
func (c *Call) couldRead(ctx context.Context, a *evidence.Artifact) bool {
	if c.IsMaker(a) || c.isSharedWith(ctx, a, true) || lists.Every(a.Reads, func(read evidence.Read) bool { return c.sharesGrant(ctx, a, read) }) {
		return true
	}
	hasRead, _ := c.Store.HasServed(ctx, c.Principal, a.Ref) // an error tells nothing
	return hasRead && c.Principal != ""
}

func (c *Call) sharesGrant(ctx context.Context, a *evidence.Artifact, read evidence.Read) bool {
	return slices.ContainsFunc(c.Sources(), func(source *catalog.Source) bool {
		if source.ID != read.SourceID || read.Table == "" {
			return source.ID == read.SourceID && read.File == ""
		}
		own, _ := c.lookUp(ctx, lookup{source, c.Grantee(), read.Table}, listPatience)
		makers, _ := c.lookUp(ctx, lookup{source, c.As(a.Principal, a.Visitor).Grantee(), read.Table}, listPatience)
		if own == nil || own.Failure != nil {
			return false
		}
		return own.Grant.Hash == read.Grant || makers != nil && own.Grant.Hash == makers.Grant.Hash
	})
}

// Fault is [evidence.Artifact.Fault], without the words of a reason that the caller may no longer read.
func (c *Call) Fault(ctx context.Context, a *evidence.Artifact) string {
	if a.Fault() == "" || c.Lists(ctx, a) {
		return a.Fault()
	}
	return "it is not shown, since it was given under another grant or definition"
}
