// Package rowfilter reads the row filters of a table. [Filter.Exact] makes their attributes match exactly, and
// [Filter.Terms] says what they depend on beside the row itself. Start with [Read].
//
// It only writes SQL. The guard reviews all of that before it is run.
package rowfilter

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Filter is a condition on the rows of one table.
type Filter struct {
	grammar *facts.Grammar
	// text is a query of the table under the condition. Each attribute in it is a marked string, which package shape can read.
	text      *sqltext.Text
	statement *shape.Statement
	root      *shape.Block
	// whole is the condition within text.
	whole shape.Span
}

// mark starts the string that stands for an attribute. No SQL that the guard has approved has this byte.
const mark = "\x00"

var marked = regexp.MustCompile("'" + mark + "([^']*)'")

func unmarked(sql string) string { return marked.ReplaceAllString(sql, " :$1 ") }

// Read takes a table's quoted name, and a condition that the guard has approved. find gives the tables that they name.
func Read(grammar *facts.Grammar, table, condition string, find func(path []string) *shape.Table) *Filter {
	head := "SELECT 1 FROM " + table + " WHERE "
	written := sqltext.Scan(head+condition, grammar.Lexis)
	var sql strings.Builder
	from := 0
	for i, token := range written.Tokens {
		if written.IsParameter(i) {
			sql.WriteString(written.SQL[from:token.Start-1] + " '" + mark + written.Word(i) + "' ")
			from = token.End
		}
	}
	sql.WriteString(written.SQL[from:])
	f := &Filter{grammar: grammar, text: sqltext.Scan(sql.String(), grammar.Lexis)}
	f.whole = shape.Span{Start: len(head), End: len(f.text.SQL)}
	f.statement = shape.Reader{Grammar: grammar, Table: find}.Read(f.text.SQL)
	f.root = f.statement.Query.Blocks[0]
	return f
}

// attributeOf returns the name of the attribute that an expression is, or nothing.
func attributeOf(e *shape.Expr) string {
	if name, is := strings.CutPrefix(e.Name, mark); is && e.Kind == shape.Text {
		return name
	}
	return ""
}

func isAttribute(e *shape.Expr) bool { return attributeOf(e) != "" }

func (f *Filter) written(span shape.Span) string { return f.text.SQL[span.Start:span.End] }

// wordsIn returns the names and keywords within a span, in lower case. It leaves out qualifiers, and those within some other spans.
func (f *Filter) wordsIn(span shape.Span, but ...shape.Span) (words []string) {
	for i, token := range f.text.Tokens {
		has := func(s shape.Span) bool { return s.Start <= token.Start && token.End <= s.End }
		if token.Kind != sqltext.Symbol && !f.text.Is(i+1, ".") && has(span) && !slices.ContainsFunc(but, has) {
			words = append(words, strings.ToLower(f.text.Name(i)))
		}
	}
	return words
}

// The operators that compare values.
var (
	equalities = []string{"=", "<=>", "in", "is", "is not distinct from"}
	opposites  = []string{"<>", "not in", "is not", "is distinct from"}
	orderings  = []string{"<", "<=", ">", ">=", "between", "not between"}
)

var isComparison = shape.Of(shape.Operator, slices.Concat(equalities, opposites, orderings)...)

// HasSubquery reports whether a condition may read a table.
func HasSubquery(text *sqltext.Text) bool {
	for i := range text.Tokens {
		if startsSubquery(text, i) {
			return true
		}
	}
	return false
}

// startsSubquery also knows DuckDB's (FROM t), and SQLite's IN t.
func startsSubquery(text *sqltext.Text, i int) bool {
	isTable := text.Keyword(i-1, "in") && !text.Is(i, "(", ":", "[") && !strings.HasPrefix(text.Word(i), "'")
	return isTable || text.Is(i-1, "(") && text.Is(i, "select", "with", "from", "table")
}
