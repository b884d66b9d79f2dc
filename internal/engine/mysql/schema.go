package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

var systemDatabases = []string{"mysql", "sys", "information_schema", "performance_schema"}

// each runs this package's own SQL, and calls use after each row is scanned. No tool reaches it.
func (e *Engine) each(ctx context.Context, sql string, use func(), into ...any) error {
	conn, _, err := e.session(ctx)
	if err != nil {
		return unavailable(err)
	}
	defer conn.Close()
	defer conn.ExecContext(ctx, "ROLLBACK") //nolint:errcheck // the next session finds a lost connection
	rows, err := conn.QueryContext(ctx, sql)
	if err != nil {
		return classify(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		use()
	}
	if err := rows.Err(); err != nil {
		return classify(err)
	}
	return nil
}

// Schema implements [engine.Engine]. It lists the URL's own database, and the others that are named.
func (e *Engine) Schema(ctx context.Context) (*engine.Schema, error) {
	schema := &engine.Schema{Dialect: e.dialect, Version: e.version, Zone: e.zone}
	for _, database := range lists.Union([]string{e.database}, e.others...) {
		if slices.Contains(systemDatabases, strings.ToLower(database)) {
			continue
		}
		if err := e.describe(ctx, database, schema); err != nil {
			return nil, err
		}
	}
	return schema, nil
}

func (e *Engine) describe(ctx context.Context, database string, schema *engine.Schema) error {
	ofDatabase := "table_schema = '" + strings.NewReplacer(`\`, `\\`, "'", "''").Replace(database) + "'"
	// Joining these two in SQL is slow on MariaDB, and would match names that differ in case.
	var name, comment string
	var estimate int64
	var view bool
	views := map[string]bool{}
	estimates, comments := map[string]int64{}, map[string]string{}
	err := e.each(ctx, `SELECT table_name, coalesce(table_rows, -1), if(table_type = 'VIEW', '', coalesce(table_comment, '')), table_type = 'VIEW'
		FROM information_schema.tables WHERE `+ofDatabase,
		func() { estimates[name], comments[name], views[name] = estimate, comment, view }, &name, &estimate, &comment, &view)
	if err != nil {
		return err
	}
	var column table.Column
	var notNull bool
	err = e.each(ctx, `SELECT table_name, column_name, column_type, column_comment, is_nullable = 'NO' FROM information_schema.columns
		WHERE `+ofDatabase+` AND privileges LIKE '%select%' ORDER BY CAST(table_name AS BINARY), ordinal_position`, func() {
		if !strings.Contains(column.Type, "'") { // the values of an enum keep their case
			column.Type = strings.ToUpper(column.Type)
		}
		t := engine.Table{Schema: database, Name: name, NeedsSchema: database != e.database, Indirect: views[name], IsView: views[name], Rows: estimates[name]}
		schema.AddColumn(t, column)
		if added := schema.Find(database, name); notNull && !t.IsView {
			added.NotNull = append(added.NotNull, column.Name)
		}
		schema.AddComment(database, name, column.Name, comment)
		schema.AddComment(database, name, "", comments[name])
	}, &name, &column.Name, &column.Type, &comment, &notNull)
	if err != nil {
		return err
	}
	if err := e.describeViews(ctx, database, ofDatabase, schema); err != nil {
		return err
	}
	if err := e.describeIndexes(ctx, database, ofDatabase, schema); err != nil {
		return err
	}
	key := engine.KeyColumn{Schema: database}
	return e.each(ctx, `SELECT table_name, constraint_name, column_name,
		coalesce(referenced_table_schema, ''), coalesce(referenced_table_name, ''), coalesce(referenced_column_name, '')
		FROM information_schema.key_column_usage WHERE `+ofDatabase+` AND (constraint_name = 'PRIMARY' OR referenced_table_name IS NOT NULL)
		ORDER BY table_name, constraint_name, ordinal_position`,
		func() { schema.AddKeyColumn(key) }, &key.Table, &key.Key, &key.Column, &key.TargetSchema, &key.TargetTable, &key.Target)
}

// describeViews gets no definitions for an account that lacks SHOW VIEW.
func (e *Engine) describeViews(ctx context.Context, database, ofDatabase string, schema *engine.Schema) error {
	ownPrefix := e.dialect.Grammar().Quote(e.database) + "." // which the server puts before columns too, where no subquery could take their table's place
	var name, definition string
	return e.each(ctx, "SELECT table_name, coalesce(view_definition, '') FROM information_schema.views WHERE "+ofDatabase, func() {
		if view := schema.Find(database, name); view != nil {
			view.Definition = strings.ReplaceAll(definition, ownPrefix+"`", "`")
		}
	}, &name, &definition)
}

func (e *Engine) describeIndexes(ctx context.Context, database, ofDatabase string, schema *engine.Schema) error {
	var name, index, column string
	var unique bool
	return e.each(ctx, `SELECT table_name, index_name, coalesce(column_name, ''), non_unique = 0 FROM information_schema.statistics
		WHERE `+ofDatabase+` AND index_type IN ('BTREE', 'HASH') ORDER BY CAST(table_name AS BINARY), index_name, seq_in_index`, func() {
		if t := schema.Find(database, name); t != nil {
			t.AddIndexColumn(index, column, unique)
		}
	}, &name, &index, &column, &unique)
}

var (
	granted    = regexp.MustCompile(`^GRANT (.+?) ON `)
	columnList = regexp.MustCompile(` \(.*?\)`)
	reading    = []string{"SELECT", "USAGE", "SHOW VIEW", "SHOW DATABASES"}
)

// Excess implements [engine.Server]. It quotes no grant whole, since MariaDB's hold a password's hash.
func (e *Engine) Excess(ctx context.Context) (privileges []string, remedy string, err error) {
	var grant string
	err = e.each(ctx, "SHOW GRANTS", func() {
		if match := granted.FindStringSubmatch(grant); match != nil {
			privileges = append(privileges, strings.Split(strings.ReplaceAll(columnList.ReplaceAllString(match[1], ""), ", ", ","), ",")...)
		}
	}, &grant)
	privileges = slices.DeleteFunc(privileges, func(p string) bool { return slices.Contains(reading, p) })
	return privileges, fmt.Sprintf("CREATE USER rowseal_reader IDENTIFIED BY 'choose one';\n"+
		"GRANT SELECT ON %s.* TO rowseal_reader;\nGRANT SHOW VIEW ON %[1]s.* TO rowseal_reader;",
		e.dialect.Grammar().Spell(e.database)), err
}
