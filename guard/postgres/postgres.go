// Package postgres is the guard's dialect for PostgreSQL. Pass [Dialect] to guard.New. It needs no cgo.
//
// The server must read text as the guard does: with standard_conforming_strings on, in UTF-8.
package postgres

import (
	_ "embed"
	"errors"

	"github.com/sqlc-dev/oliphant/parser"

	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

//go:embed functions.txt
var functions string

var grammar = &facts.Grammar{
	Name:              "postgres",
	Lexis:             sqltext.Lexis{Postgres: true},
	Limits:            sqltext.Limits{Fetch: true, Merges: true, Clamp: "(LEAST({count}, {cap}))"},
	Functions:         facts.ParseFunctions(functions),
	DefaultSchema:     "public",
	Fold:              facts.Exact,
	LowersNames:       true,
	Walk:              walk,
	Fence:             "OFFSET 0",
	NumbersParameters: true,
}

// Dialect returns the dialect of PostgreSQL, up to version 18.
func Dialect() guard.Dialect { return grammar }

func walk(text *sqltext.Text, into *facts.Facts) error {
	parsed, err := parser.ParseToTree(text.SQL)
	if err != nil {
		syntax := &facts.SyntaxError{Message: err.Error()}
		if cause, ok := errors.AsType[*parser.Error](err); ok {
			syntax.Span.Start = sqltext.ByteOffset(text.SQL, cause.Cursorpos-1)
		}
		return syntax
	}
	w := &walker{Facts: into}
	into.Statements = len(parsed.Stmts)
	for _, statement := range parsed.Stmts {
		w.visit(statement.Stmt)
	}
	return nil
}
