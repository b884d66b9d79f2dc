package sqltext

import "strings"

// CallsAsOf reports whether the text has as_of().
func (t *Text) CallsAsOf() bool { return t.WithAsOf("") != t.SQL }

// WithAsOf returns the text with a literal in the place of each as_of().
func (t *Text) WithAsOf(literal string) string {
	var out strings.Builder
	from := 0
	for i, token := range t.Tokens {
		if token.Kind == Word && t.Is(i, "as_of") && t.Is(i+1, "(") && t.Is(i+2, ")") && !t.Is(i-1, ".") {
			out.WriteString(t.SQL[from:token.Start] + literal)
			from = t.Tokens[i+2].End
		}
	}
	return out.String() + t.SQL[from:]
}
