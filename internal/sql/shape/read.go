package shape

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Reader has what must be known beside a query's text.
type Reader struct {
	Grammar *facts.Grammar
	// Table finds one by its dotted name, or returns nil. Without it, no table is known.
	Table func(path []string) *Table
	// Metric returns the name of a metric's table, and its expression. It may be nil.
	Metric func(id string) (table, expression string)
}

// Read returns the shape of a query that the guard has approved.
func (r Reader) Read(sql string) (statement *Statement) {
	p := r.parser(sql, &names{})
	statement = &Statement{Text: p.Text}
	statements := p.Statements()
	if len(statements) != 1 || !p.startsQuery(statements[0][0]) {
		return statement
	}
	defer func() { _ = recover() }() // a fault here leaves the statement unread, and must not fail a sound query
	statement.Query = p.query(statements[0][0], statements[0][1], nil, nil)
	statement.Blocks = p.blocks
	statement.Shadowed = lists.Filter(p.names.tables, func(name string) bool { return slices.Contains(p.names.ctes, name) })
	return statement
}

// parser reads one text. Its methods take a range [first, end) of tokens.
type parser struct {
	Reader
	*sqltext.Text
	// closer gives, for each opening bracket, the index of the one that closes it.
	closer map[int]int
	names  *names
	blocks []*Block
	// chosen is the column that COLUMNS(…) stands for, in the item that is being read.
	chosen *Expr
}

// names has, in lower case, those that a statement and its datasets use.
type names struct{ tables, ctes []string }

func (r Reader) parser(sql string, used *names) *parser {
	p := &parser{Reader: r, Text: sqltext.Scan(sql, r.Grammar.Lexis), closer: map[int]int{}, names: used}
	p.SQL = p.Blanked()
	var open []int
	for i := range p.Tokens {
		if p.Is(i, "(", "[", "{") {
			open = append(open, i)
			p.closer[i] = len(p.Tokens) - 1
		} else if p.Is(i, ")", "]", "}") && len(open) > 0 {
			p.closer[open[len(open)-1]] = i
			open = open[:len(open)-1]
		}
	}
	return p
}

// after returns the index of the token that follows token i and all that it encloses.
func (p *parser) after(i int) int {
	if closer, opens := p.closer[i]; opens {
		return closer + 1
	}
	return i + 1
}

// find returns the first token outside brackets for which is holds, or end.
func (p *parser) find(first, end int, is func(i int) bool) int {
	for first < end && !is(first) {
		first = p.after(first)
	}
	return min(first, end)
}

func (p *parser) keyword(words ...string) func(int) bool {
	return func(i int) bool { return p.Keyword(i, words...) }
}

// list returns the ranges between commas.
func (p *parser) list(first, end int) (items [][2]int) {
	for first < end {
		comma := p.find(first, end, func(i int) bool { return p.Is(i, ",") })
		items = append(items, [2]int{first, comma})
		first = comma + 1
	}
	return items
}

func (p *parser) span(first, end int) Span {
	end = min(end, len(p.Tokens))
	if first >= end {
		return Span{}
	}
	return Span{p.Tokens[first].Start, p.Tokens[end-1].End}
}

func (p *parser) written(first, end int) string {
	span := p.span(first, end)
	return p.SQL[span.Start:span.End]
}

func (p *parser) lower(i int) string { return strings.ToLower(p.Name(i)) }

func (p *parser) isName(i int) bool {
	return i < len(p.Tokens) && p.Tokens[i].Kind != sqltext.Symbol && !isDigit(p.Word(i)[0])
}

// isDuckDB is for syntax that means something else in another dialect.
func (p *parser) isDuckDB() bool { return p.Grammar.Name == "duckdb" }

// namesNext reports whether a token gives its name to what follows, as in o: orders and {total: 1}.
func (p *parser) namesNext(i int) bool {
	return p.isDuckDB() && p.isName(i) && p.Is(i+1, ":") && !p.Is(i+2, ":")
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// startsQuery reports whether a query begins at a token, in any number of brackets.
func (p *parser) startsQuery(i int) bool {
	if !p.Is(i, "(") {
		return p.Is(i, "select", "with", "from", "values")
	}
	next := p.after(i)
	endsHere := next >= len(p.Tokens) || p.Is(next, ")", ";", "union", "intersect", "except", "order", "limit")
	return endsHere && p.startsQuery(i+1)
}
