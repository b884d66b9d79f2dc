package proposal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/configfile"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
)

// The limits on a proposal, in bytes.
const (
	LongestName   = 500
	LongestValue  = 8000
	LongestReason = 2000
)

// Kinds lists what can be proposed.
var Kinds = []string{api.ProposedTerm, api.ProposedConvention, api.ProposedExample, api.ProposedFile}

var forms = map[string]string{
	api.ProposedTerm:       "Give the term's meaning, as a string.",
	api.ProposedConvention: `Give {"table": …, "require": a condition in SQL}, or {"table": …, "avoid": true}.`,
	api.ProposedExample:    `Give {"sql": …}. With "value", it pins the one value that the query must give.`,
	api.ProposedFile:       "Give the settings that read_file takes under as_table.",
}

// CheckText refuses a text that is empty or too long, or that the configuration could not hold as it is.
func CheckText(what, text string, longest int) error {
	switch {
	case strings.TrimSpace(text) == "" || !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return fault.New(fault.InvalidArgument, "the %s is missing, or is not text", what)
	case len(text) > longest:
		return fault.New(fault.InputTooLarge, "the %s has %d bytes, and may have %d", what, len(text), longest)
	case strings.Contains(text, "${"):
		return fault.New(fault.InvalidArgument, "the %s has ${, with which a configuration reads the environment", what).WithHint("Write it in another way.")
	default:
		return nil
	}
}

// Normal checks a value, fills in what its offer and its reason imply, and returns the form that is stored.
func Normal(offer Offer, value json.RawMessage, reason string) (json.RawMessage, error) {
	if forms[offer.Kind] == "" {
		return nil, fault.New(fault.InvalidArgument, "there is no kind called %.50q", offer.Kind).WithChoices("Use one of", Kinds)
	}
	if len(value) > LongestValue {
		return nil, CheckText("value", string(value), LongestValue)
	}
	parsed, err := parse(offer, value, reason)
	if err != nil {
		return nil, fault.New(fault.InvalidArgument, "the value is not that of a %s: %s", offer.Kind, strings.TrimPrefix(err.Error(), "json: ")).WithHint("%s", forms[offer.Kind])
	}
	stored := jsontext.Of(parsed)
	return stored, CheckText("value", string(stored), 2*LongestValue)
}

func parse(offer Offer, value json.RawMessage, reason string) (any, error) {
	switch offer.Kind {
	case api.ProposedTerm:
		var meaning string
		if json.Unmarshal(value, &meaning) != nil || strings.TrimSpace(meaning) == "" {
			return nil, errors.New("it has no text")
		}
		return strings.TrimSpace(meaning), nil
	case api.ProposedConvention:
		var c api.Convention
		err := decodeObject(value, &c)
		c.Reason = cmp.Or(c.Reason, reason)
		return c, err
	case api.ProposedExample:
		var e struct {
			api.Example
			Value any `json:"value"` // a number too
		}
		err := decodeObject(value, &e)
		e.Question = cmp.Or(e.Question, offer.Name)
		e.Example.Value = fmt.Sprint(cmp.Or(e.Value, any("")))
		return e.Example, err
	default:
		var settings api.TableSettings
		return &settings, decodeObject(value, &settings)
	}
}

// decodeObject also takes a string of YAML, as a person types it. It reads no variable of the environment.
func decodeObject(value json.RawMessage, into any) error {
	var typed string
	if json.Unmarshal(value, &typed) == nil {
		var node yaml.Node
		if err := yaml.Unmarshal([]byte(typed), &node); err != nil {
			return err
		}
		fields, err := configfile.AsWritten(&node)
		if err != nil {
			return errors.New("it is no set of named settings")
		}
		value, err = json.Marshal(fields)
		if err != nil {
			return err
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(value))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	return decoder.Decode(into)
}

// As returns a value that [Normal] has given.
func As[T string | api.Convention | api.Example | api.TableSettings](value json.RawMessage) (decoded T) {
	_ = json.Unmarshal(value, &decoded) // it is our own JSON
	return decoded
}

// Typed gives a value as a person would type it: a term's meaning, or else YAML.
func Typed(kind string, value json.RawMessage) string {
	if kind == api.ProposedTerm {
		return As[string](value)
	}
	text, _ := yaml.Marshal(fieldsOf(value)) // plain values cannot fail
	return strings.TrimSpace(string(text))
}

// fieldsOf leaves out those that are empty.
func fieldsOf(value json.RawMessage) (fields map[string]any) {
	_ = json.Unmarshal(value, &fields) // it is our own JSON
	maps.DeleteFunc(fields, func(_ string, field any) bool { return field == "" })
	return fields
}
