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
		old, err := renewable(ctx, c, ref)
		if err != nil {
			return nil, err
		}
		if err := run.RequireMaker(old.Artifact); err != nil {
			return nil, err
		}
		c.Run = run.OnBehalfOf(old.Principal)
		isOpen, err := c.IsOpen(ctx, old.Artifact)
		if err != nil {
			return nil, err
		}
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
		var text *report.Report
		if isOpen {
			text, err = old.Text.Refresh(old.Ref, byOldRef, oldHashes)
		} else { // the old values are not for the readers of the new version
			text, err = old.Text.Remake(byOldRef)
		}
		if err != nil {
			return nil, err
		}
		text.Notes = append(text.Notes, retractionNotes(old)...)
		return commit(ctx, c, text, byNewRef, old.FirstVersion)
	})
}

func renewable(ctx context.Context, c *caller.Call, ref string) (*Report, error) {
	a, err := c.Renewable(ctx, ref)
	if err != nil {
		return nil, err
	}
	if err := c.Store.Load(ctx, a); err != nil {
		return nil, err
	}
	return decode(ctx, c, a)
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
