package caller

import (
	"context"
	"slices"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/table"
)

// Record is the one way to a stored artifact by a ref that the caller gave. The content is not loaded.
func (c *Call) Record(ctx context.Context, ref string) (*evidence.Artifact, error) {
	a, allowed, err := c.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	if allowed != open {
		return nil, c.refusal(ctx, a, allowed)
	}
	if c.Principal != "" {
		a.SentSQL = "" // it spells out filters, and names tables that may not be granted
		for i, column := range a.Columns {
			a.Columns[i].Type = table.WithoutLabels(column.Type) // an earlier release kept those of hidden rows too
		}
	}
	return a, nil
}

func (c *Call) find(ctx context.Context, ref string) (*evidence.Artifact, access, error) {
	a, err := c.Store.Get(ctx, ref)
	if err != nil {
		return nil, forbidden, err
	}
	allowed, err := c.accessTo(ctx, a, c.Timeout)
	return a, allowed, err
}

// Renewable returns the record of an artifact that the caller may read, or that it made before that closed or a dataset changed.
// Nothing of such a one may be shown, but for what its maker wrote.
func (c *Call) Renewable(ctx context.Context, ref string) (*evidence.Artifact, error) {
	a, allowed, err := c.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	if allowed != open && !c.mayRenew(ctx, a, allowed) {
		return nil, c.refusal(ctx, a, allowed)
	}
	return a, nil
}

// IsOpen reports whether the caller may read an artifact now.
func (c *Call) IsOpen(ctx context.Context, a *evidence.Artifact) (bool, error) {
	allowed, err := c.accessTo(ctx, a, c.Timeout)
	return allowed == open, err
}

// mayKnowOf raises no error and no warning, since either would tell that there is such an artifact.
func (c *Call) mayKnowOf(ctx context.Context, a *evidence.Artifact) bool {
	allowed, _ := c.accessTo(ctx, a, listPatience)
	return allowed == open || a.Principal == c.Principal && allowed == closed
}

// Whole returns an artifact with its content, to be looked at. A retraction is among its warnings.
func (c *Call) Whole(ctx context.Context, ref string) (*evidence.Artifact, error) {
	a, err := c.Record(ctx, ref)
	if err != nil {
		return nil, err
	}
	a.Warnings = withRetraction(a)
	return a, c.Store.Load(ctx, a)
}

// withRetraction returns an artifact's warnings, after any that its status calls for.
func withRetraction(a *evidence.Artifact) []fault.Warning {
	first := fault.Warning{Code: string(fault.Retracted)}
	switch {
	case a.State == evidence.Retracted:
		first.Message = "this has been retracted: " + a.Reason
	case a.Caution != "" && a.Warning(first.Code) == nil:
		first.Message = "the same SQL or code was retracted elsewhere: " + a.Caution
	default:
		return a.Warnings
	}
	return slices.Concat([]fault.Warning{first}, a.Warnings)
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
	if a.Kind == api.KindFailure {
		return fault.New(fault.InvalidArgument, "%s is a step that failed, and has no result", a.Ref).WithHint("Repair it first.")
	}
	return nil
}

// listPatience is how long a list waits for one source or table.
const listPatience = 2 * time.Second

// Lists reports whether a list may have an artifact. If that cannot be told just now it is left out, since one source
// that is down must not take the others' artifacts from a list. [Call.Unchecked] then says so.
func (c *Call) Lists(ctx context.Context, a *evidence.Artifact) bool {
	allowed, err := c.accessTo(ctx, a, listPatience)
	if failure := fault.From(err); failure != nil {
		warning := fault.Warning{Code: string(failure.Code), Message: "some results may be left out: " + failure.Message}
		c.Unchecked = fault.AddWarnings(c.Unchecked, warning)
	}
	return allowed == open
}

// List returns up to limit of the artifacts that the caller may read, from before a position, latest first.
func (c *Call) List(ctx context.Context, filter evidence.Filter, before int64, limit int) ([]*evidence.Artifact, error) {
	isShared := map[string]bool{}
	listed, err := c.Store.List(ctx, filter, before, limit, func(a *evidence.Artifact) bool {
		if filter.Words != nil && a.Principal != c.Principal { // a warning would tell that another's artifact has one of the words
			allowed, _ := c.accessTo(ctx, a, listPatience)
			return allowed == open
		}
		if c.Lists(ctx, a) {
			return true
		}
		isShared[a.Ref] = (filter.Reports || filter.VersionsOf != "") && c.isSharedWith(ctx, a, false)
		return isShared[a.Ref]
	})
	for _, a := range listed {
		if isShared[a.Ref] {
			a.WithholdReasons()
		}
	}
	return listed, err
}

// OwnRetracted lists the caller's reports that have been retracted, latest first. Of one that it may no longer read, only the question is left.
func (c *Call) OwnRetracted(ctx context.Context, before int64, limit int) ([]*evidence.Artifact, error) {
	own, err := c.Store.List(ctx, evidence.Filter{RetractedReports: true}, before, limit, c.IsMaker)
	for _, a := range own {
		if !c.Lists(ctx, a) {
			a.Name, a.ContentHash, a.Status = "", "", api.Status{State: evidence.Retracted}
		}
	}
	return own, err
}
