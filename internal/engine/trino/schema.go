package trino

import (
	"context"
	"database/sql"
	"errors"
	"net/http"
	"strings"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/rowseal/rowseal/fault"
	dialect "github.com/rowseal/rowseal/guard/trino"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
	"github.com/rowseal/rowseal/internal/table"
)

// each runs this package's own SQL, and calls use after each row is scanned. No tool reaches it.
func (e *Engine) each(ctx context.Context, text string, use func(), into ...any) error {
	err := e.send(ctx, e.schema, text, func(rows *sql.Rows) error {
		for rows.Next() {
			if err := rows.Scan(into...); err != nil {
				return err
			}
			use()
		}
		return nil
	})
	if cause, ok := errors.AsType[*trino.ErrTrino](err); ok && cause.ErrorName == "CATALOG_NOT_FOUND" {
		return fault.New(fault.InvalidConfig, "Trino has no catalog called %s", e.catalog)
	} else if failed, ok := errors.AsType[*trino.ErrQueryFailed](err); ok &&
		(failed.StatusCode == http.StatusUnauthorized || failed.StatusCode == http.StatusForbidden) {
		return engine.Unusable("Trino", err)
	} else if err != nil {
		return engine.Unavailable("Trino", err)
	}
	return nil
}

// Schema implements [engine.Engine].
func (e *Engine) Schema(ctx context.Context) (*engine.Schema, error) {
	schema, views := &engine.Schema{Dialect: dialect.Dialect(), Database: e.catalog}, map[tableName]bool{}
	where := " WHERE table_schema <> 'information_schema' AND table_catalog NOT IN ('system', 'jmx')"
	if e.schema != "" {
		where += " AND table_schema = " + sqltext.QuoteString(e.schema)
	}
	var t engine.Table
	var column table.Column
	var comment string
	if err := e.each(ctx, "SELECT 'Trino ' || version()", func() {}, &schema.Version); err != nil {
		return nil, err
	}
	definitions := map[tableName]string{}
	noteView := func() {
		views[e.nameOf(t.Schema, t.Name)] = true
		if t.Schema == e.schema { // a bare name in another schema's view is not the table that it is here
			definitions[e.nameOf(t.Schema, t.Name)] = t.Definition
		}
	}
	const viewsSQL = "SELECT table_schema, table_name, coalesce(view_definition, '') FROM information_schema.views"
	if err := e.each(ctx, viewsSQL+where, noteView, &t.Schema, &t.Name, &t.Definition); err != nil {
		return nil, err
	}
	const columns = "SELECT table_schema, table_name, column_name, upper(data_type), coalesce(comment, '') FROM information_schema.columns"
	err := e.each(ctx, columns+where+" ORDER BY 1, 2, ordinal_position", func() {
		t.NeedsSchema, t.Indirect, t.Rows = t.Schema != e.schema, views[e.nameOf(t.Schema, t.Name)], -1
		t.IsView, t.Definition = t.Indirect, definitions[e.nameOf(t.Schema, t.Name)]
		schema.AddColumn(t, column)
		schema.AddComment(t.Schema, t.Name, column.Name, comment)
	}, &t.Schema, &t.Name, &column.Name, &column.Type, &comment)
	if err != nil {
		return nil, err
	}
	// A materialized view is listed as a table, and is planned as the one that stores it. Without the right to list them, it cannot be read.
	_ = e.each(ctx, "SELECT schema_name, name FROM system.metadata.materialized_views WHERE catalog_name = "+sqltext.QuoteString(e.catalog),
		func() { views[e.nameOf(t.Schema, t.Name)] = true }, &t.Schema, &t.Name)
	e.views.Store(&views)
	e.countRows(ctx, schema.Tables)
	return schema, nil
}

// mostCounted bounds the tables whose statistics are asked for. The cost of a query does not rest on these.
const mostCounted = 50

func (e *Engine) countRows(ctx context.Context, tables []engine.Table) {
	var selects []string
	byName := map[tableName]*engine.Table{}
	for i, t := range tables {
		if name := e.nameOf(t.Schema, t.Name); !(*e.views.Load())[name] {
			selects, byName[name] = append(selects, "SELECT count(*) FROM "+name.quoted()), &tables[i]
		}
	}
	var plan ioPlan
	if len(selects) == 0 || len(selects) > mostCounted || e.explain(ctx, "IO", e.schema, strings.Join(selects, " UNION ALL "), &plan) != nil {
		return
	}
	for _, input := range plan.InputTableColumnInfos {
		if rows, known := input.Estimate.rows(); known && byName[input.Table] != nil {
			byName[input.Table].Rows = int64(rows)
		}
	}
}
