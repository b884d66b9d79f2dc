package postgres

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	dialect "github.com/rowseal/rowseal/guard/postgres"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
	"github.com/rowseal/rowseal/internal/table"
)

// userSchemas leaves out the system catalogs, which are never granted.
const userSchemas = `n.nspname !~ '^pg_' AND n.nspname <> 'information_schema' AND has_schema_privilege(n.oid, 'USAGE')`

// Row counts come from statistics. A table that has never been analysed has only its live rows counted.
// An extension's views of the server, such as pg_stat_statements, count as system catalogs.
// Nothing here may wait for a table's lock, as pg_partition_tree and pg_relation_size do.
const columnsSQL = `
WITH RECURSIVE partitions (root, member) AS (
	SELECT oid, oid FROM pg_class WHERE relkind = 'p' OR relkind = 'r' AND relhassubclass
	UNION ALL SELECT root, inhrelid FROM partitions JOIN pg_inherits ON inhparent = member),
totals AS MATERIALIZED (
	SELECT root, sum(CASE WHEN reltuples > 0 THEN reltuples::bigint ELSE pg_stat_get_live_tuples(oid) END) FILTER (WHERE relkind <> 'p')::bigint AS total
	FROM partitions JOIN pg_class ON oid = member GROUP BY root),
tables AS MATERIALIZED (
	SELECT c.oid, n.nspname, c.relname, pg_table_is_visible(c.oid) AS visible,
		c.relkind IN ('v', 'm') OR EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid) AS indirect,
		c.relrowsecurity AND row_security_active(c.oid) AS secured, c.relkind <> 'p' AND c.relhassubclass AS inherited, c.relkind,
		CASE WHEN c.relrowsecurity AND row_security_active(c.oid) THEN -1
			WHEN total > 0 THEN total
			WHEN c.reltuples > 0 THEN c.reltuples::bigint
			WHEN c.relkind IN ('r', 'm') AND (c.reltuples = 0 OR pg_stat_get_live_tuples(c.oid) > 0) THEN pg_stat_get_live_tuples(c.oid)
			ELSE -1 END AS estimate
	FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace LEFT JOIN totals ON root = c.oid
	WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND ` + userSchemas + `
		AND NOT (c.relname ~ '^pg_' AND EXISTS (SELECT FROM pg_depend d WHERE d.objid = c.oid AND d.deptype = 'e')))
SELECT nspname, relname, visible, estimate, attname, format_type(atttypid, atttypmod), indirect, secured, inherited, relkind = 'v',
	attnotnull AND relkind <> 'f' AND NOT inherited
		AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = t.oid AND contype = 'n' AND NOT convalidated)
FROM tables t JOIN pg_attribute a ON a.attrelid = t.oid
WHERE attnum > 0 AND NOT attisdropped AND has_column_privilege(t.oid, attnum, 'SELECT')
ORDER BY nspname, relname, attnum`

// partsSQL pairs each partition with the table at its top. A table that inherits counts as one if it adds no column.
const partsSQL = `
WITH RECURSIVE parts (part, whole) AS (
	SELECT inhrelid, inhparent FROM pg_inherits
	WHERE NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = inhrelid AND attnum > 0 AND attinhcount = 0 AND NOT attisdropped)
	UNION SELECT part, inhparent FROM parts JOIN pg_inherits ON inhrelid = whole JOIN pg_class c ON c.oid = whole AND c.relispartition)
SELECT pn.nspname, p.relname, wn.nspname, w.relname
FROM parts JOIN pg_class p ON p.oid = part JOIN pg_namespace pn ON pn.oid = p.relnamespace
JOIN pg_class w ON w.oid = whole JOIN pg_namespace wn ON wn.oid = w.relnamespace WHERE w.relkind IN ('r', 'p') AND NOT w.relispartition ORDER BY 1, 2, 3, 4`

const keysSQL = `
SELECT n.nspname, c.relname, k.conname, a.attname, tn.nspname, t.relname, ta.attname, k.convalidated
FROM pg_constraint k CROSS JOIN unnest(k.conkey, k.confkey) WITH ORDINALITY u(own, target, place)
JOIN pg_class c ON c.oid = k.conrelid JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.oid, u.own)
LEFT JOIN (pg_class t JOIN pg_namespace tn ON tn.oid = t.relnamespace JOIN pg_attribute ta ON ta.attrelid = t.oid) ON (t.oid, ta.attnum) = (k.confrelid, u.target)
WHERE k.contype IN ('p', 'f') AND NOT coalesce(t.relispartition, false) AND ` + userSchemas + ` ORDER BY k.oid, u.place`

// indexesSQL leaves out a partial index, and the columns that an index only carries along.
const indexesSQL = `
SELECT n.nspname, c.relname, i.indexrelid, a.attname, i.indisunique
FROM pg_index i CROSS JOIN unnest(i.indkey::int2[]) WITH ORDINALITY u(own, place)
JOIN pg_class c ON c.oid = i.indrelid JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_class ic ON ic.oid = i.indexrelid JOIN pg_am am ON am.oid = ic.relam AND am.amname IN ('btree', 'hash')
LEFT JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.oid, u.own)
WHERE i.indisvalid AND i.indpred IS NULL AND u.place <= i.indnkeyatts AND ` + userSchemas + ` ORDER BY i.indexrelid, u.place`

const commentsSQL = `
SELECT n.nspname, c.relname, a.attname, d.description
FROM pg_description d JOIN pg_class c ON c.oid = d.objoid JOIN pg_namespace n ON n.oid = c.relnamespace
LEFT JOIN pg_attribute a ON (a.attrelid, a.attnum) = (c.oid, d.objsubid) WHERE d.classoid = 'pg_class'::regclass AND ` + userSchemas

// namesSQL lists the functions that x.f could call, and the types other than the rows of relations.
const namesSQL = `
SELECT 'function', proname::text FROM pg_proc
WHERE pronamespace <> 'pg_catalog'::regnamespace AND pronargs > 0 AND pronargs - pronargdefaults <= 1 AND pg_function_is_visible(oid)
UNION SELECT 'type', unnest(ARRAY[nspname || '.' || t.typname, CASE WHEN pg_type_is_visible(t.oid) THEN t.typname::text END])
FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
LEFT JOIN pg_type element ON element.oid = t.typelem
LEFT JOIN pg_class c ON c.oid IN (t.typrelid, element.typrelid)
WHERE coalesce(c.relkind, 'c') = 'c'
UNION SELECT 'database', current_database()::text
UNION SELECT 'version', split_part(current_setting('server_version'), ' ', 1)`

// enumsSQL follows each enum into the arrays, domains, ranges and composite types that are made of it.
const enumsSQL = `
WITH RECURSIVE made (part, whole) AS (
	SELECT typelem, oid FROM pg_type WHERE typelem <> 0 UNION ALL SELECT typbasetype, oid FROM pg_type WHERE typbasetype <> 0
	UNION ALL SELECT rngsubtype, rngtypid FROM pg_range
	UNION ALL SELECT atttypid, reltype FROM pg_class c JOIN pg_attribute ON attrelid = c.oid WHERE relkind = 'c'),
labelled (oid) AS (SELECT oid FROM pg_type WHERE typtype = 'e' UNION SELECT whole FROM labelled JOIN made ON part = oid)
SELECT typname, format_type(oid, NULL) FROM labelled JOIN pg_type USING (oid) ORDER BY oid`

// Schema implements [engine.Engine].
func (e *Engine) Schema(ctx context.Context) (*engine.Schema, error) {
	columns, err := e.rows(ctx, columnsSQL)
	if err != nil {
		return nil, err
	}
	schema := &engine.Schema{Dialect: dialect.Dialect(), Zone: e.zone}
	for _, row := range columns {
		estimate, _ := strconv.ParseInt(row[3], 10, 64)
		t := engine.Table{Schema: row[0], Name: row[1], NeedsSchema: row[2] != "t", Indirect: row[6] == "t", RowSecurity: row[7] == "t", Rows: estimate}
		t.HasChildren, t.IsView = row[8] == "t", row[9] == "t"
		schema.AddColumn(t, table.Column{Name: row[4], Type: typeName(row[5])})
		if added := schema.Find(t.Schema, t.Name); row[10] == "t" {
			added.NotNull = append(added.NotNull, row[4])
		}
	}
	indexes, err := e.rows(ctx, indexesSQL)
	if err != nil {
		return nil, err
	}
	for _, row := range indexes {
		if t := schema.Find(row[0], row[1]); t != nil {
			t.AddIndexColumn(row[2], row[3], row[4] == "t")
		}
	}
	keys, err := e.rows(ctx, keysSQL)
	if err != nil {
		return nil, err
	}
	comments, err := e.rows(ctx, commentsSQL)
	if err != nil {
		return nil, err
	}
	names, err := e.rows(ctx, namesSQL)
	if err != nil {
		return nil, err
	}
	parts, err := e.rows(ctx, partsSQL)
	if err != nil {
		return nil, err
	}
	schema.PureFunctions, err = e.pureFunctions(ctx)
	if err != nil {
		return nil, err
	}
	enums, err := e.rows(ctx, enumsSQL)
	if err != nil {
		return nil, err
	}
	for _, row := range enums {
		schema.Enums = append(schema.Enums, engine.Enum{Name: row[0], Type: typeName(row[1])})
	}
	for _, row := range parts {
		schema.Fold([2]string(row[:2]), [2]string(row[2:]))
	}
	for _, row := range keys {
		schema.AddKeyColumn(engine.KeyColumn{
			Schema: row[0], Table: row[1], Key: row[2], Column: row[3],
			TargetSchema: row[4], TargetTable: row[5], Target: row[6], Enforced: row[7] == "t",
		})
	}
	for _, row := range comments {
		schema.AddComment(row[0], row[1], row[2], row[3])
	}
	for _, row := range names {
		switch name := row[1]; {
		case row[0] == "function":
			schema.OwnFunctions = append(schema.OwnFunctions, name)
		case row[0] == "type" && name != "":
			schema.Types = append(schema.Types, name)
		case row[0] == "database":
			schema.Database = name
		case row[0] == "version":
			schema.Version = "PostgreSQL " + name
		}
	}
	return schema, e.loadTypes(ctx)
}

const excessSQL = `
SELECT 'superuser' FROM pg_roles WHERE rolname = current_user AND rolsuper
UNION ALL SELECT 'creating roles or databases' FROM pg_roles WHERE rolname = current_user AND (rolcreaterole OR rolcreatedb)
UNION ALL SELECT rolname FROM pg_roles WHERE pg_has_role(oid, 'USAGE')
	AND rolname IN ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program', 'pg_signal_backend')
UNION ALL SELECT 'writing to tables (' || count(*) || ')' FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE c.relkind IN ('r', 'p', 'v', 'f') AND ` + userSchemas + `
	AND (has_table_privilege(c.oid, 'DELETE, TRUNCATE') OR has_any_column_privilege(c.oid, 'INSERT, UPDATE')) HAVING count(*) > 0
UNION ALL SELECT 'creating tables' WHERE has_database_privilege(current_database(), 'CREATE')
	OR EXISTS (SELECT FROM pg_namespace n WHERE ` + userSchemas + ` AND has_schema_privilege(n.oid, 'CREATE'))`

// Excess implements [engine.Server].
func (e *Engine) Excess(ctx context.Context) (privileges []string, remedy string, err error) {
	rows, err := e.rows(ctx, excessSQL)
	if err != nil {
		return nil, "", err
	}
	for _, row := range rows {
		privileges = append(privileges, row[0])
	}
	rows, err = e.rows(ctx, `SELECT current_database(), string_agg(quote_ident(nspname), ', ') FROM pg_namespace n WHERE `+userSchemas)
	if err != nil {
		return nil, "", err
	}
	return privileges, fmt.Sprintf(strings.Join([]string{
		"CREATE ROLE rowseal_reader LOGIN PASSWORD 'choose one';",
		"GRANT CONNECT ON DATABASE %s TO rowseal_reader;",
		"GRANT USAGE ON SCHEMA %s TO rowseal_reader;",
		"GRANT SELECT ON ALL TABLES IN SCHEMA %[2]s TO rowseal_reader;",
	}, "\n"), sqltext.QuoteName(rows[0][0]), rows[0][1]), nil
}
