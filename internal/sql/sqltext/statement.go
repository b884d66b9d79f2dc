package sqltext

import "strings"

// Statements returns the token ranges [first, end) that lie between semicolons, leaving out empty ones.
func (t *Text) Statements() [][2]int {
	var found [][2]int
	first := 0
	for i := 0; i <= len(t.Tokens); i++ {
		if i == len(t.Tokens) || t.Word(i) == ";" {
			if i > first {
				found = append(found, [2]int{first, i})
			}
			first = i + 1
		}
	}
	return found
}

// Bare returns the tokens [first, end) as a text of their own, with the comments between them dropped.
// Everything else stays as it was, since MySQL and SQLite name a column after its spelling.
func (t *Text) Bare(first, end int) *Text {
	from, to := t.Tokens[first].Start, t.Tokens[end-1].End
	var out strings.Builder
	for _, comment := range t.Comments {
		if comment.Start < from || comment.End > to {
			continue
		}
		out.WriteString(t.SQL[from:comment.Start])
		if t.SQL[comment.Start] == '/' {
			out.WriteByte(' ')
		}
		from = comment.End
	}
	if from == 0 { // only the end is cut, so the tokens hold
		return &Text{SQL: t.SQL[:to], Tokens: t.Tokens[:end], Nesting: t.Nesting, lexis: t.lexis}
	}
	out.WriteString(t.SQL[from:to])
	return Scan(out.String(), t.lexis)
}

// Verb returns the index of the word that says what kind of statement starts at token first.
func (t *Text) Verb(first int) int {
	for t.Is(first, "(") {
		first++
	}
	return first
}

// QuoteName returns name as a standard SQL quoted identifier.
func QuoteName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// QuoteString returns text as a standard SQL string, in which a backslash is not special.
func QuoteString(text string) string { return `'` + strings.ReplaceAll(text, `'`, `''`) + `'` }

// Links counts the operators that deepen a syntax tree without any bracket: joins, commas in FROM,
// set operations and the like. Parsers written in C recurse once for each.
func (t *Text) Links() int {
	links := 0
	inFrom := map[int]bool{}
	for i, token := range t.Tokens {
		switch {
		case token.Kind == Symbol && t.SQL[token.Start] == ',':
			if inFrom[token.Depth] {
				links++
			}
		case token.Kind == Symbol && strings.IndexByte("([{", t.SQL[token.Start]) >= 0:
			inFrom[token.Depth+1] = false
		case token.Kind != Word:
		case t.Keyword(i, "join", "union", "except", "intersect", "describe", "summarize", "show", "pivot", "unpivot"):
			links++
		case t.Keyword(i, "from"):
			inFrom[token.Depth] = inFrom[token.Depth] || !t.Is(i-1, "distinct")
		case t.Keyword(i, "select", "group", "order"):
			inFrom[token.Depth] = false
		}
	}
	return links
}

// ByteOffset turns a count of characters, in which PostgreSQL gives places, into one of bytes.
func ByteOffset(sql string, characters int) int {
	for offset := range sql {
		characters--
		if characters < 0 {
			return offset
		}
	}
	return len(sql)
}
