package publish

import (
	"context"
	"maps"
	"slices"

	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/rerun"
	"github.com/rowseal/rowseal/internal/derive/settled"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
)

// composeSettled makes a report's text. It then settles the doubts that are open on cited values, and those that were
// judged by remembered facts, and makes the text again. So a text that is refused costs no probe.
func composeSettled(ctx context.Context, c *caller.Call, makers rerun.Makers, compose func() (*cite.Report, error)) (*cite.Report, error) {
	text, err := compose()
	if err != nil {
		return nil, err
	}
	codes := map[string][]string{}
	for _, note := range lists.Filter(text.Notes, doubt.CanBeSettled) {
		codes[note.From] = lists.Union(codes[note.From], note.About)
	}
	for _, source := range text.Sources {
		for _, a := range source.Lineage {
			trusted, err := settled.Trusted(ctx, c.Store, a)
			if err != nil {
				return nil, err
			}
			if trusted != nil {
				codes[a.Ref] = lists.Union(codes[a.Ref], trusted...)
			}
		}
	}
	if len(codes) == 0 {
		return text, nil
	}
	origins, err := c.Store.GetAll(ctx, slices.Sorted(maps.Keys(codes))) // which the cited results came from
	if err != nil {
		return nil, err
	}
	var open []settled.Outcome
	for _, origin := range origins {
		open = append(open, makers.Settle(ctx, c, origin, codes[origin.Ref])...)
	}
	for _, source := range text.Sources {
		if err := settled.UpdateIn(ctx, c.Store, source.Lineage, open); err != nil {
			return nil, err
		}
	}
	return compose()
}
