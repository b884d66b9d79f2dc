// Package sqlite is the guard's dialect for SQLite. Pass [Dialect] to guard.New. It needs no cgo.
package sqlite

import (
	_ "embed"
	"errors"

	"github.com/sqlc-dev/meyer/parser"

	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

//go:embed functions.txt
var functions string

var grammar = &facts.Grammar{
	Name:  "sqlite",
	Lexis: sqltext.Lexis{Backticks: true, Brackets: true},
	// A negative count means no limit.
	Limits:        sqltext.Limits{BareValues: true, Clamp: "ifnull(nullif(max(min(CAST({count} AS NUMERIC), {cap}), -1), -1), {cap})"},
	Functions:     facts.ParseFunctions(functions),
	DefaultSchema: "main",
	Fold:          facts.FoldASCII,
	Walk:          walk,
	ColumnName:    func(item string, _ bool) string { return item },
	Fence:         "LIMIT -1 OFFSET 0",
}

// Dialect returns the dialect of SQLite.
func Dialect() guard.Dialect { return grammar }

func walk(text *sqltext.Text, into *facts.Facts) error {
	statements, err := parser.ParseString(text.SQL)
	if cause, ok := errors.AsType[*parser.Error](err); ok {
		return &facts.SyntaxError{Message: cause.Message, Span: facts.Span{Start: cause.Offset}}
	} else if err != nil {
		return &facts.SyntaxError{Message: err.Error()}
	}
	into.Statements = len(statements)
	for _, statement := range statements {
		walker{into}.visit(statement)
	}
	return nil
}
