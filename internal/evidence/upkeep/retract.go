package upkeep

import (
	"context"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/report/publish"
)

var retractArtifact = caller.NewAction("retract_artifact", caller.Acts)

const longestReason = 2000

// Retract marks an artifact as wrong, with all that was derived from it, and returns those that the caller may read.
// After them come the reports that it cautions.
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
		var refs []string
		err = c.Write(func(entry *evidence.Entry) (err error) {
			refs, err = c.Store.Retract(ctx, entry, ref, reason)
			return err
		})
		if err != nil {
			return nil, err
		}
		marked, err := c.Store.GetAll(ctx, refs)
		if err != nil {
			return nil, err
		}
		reports, err := c.Store.List(ctx, evidence.Filter{Reports: true}, math.MaxInt64, math.MaxInt32, func(*evidence.Artifact) bool { return true })
		if err != nil {
			return nil, err
		}
		marked = append(marked, slices.DeleteFunc(reports, func(a *evidence.Artifact) bool { return a.Caution != reason || a.State == evidence.Retracted })...)
		publish.RewritePages(ctx, c, marked)
		return slices.DeleteFunc(marked, func(a *evidence.Artifact) bool { return !c.Lists(ctx, a) }), ctx.Err()
	})
}
