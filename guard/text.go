package guard

import (
	"strings"
	"unicode/utf8"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// otherVerbs start statements that are not queries, in one dialect or another. The list only gives
// such a statement the right code when a parser does not know it; the parser's verdict is the rule.
var otherVerbs = strings.Fields(`abort alter analyse analyze attach backup begin binlog call change check
	checkpoint checksum clone close cluster comment commit copy create deallocate declare delete detach discard
	do drop exec execute explain export fetch flush force grant handler import insert install kill listen load
	lock merge move notify optimize pragma prepare purge reassign refresh reindex release rename repair replace
	reset revoke rollback savepoint security set show shutdown start stop truncate uninstall unlisten unlock
	update use vacuum xa`)

var writeVerbs = []string{"insert", "update", "delete", "merge", "copy", "replace", "create", "drop", "alter", "truncate"}

// scan applies the rules that need no parser.
func (g *Guard) scan(sql string) (*sqltext.Text, error) {
	if len(sql) > maxBytes {
		return nil, fault.New(fault.InputTooLarge, "the SQL is %d bytes long, and the limit is %d", len(sql), maxBytes).
			WithHint("Replace long lists of values with a join or a range.")
	}
	if !utf8.ValidString(sql) {
		return nil, fault.New(fault.ParseError, "the SQL is not valid UTF-8").WithHint("Save or send it as UTF-8.")
	}
	if nul := strings.IndexByte(sql, 0); nul >= 0 {
		return nil, fault.New(fault.ParseError, "the SQL holds a NUL byte").At(sql, nul, nul+1).WithHint("Remove it.")
	}
	text := sqltext.Scan(sql, g.grammar.Lexis)
	if len(text.Tokens) > maxTokens {
		return nil, fault.New(fault.InputTooLarge, "the SQL has %d words and symbols, and the limit is %d", len(text.Tokens), maxTokens).
			WithHint("Replace long lists of values with a join or a range.")
	}
	if text.Nesting > maxNesting {
		return nil, fault.New(fault.InputTooLarge, "the SQL is nested %d deep, and the limit is %d", text.Nesting, maxNesting).
			WithHint("Name the inner parts in a WITH clause.")
	}
	if len(text.Tokens) > maxLinks && text.Links() > maxLinks {
		return nil, fault.New(fault.InputTooLarge, "the SQL has %d joins and set operations, and the limit is %d", text.Links(), maxLinks).
			WithHint("Write constant rows as one VALUES list.")
	}
	for _, comment := range text.Comments {
		body := sql[comment.Start:comment.End]
		if g.grammar.Lexis.MySQL && (strings.HasPrefix(body, "/*!") || strings.HasPrefix(strings.ToUpper(body[:min(len(body), 4)]), "/*M!")) {
			return nil, fault.New(fault.UnsupportedSyntax, "the server would run the text in this comment").
				At(sql, comment.Start, comment.End).WithHint("Remove the comment, or write its SQL outside it.")
		}
	}
	if err := oneStatement(text); err != nil {
		return nil, err
	}
	return text, nil
}

func oneStatement(text *sqltext.Text) *fault.Error {
	statements := text.Statements()
	switch {
	case len(statements) > 1:
		return onToken(multipleStatements(len(statements)), text, statements[1][0])
	case text.Unclosed != nil:
		what := "quote"
		if text.Unclosed.Kind == sqltext.Comment {
			what = "comment"
		}
		return fault.New(fault.ParseError, "this %s is never closed", what).
			At(text.SQL, text.Unclosed.Start, text.Unclosed.Start+1).
			WithHint("Close it. A quote inside a string is written twice: 'it''s'.")
	case len(statements) == 0:
		return fault.New(fault.ParseError, "there is no SQL").WithHint("Send one SELECT statement.")
	}
	if verb := text.Verb(statements[0][0]); text.Is(verb, otherVerbs...) {
		return onToken(refusalFor(facts.Finding{Kind: facts.NotQuery, What: strings.ToUpper(text.Word(verb))}), text, verb)
	}
	return nil
}

// diagnose explains a text that does not parse. A write or a lock is named as such even where this
// engine has no syntax for it, so that the caller does not go looking for another spelling.
func (g *Guard) diagnose(text *sqltext.Text, syntax *facts.SyntaxError) *fault.Error {
	for i, token := range text.Tokens {
		finding := facts.Finding{What: strings.ToUpper(text.Word(i))}
		switch {
		case text.Keyword(i, writeVerbs...) && text.Is(i-1, "(") && text.Is(i-2, "as", "materialized"):
			finding.Kind = facts.Write
		case text.Keyword(i, "into") && !text.Is(i-1, writeVerbs...):
			finding.Kind = facts.Into
		case text.Keyword(i, "for") && text.Is(i+1, "update", "share", "no", "key"),
			text.Keyword(i, "lock") && text.Is(i+1, "in") && text.Is(i+2, "share"):
			finding.Kind, finding.What = facts.Lock, finding.What+" "+strings.ToUpper(text.Word(i+1))
		default:
			continue
		}
		return refusalFor(finding).At(text.SQL, token.Start, token.End)
	}
	refusal := fault.New(fault.ParseError, "%s", syntax.Message).
		WithHint("Correct the syntax, which must be that of %s. Send SQL alone, with no prose or Markdown around it.", g.grammar.Name)
	for _, token := range text.Tokens {
		if token.End > syntax.Span.Start {
			return refusal.At(text.SQL, token.Start, token.End)
		}
	}
	end := text.Tokens[len(text.Tokens)-1].End
	return refusal.At(text.SQL, end, end)
}

func onToken(refusal *fault.Error, text *sqltext.Text, i int) *fault.Error {
	return refusal.At(text.SQL, text.Tokens[i].Start, text.Tokens[i].End)
}
