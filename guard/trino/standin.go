package trino

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// longestName is where PostgreSQL's parser cuts a name short.
const longestName = 63

// unread gives the advice on each construct that Trino has and PostgreSQL's grammar lacks, or reads another way.
var unread = []struct {
	words        []string
	what, advice string
}{
	{[]string{"match_recognize", "("}, "MATCH_RECOGNIZE", "Use window functions, such as lag and sum."},
	{[]string{"for", "version"}, "FOR VERSION AS OF", "Query the table as it is now, or a view of the older state."},
	{[]string{"for", "timestamp"}, "FOR TIMESTAMP AS OF", "Query the table as it is now, or a view of the older state."},
	{[]string{"on", "overflow"}, "ON OVERFLOW", "Leave it out, or use array_join(array_agg(x ORDER BY x), ',')."},
	{[]string{"u", "&"}, "U&", "Write the characters themselves."},
	{[]string{":", ":"}, "::", "Write CAST(x AS type)."},
	{[]string{"*", "as", "("}, "* AS (names)", "List the columns, each with its name."},
}

// standIn returns what the parser is given in place of text, with every token at its own offset.
// Strings and comments are emptied, so that no rule of PostgreSQL's can move their ends.
func standIn(text *sqltext.Text, into *facts.Facts) string {
	out := bytes.Repeat([]byte(" "), len(text.SQL))
	for i, token := range text.Tokens {
		word, span := text.Word(i), facts.Span{Start: token.Start, End: token.End}
		for _, u := range unread {
			if spells(text, i, u.words) {
				into.Unsupported(u.what, u.advice, span)
			}
		}
		switch {
		case word[0] == '\'':
			word = "'" + strings.Repeat("0", len(word)-2) + "'"
		case len(text.Name(i)) > longestName:
			word = fmt.Sprintf(`"%.24x"`, sha256.Sum256([]byte(facts.FoldASCII(text.Name(i)))))
		case word[0] == '"':
			word = facts.FoldASCII(word)
		case word == "?":
			word, into.Parameters = "0", append(into.Parameters, span)
		case strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf || r < ' ' || strings.ContainsRune("$`\\#@~^&{}", r) }):
			into.Unsupported("the character in "+word, `Put a name that has more than letters, digits and _ in double quotes.`, span)
			word = "x" // so that the parser can go on, to what may be graver
		case spells(text, i, []string{"table", "("}):
			into.Unsupported("a table function",
				"It could pass SQL to another system. Query the granted tables; for a series, use UNNEST(sequence(1, 10)).", span)
		case text.Keyword(i, "only") && !text.Is(i-1, "row", "rows"): // PostgreSQL would skip it, and take the alias for the table
			into.Unsupported("ONLY", "If it is a name, put it in double quotes.", span)
		case text.Is(i, "with") && text.Is(i+1, "function", "session") && !text.Is(i+2, "as", "("):
			into.Unsupported("WITH "+strings.ToUpper(text.Word(i+1)), "Write the expression in the query itself.", span)
		case i == 0 && text.Is(i, "describe", "desc", "deny"):
			into.Refuse(facts.NotQuery, strings.ToUpper(word), span)
		case text.Keyword(i, "values") && !text.Is(i+1, "("): // its rows need no brackets, and are read as a select list
			word = "select"
		case text.Is(i, "distinct") && spells(text, i-2, []string{"listagg", "("}):
			word = ""
		case text.Is(i, "year", "month", "day", "hour", "minute", "second") && text.Is(i-1, ")") && text.Is(i+1, ",", "from"): // an alias without AS
			word = "x"
		case spells(text, i, []string{"try_cast", "("}):
			word = "cast"
		case text.Is(i, "ignore", "respect") && text.Is(i+1, "nulls") &&
			text.Is(i+2, "over"), text.Is(i-1, "ignore", "respect") && spells(text, i, []string{"nulls", "over"}):
			word = ""
		}
		copy(out[token.Start:token.End], word)
	}
	loosenAccess(text, out)
	emptyNestedTypes(text, out)
	return string(out)
}

func spells(text *sqltext.Text, at int, words []string) bool {
	for n, word := range words {
		if !text.Is(at+n, word) {
			return false
		}
	}
	return true
}

// emptyNestedTypes puts a plain name for the type in CAST(x AS ARRAY(…)), and its kin. Trino's own parser takes nothing but a type there.
func emptyNestedTypes(text *sqltext.Text, out []byte) {
	var inCast []bool
	for i := 0; i < len(text.Tokens); i++ {
		depth := text.Tokens[i].Depth
		switch {
		case text.Is(i, "(", "[", "{"):
			inCast = append(inCast[:depth], text.Is(i-1, "cast", "try_cast") && !text.Is(i-2, ".") && !text.Is(i+1, "select", "with", "values", "table"))
		case depth > 0 && inCast[depth-1] && text.Is(i-1, "as") && text.Is(i, "array", "map", "row") && text.Is(i+1, "("):
			from := text.Tokens[i].Start
			i += 2
			for ; i < len(text.Tokens)-1 && text.Tokens[i].Depth > depth; i++ {
				if text.Is(i, "select", "from", "table") { // leave it for the parser to refuse
					return
				}
			}
			if i < len(text.Tokens) {
				copy(out[from:], "t"+strings.Repeat(" ", text.Tokens[i].End-from-1))
			}
		}
	}
}

// loosenAccess rewrites f(x).a and f(x)[i], which PostgreSQL takes only with more brackets, as f(x) and f(x)+i.
func loosenAccess(text *sqltext.Text, out []byte) {
	loosened := map[int]bool{}
	for i, afterCall := 0, false; i < len(text.Tokens); i++ {
		switch token := text.Tokens[i]; {
		case afterCall && text.Is(i, ".") && i+1 < len(text.Tokens) && text.Tokens[i+1].Kind != sqltext.Symbol && !text.Is(i+2, "("):
			i++
			copy(out[token.Start:], strings.Repeat(" ", len(text.Span(i-1, i+1))))
			continue
		case text.Is(i, "["):
			loosened[token.Depth] = afterCall
			if afterCall {
				out[token.Start] = '+'
			}
		case text.Is(i, "]") && loosened[token.Depth]:
			out[token.Start] = ' '
		}
		afterCall = text.Is(i, ")", "]")
	}
}
