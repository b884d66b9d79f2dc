package duckdb

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// place moves each table's span onto its name. DuckDB starts it at the alias in FROM alias: name,
// and keeps none after DESCRIBE, SUMMARIZE and TABLE.
func place(text *sqltext.Text, found *facts.Facts) {
	taken := map[int]bool{}
	for _, ref := range found.Tables {
		for i, token := range text.Tokens {
			switch {
			case ref.Span != facts.Span{}:
				if token.Start != ref.Span.Start || !text.Is(i+1, ":") || i+2 >= len(text.Tokens) {
					continue
				}
				token = text.Tokens[i+2]
			case taken[i] || !text.Is(i-1, "describe", "desc", "summarize", "show", "table") || !slices.EqualFunc(text.Dotted(i), ref.Path, strings.EqualFold):
				continue
			}
			taken[i], ref.Span = true, facts.Span{Start: token.Start, End: token.End}
			break
		}
	}
}

// columnName is the item as DuckDB prints it.
func columnName(item string, _ bool) string {
	db, err := database()
	var printed string
	if err != nil || db.QueryRow("SELECT json_deserialize_sql(json_serialize_sql(?::VARCHAR))", "SELECT "+item).Scan(&printed) != nil {
		return item
	}
	return strings.TrimPrefix(printed, "SELECT ")
}
