package sqltext

import (
	"slices"
	"strings"
	"unicode"
)

// IsParameter tells the name in :name from those in x::type, list[1:n] and {'key':value}.
func (t *Text) IsParameter(i int) bool {
	if i < 2 || t.Tokens[i].Kind != Word || !t.Is(i-1, ":") || unicode.IsDigit(rune(t.Word(i)[0])) {
		return false
	}
	before, colon := t.Tokens[i-2], t.Tokens[i-1]
	return colon.End == t.Tokens[i].Start && (before.End < colon.Start || before.Kind == Symbol && !t.Is(i-2, ":", "[", ")", "]"))
}

// Spells reports whether the text has a name: as one token, in quotes or not, or as several in a row, as in sum(x).
func (t *Text) Spells(name string) bool {
	for i, token := range t.Tokens {
		if t.Name(i) == name || strings.HasPrefix(t.SQL[token.Start:], name) && t.endsToken(token.Start+len(name)) {
			return true
		}
	}
	return false
}

func (t *Text) endsToken(at int) bool {
	_, ends := slices.BinarySearchFunc(t.Tokens, at, func(token Token, at int) int { return token.End - at })
	return ends
}

// Blanked returns the text with spaces over its comments, so that all else keeps its place.
func (t *Text) Blanked() string {
	blanked := []byte(t.SQL)
	for _, comment := range t.Comments {
		copy(blanked[comment.Start:], strings.Repeat(" ", comment.End-comment.Start))
	}
	return string(blanked)
}
