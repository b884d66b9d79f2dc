package duckdb

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	bindings "github.com/duckdb/duckdb-go-bindings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/worker"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
	"github.com/rowseal/rowseal/internal/table"
)

// database is the worker's one connection.
type database struct {
	conn   bindings.Connection
	schema engine.Schema
	// undescribed has the row count of each file, until the schema has their columns.
	undescribed map[string]int64
	// zones has those that each file names, by its table.
	zones map[string][]string
	// serving says that the files have been opened, and begun that a request has its transaction.
	serving, begun bool
	// opened counts the files, so that each has a name of its own.
	opened int
	// aliases are the other paths by which it reads files that are in place.
	aliases []string
}

// Schema is read once, since the files are held open. Most workers on files are never asked, and reading it would be a third of their start.
func (db *database) Schema() (engine.Schema, error) {
	if db.undescribed != nil {
		described := db.schema
		if err := db.describe(&described, db.undescribed); err != nil {
			return engine.Schema{}, err
		}
		db.schema, db.undescribed = described, nil
	}
	return db.schema, nil
}

func (db *database) Reset() error {
	wasBegun := db.begun
	db.serving, db.begun = true, false
	if wasBegun {
		return db.exec("ROLLBACK")
	}
	return nil
}

// begin waits for the request, since now() and current_date are those of the transaction's start.
func (db *database) begin() error {
	if !db.serving || db.begun {
		return nil
	}
	db.begun = true
	return db.exec("BEGIN TRANSACTION READ ONLY")
}

// open attaches the data, and then locks the database and the process.
func open(options workerOptions) (worker.Database, error) {
	var (
		db       = database{zones: map[string][]string{}}
		instance bindings.Database
		config   bindings.Config
		message  string
	)
	schema := engine.Schema{Version: version(), Unreadable: map[string]*fault.Error{}}
	bindings.CreateConfig(&config)
	bindings.SetConfig(config, "autoload_known_extensions", "false")
	bindings.SetConfig(config, "autoinstall_known_extensions", "false")
	if bindings.OpenExt("", &instance, config, &message) == bindings.StateError || bindings.Connect(instance, &db.conn) == bindings.StateError {
		return nil, fmt.Errorf("opening DuckDB: %s", message)
	}
	// DuckDB's own limit lies below the system's, so that it drops cached blocks before it fails.
	spill := spillAreaOf(options.Limits)
	err := db.exec(fmt.Sprintf(`SET memory_limit = '%dB'; SET temp_directory = %s; SET max_temp_directory_size = '%dB';
		SET allow_persistent_secrets = false; SET lambda_syntax = 'ENABLE_SINGLE_ARROW'; SET arrow_lossless_conversion = true;
		SET errors_as_json = true; SET TimeZone = %s`,
		options.Limits.MaxMemory/4*3, sqltext.QuoteString(spill.folder), spill.bytes, sqltext.QuoteString(timezone.ICU(options.Limits.Zone))))
	if err != nil {
		return nil, err
	}
	if options.Database != "" {
		if err := db.use(options.Database); err != nil {
			return nil, unreadable(options.Database, err)
		}
		if err := errors.Join(db.describe(&schema, nil), db.listEnums(&schema)); err != nil {
			return nil, err
		}
	}
	var inPlace []string
	counts := map[string]int64{}
	for _, file := range options.Files {
		counts[file.Table], err = db.add(file)
		if err != nil {
			schema.Unreadable[file.Table] = unreadable(file.Path, err)
		} else {
			inPlace = append(inPlace, file.inPlace()...)
		}
	}
	if len(counts) > 0 {
		db.undescribed = counts
	}
	if err := db.lock(append(db.aliases, inPlace...), spill); err != nil {
		return nil, err
	}
	db.dropUnreadableViews(&schema)
	db.schema = schema
	if err := worker.LimitMemory(options.Limits.MaxMemory); err != nil {
		return nil, err
	}
	return &db, confine(inPlace, spill)
}

// spillArea is where a query puts what does not fit its memory. It is zero if there is no such place.
type spillArea struct {
	folder string
	bytes  int64
}

func spillAreaOf(limits Limits) spillArea {
	if folder := worker.OwnFolder(); folder != "" {
		return spillArea{folder, limits.MaxSpill}
	}
	return spillArea{}
}

func unreadable(path string, err error) *fault.Error {
	return fault.New(fault.UnreadableFile, "%s cannot be read: %s", path, fault.From(err).Message)
}

func (db *database) use(path string) error {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if lower := strings.ToLower(name); lower == "memory" || lower == "main" || lower == "system" || lower == "temp" {
		name += "_db"
	}
	return db.exec(fmt.Sprintf("ATTACH %s AS %s (TYPE duckdb, READ_ONLY); USE %[2]s", sqltext.QuoteString(path), sqltext.QuoteName(name)))
}

func (db *database) describe(schema *engine.Schema, counts map[string]int64) error {
	rows, err := db.rows(`SELECT c.database_name, c.schema_name, c.table_name, c.column_name, c.data_type, coalesce(t.estimated_size, -1),
		coalesce(c.comment, ''), coalesce(t.comment, ''), t.table_name IS NULL, coalesce(v.sql, '')
		FROM duckdb_columns() c LEFT JOIN duckdb_tables() t USING (database_name, schema_name, table_name)
		LEFT JOIN duckdb_views() v ON (v.database_oid, v.view_oid) = (c.database_oid, c.table_oid)
		WHERE c.database_name = current_database() AND NOT c.internal ORDER BY 2, 3, c.column_index`)
	for _, row := range rows {
		schema.Database = row[0].(string)
		next := engine.Table{Schema: row[1].(string), Name: row[2].(string), NeedsSchema: row[1] != "main", Rows: row[5].(int64)}
		if count, ok := counts[next.Name]; ok {
			next.Rows, next.Zones = count, db.zones[next.Name]
		} else {
			next.Indirect, next.IsView = row[8].(bool), row[8].(bool)
		}
		if next.IsView && !next.NeedsSchema { // in another schema, its names would mean other tables than in a query
			next.Definition = row[9].(string)
		}
		schema.AddColumn(next, table.Column{Name: row[3].(string), Type: row[4].(string)})
		schema.AddComment(next.Schema, next.Name, row[3].(string), row[6].(string))
		schema.AddComment(next.Schema, next.Name, "", row[7].(string))
	}
	if err != nil || len(counts) > 0 { // a file has no keys
		return err
	}
	rows, err = db.rows(`SELECT schema_name, table_name, constraint_name, unnest(constraint_column_names), coalesce(referenced_table, ''),
		coalesce(unnest(referenced_column_names), '') FROM duckdb_constraints()
		WHERE database_name = current_database() AND constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')`)
	for _, row := range rows {
		schema.AddKeyColumn(engine.KeyColumn{
			Schema: row[0].(string), Table: row[1].(string), Key: row[2].(string), Column: row[3].(string),
			TargetSchema: row[0].(string), TargetTable: row[4].(string), Target: row[5].(string),
		})
	}
	return err
}

func (db *database) listEnums(schema *engine.Schema) error {
	types, err := db.rows("SELECT schema_name, type_name FROM duckdb_types() WHERE database_name = current_database() AND NOT internal ORDER BY ALL")
	if err != nil {
		return err
	}
	for _, row := range types {
		name := row[1].(string)
		spelled, err := db.rows("SELECT typeof(CAST(NULL AS " + sqltext.QuoteName(row[0].(string)) + "." + sqltext.QuoteName(name) + "))")
		if err != nil {
			return err
		}
		if typeName := spelled[0][0].(string); table.HasLabels(typeName) {
			schema.Enums = append(schema.Enums, engine.Enum{Name: name, Type: typeName})
		}
	}
	return nil
}

// lock leaves DuckDB able to open the Parquet files and its spill, and nothing else. Attached files stay open.
func (db *database) lock(inPlace []string, spill spillArea) error {
	locks := "SET enable_external_access = false; SET disabled_filesystems = 'LocalFileSystem'"
	if len(inPlace) > 0 || spill.folder != "" {
		quoted := make([]string, len(inPlace))
		for i, path := range inPlace {
			quoted[i] = sqltext.QuoteString(path)
		}
		locks = "SET allowed_paths = [" + strings.Join(quoted, ", ") + "]; SET enable_external_access = false"
	}
	return db.exec(locks + "; SET lock_configuration = true")
}

// exec and rows run the worker's own SQL. No request reaches them.
func (db *database) exec(sql string) error {
	var result bindings.Result
	defer bindings.DestroyResult(&result)
	if bindings.Query(db.conn, sql, &result) == bindings.StateError {
		return classify(bindings.ResultError(&result), "")
	}
	return nil
}

func (db *database) rows(sql string) ([][]any, error) {
	result, err := db.Query(worker.Request{SQL: sql, MaxRows: 1 << 30, MaxBytes: 1 << 30})
	if err != nil {
		return nil, err
	}
	return result.Table.Page(0, result.Table.Len(), 1<<40), nil
}

func refuseInPlace(paths []string) error {
	if len(paths) > 0 {
		return fmt.Errorf("this system cannot protect %s from writes", paths[0])
	}
	return nil
}
