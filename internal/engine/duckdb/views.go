package duckdb

import (
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// add makes a view of a file and counts its rows, which each form has at hand.
func (db *database) add(file File) (int64, error) {
	query, err := db.queryOf(file)
	if err != nil {
		return 0, err
	}
	if file.Replaced != "" {
		query = "SELECT * REPLACE (" + file.Replaced + ") FROM (" + query + ")"
	}
	view := sqltext.QuoteName(file.Table)
	if err := db.exec("CREATE VIEW " + view + " AS " + query); err != nil || file.Columns != nil {
		return file.Rows, err
	}
	db.zones[file.Table] = db.zonesOf(file)
	count, err := db.rows("SELECT count(*) FROM " + view)
	if err != nil {
		return 0, err
	}
	return count[0][0].(int64), nil
}

// zonesOf goes by the first part of a folder.
func (db *database) zonesOf(file File) []string {
	zones := file.Zones
	if paths := file.inPlace(); paths != nil {
		rows, _ := db.rows(ArrowSchemaSQL(paths[0])) // reading the file meets any error again
		for _, row := range rows {
			zones = lists.Union(zones, ZonesIn(fmt.Sprint(row[0]))...)
		}
	}
	for _, member := range file.Members {
		zones = lists.Union(zones, member.Zones...)
	}
	return zones
}

// queryOf opens a file, and returns a query of its rows.
func (db *database) queryOf(file File) (string, error) {
	db.opened++
	parquet := "read_parquet(" + quotePath(file.Path) + ", hive_partitioning = false)"
	switch file.Form {
	case Attached:
		name := fmt.Sprint("rowseal_file_", db.opened)
		return "FROM " + name + ".main.data", db.exec("ATTACH " + sqltext.QuoteString(file.Path) + " AS " + name + " (READ_ONLY)")
	case InMemory:
		name := fmt.Sprint("rowseal_files.main.data_", db.opened)
		return "FROM " + name, db.exec("ATTACH IF NOT EXISTS ':memory:' AS rowseal_files; CREATE TABLE " + name + " AS FROM " + parquet)
	case Parts:
		return db.queryOfParts(file)
	case Union:
		return db.queryOfUnion(file)
	default:
		return "SELECT " + db.columnsOf(file.Path) + " FROM " + parquet, nil
	}
}

// queryOfParts matches columns by name only if the parts differ, since each query must then open them all.
func (db *database) queryOfParts(folder File) (string, error) {
	paths, err := db.partsOf(folder)
	if err != nil {
		return "", err
	}
	kinds, err := db.rows(`SELECT string_agg(file_name, chr(0)) FROM (
		SELECT file_name, list((name, type, converted_type, logical_type, precision, scale, num_children) ORDER BY name, type) AS columns
		FROM parquet_schema(` + listOf(paths) + `) GROUP BY file_name) GROUP BY columns`)
	if err != nil {
		return "", err
	}
	const read = "FROM read_parquet(%s, hive_partitioning = %v, union_by_name = %v)"
	if folder.Columns == nil && len(kinds) > 1 { // it has yet to be described
		alike := lists.Map(kinds, func(row []any) string {
			return fmt.Sprintf(read, listOf(strings.Split(row[0].(string), "\x00")), false, false)
		})
		err = db.refuseLoss(fmt.Sprintf(read, listOf(paths), false, true), alike, false)
	}
	if folder.Columns == nil && err == nil {
		err = db.refuseOverwrite(paths)
	}
	return "SELECT " + db.columnsOf(paths[0]) + " " + fmt.Sprintf(read, listOf(paths), true, len(kinds) > 1), err
}

// partsOf returns the paths of a folder's parts. DuckDB takes each NAME=VALUE in a path for a partition, and one above the
// table would overwrite the stored column of its name. Such parts are reached through a descriptor of the folder, which is slower.
func (db *database) partsOf(folder File) ([]string, error) {
	if !strings.Contains(folder.Path, "=") {
		return folder.inPlace(), nil
	}
	descriptor, err := syscall.Open(folder.Path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0) // which stays open for the worker's life
	if err != nil {
		return nil, err
	}
	paths := lists.Map(folder.inPlace(), func(path string) string {
		return fmt.Sprint("/proc/self/fd/", descriptor, strings.TrimPrefix(path, folder.Path))
	})
	db.aliases = append(db.aliases, paths...)
	return paths, nil
}

func (db *database) queryOfUnion(file File) (string, error) {
	var queries []string
	for _, member := range file.Members {
		query, err := db.queryOf(member)
		if err != nil {
			return "", err
		}
		constants := ""
		for _, column := range member.Constants {
			constants += ", " + column[1] + " AS " + sqltext.QuoteName(column[0])
		}
		queries = append(queries, "SELECT *"+constants+" FROM ("+query+")")
	}
	united := strings.Join(queries, " UNION ALL BY NAME ")
	if file.Columns != nil {
		return united, nil
	}
	return united, db.refuseLoss(united, queries, true)
}

// columnsOf returns what selects all of a Parquet file's columns.
func (db *database) columnsOf(path string) string {
	rows, _ := db.rows(PandasMetadataSQL(path)) // reading the file meets any error again
	if len(rows) == 0 {
		return "*"
	}
	return PandasColumns(fmt.Sprint(rows[0][0]))
}

func quotePath(path string) string { return sqltext.QuoteString(Unglobbed(path)) }

// Unglobbed escapes what DuckDB would read as a pattern in a path.
func Unglobbed(path string) string {
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(path)
}

// dropUnreadableViews sets aside those of a database that no query can read, as when they name a file. Call it after lock.
func (db *database) dropUnreadableViews(schema *engine.Schema) {
	schema.Tables = slices.DeleteFunc(schema.Tables, func(t engine.Table) bool {
		if !t.Indirect {
			return false
		}
		err := db.exec("DESCRIBE FROM " + sqltext.QuoteName(t.Schema) + "." + sqltext.QuoteName(t.Name))
		if err != nil {
			schema.Unreadable[t.String()] = fault.New(fault.UnreadableFile,
				"the view %s cannot be read: it needs a file, a table or a function that is not in the database", t)
		}
		return err != nil
	})
}
