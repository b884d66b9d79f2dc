package cli

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/agent"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/cli/eval"
)

var writeSurface = flag.Bool("write-surface", false, "make this checkout the release that later ones are held to")

// surface has a line for each thing that a program can depend on.
type surface map[string]bool

func (s surface) add(words ...any) { s[strings.TrimSpace(fmt.Sprintln(words...))] = true }

func TestAllThatWasReleasedIsStillThere(t *testing.T) {
	t.Parallel()
	const file = "../../testdata/release/surface.txt"
	s := surface{}
	s.addCommand(t, nil)
	s.addRoutes(serve(t, ""))
	s.addCodes(t)
	s.addFields("yaml", "rowseal.yaml", "", reflect.TypeFor[rowseal.Config](), nil)
	for _, result := range []any{fault.Error{}, agent.Answer{}, eval.Score{}} {
		s.addFields("json", reflect.TypeOf(result).String(), "", reflect.TypeOf(result), nil)
	}
	for _, receiver := range []reflect.Type{reflect.TypeFor[*rowseal.Run](), reflect.TypeFor[*rowseal.Service]()} {
		for method := range receiver.Methods() {
			for i, t := range slices.Concat(slices.Collect(method.Type.Ins())[1:], slices.Collect(method.Type.Outs())) {
				s.addGoType(fmt.Sprint(method.Name, "#", i), t, nil)
			}
			if method.Type.NumOut() > 0 && method.Type.Out(0).Kind() == reflect.Pointer {
				s.addFields("json", method.Name, "", method.Type.Out(0), nil)
			}
		}
	}
	if *writeSurface {
		if err := os.WriteFile(file, []byte(strings.Join(slices.Sorted(maps.Keys(s)), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	released, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(released)) {
		if !s[strings.TrimSpace(line)] {
			t.Error("this was released, and has gone:", line)
		}
	}
}

func (s surface) addCommand(t *testing.T, path []string) {
	out, err := exec.Command("rowseal", append(path, "--help")...).Output()
	if err != nil {
		t.Fatal(path, err)
	}
	name := strings.Join(append([]string{"rowseal"}, path...), " ")
	s.add("command", name)
	own, _, _ := strings.Cut(string(out), "Global Flags:")
	for _, flag := range regexp.MustCompile(`(?m)^ +((?:-\w, )?--[\w-]+(?: \w+)?)  `).FindAllStringSubmatch(own, -1) {
		s.add("flag", name, flag[1])
	}
	_, commands, _ := strings.Cut(own, "Available Commands:\n")
	commands, _, _ = strings.Cut(commands, "\n\n")
	for line := range strings.Lines(commands) {
		s.addCommand(t, append(slices.Clip(path), strings.Fields(line)[0]))
	}
}

func (s surface) addRoutes(server served) {
	var document struct {
		Paths map[string]map[string]struct {
			Parameters  []struct{ Name string }
			RequestBody struct {
				Content map[string]struct {
					Schema struct {
						Properties map[string]struct{ Type any }
						Required   []string
					}
				}
			}
		}
	}
	if err := json.Unmarshal([]byte(server.expect("GET /openapi.json", `200[^{]*(.*)`)), &document); err != nil {
		server.t.Fatal(err)
	}
	for path, methods := range document.Paths {
		for method, operation := range methods {
			body := operation.RequestBody.Content["application/json"].Schema
			s.add("route", method, path, "requires", slices.Sorted(slices.Values(body.Required)))
			for name, argument := range body.Properties {
				s.add("route", method, path, "takes", name, argument.Type)
			}
			for _, parameter := range operation.Parameters {
				s.add("route", method, path, "takes", parameter.Name)
			}
		}
	}
	ref := server.expect(small, `200.*"artifact://(.*?)"`)
	for _, route := range []string{
		"GET /", "GET /sql", "POST /sql", "POST /ask", "GET /reports", "GET /runs", "GET /runs/x", "GET /operations", "GET /style.css",
		"GET /a/REF", "GET /a/REF/file?format=csv", "POST /a/REF/replay", "GET /signin", "POST /signin", "POST /signout",
		"POST /mcp", "GET /metrics", "GET /healthz", "GET /readyz",
	} {
		cookie := "rowseal" + server.URL[strings.LastIndex(server.URL, ":")+1:] + "=" + server.Token
		if !strings.HasPrefix(server.send(server.t.Context(), strings.Replace(route, "REF", ref, 1), "Cookie", cookie), "404") {
			s.add("page", route)
		}
	}
}

func (s surface) addCodes(t *testing.T) {
	source, err := os.ReadFile("../../fault/code.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, code := range regexp.MustCompile(`Code = "(\w+)"`).FindAllStringSubmatch(string(source), -1) {
		s.add("code", code[1])
	}
}

// addGoType follows the project's own types by their exported fields and methods, whatever the types are called.
func (s surface) addGoType(path string, t reflect.Type, within []reflect.Type) {
	s.add("go", path, t.Kind())
	switch kind := t.Kind(); {
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map:
		s.addGoType(path+"[]", t.Elem(), within)
	case kind == reflect.Struct && strings.Contains(t.PkgPath(), "rowseal") && !slices.Contains(within, t):
		for method := range reflect.PointerTo(t).Methods() {
			s.add("go", path+"."+method.Name, "method")
		}
		for field := range t.Fields() {
			if field.IsExported() {
				s.addGoType(path+"."+field.Name, field.Type, append(slices.Clip(within), t))
			}
		}
	}
}

// addFields follows a type as its encoder would. within has the types above it, which a tree has again.
func (s surface) addFields(encoding, root, path string, t reflect.Type, within []reflect.Type) {
	switch {
	case t.Kind() == reflect.Pointer:
		s.addFields(encoding, root, path, t.Elem(), within)
	case t.Kind() == reflect.Map, t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		s.addFields(encoding, root, path+"["+t.Kind().String()+"]", t.Elem(), within)
	case t.Kind() != reflect.Struct || t.PkgPath() == "time" || slices.Contains(within, t):
		s.add(encoding, root, path, t.Kind())
	default:
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get(encoding), ",")
			if name == "" && field.Anonymous {
				s.addFields(encoding, root, path, field.Type, append(slices.Clip(within), t))
			} else if name != "" && name != "-" {
				s.addFields(encoding, root, path+"."+name, field.Type, append(slices.Clip(within), t))
			}
		}
	}
}
