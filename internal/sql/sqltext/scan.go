// Package sqltext splits SQL into tokens and makes the guard's few edits to it.
//
// Start with [Scan]. Nothing here decides what a query may read: the edited text always goes to the
// dialect's parser, so a mistake in this package can refuse a query but cannot admit one.
package sqltext

import (
	"strings"
)

// Lexis says how a dialect writes comments, strings and names.
type Lexis struct {
	// Postgres turns on nested comments, $$ strings and E'' strings, and lets CR end a comment.
	Postgres bool
	// MySQL turns on # comments and backslash escapes, and wants a space after --.
	MySQL bool
	// Trino lets CR end a comment.
	Trino bool
	// Backticks and Brackets each quote a name.
	Backticks, Brackets bool
	// UnicodeSpaces makes the no-break space and its kin separate words.
	UnicodeSpaces bool
}

// Kind is a token's class.
type Kind uint8

// The classes of token.
const (
	Word   Kind = iota // a keyword, a bare name or a run of digits
	Quoted             // a string or a quoted name
	Symbol             // one byte of punctuation
	Comment
)

// Token is the bytes [Start, End) of a text.
type Token struct {
	Kind       Kind
	Start, End int
	// Depth counts the brackets around the token. A bracket is outside itself.
	Depth int
}

// Text is SQL with its tokens.
type Text struct {
	SQL string
	// Tokens leaves out the comments.
	Tokens, Comments []Token
	// Nesting is the greatest depth of brackets and CASE expressions together.
	Nesting int
	// Unclosed is the string, name or comment that runs off the end, if there is one.
	Unclosed *Token

	lexis Lexis
}

// Scan splits sql in one pass.
func Scan(sql string, lexis Lexis) *Text {
	t := &Text{SQL: sql, Tokens: make([]Token, 0, len(sql)/4+1), lexis: lexis}
	s := scanner{Lexis: lexis, sql: sql}
	depth, cases := 0, 0
	for at := 0; at < len(sql); {
		if width := s.space(at); width > 0 {
			at += width
			continue
		}
		kind, end := s.token(at)
		token := Token{Kind: kind, Start: at, End: end, Depth: depth}
		if end < 0 {
			t.Unclosed = &Token{Kind: kind, Start: at, End: len(sql)}
			break
		}
		at = end
		if kind == Comment {
			t.Comments = append(t.Comments, token)
			continue
		}
		if kind == Symbol {
			switch sql[token.Start] {
			case '(', '[', '{':
				depth++
			case ')', ']', '}':
				depth = max(depth-1, 0)
				token.Depth = depth
			}
		}
		t.Tokens = append(t.Tokens, token)
		switch last, length := len(t.Tokens)-1, token.End-token.Start; {
		case length == len("case") && t.Keyword(last, "case"):
			cases++
		case length == len("end") && t.Keyword(last, "end"):
			cases = max(cases-1, 0)
		}
		t.Nesting = max(t.Nesting, depth+cases)
	}
	return t
}

// Word returns the text of token i, or nothing where there is no such token.
func (t *Text) Word(i int) string {
	if i < 0 || i >= len(t.Tokens) {
		return ""
	}
	return t.SQL[t.Tokens[i].Start:t.Tokens[i].End]
}

// Is reports whether token i is one of words, in any case.
func (t *Text) Is(i int, words ...string) bool {
	text := t.Word(i)
	for _, word := range words {
		if len(text) == len(word) && strings.EqualFold(text, word) {
			return true
		}
	}
	return false
}

// Keyword is like Is, but passes over a word that is used as a name: t.limit, or AS limit.
func (t *Text) Keyword(i int, words ...string) bool {
	if !t.Is(i, words...) {
		return false
	}
	field := t.Is(i-1, ".") && !isDigits(t.Word(i-2))
	return !field && !t.Is(i-1, "as", "@")
}
