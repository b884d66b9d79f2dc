package catalog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/table"
)

// secretWords are matched against a name in lower case, with _ between its words.
const secretWords = `pass_?(word|wd|phrase|code|hash|key)|secret|credential|(^|_)(pass|pwd?|pin|otp|totp|mfa|cvv|cvc|salt|nonce|jwt|bearer|dsn|cookies?|authorization)\d?($|_)` +
	`|token\d?($|_)|(api|access|private|priv|signing|encryption|crypto|licen[sc]e|auth|session|master|ssh|app|client|stripe|aws|webhook)_?keys?($|_)` +
	`|(recovery|backup|reset|verification|auth|security|access|login)_?(codes?|answer)|session_?id($|_)|connection_?string|(^|_)(encrypted|hashed)_|_digest$` +
	`|pwd?_?hash|(user|db|admin)_?pass($|_)|(auth|access|api|refresh)_?tokens|token_?(value|hash|str)|(^|_)auth$` +
	`|passwor[dt]|kennwort|contrase[nñ]a|mot_de_passe|密码|密碼|口令|密钥|秘钥|令牌|パスワード`

var (
	secretName = regexp.MustCompile(secretWords)
	// aboutSecret is the name of a fact about a secret, as password_changed_at and token_count are.
	aboutSecret = regexp.MustCompile(`^(is|has|n|num)_|_(at|on|date|time|count|type|kind|status|enabled|rate|length)$`)
	// secretValue knows password hashes, signed tokens, vendors' keys, PEM, an address with a password, and a long random word.
	secretValue = regexp.MustCompile(`^\$(2[abxy]?|argon2\w*|scrypt|pbkdf2[\w-]*|[156y])\$|^(pbkdf2|scrypt|bcrypt|argon2)\w*[$:]|^SCRAM-SHA|\beyJ[\w-]{8,}\.[\w-]{8,}` +
		`|\b([sr]k[-_](live|test|proj|ant)[-_]|sk-\w{16}|gh[pousr]_\w{16}|github_pat_|glpat-|xox[abprs]-|whsec_|rowseal_\w{20}|(AKIA|ASIA)[A-Z\d]{16}|AIza[\w-]{20})` +
		`|-----BEGIN [A-Z ]*PRIVATE KEY|://[^\s:/@]*:[^\s/@]+@|^Bearer \S|^Basic [A-Za-z\d+/]{6,}={1,2}$|^[A-Za-z\d+]{32,}={0,2}$`)
	// keyInValue finds the keys of JSON, of a query string, and of settings.
	keyInValue = regexp.MustCompile(`([\pL\d_-]+)\\?"?\s*[:=]`)
	// settingName and settingValue are the two columns of a table of settings.
	settingName  = regexp.MustCompile(`(^|_)(key|name|setting|option|property|param(eter)?)$`)
	settingValue = regexp.MustCompile(`(^|_)(val|value|data|content)$`)
	wordBreak    = regexp.MustCompile(`(\p{Ll})(\p{Lu})|[ .-]`)
)

// Words gives a name in lower case, with _ between its words.
func Words(name string) string { return strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_${2}")) }

// NamesSecret reports whether a name is that of a password, a key or a token.
func NamesSecret(name string) bool {
	words := Words(name)
	return secretName.MatchString(words) && !aboutSecret.MatchString(words)
}

// keepsValues reports whether a column's name is enough to offer none of its values.
func keepsValues(name string) bool { return NamesSecret(name) || identityName.MatchString(Words(name)) }

// HoldsSecret reports whether a text looks as if it had a password, a token or a personal number in it.
func HoldsSecret(text string) bool {
	// The patterns are slow, and every one of those for a value needs a digit, a mark or a long word.
	const longWord = 20
	isPlain := !strings.ContainsAny(text, "0123456789$:=-_") && len(text) < longWord && !strings.HasPrefix(text, "Bearer ")
	if isPlain {
		return false
	}
	if holdsIdentity(text) || secretValue.MatchString(text) {
		return true
	}
	return strings.ContainsAny(text, ":=") &&
		slices.ContainsFunc(keyInValue.FindAllStringSubmatch(text, -1), func(key []string) bool { return NamesSecret(key[1]) })
}

// secretColumns tells, by place, which columns look like secrets: by their names, by any of their values,
// or by standing beside the name of a secret in a table of settings. What a mask gives is judged by name alone.
func secretColumns(rows *table.Table, masks map[string]string) []bool {
	anyValue := func(c int, is func(string) bool) bool {
		for i := range rows.Len() {
			if is(table.Text(table.Value(rows.Data.Column(c), i))) {
				return true
			}
		}
		return false
	}
	hasSecretSettings := false
	for c, column := range rows.Columns {
		hasSecretSettings = hasSecretSettings || settingName.MatchString(Words(column.Name)) && anyValue(c, NamesSecret)
	}
	secret := make([]bool, len(rows.Columns))
	for c, column := range rows.Columns {
		secret[c] = keepsValues(column.Name) || hasSecretSettings && settingValue.MatchString(Words(column.Name)) ||
			masks[column.Name] == "" && anyValue(c, HoldsSecret)
	}
	return secret
}

// LookSecret reports whether the values of a column should not be offered unasked.
func LookSecret(column string, values []string) bool {
	return keepsValues(column) || settingValue.MatchString(Words(column)) || slices.ContainsFunc(values, HoldsSecret)
}
