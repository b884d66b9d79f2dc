package publish

import (
	"context"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/rerun"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/report"
	"github.com/rowseal/rowseal/internal/report/cite"
)

var refreshReport = caller.NewAction("refresh_report", caller.Acts)

// Refresh makes all that a report came from again, under its maker's present grant and for its own date, and publishes the same text as a new version.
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
		byOldRef, byNewRef, err := renewAll(ctx, c, makers.Renewal(c), old.Cites)
		if err != nil {
			return nil, err
		}
		before, err := sourcesOf(ctx, c, old.Cites)
		if err != nil {
			return nil, err
		}
		text, err := composeSettled(ctx, c, makers, func() (*cite.Report, error) {
			if !isOpen { // the old values are not for the readers of the new version
				return report.Remake(old.Text, byOldRef)
			}
			return report.Refresh(old.Text, &old.Record, before, byOldRef)
		})
		if err != nil {
			return nil, err
		}
		noteRemaking(ctx, c, text, old.Artifact)
		return commit(ctx, c, text, byNewRef, old.Record.Record, gapsIn(ctx, c, makers, byNewRef))
	})
}

// renewAll returns the new results, by the refs of the old ones and by their own.
func renewAll(ctx context.Context, c *caller.Call, renewal *rerun.Renewal, refs []string) (byOldRef, byNewRef map[string]*cite.Source, _ error) {
	byOldRef, byNewRef = map[string]*cite.Source{}, map[string]*cite.Source{}
	for _, ref := range refs {
		renewed, err := renewal.Renew(ctx, ref)
		if err != nil {
			return nil, nil, err
		}
		source, err := citable(ctx, c, renewed)
		if err != nil {
			return nil, nil, err
		}
		source.Warnings = slices.DeleteFunc(source.Warnings, isRetraction) // the report says it once for all of them
		byOldRef[ref], byNewRef[renewed] = source, source
	}
	return byOldRef, byNewRef, nil
}

func noteRemaking(ctx context.Context, c *caller.Call, text *cite.Report, old *evidence.Artifact) {
	if reason := c.Fault(ctx, old); reason != "" {
		const message = "This has the SQL and code of a version that was retracted, so it is right only if the fault lay in the data. The reason was: %s"
		text.Notes = append(text.Notes, fault.Warning{Code: string(fault.Retracted), Message: text.Say(message, reason)})
	}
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
