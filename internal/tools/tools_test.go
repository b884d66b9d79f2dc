package tools

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
)

// caller returns a function that calls a tool on a table of one secret. It gives the reply as any model gets it, and as one that may see no value does.
func caller(t *testing.T) func(name, arguments string) (whole, hidden string) {
	folder := t.TempDir()
	for name, content := range map[string]string{
		"visits.csv": "place,n\nZanzibar,7\n", "about.md": "Isles such as Zanzibar", "isles.txt": "Zanzibar,n\nPemba,1\nTotal Zanzibar,\n",
		"titled.csv": "Zanzibar\n\nday,m\n1,2\n", "broken.json": `{"Zanzibar": [1, }`,
	} {
		if err := os.WriteFile(folder+"/"+name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	service, err := rowseal.Open(rowseal.Config{Sources: map[string]rowseal.Source{"data": {Path: folder}}, Store: t.TempDir(), Cache: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = service.Close() })
	run := service.NewRun(rowseal.RunOptions{})
	asking := &Asking{}
	all := For(t.Context(), service, run, asking)
	return func(name, arguments string) (string, string) {
		tool := all[slices.IndexFunc(all, func(tool Tool) bool { return tool.Name == name })]
		asking.HideValues = false
		reply, err := tool.Call(t.Context(), run, []byte(arguments))
		if err != nil {
			return string(jsontext.Of(err)), string(jsontext.Of(tool.ErrorWithoutValues([]byte(arguments), fault.From(err))))
		}
		whole := string(jsontext.Of(reply.Result))
		asking.HideValues = true
		reply, _ = tool.Call(t.Context(), run, []byte(arguments))
		return whole, string(jsontext.Of(reply.WithoutValues()))
	}
}

func TestNoValueIsLeftInAHiddenReply(t *testing.T) {
	call := caller(t)
	first, _ := call("execute_sql", `{"sql": "FROM visits"}`)
	ref := regexp.MustCompile(`artifact://\w+/q1`).FindString(first)
	over := `", "inputs": [{"name": "t", "ref": "` + ref + `"}]}`
	for _, c := range []struct{ tool, arguments, kept string }{
		{"list_tables", `{}`, `"name":"place"`},
		{"list_tables", `{"search": "isles"}`, `"path":"about.md"`},
		{"read_file", `{"path": "about.md"}`, "values_hidden"},
		{"read_file", `{"path": "isles.txt", "as_table": {}}`, `"columns":[{"name":"column1","type":"VARCHAR"},{"name":"column2"`},
		{"execute_sql", `{"sql": "FROM visits"}`, `"row_count":1`},
		{"execute_sql", `{"sql": "FROM visits WHERE place = 'Zanzibr'"}`, "no visits.place is 'Zanzibr'"},
		{"execute_sql", `{"sql": "SELECT place::INT FROM visits"}`, "query_failed"},
		{"execute_sql", `{"sql": "FROM t WHERE place = 'Zanzibr'` + over, "a filter names a value that its column never has"},
		{"read_artifact", `{"ref": "` + ref + `"}`, `"kind":"query"`},
		{"publish_report", `{"markdown": "It is {{` + ref + `#0.place}}."}`, "values_hidden"},
	} {
		whole, hidden := call(c.tool, c.arguments)
		if !strings.Contains(whole, "Zanzibar") || strings.Contains(hidden, "Zanzibar") || !strings.Contains(hidden, c.kept) {
			t.Errorf("%s %s:\n%s\n%s", c.tool, c.arguments, whole, hidden)
		}
	}
}

func TestOnlyTheNamesThatTheModelWroteAreKept(t *testing.T) {
	columns := []rowseal.Column{{Name: "a b", Type: "STRUCT(x INT)[]"}, {Name: "sum(n)"}, {Name: "tota"}, {Name: "note"}}
	const want = "[{a b STRUCT[]} {sum(n) } {(withheld) } {(withheld) }]"
	if got := fmt.Sprint(onlyNamedIn(`SELECT "a b", sum(n), total, * FROM t -- note`, columns)); got != want {
		t.Error(got)
	}
}

func TestArgumentsThatDoNotFitAreRefusedByName(t *testing.T) {
	call := caller(t)
	for _, c := range [][3]string{
		{"execute_sql", `{"query": "FROM visits"}`, "It takes: "},
		{"execute_sql", `{"sql": 7}`, "the arguments do not fit execute_sql"},
		{"list_tables", `{"limit": 1000}`, "invalid_argument"},
	} {
		if got, _ := call(c[0], c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%s %s: %s", c[0], c[1], got)
		}
	}
}
