package caller

import (
	"context"
	"slices"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/lists"
)

// Record is the one way to a stored artifact by a ref that the caller gave. The content is not loaded.
func (c *Call) Record(ctx context.Context, ref string) (*evidence.Artifact, error) {
	a, err := c.Store.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	allowed, err := c.mayRead(ctx, a, c.Timeout)
	if err != nil {
		return nil, err
	}
	if !allowed {
		return nil, fault.New(fault.Forbidden, "%s was made from data that you may not query, or under another grant than yours", ref).
			WithHint("Run the query again yourself.")
	}
	if c.Principal != "" {
		a.SentSQL = "" // it spells out filters, and names tables that may not be granted
	}
	return a, nil
}

// Whole returns an artifact with its content, to be looked at. A retraction is among its warnings.
func (c *Call) Whole(ctx context.Context, ref string) (*evidence.Artifact, error) {
	a, err := c.Record(ctx, ref)
	if err != nil {
		return nil, err
	}
	if a.State == evidence.Retracted {
		retraction := fault.Warning{Code: string(fault.Retracted), Message: "this has been retracted: " + a.Reason}
		a.Warnings = slices.Insert(a.Warnings, 0, retraction)
	}
	if a.State != evidence.Retracted && a.Caution != "" {
		caution := fault.Warning{Code: string(fault.Retracted), Message: "another version ran the same SQL or code, and was retracted: " + a.Caution}
		a.Warnings = slices.Insert(a.Warnings, 0, caution)
	}
	return a, c.Store.Load(ctx, a)
}

// Usable returns the record of an artifact that something new may be made from.
func (c *Call) Usable(ctx context.Context, ref string) (*evidence.Artifact, error) {
	a, err := c.Record(ctx, ref)
	if err != nil {
		return nil, err
	}
	if err := RequireResult(a); err != nil {
		return nil, err
	}
	return a, evidence.Refusal(ref, a.Status)
}

// RequireResult refuses the record of a failure.
func RequireResult(a *evidence.Artifact) error {
	if a.Kind == evidence.KindFailure {
		return fault.New(fault.InvalidArgument, "%s is a step that failed, and has no result", a.Ref).WithHint("Repair it first.")
	}
	return nil
}

// listPatience is how long a list waits for one source or table.
const listPatience = 2 * time.Second

// Readable leaves out the artifacts that the caller may not know of, and those of which that cannot be
// told just now. One source that is down must not take the others' artifacts from a list.
func (c *Call) Readable(ctx context.Context, all []*evidence.Artifact) (kept []*evidence.Artifact, _ error) {
	for _, a := range all {
		allowed, err := c.mayRead(ctx, a, listPatience)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if failure := fault.From(err); failure != nil {
			warning := fault.Warning{Code: string(failure.Code), Message: "some results may be left out: " + failure.Message}
			c.Unchecked = lists.Union(c.Unchecked, warning)
		}
		if allowed {
			kept = append(kept, a)
		}
	}
	return kept, nil
}
