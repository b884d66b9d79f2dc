package catalog

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Grant identifies a table's definition and restrictions. It is zero for a table as it is stored.
type Grant struct {
	// Hash differs whenever they do, in anything but the spaces and comments of their SQL.
	Hash string
	// old is what stores of format 1 went by. It is worked out only when such a record is met.
	old func() oldGrant
}

// grantRules is all that a grant's hash is made of. Stored hashes rest on the names and order of its fields.
type grantRules struct {
	// Reads has the name and the hash of each table that the definition reads.
	Reads           [][2]string
	SQL             []string
	Hidden, Allowed []string
	Masks           map[string]string
	Filters         [][]string
	// Attributes has those that the filters use, each with its type.
	Attributes map[string]string
}

// grant hashes rules, with the tables that were read. oldRules is what the old hash has in their place.
func (made replacement) grant(rules grantRules, oldRules ...any) Grant {
	for _, read := range made.reads {
		rules.Reads = append(rules.Reads, [2]string{read.String(), read.Grant.Hash})
	}
	return Grant{
		Hash: fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%+q", rules))),
		old:  func() oldGrant { return made.oldGrant(oldRules) },
	}
}

func (snap *snapshot) grantOf(made replacement, r restriction, values map[string]any) Grant {
	rules := grantRules{
		Hidden: slices.Sorted(slices.Values(r.hidden)), Allowed: slices.Sorted(slices.Values(r.allowed)),
		Masks: r.masks, Attributes: map[string]string{},
	}
	for _, filter := range r.filters {
		rules.Filters = append(rules.Filters, snap.wordsOf(filter))
		text := snap.scan(filter)
		for i := range text.Tokens {
			if value, given := values[text.Word(i)]; given && text.Is(i-1, ":") {
				rules.Attributes[text.Word(i)] = typed(value)
			}
		}
	}
	grant := made.grant(rules, rules.Hidden, r.masks, strings.Fields(strings.Join(r.filters, " ")))
	if r.allowed != nil { // no old record was made under a list of columns
		grant.old = func() oldGrant { return oldGrant{hash: grant.Hash} }
	}
	return grant
}

// typed spells a value so that no other is spelled the same.
func typed(value any) string {
	list, isList := value.([]any)
	if !isList {
		return fmt.Sprintf("%T %#[1]v", value)
	}
	items := make([]string, len(list))
	for i, item := range list {
		items[i] = typed(item)
	}
	return fmt.Sprintf("list %+q", items)
}

// wordsOf splits SQL at its spaces and comments, but for those within quotes.
func (snap *snapshot) wordsOf(sql string) (words []string) {
	text := snap.scan(sql)
	for i, token := range text.Tokens {
		if i > 0 && text.Tokens[i-1].End == token.Start {
			words[len(words)-1] += text.Word(i)
		} else {
			words = append(words, text.Word(i))
		}
	}
	return words
}

// sameExpression ignores spaces, comments and the case of keywords.
func (snap *snapshot) sameExpression(a, b string) bool {
	tokens := func(expression string) (words []string) {
		text := snap.scan(expression)
		for i, token := range text.Tokens {
			word := text.Word(i)
			if token.Kind == sqltext.Word {
				word = strings.ToLower(word)
			}
			words = append(words, word)
		}
		return words
	}
	return slices.Equal(tokens(a), tokens(b))
}
