package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/rowseal/rowseal/guard"
	dialect "github.com/rowseal/rowseal/guard/postgres"
	"github.com/rowseal/rowseal/internal/engine"
)

// plan is a node of what EXPLAIN gives.
type plan struct {
	Cost     float64 `json:"Total Cost"`
	Children []plan  `json:"Plans"`
}

// rowsPerCost is about how many rows a scan reads for one unit of the planner's cost.
const rowsPerCost = 50

// Work implements [engine.Estimator].
func (e *Engine) Work(ctx context.Context, query *guard.Query) (float64, error) {
	if err := engine.Screen(query, dialect.Dialect()); err != nil {
		return 0, err
	}
	rows, err := e.rows(ctx, "EXPLAIN (FORMAT JSON) "+query.SQL(), query.Values()...)
	if err != nil {
		return 0, err
	}
	var explained []struct{ Plan plan }
	if err := json.Unmarshal([]byte(rows[0][0]), &explained); err != nil {
		return 0, err
	}
	if len(explained) == 0 {
		return 0, errors.New("the server gave no plan")
	}
	top := explained[0].Plan
	cost := top.Cost
	for _, child := range top.Children { // a limit's own cost counts on its rows coming early
		cost = max(cost, child.Cost)
	}
	return cost * rowsPerCost, nil
}

// ViewSQL implements [engine.ViewReader].
func (e *Engine) ViewSQL(ctx context.Context, view engine.Table) (string, error) {
	rows, err := e.rows(ctx, `SELECT pg_get_viewdef(c.oid, true) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
		WHERE n.nspname = $1 AND c.relname = $2 AND c.relkind = 'v'`, view.Schema, view.Name)
	if len(rows) == 0 {
		return "", err
	}
	return rows[0][0], nil
}

// Statistics implements [engine.Analyser]. The server shows them only for rows and columns that the account may read.
func (e *Engine) Statistics(ctx context.Context, t engine.Table, column string) (*engine.Statistics, error) {
	rows, err := e.rows(ctx, `SELECT null_frac, coalesce(array_to_json(most_common_vals::text::text[]), '[]') FROM pg_stats
		WHERE schemaname = $1 AND tablename = $2 AND attname = $3 ORDER BY inherited DESC`, t.Schema, t.Name, column)
	if len(rows) == 0 {
		return nil, err
	}
	known := &engine.Statistics{}
	known.NullShare, _ = strconv.ParseFloat(rows[0][0], 64) // the server has written a number
	if err := json.Unmarshal([]byte(rows[0][1]), &known.Common); err != nil {
		return nil, err
	}
	return known, nil
}
