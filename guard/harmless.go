package guard

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

const lookHint = "To see tables and columns, use " + suggest.ListTables + "."

// looks are the statements with which a model first looks around, each with what to use in its place.
var looks = map[string]string{
	"show": lookHint, "describe": lookHint, "desc": lookHint, "pragma": lookHint,
	"explain": "Send the query itself. " + suggest.ValidateSQL + " reviews one without running it.",
	"use":     "Write the schema before a table's name instead. " + lookHint,
}

// changes are the words with which such a statement would do more than look.
var changes = strings.Fields("= insert update delete merge replace into drop alter truncate copy call execute declare refresh")

// welcomeRetry makes the refusal of a statement that only looks retryable. It is refused all the same.
func welcomeRetry(refusal *fault.Error, text *sqltext.Text) *fault.Error {
	if len(text.Tokens) == 0 || len(text.Statements()) != 1 {
		return refusal
	}
	verb := strings.ToLower(text.Word(0))
	for i := range text.Tokens {
		word := strings.ToLower(text.Word(i))
		isChange := slices.Contains(changes, word) && (word != "=" || verb == "pragma") || word == "create" && verb != "show"
		if isChange || verb == "pragma" && i == 1 && !strings.HasSuffix(word, "info") &&
			!strings.HasSuffix(word, "_list") && !strings.HasPrefix(word, "show_") {
			return refusal
		}
	}
	if looks[verb] != "" {
		refusal = refusal.WithHint("%s", looks[verb])
		refusal.Retryable = true
	}
	return refusal
}
