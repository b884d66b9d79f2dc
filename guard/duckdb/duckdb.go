// Package duckdb is the guard's dialect for DuckDB. Pass [Dialect] to guard.New.
//
// It reads the tree that DuckDB's own parser makes, so it links DuckDB and needs cgo.
package duckdb

import (
	_ "embed"

	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

//go:embed functions.txt
var functions string

var grammar = &facts.Grammar{
	Name:              "duckdb",
	Lexis:             sqltext.Lexis{Postgres: true, Backticks: true, UnicodeSpaces: true},
	Limits:            sqltext.Limits{Fetch: true, Unlimited: []string{"describe", "desc", "summarize"}},
	Functions:         facts.ParseFunctions(functions),
	DefaultSchema:     "main",
	SkipsSchema:       true,
	Fold:              facts.FoldASCII,
	Walk:              walk,
	Place:             place,
	ColumnName:        columnName,
	TakeTypes:         []string{"from_json", "from_json_strict", "json_transform", "json_transform_strict", "make_type"},
	Fence:             "LIMIT 1000000000000000000",
	NumbersParameters: true,
}

// Dialect returns the dialect of the DuckDB version that this module links.
func Dialect() guard.Dialect { return grammar }
