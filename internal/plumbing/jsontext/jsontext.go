// Package jsontext writes JSON for people and models to read, with <, > and & left as they are.
package jsontext

import (
	"bytes"
	"encoding/json"
)

// Marshal is [json.Marshal] without its escapes for HTML.
func Marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}

// Of is [Marshal] for a value that cannot fail to encode, such as a text.
func Of(value any) []byte {
	text, _ := Marshal(value)
	return text
}
