package upkeep

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/caller"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/lists"
	"github.com/rowseal/rowseal/internal/publish"
)

var retractArtifact = caller.NewAction("retract_artifact", caller.Acts)

const longestReason = 2000

// Retract marks an artifact as wrong, with all that was derived from it, and returns those that the caller may read.
func Retract(ctx context.Context, run *caller.Run, ref, reason string) ([]*evidence.Artifact, error) {
	arguments := map[string]string{"ref": ref, "reason": reason}
	return caller.Logged(ctx, run, retractArtifact, arguments, func(c *caller.Call) ([]*evidence.Artifact, error) {
		if strings.TrimSpace(reason) == "" || len(reason) > longestReason || !utf8.ValidString(reason) || strings.ContainsRune(reason, 0) {
			return nil, fault.New(fault.InvalidArgument, "a retraction needs a reason, of up to 2,000 bytes of text")
		}
		a, err := c.Record(ctx, ref)
		if err != nil {
			return nil, err
		}
		if err := run.RequireMaker(a); err != nil {
			return nil, err
		}
		cautioned, err := sameWork(ctx, c.Store, a)
		if err != nil {
			return nil, err
		}
		var refs []string
		err = c.Write(func(entry *evidence.Entry) (err error) {
			refs, err = c.Store.Retract(ctx, entry, ref, reason, cautioned)
			return err
		})
		if err != nil {
			return nil, err
		}
		marked, err := c.Store.GetAll(ctx, lists.Union(refs, cautioned...))
		if err != nil {
			return nil, err
		}
		publish.RewritePages(ctx, c, marked)
		return slices.DeleteFunc(marked, func(a *evidence.Artifact) bool { return !c.Lists(ctx, a) }), ctx.Err()
	})
}

// sameWork returns the other versions of the reports that came from a query or a step, which ran the same SQL or code.
func sameWork(ctx context.Context, store *evidence.Store, retracted *evidence.Artifact) (reports []string, _ error) {
	refs, err := store.Descendants(ctx, retracted.Ref)
	if err != nil || retracted.SQL+retracted.Code == "" {
		return nil, err
	}
	derived, err := store.GetAll(ctx, refs)
	if err != nil {
		return nil, err
	}
	isSame := func(a *evidence.Artifact) bool { return a.SQL == retracted.SQL && a.Code == retracted.Code }
	for _, report := range derived {
		if report.Kind != evidence.KindReport {
			continue
		}
		versions, err := store.Versions(ctx, report.FirstVersion)
		if err != nil {
			return nil, err
		}
		for _, version := range versions {
			ancestry, err := store.Ancestry(ctx, version)
			if err != nil {
				return nil, err
			}
			if !slices.Contains(refs, version.Ref) && slices.ContainsFunc(ancestry, isSame) {
				reports = lists.Union(reports, version.Ref)
			}
		}
	}
	return reports, nil
}
