// Package facts is what a SQL dialect tells the guard about a query, in terms that no dialect owns.
//
// A dialect is a [Grammar]. Its Walk goes over its own parser's tree and records into [Facts].
package facts

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Grammar is all that the guard knows of one dialect.
type Grammar struct {
	Name      string
	Lexis     sqltext.Lexis
	Limits    sqltext.Limits
	Functions *Functions
	// DefaultSchema is the schema of a granted table that names none.
	DefaultSchema string
	// Fold maps the spellings that the engine takes for one table, schema or CTE to one key.
	Fold func(name string) string
	// SkipsSchema says that database.table reaches a table of the default schema.
	SkipsSchema bool
	// LowersNames says that a name outside quotes is read in lower case.
	LowersNames bool
	// CTEsInOrder says that even with RECURSIVE, a later CTE does not hide the table of its name.
	CTEsInOrder bool
	// FullNames says that once one table is written out, all get their full names, so that the engine can be denied bare ones.
	FullNames bool
	// Walk parses text and records what it finds. Text that does not parse gives a [*SyntaxError].
	Walk func(text *sqltext.Text, into *Facts) error
	// Place gives a span to the tables, and the calls of metric, that Walk left without. It may be nil.
	Place func(text *sqltext.Text, found *Facts)
	// ColumnName is what the engine calls a select item that has no alias. It is nil where the name
	// does not depend on the spelling of the tables within the item.
	ColumnName func(item string, nested bool) string
	// TakeTypes are the functions that read the name of a type from a text.
	TakeTypes []string
	// Fence ends a subquery, to keep the engine from moving an outer condition into it.
	Fence string
	// NumbersParameters says that parameters are $1, $2 and so on, and not ?.
	NumbersParameters bool
}

// Grammar makes a Grammar a guard.Dialect.
func (g *Grammar) Grammar() *Grammar { return g }

var plainName = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)

//go:embed reserved.txt
var reservedText string

// reserved has the words that any of the engines refuses as a bare name. Quotes do no harm on the others.
var reserved = sync.OnceValue(func() []string { return strings.Fields(reservedText) })

// Spell returns name as a query must write it.
func (g *Grammar) Spell(name string) string {
	isPlain := plainName.MatchString(name) && !slices.Contains(reserved(), FoldASCII(name))
	switch {
	case isPlain && (!g.LowersNames || name == FoldASCII(name)):
		return name
	case g.Lexis.MySQL:
		return g.Quote(name)
	default:
		return sqltext.QuoteName(name)
	}
}

// Quote returns name in quotes that make it a name and nothing else. SQLite may read "x" as a string.
func (g *Grammar) Quote(name string) string {
	if g.Lexis.Postgres || g.Lexis.Trino {
		return sqltext.QuoteName(name)
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// Span is the bytes [Start, End) of the text. The zero Span is an unknown place.
type Span struct{ Start, End int }

// SyntaxError is a parser's complaint.
type SyntaxError struct {
	Message string
	Span    Span
}

func (e *SyntaxError) Error() string { return e.Message }

// FoldASCII lowers A to Z alone, as DuckDB and SQLite do when they compare names.
func FoldASCII(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, name)
}

// Exact is the Fold of a dialect whose parser has already applied the case rules.
func Exact(name string) string { return name }
