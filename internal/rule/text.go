package rule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Text is a phrase with its arguments. Their types say whether it quotes the data.
type Text struct {
	format    phrase
	arguments []any
}

// phrase is not exported, so that only a constant can be one, and no value can be pasted into it.
type phrase string

// Say makes a text, as [fmt.Sprintf] would. An argument counts as a stored value unless it is a [Name], a [Count],
// a part of the query, or a Text that has only those.
func Say(format phrase, arguments ...any) Text { return Text{format, arguments} }

func (t Text) String() string { return t.In(fmt.Sprintf) }

// In words the text with a function that translates its phrases.
func (t Text) In(say func(format string, arguments ...any) string) string {
	arguments := slices.Clone(t.arguments)
	for i, argument := range arguments {
		if inner, isText := argument.(Text); isText {
			arguments[i] = inner.In(say)
		}
	}
	return say(string(t.format), arguments...)
}

func (t Text) quotesValue() bool {
	return slices.ContainsFunc(t.arguments, func(argument any) bool {
		switch argument := argument.(type) {
		case Name, Count, *shape.Expr:
			return false
		case Text:
			return argument.quotesValue()
		default:
			return true
		}
	})
}

func (t Text) safeOr(other string) string {
	if t.quotesValue() {
		return other
	}
	return t.String()
}

// Name is that of a table or a column, or other words that come from the schema, the query or rowseal itself.
type Name string

// Count is a number of rows, values or groups.
type Count int64

func (n Count) String() string { return humanize.Comma(int64(n)) }

// Of gives "1 row" or "2 rows".
func (n Count) Of(noun phrase) Text {
	if n == 1 {
		return Say("%s "+noun, n)
	}
	return Say("%s "+noun+"s", n)
}

// Value is a stored text. It is written as in SQL.
type Value string

func (v Value) String() string {
	const longest = 60
	if characters := []rune(v); len(characters) > longest {
		v = Value(characters[:longest]) + "…"
	}
	return sqltext.QuoteString(string(v))
}

// Values lists stored texts, with a word or a comma between them.
func Values(values []string, between string) Text {
	return Say("%s", strings.Join(lists.Map(values, func(value string) string { return Value(value).String() }), between))
}
