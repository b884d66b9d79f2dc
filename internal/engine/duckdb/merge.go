package duckdb

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// typesOf gives the type of each of a query's columns, by its name in lower case.
func (db *database) typesOf(query string) (map[string]string, error) {
	rows, err := db.rows("SELECT lower(column_name), column_type FROM (DESCRIBE " + query + ")")
	types := map[string]string{}
	for _, row := range rows {
		types[row[0].(string)] = row[1].(string)
	}
	return types, err
}

// refuseLoss finds a value of some queries that changes in the one which unites them. asText admits that a column becomes text.
func (db *database) refuseLoss(united string, queries []string, asText bool) error {
	common, err := db.typesOf(united)
	if err != nil {
		return err
	}
	for _, query := range queries {
		own, err := db.typesOf(query)
		if err != nil {
			return err
		}
		for name, typeName := range own {
			to := common[name]
			if to == typeName || to == "" || asText && to == "VARCHAR" {
				continue
			}
			changes := fmt.Sprintf("TRY_CAST(TRY_CAST(%[1]s AS %s) AS %s) IS DISTINCT FROM %[1]s", sqltext.QuoteName(name), to, typeName)
			if to == "VARCHAR" || to == "BLOB" || strings.Contains(to, "TIME ZONE") != strings.Contains(typeName, "TIME ZONE") { // it would mean something else
				changes = sqltext.QuoteName(name) + " IS NOT NULL"
			}
			if err := db.refuseAny(query, changes, fmt.Sprintf("its parts differ in the type of %s, and %s would lose values as %s", name, typeName, to)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (db *database) refuseAny(query, condition, cause string) error {
	found, err := db.rows("SELECT 1 FROM (" + query + ") WHERE " + condition + " LIMIT 1")
	if err == nil && len(found) > 0 {
		return errors.New(cause)
	}
	return err
}

// refuseOverwrite finds a column that the parts store, and that a partition of its name would give another value.
func (db *database) refuseOverwrite(paths []string) error {
	parts := "FROM read_parquet(" + listOf(paths) + ", hive_partitioning = false, union_by_name = true, filename = 'rowseal_path')"
	var partitions []string
	for _, path := range paths {
		for folder := range strings.SplitSeq(path, "/") {
			if name, _, isPartition := strings.Cut(folder, "="); isPartition {
				partitions = lists.Union(partitions, name)
			}
		}
	}
	if partitions == nil {
		return nil
	}
	stored, err := db.typesOf(parts)
	for _, name := range slices.DeleteFunc(partitions, func(name string) bool { return stored[strings.ToLower(name)] == "" }) {
		value := "url_decode(split_part(split_part(rowseal_path, " + sqltext.QuoteString("/"+name+"=") + ", 2), '/', 1))"
		differs := fmt.Sprintf("%[1]s IS NOT NULL AND %[1]s IS DISTINCT FROM TRY_CAST(%s AS %s)", sqltext.QuoteName(name), value, stored[strings.ToLower(name)])
		if err := db.refuseAny(parts, differs, "a part stores another "+name+" than the name of its partition has"); err != nil {
			return err
		}
	}
	return err
}

func listOf(paths []string) string {
	return "[" + strings.Join(lists.Map(paths, quotePath), ", ") + "]"
}
