package sqltext

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/sqlc-dev/oliphant"
)

var seeds = []string{
	"SELECT 1 -- a\n/* b /* c */ */ FROM t LIMIT 5;", "SELECT $a$ -- $a$, E'\\' --' \n '\\'', \"a\"\"b\" # c", "(SELECT `a`, [b] LIMIT 1, 2)",
	"WITH a AS (SELECT 1) (VALUES (1) FETCH FIRST (2) ROWS ONLY) ORDER BY 1", "SELECT CASE WHEN 1--1 THEN '\u00a0' END\u00a0LIMIT ALL",
}

// Tokens never overlap or skip text, and the edits hold up on any of it.
func FuzzScan(f *testing.F) {
	for i, seed := range seeds {
		f.Add(seed, uint8(i*37))
	}
	f.Fuzz(func(t *testing.T, sql string, bits uint8) {
		bit := func(n int) bool { return bits>>n&1 == 1 }
		lexis := Lexis{Postgres: bit(0), MySQL: bit(1), Backticks: bit(2), Brackets: bit(3), UnicodeSpaces: bit(4)}
		text := Scan(sql, lexis)
		all := slices.Concat(text.Tokens, text.Comments)
		slices.SortFunc(all, func(a, b Token) int { return a.Start - b.Start })
		at := 0
		for _, token := range all {
			if token.Start < at || token.End <= token.Start || strings.ContainsFunc(sql[at:token.Start], func(r rune) bool { return r > ' ' && r < 0x80 }) {
				t.Fatalf("%+v after %d", token, at)
			}
			at = token.End
		}
		if text.Links() > len(text.Tokens) {
			t.Fatal("more links than tokens")
		}
		for _, statement := range text.Statements() {
			bare := text.Bare(statement[0], statement[1])
			limited := bare.Limit(Limits{Fetch: bit(5), Merges: bit(6), BareValues: bit(7), Clamp: "min({count}, {cap})"}, 9)
			if len(limited) > len(bare.SQL)+len(" min(, 9)") {
				t.Fatalf("%q became %q", bare.SQL, limited)
			}
		}
	})
}

// Where PostgreSQL's own scanner accepts a text, dropping our comments leaves it none and the same tokens.
func FuzzCommentsAgreeWithPostgres(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	kinds := func(sql string) (kinds []oliphant.Token, comments int, err error) {
		scanned, err := oliphant.Scan(sql)
		for _, token := range scanned.GetTokens() {
			if strings.HasSuffix(token.Token.String(), "_COMMENT") {
				comments++
			} else {
				kinds = append(kinds, token.Token)
			}
		}
		return kinds, comments, err
	}
	f.Fuzz(func(t *testing.T, sql string) {
		_, err := oliphant.Parse(sql)
		if err != nil || !utf8.ValidString(sql) || strings.ContainsRune(sql, 0) {
			return
		}
		want, _, _ := kinds(sql)
		text := Scan(sql, Lexis{Postgres: true})
		if len(text.Tokens) == 0 {
			return
		}
		if got, comments, err := kinds(text.Bare(0, len(text.Tokens)).SQL); err != nil || text.Unclosed != nil || comments > 0 || !slices.Equal(got, want) {
			t.Fatalf("%q became %q: %v", sql, text.Bare(0, len(text.Tokens)).SQL, err)
		}
	})
}
