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

var (
	// clockWords need no brackets. The strings are PostgreSQL's and SQLite's.
	clockWords = strings.Fields(`current_date current_time current_timestamp localtime localtimestamp utc_date utc_time utc_timestamp
		'now' 'today' 'yesterday' 'tomorrow'`)
	clockFunctions = strings.Fields(`now today curdate curtime sysdate timeofday clock_timestamp statement_timestamp transaction_timestamp
		get_current_time get_current_timestamp current_localtime current_localtimestamp age ago`)
	// clockByDefault are the functions that read it where they are given no time.
	clockByDefault = strings.Fields("unix_timestamp unixepoch date time datetime julianday")
)

// ReadsClock reports whether the text may ask for the date or the time, in any dialect.
func (t *Text) ReadsClock() bool {
	for i := range t.Tokens {
		word, isCall := strings.ToLower(t.Word(i)), t.Is(i+1, "(")
		switch {
		case slices.Contains(clockWords, word), isCall && slices.Contains(clockFunctions, word):
			return true
		case isCall && t.Is(i+2, ")") && slices.Contains(clockByDefault, word):
			return true
		case isCall && word == "strftime" && t.Is(i+3, ")"):
			return true
		}
	}
	return false
}
