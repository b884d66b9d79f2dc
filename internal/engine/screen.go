package engine

import (
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Screen refuses, by its words alone, what a read-only transaction would let through: a statement
// that ends the transaction or changes a setting, and a query that writes a file with INTO.
// It is for an approval that was a mistake, and owes nothing to the dialect's parser.
func Screen(query *guard.Query, dialect guard.Dialect) error {
	if err := Expect(query, dialect); err != nil {
		return err
	}
	text := sqltext.Scan(query.SQL(), dialect.Grammar().Lexis)
	plain := len(text.Comments) == 0 && len(text.Statements()) == 1 && text.Is(text.Verb(0), "select", "with", "values", "table")
	for i := range text.Tokens {
		// A number runs into the next word in 1e0INTO, so the target is looked for too.
		plain = plain && !text.Keyword(i, "into") && (!text.Is(i, "outfile", "dumpfile") || !strings.HasSuffix(strings.ToLower(text.Word(i-1)), "into"))
	}
	if !plain {
		return fault.New(fault.NotSelect, "the engine runs only one plain query")
	}
	return nil
}
