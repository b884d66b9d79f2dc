package sqlite

import (
	"slices"

	"github.com/mattn/go-sqlite3"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/worker"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// recursive is SQLITE_RECURSIVE, for which the driver has no name.
const recursive = 33

// authorize admits the actions of a query, and no pragma, transaction or attachment.
func (db *database) authorize(action int, first, second, _ string) int {
	switch {
	case db.trusted, action == sqlite3.SQLITE_SELECT, action == recursive:
	case action == sqlite3.SQLITE_READ && first != "sqlite_master":
	case action == sqlite3.SQLITE_FUNCTION && second != "load_extension" && second != "fts3_tokenizer":
	default:
		return sqlite3.SQLITE_DENY
	}
	return sqlite3.SQLITE_OK
}

// checkReads holds a query to the grant by the b-trees that its program opens. The authorizer cannot:
// it is not told of a table that only USING or NATURAL reaches, and the driver hides which view asks.
func (db *database) checkReads(request worker.Request) error {
	if db.options.Tables == nil {
		return nil
	}
	opened, err := db.tablesOpened(request.SQL, request.Values...)
	if err != nil {
		return fault.New(fault.QueryFailed, "%v", err)
	}
	for _, granted := range db.options.Tables {
		opened = slices.DeleteFunc(opened, func(name string) bool { return name == granted })
	}
	for _, granted := range db.options.Tables {
		if len(opened) > 0 { // a granted view may read them
			beneath, _ := db.tablesOpened("SELECT * FROM " + sqltext.QuoteName(granted)) // a broken view grants nothing
			opened = slices.DeleteFunc(opened, func(name string) bool { return slices.Contains(beneath, name) })
		}
	}
	if len(opened) > 0 {
		return fault.New(fault.TableNotAllowed, "the query reads a table that you may not query")
	}
	return nil
}

func (db *database) tablesOpened(sql string, values ...any) (names []string, err error) {
	trees, err := db.rows("SELECT rootpage, tbl_name FROM sqlite_master UNION ALL SELECT 1, 'sqlite_master'")
	if err != nil {
		return nil, err
	}
	program, err := db.rows("EXPLAIN "+sql, values...)
	for _, instruction := range program {
		for _, tree := range trees {
			if opcode, page := instruction[1], instruction[3]; (opcode == "OpenRead" || opcode == "ReopenIdx") && page == tree[0] {
				names = append(names, tree[1].(string))
			}
		}
	}
	return names, err
}
