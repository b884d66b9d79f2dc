// Package browse shows what is stored: artifacts, their lineage and the audit log. Start with [Read].
package browse

import (
	"context"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/settled"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/report/render"
)

// Shown is an artifact with its Rows, if it is a table, or the Text of a report.
type Shown struct {
	derive.Product
	Text string
	// IsShared says that the caller has a report only as it was shared with its role.
	IsShared bool
}

// maxPageRows bounds one page.
const maxPageRows = 10_000

var readArtifact = caller.NewAction("read_artifact", caller.Looks)

// Read returns an artifact, with its content unless the request is for the record alone.
func Read(ctx context.Context, run *caller.Run, request api.ReadRequest) (*Shown, error) {
	return caller.Logged(ctx, run, readArtifact, request, func(c *caller.Call) (shown *Shown, err error) {
		if request.Offset < 0 || request.Limit < 0 || request.Limit > maxPageRows {
			return nil, fault.New(fault.InvalidArgument, "offset must not be negative, and limit must lie between 0 and %d", maxPageRows).
				WithHint("To get every row, export the artifact.")
		}
		shown = &Shown{}
		if request.RecordOnly {
			shown.Artifact, err = c.Record(ctx, request.Ref)
		} else {
			shown.Artifact, shown.IsShared, err = c.Published(ctx, request.Ref)
		}
		if err != nil {
			return nil, err
		}
		if err := settled.Update(ctx, c.Store, shown.Artifact); err != nil || request.RecordOnly {
			return shown, err
		}
		if shown.Kind != api.KindReport {
			shown.Rows, err = shown.Artifact.Rows(ctx)
			if err == nil && shown.Rows != nil && request.SortBy != 0 {
				shown.Rows, err = shown.Rows.Sorted(ctx, max(request.SortBy, -request.SortBy)-1, request.SortBy < 0)
			}
			return shown, err
		}
		text, err := cite.Decode(shown.Content)
		if err != nil {
			return nil, err
		}
		if shown.IsShared {
			text.Withhold()
		}
		shown.Text = render.Markdown(text)
		return shown, nil
	})
}
