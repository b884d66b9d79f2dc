package publish

import (
	"context"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/caller"
	"github.com/rowseal/rowseal/internal/derive/rerun"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/lists"
	"github.com/rowseal/rowseal/internal/report"
)

var refreshReport = caller.NewAction("refresh_report", caller.Acts)

// Refresh makes all that a report came from again, under its maker's present grant, and publishes the same text as a new version.
func Refresh(ctx context.Context, run *caller.Run, makers rerun.Makers, ref string) (*Report, error) {
	return caller.Logged(ctx, run, refreshReport, caller.ByRef{Ref: ref}, func(c *caller.Call) (*Report, error) {
		old, err := load(ctx, c, ref)
		if err != nil {
			return nil, err
		}
		if err := run.RequireMaker(old.Artifact); err != nil {
			return nil, err
		}
		c.Run = run.OnBehalfOf(old.Principal)
		cited, err := c.Store.GetAll(ctx, old.Cites)
		if err != nil {
			return nil, err
		}
		renewal := makers.Renewal(c)
		byOldRef, byNewRef, oldHashes := map[string]*report.Source{}, map[string]*report.Source{}, map[string]string{}
		for _, a := range cited {
			renewed, err := renewal.Renew(ctx, a.Ref)
			if err != nil {
				return nil, err
			}
			source, err := citable(ctx, c, renewed)
			if err != nil {
				return nil, err
			}
			source.Warnings = slices.DeleteFunc(source.Warnings, isRetraction) // retractionNotes says it once for all of them
			byOldRef[a.Ref], byNewRef[renewed] = source, source
			oldHashes[a.Ref] = a.ContentHash
		}
		text, err := old.Text.Refresh(byOldRef, oldHashes)
		if err != nil {
			return nil, err
		}
		text.Previous, text.Notes = old.Ref, append(text.Notes, retractionNotes(old)...)
		return commit(ctx, c, text, byNewRef, old.FirstVersion)
	})
}

func isRetraction(warning fault.Warning) bool { return warning.Code == string(fault.Retracted) }

// retractionNotes follow the SQL and code of a retracted version into all later ones.
func retractionNotes(old *Report) (notes []fault.Warning) {
	for _, note := range old.Text.Notes {
		if isRetraction(note) {
			notes = append(notes, note)
		}
	}
	reason := old.Caution
	if old.State == evidence.Retracted {
		reason = old.Reason
	}
	if reason != "" {
		const message = "This has the SQL and code of a version that was retracted, so it is right only if the fault lay in the data. The reason was: %s"
		notes = lists.Union(notes, fault.Warning{Code: string(fault.Retracted), Message: old.Text.Say(message, reason)})
	}
	return notes
}
