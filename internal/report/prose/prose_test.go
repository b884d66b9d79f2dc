package prose

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/guard/postgres"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/report/cite"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// result is a line of results.jsonl: what a query or a script gave.
type result struct {
	Name, SQL, Code string
	Columns         []string
	Rows            [][]json.RawMessage
	Value           json.RawMessage
}

func (r result) table(t *testing.T) *table.Table {
	var columns []table.Column
	var arrays []arrow.Array
	for c, name := range r.Columns {
		cells, _ := json.Marshal(lists.Map(r.Rows, func(row []json.RawMessage) json.RawMessage { return row[c] }))
		kind := arrow.PrimitiveTypes.Int64
		if bytes.ContainsRune(cells, '"') {
			kind = arrow.BinaryTypes.String
		} else if bytes.ContainsRune(cells, '.') {
			kind = arrow.PrimitiveTypes.Float64
		}
		values, _, err := array.FromJSON(memory.DefaultAllocator, kind, bytes.NewReader(cells))
		if err != nil {
			t.Fatal(err)
		}
		columns, arrays = append(columns, table.Column{Name: name}), append(arrays, values)
	}
	return table.New(columns, arrays)
}

func linesOf(t *testing.T, path string) []string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return lists.Without(strings.Split(string(text), "\n"), "")
}

func sources(t *testing.T) map[string]*cite.Source {
	all := map[string]*cite.Source{}
	for _, line := range linesOf(t, "testdata/results.jsonl") {
		var r result
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatal(err)
		}
		a := &evidence.Artifact{Content: r.Value}
		a.Ref, a.Code, a.MediaType, a.ResultType, a.Reads = "artifact://run/"+r.Name, r.Code, "application/json", api.ResultMetrics, []evidence.Read{{Table: "t"}}
		if r.SQL != "" {
			a.Outline = shape.Reader{Grammar: postgres.Dialect().Grammar()}.Read(r.SQL).Outline(r.Columns)
		}
		all[a.Ref] = &cite.Source{Artifact: a, Lineage: []*evidence.Artifact{a}}
		if r.Columns != nil {
			all[a.Ref].Table = r.table(t)
		}
	}
	return all
}

var shortRef = regexp.MustCompile(`\{\{\$([A-Z])`)

// objections returns what each rule says against a sentence, by its code.
func objections(t *testing.T, sources map[string]*cite.Source, sentence string) map[string]string {
	r, err := cite.Parse(strings.ReplaceAll(shortRef.ReplaceAllString(sentence, "{{artifact://run/$1"), `\n`, "\n"), "")
	if err != nil {
		t.Fatal(sentence, err)
	}
	cited := map[string]*cite.Source{}
	for _, ref := range r.Refs() {
		cited[ref] = sources[ref]
	}
	r.Fill(cited)
	if err := r.Refusal(); err != nil || len(r.Notes) > 0 {
		t.Fatal(sentence, err, r.Notes)
	}
	said, p := map[string]string{}, newPass(r)
	for _, rule := range Rules {
		for _, f := range rule.Check(p).Found {
			said[rule.Code] = f.Message.String()
		}
	}
	return said
}

// In a rule's file of cases, - starts a sentence that it must object to, and + one that no rule may.
func TestEachRuleOnItsCases(t *testing.T) {
	sources := sources(t)
	for _, rule := range Rules {
		for _, line := range linesOf(t, rule.Code+".txt") {
			said := objections(t, sources, line[2:])
			if line[0] == '-' && said[rule.Code] == "" || line[0] == '+' && len(said) > 0 {
				t.Errorf("%s: %s\n\t%v", rule.Code, line, said)
			}
		}
	}
}

func TestRightSentencesPassAndWrongOnesDoNot(t *testing.T) {
	sources, label, counts := sources(t), "", map[string]int{}
	for _, line := range linesOf(t, "testdata/sentences.txt") {
		if next, isHeading := strings.CutPrefix(line, "== "); isHeading {
			label = next
			continue
		}
		if label == "" {
			continue
		}
		counts[label]++
		if said := objections(t, sources, line); (len(said) == 0) != (label == "right" || label == "missed") {
			t.Errorf("%s: %s\n\t%v", label, line, said)
		}
	}
	t.Log(counts)
	if counts["right"] == 0 || counts["wrong"] == 0 || counts["invented"] == 0 {
		t.Error("a section is missing")
	}
}
