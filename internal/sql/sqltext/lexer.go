package sqltext

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type scanner struct {
	Lexis
	sql string
	// continues is set after an E'' string: a string that follows it keeps its escapes.
	continues bool
}

func (s *scanner) space(at int) int {
	c := s.sql[at]
	if c == ' ' || c >= '\t' && c <= '\r' {
		return 1
	}
	if c >= utf8.RuneSelf && s.UnicodeSpaces {
		r, width := utf8.DecodeRuneInString(s.sql[at:])
		if unicode.Is(unicode.Zs, r) || r >= '\u200b' && r <= '\u200f' || r == '\u2060' || r == '\ufeff' {
			return width
		}
	}
	return 0
}

// token returns the kind and end of the token that starts at at. The end is -1 if it never closes.
func (s *scanner) token(at int) (Kind, int) {
	rest := s.sql[at:]
	switch {
	case strings.HasPrefix(rest, "--") && (!s.MySQL || len(rest) == 2 || rest[2] <= ' ' || rest[2] == 0x7f),
		rest[0] == '#' && s.MySQL:
		return Comment, s.lineComment(at)
	case strings.HasPrefix(rest, "/*"):
		return Comment, s.blockComment(at)
	case rest[0] == '\'':
		return Quoted, s.quoted(at, '\'', s.MySQL || s.continues)
	}
	s.continues = false
	switch c := rest[0]; {
	case c == '"':
		return Quoted, s.quoted(at, c, s.MySQL)
	case c == '`' && s.Backticks:
		return Quoted, s.quoted(at, c, false)
	case c == '[' && s.Brackets:
		return Quoted, s.after(at, "]")
	case s.Postgres && (strings.HasPrefix(rest, "e'") || strings.HasPrefix(rest, "E'")):
		s.continues = true
		return Quoted, s.quoted(at+1, '\'', true)
	case c == '$' && s.Postgres:
		if tag := dollarTag(rest); tag != "" {
			return Quoted, s.after(at+len(tag), tag)
		}
		return Symbol, at + 1
	case isWordByte(c):
		end := at + 1
		for end < len(s.sql) && isWordByte(s.sql[end]) && (s.sql[end] < utf8.RuneSelf || s.space(end) == 0) {
			end++
		}
		return Word, end
	default:
		return Symbol, at + 1
	}
}

func (s *scanner) after(at int, closer string) int {
	found := strings.Index(s.sql[at:], closer)
	if found < 0 {
		return -1
	}
	return at + found + len(closer)
}

func (s *scanner) lineComment(at int) int {
	for at < len(s.sql) && s.sql[at] != '\n' && (s.sql[at] != '\r' || !s.Postgres && !s.Trino) {
		at++
	}
	return at
}

func (s *scanner) blockComment(at int) int {
	if !s.Postgres {
		return s.after(at+2, "*/")
	}
	for depth := 0; at+1 < len(s.sql); at++ {
		switch s.sql[at : at+2] {
		case "/*":
			depth++
			at++
		case "*/":
			at++
			depth--
			if depth == 0 {
				return at + 1
			}
		}
	}
	return -1
}

func (s *scanner) quoted(at int, quote byte, backslashes bool) int {
	at++
	for ; at < len(s.sql); at++ {
		switch c := s.sql[at]; {
		case c == '\\' && backslashes, c == quote && at+1 < len(s.sql) && s.sql[at+1] == quote:
			at++
		case c == quote:
			return at + 1
		}
	}
	return -1
}

// dollarTag returns the $tag$ that text starts with, if it does.
func dollarTag(text string) string {
	for i := 1; i < len(text) && isWordByte(text[i]) && !isDigits(text[1:2]); i++ {
		if text[i] == '$' {
			return text[:i+1]
		}
	}
	return ""
}

func isWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '$' || c >= utf8.RuneSelf
}

func isDigits(text string) bool {
	return text != "" && strings.Trim(text, "0123456789") == ""
}
