// Package reply writes a tool's answer as the JSON that every front end sends.
package reply

import (
	"bytes"
	"fmt"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
)

// JSON returns result's fields after "ok":true or, if err is not nil, the error after "ok":false.
func JSON(result any, err error) []byte {
	if err != nil {
		return Verdict(false, map[string]*fault.Error{"error": fault.From(err)})
	}
	return Verdict(true, result)
}

// Partial is [JSON] for a result that is worth having beside its error.
func Partial(result any, err error) []byte {
	fields := Verdict(true, result)
	if err == nil {
		return fields
	}
	return append(bytes.TrimSuffix(JSON(nil, err), []byte("}")), fields[len(`{"ok":true`):]...)
}

// Verdict returns one line, without a newline. result must encode as an object that has a field.
func Verdict(ok bool, result any) []byte {
	fields, err := jsontext.Marshal(result)
	if err != nil {
		return JSON(nil, err)
	}
	return fmt.Appendf(nil, `{"ok":%t,%s`, ok, fields[1:])
}
