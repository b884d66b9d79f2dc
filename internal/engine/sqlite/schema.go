package sqlite

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mattn/go-sqlite3"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
	"github.com/rowseal/rowseal/internal/table"
)

// keysSQL spells a foreign key's target as the target does. One that names no column means the primary key.
const keysSQL = `SELECT -1, pk, name, '', '' FROM pragma_table_info(%s) WHERE pk > 0
UNION ALL SELECT k.id, k.seq, k."from", t.name, c.name FROM pragma_foreign_key_list(%[1]s) k
JOIN sqlite_master t ON t.name = k."table" COLLATE NOCASE
JOIN pragma_table_info(t.name) c ON c.name = k."to" COLLATE NOCASE OR k."to" IS NULL AND c.pk = k.seq + 1 ORDER BY 1, 2`

// mostCounted is the size, by the last ANALYZE, beyond which a table would take seconds to count.
const mostCounted = 20_000_000

// Schema implements [worker.Database].
func (db *database) Schema() (engine.Schema, error) {
	version, _, _ := sqlite3.Version()
	schema := engine.Schema{Version: "SQLite " + version, Unreadable: map[string]*fault.Error{}}
	tables, err := db.rows(`SELECT name, type = 'table' AND rootpage > 0, type = 'view', sql FROM sqlite_master
		WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name`)
	if err != nil {
		return schema, unreadable(db.options.Path, err)
	}
	analysed := map[any]int64{}
	statistics, _ := db.rows("SELECT tbl, max(CAST(stat AS INTEGER)) FROM sqlite_stat1 GROUP BY tbl") // most files have no such table
	for _, row := range statistics {
		analysed[row[0]], _ = row[1].(int64)
	}
	shadows := db.shadows()
	for _, row := range tables {
		t := engine.Table{Schema: "main", Name: fmt.Sprint(row[0]), Indirect: row[1] != int64(1), Rows: -1}
		if row[2] == int64(1) {
			t.IsView, t.Definition = true, fmt.Sprint(row[3])
		}
		columns, err := db.rows("SELECT name, type FROM pragma_table_xinfo(" + sqltext.QuoteString(t.Name) + ") WHERE hidden <> 1")
		if whole := shadows[t.Name]; whole != "" {
			t.Indirect, t.PartOf = true, whole
		}
		if err == nil && row[1] != int64(1) { // a view may call a function that only its own program has
			_, err = db.rows("SELECT * FROM " + sqltext.QuoteName(t.Name) + " WHERE 0")
		}
		if count := analysed[row[0]]; count > mostCounted {
			t.Rows, t.Estimated = count, true
		} else if err == nil && row[1] == int64(1) {
			if count, err := db.rows("SELECT count(*) FROM " + sqltext.QuoteName(t.Name)); err == nil {
				t.Rows = count[0][0].(int64)
			}
		}
		if err != nil {
			schema.Unreadable[t.Name] = fault.New(fault.UnreadableFile, "the table %s cannot be read: %v", t.Name, err)
			continue
		}
		for _, column := range columns {
			schema.AddColumn(t, table.Column{Name: fmt.Sprint(column[0]), Type: cmp.Or(strings.ToUpper(fmt.Sprint(column[1])), "ANY")})
		}
		keys, _ := db.rows(fmt.Sprintf(keysSQL, sqltext.QuoteString(t.Name))) // a table that cannot be read has none
		for _, key := range keys {
			schema.AddKeyColumn(engine.KeyColumn{
				Schema: "main", Table: t.Name, Key: fmt.Sprint(key[0]), Column: fmt.Sprint(key[2]),
				TargetSchema: "main", TargetTable: fmt.Sprint(key[3]), Target: fmt.Sprint(key[4]),
			})
		}
	}
	return schema, nil
}

// shadows gives the virtual table of each name under which a full-text or R-tree index may keep its workings.
func (db *database) shadows() map[string]string {
	virtual, _ := db.rows(`SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage = 0`) // as has just worked
	shadows := map[string]string{}
	for _, row := range virtual {
		for suffix := range strings.FieldsSeq("config content data docsize idx segdir segments stat node parent rowid") {
			shadows[fmt.Sprint(row[0], "_", suffix)] = fmt.Sprint(row[0])
		}
	}
	return shadows
}
