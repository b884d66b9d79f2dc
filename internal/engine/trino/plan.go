package trino

import (
	"context"
	"database/sql"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	dialect "github.com/rowseal/rowseal/guard/trino"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

type tableName struct {
	Catalog     string
	SchemaTable struct{ Schema, Table string }
}

func (n tableName) quoted() string {
	return sqltext.QuoteName(n.Catalog) + "." + sqltext.QuoteName(n.SchemaTable.Schema) + "." + sqltext.QuoteName(n.SchemaTable.Table)
}

func (e *Engine) nameOf(schema, table string) (n tableName) {
	n.Catalog, n.SchemaTable.Schema, n.SchemaTable.Table = e.catalog, schema, table
	if schema == "" {
		n.SchemaTable.Schema = e.schema
	}
	return n
}

// estimate has a number, or the string NaN.
type estimate struct{ OutputRowCount any }

func (e estimate) rows() (float64, bool) {
	rows, known := e.OutputRowCount.(float64)
	return rows, known
}

type ioPlan struct {
	InputTableColumnInfos []struct {
		Table    tableName
		Estimate estimate
	}
	OutputTable any
}

type node struct {
	Estimates []estimate
	Children  []node
}

func (n node) widest() (rows float64) {
	for _, e := range n.Estimates {
		own, _ := e.rows()
		rows = max(rows, own)
	}
	for _, child := range n.Children {
		rows = max(rows, child.widest())
	}
	return rows
}

func (e *Engine) explain(ctx context.Context, kind, schema, text string, plan any) error {
	var described []byte
	err := e.send(ctx, schema, "EXPLAIN (TYPE "+kind+", FORMAT JSON)\n"+text, func(rows *sql.Rows) (err error) {
		for rows.Next() && err == nil {
			err = rows.Scan(&described)
		}
		return err
	})
	if err == nil && (json.Unmarshal(described, plan) != nil || kind == "IO" && !strings.Contains(string(described), `"inputTableColumnInfos"`)) {
		return fault.New(fault.NotSelect, "Trino has no plan for this that can be read")
	}
	return classify(err, text, 1)
}

// Cost implements [engine.Planner].
func (e *Engine) Cost(ctx context.Context, query *guard.Query) (float64, error) {
	_, cost, err := e.admit(ctx, query)
	return cost, err
}

// admit returns the text to send, and its cost.
func (e *Engine) admit(ctx context.Context, query *guard.Query) (text string, cost float64, err error) {
	err = engine.Screen(query, dialect.Dialect())
	if err == nil {
		text, err = bind(query)
	}
	if err == nil {
		cost, err = e.judge(ctx, query, text)
	}
	return text, cost, err
}

// judge refuses a text unless, by Trino's own plan, it writes nothing, reads only the tables that the
// guard found in it, and keeps under the cap on cost.
func (e *Engine) judge(ctx context.Context, query *guard.Query, text string) (cost float64, _ error) {
	var plan ioPlan
	err := e.explain(ctx, "IO", e.schemaFor(query), text, &plan)
	var approved []tableName
	if err == nil {
		approved, err = e.beneath(ctx, query.Tables())
	}
	if err != nil {
		return 0, err
	} else if plan.OutputTable != nil {
		return 0, fault.New(fault.WriteInQuery, "by Trino's plan, the query writes to a table")
	}
	for _, input := range plan.InputTableColumnInfos {
		if !slices.Contains(approved, input.Table) {
			return 0, fault.New(fault.TableNotAllowed, "by Trino's plan, the query reads a table that it does not name, or that you may not query").
				WithHint("Name each table plainly in FROM.")
		}
		rows, _ := input.Estimate.rows()
		cost += rows
	}
	// Only a join that nothing connects makes many more rows than it reads, and only then is a second plan worth its time.
	code := fault.CostCap
	if cost <= e.maxCost && (query.Cost() > e.maxCost ||
		slices.ContainsFunc(query.Warnings(), func(w fault.Warning) bool { return w.Code == string(fault.CartesianJoin) })) {
		var root node
		if err := e.explain(ctx, "LOGICAL", e.schemaFor(query), text, &root); err != nil {
			return 0, err
		}
		if root.Children == nil {
			return 0, fault.New(fault.CartesianJoin, "Trino's plan has a form that cannot be read, so the cost of a join without a condition is unknown")
		}
		cost, code = max(cost, root.widest()), fault.CartesianJoin
	}
	shown := cost
	if query.Private() && cost > 0 { // a cost must not count the rows that are held back
		shown = math.Pow(10, math.Ceil(math.Log10(cost)))
	}
	if cost > e.maxCost {
		return 0, fault.New(code, "by Trino's plan the query touches about %.3g rows, and the cost cap is %.3g", shown, e.maxCost).
			WithHint("Filter on the columns that a table is partitioned by, and give every join a condition; or ask the operator to raise sql.max_cost.")
	}
	return shown, nil
}

// beneath lists the stored tables under datasets, restricted tables and views.
func (e *Engine) beneath(ctx context.Context, tables []guard.Table) (stored []tableName, _ error) {
	for _, t := range tables {
		name := e.nameOf(t.Schema, t.Name)
		if t.Definition != nil {
			within, err := e.beneath(ctx, t.Definition.Tables())
			stored = append(stored, within...)
			if err != nil {
				return nil, err
			}
			continue
		}
		stored = append(stored, name)
		if (*e.views.Load())[name] {
			var plan ioPlan
			if err := e.explain(ctx, "IO", e.schema, "SELECT * FROM "+name.quoted(), &plan); err != nil {
				return nil, err
			}
			for _, input := range plan.InputTableColumnInfos {
				stored = append(stored, input.Table)
			}
		}
	}
	return stored, nil
}
