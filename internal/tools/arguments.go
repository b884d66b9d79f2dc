package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/invopop/jsonschema"
)

// properties has the JSON Schema of each argument.
type properties map[string]map[string]any

// openObject says outright that any field may follow, since some clients take silence for false.
var openObject = map[string]any{"type": "object", "additionalProperties": true}

// arguments is what a tool takes.
type arguments struct {
	Properties properties `json:"properties"`
	Required   []string   `json:"required"`
}

// argumentsOf reads a request's fields and their tags. A source is offered only where there are several.
func argumentsOf[Request any](withheld []string, refine properties, sources []string) (a arguments) {
	reflector := jsonschema.Reflector{DoNotReference: true, Anonymous: true}
	text, _ := json.Marshal(reflector.ReflectFromType(reflect.TypeFor[Request]())) // a schema cannot fail
	_ = json.Unmarshal(text, &a)
	for _, name := range withheld {
		delete(a.Properties, name)
	}
	for name, more := range refine {
		maps.Copy(a.Properties[name], more)
		maps.DeleteFunc(a.Properties[name], func(_ string, value any) bool { return value == nil })
	}
	if source := a.Properties["source"]; source != nil && len(sources) > 1 {
		source["enum"] = sources
	} else {
		delete(a.Properties, "source")
	}
	return a
}

func (a arguments) names() []string { return slices.Sorted(maps.Keys(a.Properties)) }

func (a arguments) schema() map[string]any {
	schema := map[string]any{"type": "object", "properties": a.Properties, "additionalProperties": false}
	if a.Required != nil {
		schema["required"] = a.Required
	}
	return schema
}

// decode refuses an argument that it does not know, which the model may be relying on.
func (a arguments) decode(text json.RawMessage, request any) error {
	var given map[string]json.RawMessage
	if len(text) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(request); err != nil {
			return err
		}
		if err := json.Unmarshal(text, &given); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if a.Properties[name] == nil && name != "source" { // which may be named even where it is not offered
			return fmt.Errorf("there is no argument called %q", name)
		}
	}
	for _, name := range a.Required {
		if given[name] == nil || string(given[name]) == "null" {
			return errors.New(name + " is missing")
		}
	}
	return nil
}
