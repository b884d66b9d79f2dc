// Package dbt reads what a dbt project says of its tables. Start with [Read].
package dbt

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// Table is a model, seed, snapshot or source.
type Table struct {
	Database, Schema, Name string
	// Comments has each column's description by its name, and the table's own under no name.
	Comments map[string]string
	// Key comes from a test of uniqueness, and References from tests of relationships.
	Key        []string
	References []Reference
}

// Reference says that Column holds values of the column Field of Table.
type Reference struct {
	Column, Field string
	Table         *Table
}

// node is the part of a manifest's entry that matters here.
type node struct {
	Type        string `json:"resource_type"`
	Database    string
	Schema      string
	Alias       string
	Identifier  string
	Description string
	Columns     map[string]struct{ Description string }
	// A test has these.
	Attached  string                   `json:"attached_node"`
	DependsOn struct{ Nodes []string } `json:"depends_on"`
	Config    struct{ Where any }
	Test      struct {
		Name   string
		Kwargs struct {
			Column  any `json:"column_name"`
			Field   any
			Model   any
			Columns any `json:"combination_of_columns"`
		}
	} `json:"test_metadata"`
}

// Read returns the tables of a manifest.json.
func Read(path string) ([]*Table, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	var manifest struct {
		Metadata struct {
			Version string `json:"dbt_schema_version"`
		}
		Nodes, Sources map[string]node
	}
	if err := json.Unmarshal(text, &manifest); err != nil {
		return nil, err
	}
	if !strings.Contains(manifest.Metadata.Version, "/manifest/") || manifest.Nodes == nil {
		return nil, errors.New("it is not a manifest of dbt's")
	}
	nodes := manifest.Nodes
	maps.Copy(nodes, manifest.Sources)
	ids := slices.Sorted(maps.Keys(nodes))
	var tables []*Table
	byID := map[string]*Table{}
	for _, id := range ids {
		if n := nodes[id]; slices.Contains([]string{"model", "seed", "snapshot", "source"}, n.Type) {
			byID[id] = n.table()
			tables = append(tables, byID[id])
		}
	}
	for _, id := range ids {
		if n := nodes[id]; n.Type == "test" && n.Config.Where == nil && len(n.DependsOn.Nodes) > 0 { // a test of some rows says nothing of all
			n.apply(byID)
		}
	}
	return tables, nil
}

func (n node) table() *Table {
	t := &Table{Database: n.Database, Schema: n.Schema, Name: cmp.Or(n.Identifier, n.Alias), Comments: map[string]string{"": n.Description}}
	for name, column := range n.Columns {
		t.Comments[name] = column.Description
	}
	return t
}

// sourceCall matches how a test names the source that it is on.
var sourceCall = regexp.MustCompile(`source\(\s*['"]([^'"]+)['"]\s*,\s*['"]([^'"]+)['"]`)

// subject returns the node that a test is on. dbt attaches none to a source, and lists sources first among what it depends on.
func (n node) subject() string {
	needs := n.DependsOn.Nodes
	if call := sourceCall.FindStringSubmatch(fmt.Sprint(n.Test.Kwargs.Model)); call != nil {
		for _, id := range needs {
			if strings.HasPrefix(id, "source.") && strings.HasSuffix(id, "."+call[1]+"."+call[2]) {
				return id
			}
		}
	}
	return cmp.Or(n.Attached, needs[len(needs)-1])
}

// apply adds what a test claims. Nothing says that it has passed.
func (n node) apply(tables map[string]*Table) {
	needs := n.DependsOn.Nodes
	own := n.subject()
	target := needs[0]
	if target == own {
		target = needs[len(needs)-1]
	}
	t, arguments := tables[own], n.Test.Kwargs
	switch {
	case t == nil:
	case n.Test.Name == "relationships" && tables[target] != nil:
		t.References = append(t.References, Reference{Column: name(arguments.Column), Field: name(arguments.Field), Table: tables[target]})
	case n.Test.Name == "unique" && (t.Key == nil || strings.HasSuffix(strings.ToLower(name(arguments.Column)), "id")):
		t.Key = []string{name(arguments.Column)}
	case n.Test.Name == "unique_combination_of_columns" && t.Key == nil:
		columns, _ := arguments.Columns.([]any)
		t.Key = lists.Map(columns, name)
	}
}

// name takes the quotes off a test's argument.
func name(argument any) string { return strings.Trim(fmt.Sprint(argument), "\"`") }
