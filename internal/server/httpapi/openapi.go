package httpapi

import (
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/server/auth"
)

type object = map[string]any

// document describes the routes. A request's schema is the one that a model gets, and a result's comes from its Go type.
func document(all []route, version string) object {
	types := components{}
	enveloped := func(ok bool, t reflect.Type) object {
		verdict := object{"type": "object", "required": []string{"ok"}, "properties": object{"ok": object{"type": "boolean", "const": ok}}}
		return object{"application/json": object{"schema": object{"allOf": []any{verdict, types.refer(t)}}}}
	}
	type failure struct {
		Error fault.Error `json:"error"`
	}
	refusal := object{"description": "A refusal or a failure. error.code says which.", "content": enveloped(false, reflect.TypeFor[failure]())}
	paths := object{}
	for _, r := range all {
		content := object{"application/octet-stream": object{}}
		if r.result != nil {
			content = enveloped(true, r.result)
		}
		if r.id == "ask" {
			content["text/event-stream"] = object{}
		}
		responses := object{"200": object{"description": "Done.", "content": content}}
		for _, status := range append(slices.Collect(maps.Values(auth.Statuses)), http.StatusUnprocessableEntity) {
			responses[strconv.Itoa(status)] = object{"$ref": "#/components/responses/Refusal"}
		}
		operation := object{"operationId": r.id, "description": r.about, "parameters": parametersOf(r), "responses": responses}
		if r.body != nil {
			body := object{"application/json": object{"schema": allowNulls(r.body)}}
			operation["requestBody"] = object{"required": r.body["required"] != nil, "content": body}
		}
		paths[r.path] = object{strings.ToLower(r.method): operation}
	}
	return object{
		"openapi": "3.1.0", "info": object{"title": "rowseal", "version": version}, "paths": paths, "security": []any{object{"token": []any{}}},
		"components": object{
			"schemas":         types,
			"responses":       object{"Refusal": refusal},
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
		},
	}
}

func parametersOf(r route) []object {
	all := []object{}
	for _, name := range []string{"run", "name"} {
		if strings.Contains(r.path, "{"+name+"}") {
			all = append(all, object{"name": name, "in": "path", "required": true, "schema": object{"type": "string", "pattern": "^[A-Za-z0-9_-]{1,64}$"}})
		}
	}
	for _, name := range r.parameters {
		schema := object{"type": "string"}
		if slices.Contains(counts, name) {
			schema = object{"type": "integer", "format": "int64", "minimum": 0}
		} else if name == "refusals" {
			schema = object{"type": "boolean"}
		}
		if name == "limit" && r.id == "get_artifact" {
			schema["maximum"] = 10_000
		} else if name == "limit" {
			schema["maximum"] = 1000
		}
		all = append(all, object{"name": name, "in": "query", "required": name == "format", "schema": schema})
	}
	return all
}

// allowNulls says what a model is not told: null stands for an argument that is left out.
func allowNulls(schema object) (copied object) {
	text, _ := json.Marshal(schema) // plain values cannot fail
	_ = json.Unmarshal(text, &copied)
	required, _ := schema["required"].([]string)
	if required == nil {
		copied["type"] = []string{"object", "null"}
	}
	for name, property := range copied["properties"].(object) {
		if property := property.(object); !slices.Contains(required, name) {
			property["type"] = []any{property["type"], "null"}
			if property["enum"] != nil {
				property["enum"] = append(property["enum"].([]any), nil)
			}
		}
	}
	return copied
}
