package sqlite

import (
	"context"

	dialect "github.com/rowseal/rowseal/guard/sqlite"
	"github.com/rowseal/rowseal/internal/engine"
)

// Driver is this engine's entry in package drivers.
var Driver = &engine.Driver{
	Title: "SQLite", Dialect: dialect.Dialect(), Extensions: []string{".sqlite", ".sqlite3", ".db"},
	TypesByValue: true, DividesIntegers: true, Lax: true, NullsFirst: "asc",
	Open: func(_ context.Context, path string, options engine.Options) (engine.Engine, error) {
		return Open(Options{Path: path, Tables: options.Tables, MaxMemory: options.MaxMemory, Zone: options.Zone}), nil
	},
	Spelling: engine.Spelling{
		AsText: "CAST(%s AS TEXT)", TextType: "TEXT",
		Last4: "CASE WHEN length(%[1]s) <= 4 THEN '****' ELSE '****' || substr(%[1]s, -4) END",
		Hash:  "substr(" + Hash + "(%s || %s), 1, 32)", Functions: []string{Hash},

		AsBytes: "(CAST(%s AS TEXT) COLLATE BINARY)", Untyped: true,
	},
}
