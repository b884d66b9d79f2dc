package duckdb

import (
	"context"
	"os"

	dialect "github.com/rowseal/rowseal/guard/duckdb"
	"github.com/rowseal/rowseal/internal/engine"
)

// Driver is this engine's entry in package drivers.
var Driver = &engine.Driver{
	Title: "DuckDB", Dialect: dialect.Dialect(), Extensions: []string{".duckdb", ".ddb"},
	Immutable: true, Journal: ".wal", RenamesRepeats: true, AlwaysLateral: true, Columnar: true,
	Open: func(_ context.Context, path string, options engine.Options) (engine.Engine, error) {
		return OpenDatabase(path, options), nil
	},
	Spelling: engine.Spelling{
		AsText: "CAST(%s AS VARCHAR)", TextType: "VARCHAR",
		Last4: "CASE WHEN length(%[1]s) <= 4 THEN '****' ELSE '****' || right(%[1]s, 4) END",
		Hash:  "left(sha256(CAST(%s AS VARCHAR) || %s), 32)",

		LabelAsText: "CAST(%s AS VARCHAR)", AsBytes: `(CAST(%s AS VARCHAR) COLLATE "binary")`,
	},
}

// IsDatabase reports whether a file starts as DuckDB's databases do.
func IsDatabase(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	magic := make([]byte, 4)
	_, err = file.ReadAt(magic, 8) // after a checksum
	return err == nil && string(magic) == "DUCK"
}
