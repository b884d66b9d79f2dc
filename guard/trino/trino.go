// Package trino is the guard's dialect for Trino. Pass [Dialect] to guard.New. It needs no cgo.
//
// Go has no parser for Trino, so this reads the part of its SQL that PostgreSQL's grammar reads the
// same way, and refuses the rest. Hold Trino's own plan to the approved tables as well.
package trino

import (
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/guard/postgres"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

//go:embed functions.txt
var functions string

var grammar = &facts.Grammar{
	Name:  "trino",
	Lexis: sqltext.Lexis{Trino: true},
	// Its counts are literals, so an expression needs no clamp: Trino refuses it.
	Limits:      sqltext.Limits{Fetch: true},
	Functions:   facts.ParseFunctions(functions),
	Fold:        facts.FoldASCII,
	Walk:        walk,
	Fence:       "LIMIT 9223372036854775807",
	FullNames:   true,
	CTEsInOrder: true,
}

// Dialect returns the dialect of Trino.
func Dialect() guard.Dialect { return grammar }

func walk(text *sqltext.Text, into *facts.Facts) error {
	stand := standIn(text, into)
	err := postgres.Dialect().Grammar().Walk(&sqltext.Text{SQL: stand}, into)
	if syntax, ok := errors.AsType[*facts.SyntaxError](err); ok && len(into.Findings) == 0 {
		return &facts.SyntaxError{Message: "this is not Trino's SQL, or is a part of it that the guard does not read", Span: syntax.Span}
	} else if len(into.Findings) > 0 {
		return nil
	}
	// Where a subquery defines a recursive CTE's name again, Trino takes the name for the stored table's all through it.
	if names := slices.Sorted(slices.Values(into.CTENames)); len(slices.Compact(names)) < len(into.CTENames) &&
		strings.Contains(strings.ToLower(stand), "recursive") {
		into.Unsupported("a name that two CTEs have, in a query with RECURSIVE,", "Give each CTE a name of its own.", facts.Span{})
	}
	into.Fields, into.Types = nil, nil // after a dot there is never a call, and no type reads a table
	for i, call := range into.Calls {
		into.Calls[i].Table = call.Name == "unnest" && call.Schema == ""
	}
	return err
}
