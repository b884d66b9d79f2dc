package caller

import (
	"bytes"
	"encoding/json"
	"regexp"

	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/evidence"
)

// loggedBytes bounds the arguments in an entry. An artifact's own record has its SQL or code whole.
const loggedBytes = 16 << 10

var (
	addressStart = regexp.MustCompile(`^\s*[\w+.-]+[:=]`)
	// A query needs no space after its keyword, so SELECT+1=1 starts as an address does.
	queryStart = regexp.MustCompile(`(?i)^\s*select\b`)
)

// loggable returns a call's arguments as the audit log keeps them, and whether they held a password.
func loggable(request any) (text json.RawMessage, hadPassword bool) {
	text, _ = json.Marshal(request) // only a NaN fails, and leaves the entry without arguments
	query, isQuery := request.(interface{ OnlySQL() string })
	if !isQuery || !queryStart.MatchString(query.OnlySQL()) { // a query alone has nothing to hide
		text, hadPassword = withoutPasswords(text)
	}
	if len(text) > loggedBytes {
		text, _ = json.Marshal(map[string]string{"start": string(text[:loggedBytes]), "hash": evidence.Hash(text)})
	}
	return text, hadPassword
}

func withoutPasswords(text json.RawMessage) (_ json.RawMessage, hadPassword bool) {
	var hide func(value any) any
	hide = func(value any) any {
		switch v := value.(type) {
		case string:
			value = engine.Redact(v)
			hadPassword = hadPassword || value != v
		case []any:
			for i := range v {
				v[i] = hide(v[i])
			}
		case map[string]any:
			for key := range v {
				v[key] = hide(v[key])
			}
		}
		return value
	}
	// Decoding also mends raw JSON that is not UTF-8, which PostgreSQL would refuse.
	var arguments any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&arguments)
	if fields, named := arguments.(map[string]any); named {
		for name, value := range fields {
			if !authored(name, value) {
				fields[name] = hide(value)
			}
		}
	} else {
		arguments = hide(arguments)
	}
	text, _ = json.Marshal(arguments)
	return text, hadPassword
}

// authored reports whether an argument is logged as written. If what looks like a password were
// hidden in these too, a caller could blank out the very text for which it was refused.
func authored(name string, value any) bool {
	text, _ := value.(string)
	return name == "code" || name == "markdown" || name == "sql" && (queryStart.MatchString(text) || !addressStart.MatchString(text))
}
