package mysql

import (
	"regexp"

	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

var unfinishedFloat = regexp.MustCompile(`^\d+\.[eE](?:$|[^+-]|[+-]\D)`)

// account checks the tree against the text. The parser is not the server's own, and where brackets
// let a clause stand twice it keeps one of the two, so the other would run unreviewed.
func (w *walker) account(text *sqltext.Text) {
	queries, orders := 0, 0
	for i, token := range text.Tokens {
		if token.Kind != sqltext.Word {
			continue
		}
		span := facts.Span{Start: token.Start, End: token.End}
		switch {
		case text.Keyword(i, "select", "table"), text.Keyword(i, "values") && text.Is(i+1, "row"):
			queries++
		case text.Keyword(i, "order") && !text.Is(i-1, "for"): // not an index hint
			orders++
		case text.Keyword(i, "into"):
			w.Refuse(facts.Into, "INTO", span)
		case text.Keyword(i, "for") && text.Is(i+1, "update", "share"), text.Keyword(i, "lock"):
			w.Refuse(facts.Lock, "FOR UPDATE or FOR SHARE", span)
		case text.Is(i, "e") && text.Is(i-1, ".") && unfinishedFloat.MatchString(text.Word(i-2)+"."+text.SQL[token.Start:min(token.End+2, len(text.SQL))]):
			w.Unsupported("a number that ends in .e", "Give the exponent.", span) // the parser takes it for a name, and a server may skip it
		case text.Keyword(i, "sql_calc_found_rows", "high_priority"):
			w.Refuse(facts.Unsupported, text.Word(i), span)
		}
	}
	if queries > w.queries || orders > w.orders {
		w.Unsupported("a second WITH or ORDER BY around a bracketed query", "Write the inner query as a subquery in FROM.", facts.Span{})
	}
}
