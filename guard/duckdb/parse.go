package duckdb

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"

	_ "github.com/duckdb/duckdb-go/v2" // the parser

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// database is an empty one that only ever sees the caller's text as a parameter.
var database = sync.OnceValues(func() (*sql.DB, error) {
	return sql.Open("duckdb", "?threads=1&enable_external_access=false"+
		"&autoload_known_extensions=false&autoinstall_known_extensions=false&lock_configuration=true")
})

var parser = sync.OnceValues(func() (*sql.Stmt, error) {
	db, err := database()
	if err != nil {
		return nil, err
	}
	return db.Prepare("SELECT json_serialize_sql(?::VARCHAR, skip_empty := true, skip_null := true)::VARCHAR")
})

// node is an object of the serialised tree.
type node map[string]any

func (n node) text(key string) string { text, _ := n[key].(string); return text }
func (n node) list(key string) []any  { list, _ := n[key].([]any); return list }
func (n node) child(key string) node  { return asNode(n[key]) }

func asNode(value any) node { n, _ := value.(map[string]any); return n }

func (n node) names(key string) []string {
	names := make([]string, len(n.list(key)))
	for i, name := range n.list(key) {
		names[i], _ = name.(string)
	}
	return names
}

// span is zero where DuckDB kept no place, which it writes as the largest unsigned integer.
func (n node) span() facts.Span {
	start, _ := n["query_location"].(float64)
	length, _ := n["query_location_length"].(float64)
	if start > 1<<31 {
		return facts.Span{}
	}
	return facts.Span{Start: int(start), End: int(start + length)}
}

func walk(text *sqltext.Text, into *facts.Facts) error {
	statement, err := parser()
	if err != nil {
		return fmt.Errorf("starting DuckDB's parser: %w", err)
	}
	var serialised []byte
	if err := statement.QueryRow(text.SQL).Scan(&serialised); err != nil {
		return &facts.SyntaxError{Message: err.Error()}
	}
	var decoded any
	if err := json.Unmarshal(serialised, &decoded); err != nil {
		return fault.New(fault.UnsupportedSyntax, "the syntax tree of this query cannot be read: %v", err).
			WithHint("Write the query with less nesting.")
	}
	tree := asNode(decoded)
	if tree["error"] != false {
		return unparsed(text, tree, into)
	}
	into.Statements = len(tree.list("statements"))
	for _, statement := range tree.list("statements") {
		walker{into}.query(asNode(statement).child("node"))
	}
	return nil
}

func unparsed(text *sqltext.Text, tree node, into *facts.Facts) error {
	message := tree.text("error_message")
	if strings.HasPrefix(message, "Max expression depth") {
		return fault.New(fault.InputTooLarge, "an expression is chained deeper than DuckDB allows").
			WithHint("Work the expression out in parts, in a WITH clause.")
	}
	if !strings.HasPrefix(message, "Only SELECT statements") {
		position, _ := strconv.Atoi(tree.text("position"))
		return &facts.SyntaxError{Message: message, Span: facts.Span{Start: position}}
	}
	// DuckDB turns a PIVOT without IN into several statements, one of which creates a type.
	into.Statements = 1
	for i, token := range text.Tokens {
		span := facts.Span{Start: token.Start, End: token.End}
		if token.Depth == 0 && text.Keyword(i, "insert", "update", "delete", "merge") {
			into.Refuse(facts.NotQuery, strings.ToUpper(text.Word(i)), span)
		} else if text.Keyword(i, "pivot", "pivot_wider") {
			into.Unsupported("PIVOT without a list of values", "List the values: PIVOT t ON year IN (2024, 2025) USING sum(x).", span)
		}
	}
	return nil
}
