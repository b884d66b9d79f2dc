package rowseal

import (
	"cmp"
	"context"
	"slices"

	"github.com/rowseal/rowseal/internal/catalog"
)

// FileResult has the lines of a file or, for a request with AsTable, a stored table. The other is nil.
type FileResult struct {
	*FileLines
	*QueryResult
}

// tableRowsShown is enough to see whether a file was read as meant. Its rows are there to be queried.
const tableRowsShown = 10

// ReadFile shows a file as it is, or reads a part of it as a table and stores that. It needs a grant of the whole file.
func (r *Run) ReadFile(ctx context.Context, request FileRequest) (*FileResult, error) {
	queries := r.service.makers.Queries
	if request.AsTable == nil {
		lines, err := queries.Lines(ctx, r.run, request)
		if err != nil {
			return nil, err
		}
		return &FileResult{FileLines: lines}, nil
	}
	made, err := queries.ReadAsTable(ctx, r.run, request)
	if err != nil {
		return nil, err
	}
	shown := min(cmp.Or(max(request.Limit, 0), tableRowsShown), r.service.config.SQL.PreviewRows)
	return &FileResult{QueryResult: r.queryResultOf(made, shown)}, nil
}

// HasFiles reports whether any of the run's sources is data files.
func (r *Run) HasFiles() bool {
	return slices.ContainsFunc(r.run.Sources(), (*catalog.Source).HasFiles)
}
