package httpapi

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/invopop/jsonschema"
)

// components gathers the schemas of the results' Go types, by name.
type components map[string]json.RawMessage

func nameOf(t reflect.Type) string {
	if t.Kind() != reflect.Struct || t.Name() == "" {
		return ""
	}
	return strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
}

// adapt points references at the document's components, and lets a list be null, as a nil slice is.
var adapt = strings.NewReplacer(`"#/$defs/`, `"#/components/schemas/`, `"type":"array"`, `"type":["array","null"]`)

// refer adds a struct and those within it, and returns a reference to it.
func (c components) refer(t reflect.Type) object {
	reflector := jsonschema.Reflector{Namer: nameOf, AllowAdditionalProperties: true} // a later version may add fields
	for name, schema := range reflector.ReflectFromType(t).Definitions {
		text, _ := json.Marshal(schema) // a schema cannot fail
		c[name] = json.RawMessage(adapt.Replace(string(text)))
	}
	return object{"$ref": "#/components/schemas/" + nameOf(t)}
}
