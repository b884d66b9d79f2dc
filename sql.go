package rowseal

import (
	"cmp"
	"context"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/catalog/explore"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/query"
	"github.com/rowseal/rowseal/internal/table"
)

// QueryResult is a stored result, with a preview of it.
type QueryResult struct {
	Ref         string `json:"dataframe_ref"`
	ContentHash string `json:"content_hash"`
	// Truncated says that the query had more rows than were stored.
	Truncated bool `json:"truncated"`
	// Warnings has any doubts first.
	Warnings      []fault.Warning `json:"warnings"`
	MetricContext []MetricVersion `json:"metric_context"`
	Preview
}

// Preview is some rows of a stored table.
type Preview struct {
	Columns []Column `json:"columns"`
	// Rows holds nil, bool, int64, float64, string, and json.RawMessage for nested values. Decimals,
	// integers beyond 2^53, NaN and infinities are strings; times are ISO 8601; bytes are base64.
	Rows [][]any `json:"rows"`
	// Timezone is the zone of its instants, if it has any. Each carries that zone's offset.
	Timezone string `json:"timezone,omitempty"`
	// RowCount counts the stored rows.
	RowCount int `json:"row_count"`
	// Partial says that Rows is not all of them. Summary then describes them all.
	Partial bool            `json:"partial_preview,omitempty"`
	Summary []ColumnSummary `json:"column_summary,omitempty"`
	// Note says why there are no Rows, if it is for their size.
	Note string `json:"preview_note,omitempty"`
}

// ListTables describes the tables that may be queried.
func (r *Run) ListTables(ctx context.Context, request TablesRequest) (*TableList, error) {
	c := r.service.config
	explorer := explore.Explorer{Timeout: c.SQL.Timeout, Samples: *c.SQL.Samples, Zone: c.Timezone, FiscalYearStart: c.FiscalYearStart}
	return explorer.Tables(ctx, r.run, request)
}

// ExecuteSQL reviews a query, runs it and stores its result.
func (r *Run) ExecuteSQL(ctx context.Context, request SQLRequest) (*QueryResult, error) {
	made, err := r.service.makers.Queries.Execute(ctx, r.run, query.Request{SQLRequest: request})
	if err != nil {
		return nil, err
	}
	return r.queryResultOf(made, 0), nil
}

func (r *Run) queryResultOf(made *derive.Product, rowsShown int) *QueryResult {
	record := made.Public()
	return &QueryResult{
		Ref: record.Ref, ContentHash: record.ContentHash, Preview: r.preview(made.Rows, 0, rowsShown),
		Truncated: record.Truncated, MetricContext: record.MetricContext, Warnings: record.Warnings,
	}
}

// ValidateSQL reviews a query without running it.
func (r *Run) ValidateSQL(ctx context.Context, request SQLRequest) (*Validation, error) {
	return r.service.makers.Queries.Validate(ctx, r.run, query.Request{SQLRequest: request})
}

// RehearseSQL is [Run.ValidateSQL], and also has the engine find the query's columns and types. It fetches no row.
func (r *Run) RehearseSQL(ctx context.Context, request SQLRequest) (*Validation, error) {
	return r.service.makers.Queries.Rehearse(ctx, r.run, query.Request{SQLRequest: request})
}

// ValidateWithoutSource reviews a query under the configured limits, as if tables were granted in a
// database of that dialect. It reads no data, and is not logged.
func (s *Service) ValidateWithoutSource(dialect guard.Dialect, tables []guard.Table, sql string) (*Validation, error) {
	policy := s.config.policy()
	policy.Tables = tables
	g, err := guard.New(dialect, policy)
	if err != nil {
		return nil, err
	}
	approved, err := g.Check(sql)
	if err != nil {
		return nil, err
	}
	return query.ApprovalOf(approved), nil
}

// A preview may take previewBytes, or previewRowBytes for each row asked for if that is more.
const previewBytes, previewRowBytes = 64 << 10, 320

// preview gives up to limit rows or, for zero, as many as are configured.
func (r *Run) preview(t *table.Table, offset, limit int) Preview {
	limit = cmp.Or(limit, r.service.config.SQL.PreviewRows)
	p := Preview{Columns: slices.Clone(t.Columns), RowCount: t.Len(), Timezone: t.ZoneOfInstants()}
	p.Rows = t.Page(offset, limit, max(previewBytes, limit*previewRowBytes))
	p.Partial = len(p.Rows) < t.Len()
	if p.Partial {
		p.Summary = t.Summarize()
	}
	if len(p.Rows) == 0 && offset < t.Len() {
		p.Note = "the first row is too large to show; select a part of its long values, or export the artifact"
	}
	return p
}
