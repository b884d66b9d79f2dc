package ingest

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
	"github.com/rowseal/rowseal/internal/table"
)

// describe notes the columns and rows of the table that was made, so that listing it takes no worker.
func (j *job) describe(p *part) (err error) {
	p.Columns, err = j.columnsOf("target.data")
	if err != nil {
		return err
	}
	return j.db.QueryRow("SELECT count(*) FROM target.data").Scan(&p.Rows)
}

func (j *job) columnsOf(from string) ([]table.Column, error) {
	rows, err := j.db.Query("SELECT column_name, column_type FROM (DESCRIBE FROM " + from + ")")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var columns []table.Column
	for rows.Next() {
		var column table.Column
		if err := rows.Scan(&column.Name, &column.Type); err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	return columns, rows.Err()
}

// saveSmall writes a table that was made in memory as Parquet or, if that would change a type, as a database.
func (j *job) saveSmall(p *part) error {
	path := strings.TrimSuffix(p.Path, ".duckdb") + ".parquet"
	if j.survivesParquet(p, path) {
		p.Path, p.Form = path, duckdb.InMemory
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		return errors.Join(file.Sync(), file.Close())
	}
	_, err := j.db.Exec("ATTACH " + sqltext.QuoteString(p.Path) + " AS saved; CREATE TABLE saved.data AS FROM target.data; DETACH saved")
	return err
}

// survivesParquet writes the table to path, and reports whether it comes back with the same columns.
func (j *job) survivesParquet(p *part, path string) bool {
	if slices.ContainsFunc(p.Columns, func(c table.Column) bool { return c.Type == "INTERVAL" }) { // which Parquet holds only in part
		return false
	}
	if _, err := j.db.Exec("COPY target.data TO " + sqltext.QuoteString(path) + " (FORMAT parquet)"); err != nil {
		return false
	}
	columns, err := j.columnsOf("read_parquet(" + literal(path) + ", hive_partitioning = false)")
	return err == nil && slices.Equal(columns, p.Columns)
}
