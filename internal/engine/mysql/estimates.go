package mysql

import (
	"context"
	"database/sql"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
)

// Work implements [engine.Estimator]. It fails on a view unless the account has SHOW VIEW.
func (e *Engine) Work(ctx context.Context, query *guard.Query) (float64, error) {
	if err := engine.Screen(query, e.dialect); err != nil {
		return 0, err
	}
	conn, _, err := e.session(ctx)
	if err != nil {
		return 0, unavailable(err)
	}
	defer conn.Close()
	defer conn.ExecContext(ctx, "ROLLBACK") //nolint:errcheck // the next session finds a lost connection
	rows, err := e.send(ctx, conn, "EXPLAIN FORMAT=TRADITIONAL ", query)
	if err != nil {
		return 0, classify(err)
	}
	defer rows.Close()
	steps, err := readPlan(rows)
	return workOf(steps), err
}

// planStep is a line of EXPLAIN, by the names of its columns.
type planStep map[string]string

func readPlan(rows *sql.Rows) (steps []planStep, _ error) {
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells := make([]any, len(names))
	for i := range cells {
		cells[i] = new(sql.NullString)
	}
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return nil, err
		}
		step := planStep{}
		for i, name := range names {
			step[name] = cells[i].(*sql.NullString).String
		}
		steps = append(steps, step)
	}
	return steps, rows.Err()
}

// workOf adds up the rows that each SELECT's nested loops read.
func workOf(steps []planStep) (work float64) {
	reaching := map[string]float64{}
	for _, step := range steps {
		rows, _ := strconv.ParseFloat(step["rows"], 64) // a step that reads nothing has NULL
		loops := max(reaching[step["id"]], 1)
		if strings.Contains(step["Extra"], "hash join") { // which reads its table once
			work += rows + loops
			reaching[step["id"]] = max(rows, loops)
			continue
		}
		work += loops * rows
		reaching[step["id"]] = loops * rows
	}
	return work
}
