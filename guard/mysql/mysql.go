// Package mysql is the guard's dialect for MySQL and MariaDB. Pass [Dialect] to guard.New. It needs no cgo.
//
// The server must read text as the guard does: in utf8mb4, and with none of ANSI_QUOTES,
// NO_BACKSLASH_ESCAPES, MSSQL and ORACLE in its sql_mode.
package mysql

import (
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/sqlc-dev/marino/parser"

	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

//go:embed functions.txt
var functions string

var lexis = sqltext.Lexis{MySQL: true, Backticks: true}

var grammar = &facts.Grammar{
	Name:       "mysql",
	Lexis:      lexis,
	Limits:     sqltext.Limits{Fetch: true},
	Functions:  facts.ParseFunctions(functions),
	Fold:       facts.Exact,
	Walk:       walk,
	Place:      place,
	ColumnName: columnName,
	Fence:      "LIMIT 18446744073709551615",
}

// Dialect returns the dialect of a server on which the case of a table's name matters, as it does
// by default on Linux. It is safe on any server.
func Dialect() guard.Dialect { return grammar }

// CaselessDialect returns the dialect of a server whose lower_case_table_names is not 0.
func CaselessDialect() guard.Dialect {
	caseless := *grammar
	caseless.Fold = facts.FoldASCII
	return &caseless
}

var parsers = sync.Pool{New: func() any { return parser.New() }}

func walk(text *sqltext.Text, into *facts.Facts) error {
	p := parsers.Get().(*parser.Parser)
	defer parsers.Put(p)
	statements, _, err := p.ParseSQL(text.SQL)
	for sql, tries := text.SQL, 0; err != nil; tries++ {
		syntax, respelled := syntaxError(sql, err.Error()), false
		rest := len(sql) - syntax.Span.Start
		sql, respelled = respell(sql, syntax.Span.Start)
		if !respelled || tries == mostRespellings {
			syntax.Span.Start = max(len(text.SQL)-rest, 0) // what follows the last respelling has not moved
			return syntax
		}
		statements, _, err = p.ParseSQL(sql)
	}
	w := &walker{Facts: into}
	into.Statements = len(statements)
	for _, statement := range statements {
		w.visit(statement)
	}
	w.account(text)
	return nil
}

var near = regexp.MustCompile(`(?s)^line \d+ column \d+ near "(.*)"([^"]*?)(?: \(total length \d+\))? *$`)

var foreignCast = regexp.MustCompile(`(?i)^(bigint|numeric|text|timestamp)\b`)

var paging = regexp.MustCompile(`(?i)^(offset|rows? fetch|with ties|limit)\b`)

// syntaxError finds the place from the rest of the text, which is what the parser quotes.
func syntaxError(sql, message string) *facts.SyntaxError {
	match := near.FindStringSubmatch(message)
	if match == nil {
		return &facts.SyntaxError{Message: message}
	}
	syntax := &facts.SyntaxError{Message: strings.TrimSpace(fmt.Sprintf("syntax error near %.40q %s", match[1], match[2]))}
	if foreignCast.MatchString(match[1]) {
		syntax.Message += "; a CAST takes SIGNED, DECIMAL(p, s), DOUBLE, CHAR, DATE or DATETIME"
	}
	if paging.MatchString(match[1]) {
		syntax.Message += "; write LIMIT n OFFSET m, at the end of a SELECT"
	}
	syntax.Span.Start = max(strings.LastIndex(sql, match[1]), 0)
	return syntax
}
