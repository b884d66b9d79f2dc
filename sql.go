package rowseal

import (
	"context"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/evidence"
)

// SQLRequest is one query.
type SQLRequest struct {
	SQL string `json:"sql"`
	// Source is needed only where there are several.
	Source string `json:"source,omitempty"`
}

// Validation is the guard's approval of a query.
type Validation struct {
	// SafeSQL is the text that would run, in logical names. Its limit is the row cap plus one.
	SafeSQL  string          `json:"safe_sql"`
	Tables   []string        `json:"tables"`
	Cost     float64         `json:"cost"`
	Warnings []fault.Warning `json:"warnings"`
}

func validationOf(query *guard.Query) *Validation {
	v := &Validation{SafeSQL: query.Logical(), Tables: []string{}, Cost: query.Cost(), Warnings: append([]fault.Warning{}, query.Warnings()...)}
	for _, t := range query.Tables() {
		v.Tables = append(v.Tables, t.String())
	}
	return v
}

// QueryResult is a stored result, with a preview of it.
type QueryResult struct {
	Ref         string `json:"dataframe_ref"`
	ContentHash string `json:"content_hash"`
	Preview
	// Truncated says that the query had more rows than were stored.
	Truncated     bool            `json:"truncated"`
	MetricContext []MetricVersion `json:"metric_context"`
	Warnings      []fault.Warning `json:"warnings"`
}

// MetricVersion is the MetricID and Version of a definition that a result was computed under.
type MetricVersion = evidence.MetricVersion

const validateSQL = "validate_sql"

// ValidateSQL reviews a query without running it.
func (r *Run) ValidateSQL(ctx context.Context, request SQLRequest) (*Validation, error) {
	return logged(ctx, r, validateSQL, request, func(*call) (*Validation, error) {
		q, err := r.review(ctx, request, false)
		if err != nil {
			return nil, err
		}
		approval := validationOf(q.query)
		if planner, ok := q.view.Engine.(engine.Planner); ok {
			ctx, cancel := r.timeLeft(ctx, q)
			defer cancel()
			approval.Cost, err = engine.Promptly(ctx, func() (float64, error) { return planner.Cost(ctx, q.query) })
			// A mistake is for running to report, as on any engine, and with its care for what is private.
			if err != nil && fault.From(err).Code != fault.QueryFailed && fault.From(err).Code != fault.ColumnNotFound {
				return nil, err
			}
		}
		return approval, nil
	})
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
	query, err := g.Check(sql)
	if err != nil {
		return nil, err
	}
	return validationOf(query), nil
}

// ExecuteSQL reviews a query, runs it and stores its result.
func (r *Run) ExecuteSQL(ctx context.Context, request SQLRequest) (*QueryResult, error) {
	return r.execute(ctx, request, false)
}

func (r *Run) execute(ctx context.Context, request SQLRequest, forScript bool) (*QueryResult, error) {
	return logged(ctx, r, "execute_sql", request, func(c *call) (*QueryResult, error) {
		q, err := r.review(ctx, request, forScript)
		if err != nil {
			return nil, err
		}
		artifact, rows, err := r.query(ctx, q)
		if err == nil {
			artifact.ByScript, err = forScript, artifact.Fill(rows)
		}
		if err == nil {
			err = c.keep(ctx, artifact)
		}
		if err != nil {
			return nil, err
		}
		return &QueryResult{
			Ref: artifact.Ref, ContentHash: artifact.ContentHash, Preview: preview(rows, 0, r.service.config.SQL.PreviewRows),
			Truncated: artifact.Truncated, MetricContext: artifact.MetricContext, Warnings: artifact.Warnings,
		}, nil
	})
}
