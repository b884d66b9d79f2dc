package ingest

import (
	"fmt"
	"io"
	"strings"

	"github.com/rowseal/rowseal/internal/sqltext"
)

// largestObject bounds one JSON value outside an array, such as an object around all the rows.
const largestObject = 100 << 20

// loadJSON takes an array of objects, an object on each line, or one object around an array of them.
func (j *job) loadJSON(p *part) error {
	var size int64
	return j.throughScratch(func(out io.Writer) error {
		content, err := j.open()
		if err == nil {
			size, err = io.Copy(out, content)
		}
		return damage(err)
	}, func() error {
		// Left to itself, DuckDB guesses the order of day and month, and takes sparse rows for one map.
		read := func(options string) string {
			return fmt.Sprintf(`read_json(%s, hive_partitioning = false, dateformat = 'iso', timestampformat = 'iso', maximum_object_size = %d, %s)`,
				literal(j.scratch()), min(size+1024, largestObject), options)
		}
		err := j.exec("CREATE TABLE target.data AS FROM " + read("sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0"))
		if err != nil {
			return err
		}
		return j.retypeJSON(p, read)
	})
}

// retypeJSON reads the file again where a column has a type under Types, or a float would lose digits.
func (j *job) retypeJSON(p *part, read func(options string) string) error {
	rows, err := j.db.QueryContext(j.ctx, "SELECT column_name, column_type, (SELECT count(*) FROM target.data) FROM (DESCRIBE target.data)")
	if err != nil {
		return err
	}
	defer rows.Close()
	var types, lists []string
	var count int
	changed := false
	for rows.Next() {
		var name, found string
		if err := rows.Scan(&name, &found, &count); err != nil {
			return err
		}
		wanted, _ := typeOf(j.Own.Types[name])
		rounded := false
		if wanted == "" && found == "DOUBLE" {
			sql := fmt.Sprintf(`SELECT count(*) > 0 FROM %s WHERE regexp_full_match(%s, '-?\d{16,}')`,
				read("columns = {"+sqltext.QuoteName(name)+": 'VARCHAR'}"), sqltext.QuoteName(name))
			large := "SELECT count(*) > 0 FROM target.data WHERE abs(" + sqltext.QuoteName(name) + ") >= 2 ** 53"
			err = j.db.QueryRowContext(j.ctx, large).Scan(&rounded)
			if rounded {
				err = j.db.QueryRowContext(j.ctx, sql).Scan(&rounded)
			}
		}
		if err != nil {
			return err
		}
		if rounded {
			wanted = "VARCHAR"
			p.Report.note("%s is text, to keep every digit", name)
		}
		if wanted == "" && found == "JSON" && j.hasValues(name) {
			p.Report.warn("mixed_column", "the column %s has values of several types, so it is JSON; set its type under types", name)
		}
		if wanted != "" {
			found, changed = wanted, true
		}
		types = append(types, sqltext.QuoteName(name)+": "+sqltext.QuoteString(found))
		if strings.HasPrefix(found, "STRUCT") && strings.HasSuffix(found, ")[]") {
			lists = append(lists, name)
		}
	}
	err = rows.Err()
	if err == nil && changed {
		err = j.reread(read("columns = {" + strings.Join(types, ", ") + "}"))
	}
	if _, extension := split(j.file.Name()); err != nil || count != 1 || len(lists) != 1 || extension != ".json" {
		return err
	}
	p.Report.note("the rows are the objects under %s; what stands beside that is left out", lists[0])
	return j.exec("CREATE OR REPLACE TABLE target.data AS SELECT item.* FROM (SELECT unnest(" + sqltext.QuoteName(lists[0]) + ") AS item FROM target.data)")
}

// reread refuses to lose the values of a key that DuckDB renamed, and then does not find by that name.
func (j *job) reread(from string) error {
	const filled = "SELECT CAST(counts AS VARCHAR) FROM (SELECT count(COLUMNS(*)) FROM target.data) counts"
	var before, after string
	if err := j.db.QueryRowContext(j.ctx, filled).Scan(&before); err != nil {
		return err
	}
	if err := j.exec("CREATE OR REPLACE TABLE target.data AS FROM " + from); err != nil {
		return err
	}
	err := j.db.QueryRowContext(j.ctx, filled).Scan(&after)
	if err == nil && before != after {
		return flawed("Rename one of them.", "it has keys that differ in case alone")
	}
	return err
}

func (j *job) hasValues(column string) (has bool) {
	err := j.db.QueryRowContext(j.ctx, "SELECT count("+sqltext.QuoteName(column)+") > 0 FROM target.data").Scan(&has)
	return has || err != nil
}
