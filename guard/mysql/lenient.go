package mysql

import (
	"strings"

	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// softWords are reserved by the parser, and are plain names to MySQL or to MariaDB.
var softWords = strings.Fields(`array cume_dist current_role dense_rank first_value groups ilike lag last_value lead nth_value
	ntile percent_rank rank row row_number until window`)

// otherTypes are what one of the servers takes in a CAST, each with a spelling that the parser knows.
var otherTypes = map[string]string{"int": "SIGNED", "integer": "SIGNED", "varchar": "CHAR", "precision": ""}

// mostRespellings bounds how often one text is parsed.
const mostRespellings = 32

// respell returns sql with the word at which the parser stopped, or the one before it, spelled in a
// way that the parser accepts. Only a name or a type is ever respelled, so the tree still has every
// table and call of the text that is sent.
func respell(sql string, stop int) (string, bool) {
	text := sqltext.Scan(sql, lexis)
	at := 0
	for at < len(text.Tokens) && text.Tokens[at].End <= stop {
		at++
	}
	for _, i := range []int{at, at - 1} {
		word := strings.ToLower(text.Word(i))
		spelling, isType := otherTypes[word]
		switch {
		case isType && text.Is(i-1, "as", ",", "double"):
		case text.Is(i, softWords...) && !text.Is(i+1, "("), word == "rollup" && text.Is(i-1, "by"):
			spelling = "`" + text.Word(i) + "`"
		default:
			continue
		}
		return sql[:text.Tokens[i].Start] + spelling + sql[text.Tokens[i].End:], true
	}
	return "", false
}
