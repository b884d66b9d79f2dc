// Package jsonl reads a file of JSON Lines into values.
package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rowseal/rowseal/fault"
)

// Read passes over blank lines and unknown fields. check says what is wrong with a line's value, or nothing.
func Read[T any](path string, check func(value *T, line int) string) (all []T, _ error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.New(fault.UnreadableFile, "%s cannot be read: %v", path, errors.Unwrap(err))
	}
	content, _, err = transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), content)
	if err != nil {
		return nil, fault.New(fault.UnreadableFile, "%s is not UTF-8 text", path)
	}
	for i, text := range bytes.Split(content, []byte("\n")) {
		if len(bytes.TrimSpace(text)) == 0 {
			continue
		}
		var value T
		if err := json.Unmarshal(text, &value); err != nil {
			return nil, fault.New(fault.UnreadableFile, "%s, line %d: %v", path, i+1, err).WithHint("Write one JSON object on each line.")
		}
		if problem := check(&value, i+1); problem != "" {
			return nil, fault.New(fault.UnreadableFile, "%s, line %d: %s", path, i+1, problem)
		}
		all = append(all, value)
	}
	if all == nil {
		return nil, fault.New(fault.UnreadableFile, "%s is empty", path)
	}
	return all, nil
}
