package tests

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"

	"github.com/rowseal/rowseal"
)

func TestTheSchemaHasJustTheSettings(t *testing.T) {
	t.Parallel()
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(rowseal.ConfigSchema()), &schema); err != nil {
		t.Fatal(err)
	}
	var compare func(reflect.Type, *jsonschema.Schema)
	compare = func(of reflect.Type, schema *jsonschema.Schema) {
		if of.Kind() == reflect.Map {
			compare(of.Elem(), schema.AdditionalProperties)
		}
		if of.Kind() != reflect.Struct {
			return
		}
		left := maps.Clone(schema.Properties)
		for _, field := range reflect.VisibleFields(of) {
			if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); left[name] != nil {
				compare(field.Type, left[name])
				delete(left, name)
			} else if name != "" && name != "-" {
				t.Errorf("the schema lacks %s of %s", name, of)
			}
		}
		if len(left) > 0 {
			t.Errorf("%s lacks %s", of, slices.Sorted(maps.Keys(left)))
		}
	}
	compare(reflect.TypeFor[rowseal.Config](), &schema)

	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			return err
		}
		return resolved.Validate(value)
	}
	if validate("sql: {max_rowz: 1}") == nil || validate("roles: {a: {tables: [], mask: {a.b: blur}}}") == nil {
		t.Error("the schema admits mistakes")
	}
	for _, page := range []string{"configuration", "catalog", "knowledge", "files", "serve", "deploy"} {
		text, err := os.ReadFile("docs/" + page + ".md")
		examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(text), -1)
		if err != nil || examples == nil {
			t.Fatal(page, err)
		}
		for _, example := range examples {
			if err := validate(example[1]); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
