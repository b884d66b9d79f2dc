package browse

import (
	"bytes"
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/report/publish"
	"github.com/rowseal/rowseal/internal/table"
)

var formatsOfMedia = map[string][]string{
	table.MediaType: {"parquet"}, "application/json": {"json"}, "application/pdf": {"pdf"},
	"image/png": {"png"}, "image/jpeg": {"jpg", "jpeg"}, "image/svg+xml": {"svg"}, "image/gif": {"gif"}, "image/webp": {"webp"},
}

var tableWriters = map[string]func(*table.Table, io.Writer) error{
	"csv": (*table.Table).WriteCSV, "json": (*table.Table).WriteJSON, "xlsx": (*table.Table).WriteWorkbook,
}

// Formats lists those that [Export] takes for an artifact.
func Formats(r *api.Record) []string {
	switch {
	case r.RowCount != nil:
		return []string{"csv", "json", "parquet", "xlsx"}
	case r.Kind == api.KindReport:
		return []string{"html", "md", "json", "xlsx", "zip"}
	default:
		return storedFormats(r)
	}
}

// storedFormats are the extensions that fit the content as it is.
func storedFormats(r *api.Record) []string {
	if formats := formatsOfMedia[r.MediaType]; formats != nil {
		return formats
	}
	return []string{strings.ToLower(strings.TrimPrefix(path.Ext(r.Name), "."))}
}

var exportArtifact = caller.NewAction("export_artifact", caller.Acts)

// Export writes the whole of an artifact to w, once the call has been logged.
func Export(ctx context.Context, run *caller.Run, ref, format string, w io.Writer) (*evidence.Artifact, error) {
	var content bytes.Buffer
	arguments := map[string]string{"ref": ref, "format": format}
	a, err := caller.Logged(ctx, run, exportArtifact, arguments, func(c *caller.Call) (*evidence.Artifact, error) {
		a, isShared, err := c.Published(ctx, ref)
		if err != nil {
			return nil, err
		}
		if isShared {
			return a, publish.ExportShared(ctx, c, a, strings.ToLower(format), &content)
		}
		return a, convert(ctx, c, a, strings.ToLower(format), &content)
	})
	if err != nil {
		return nil, err
	}
	if _, err := content.WriteTo(w); err != nil {
		return nil, fault.From(err)
	}
	return a, nil
}

func convert(ctx context.Context, c *caller.Call, a *evidence.Artifact, format string, w io.Writer) error {
	if err := caller.RequireResult(a); err != nil {
		return err
	}
	if a.Kind != api.KindReport && slices.Contains(storedFormats(&a.Record.Record), format) {
		_, err := w.Write(a.Content)
		return err
	}
	if formats := Formats(&a.Record.Record); !slices.Contains(formats, format) {
		return fault.New(fault.InvalidArgument, "%s cannot be exported as %q", a.Ref, format).
			WithHint("The format, or the file's extension, must be %s.", strings.Join(formats, " or "))
	}
	if a.Kind == api.KindReport {
		return publish.Export(ctx, c, a, format, w)
	}
	rows, err := a.Rows(ctx)
	if err != nil {
		return err
	}
	if format == "xlsx" && a.State == evidence.Retracted { // of the formats of a table, only this has a place to say so
		notice := table.TextSheet("Retracted", []string{"Result", "Reason"}, [][]string{{a.Ref, a.Reason}})
		return table.WriteWorkbook(w, []table.Sheet{notice, {Name: "Result", Table: rows}})
	}
	return tableWriters[format](rows, w)
}
