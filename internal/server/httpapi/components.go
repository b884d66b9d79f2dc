package httpapi

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/invopop/jsonschema"
)

// components gathers the schemas of the results' Go types.
type components struct {
	reflector jsonschema.Reflector
	schemas   map[string]json.RawMessage
}

func newComponents() *components {
	return &components{
		reflector: jsonschema.Reflector{
			AllowAdditionalProperties: true, // a later version may add fields
			Namer: func(t reflect.Type) string {
				if t.Kind() != reflect.Struct || t.Name() == "" {
					return ""
				}
				return strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
			},
		},
		schemas: map[string]json.RawMessage{},
	}
}

// adapt points references at the document's components, and lets a list be null, as a nil slice is.
var adapt = strings.NewReplacer(`"#/$defs/`, `"#/components/schemas/`, `"type":"array"`, `"type":["array","null"]`)

// refer adds a struct and those within it, and returns a reference to it.
func (c *components) refer(t reflect.Type) object {
	for name, schema := range c.reflector.ReflectFromType(t).Definitions {
		text, _ := json.Marshal(schema) // a schema cannot fail
		c.schemas[name] = json.RawMessage(adapt.Replace(string(text)))
	}
	return object{"$ref": "#/components/schemas/" + c.reflector.Namer(t)}
}
