package duckdb

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/sql/facts"
)

// inert lists the classes of expression that do nothing beyond what their children do.
var inert = []string{
	"BETWEEN", "CASE", "CAST", "COLLATE", "COMPARISON", "CONJUNCTION", "CONSTANT", "LAMBDA", "OPERATOR",
	"POSITIONAL_REFERENCE", "STAR", "SUBQUERY",
}

func (w walker) expression(n node) {
	switch class := n.text("class"); class {
	case "COLUMN_REF":
		names := append([]string{"", ""}, n.names("column_names")...)
		// In a.b.c the table may be a or b; the other is a schema or a struct.
		for i := len(names) - 1; i >= min(3, len(names)-1); i-- {
			w.Column(names[i-1], names[i])
		}
	case "FUNCTION":
		w.call(n, facts.Call{Span: n.span()})
	case "WINDOW":
		w.call(n, facts.Call{Span: n.span(), PerRow: true})
	case "TYPE":
		w.Types = append(w.Types, facts.TableRef{Path: []string{n.text("type_name")}, Span: n.span()})
	case "PARAMETER":
		w.Parameters = append(w.Parameters, n.span())
	default:
		if !slices.Contains(inert, class) {
			w.unknown(n, class)
		}
	}
	w.rest(n)
}

// call judges a function by its last name. What stands before that is the receiver of a method
// call, as in name.upper(), or a schema, which cannot make a built-in function another one.
func (w walker) call(n node, call facts.Call) {
	call.Name = facts.FoldASCII(n.text("function_name"))
	w.Call(call)
	if path := n.child("qualified_name").names("path"); len(path) > 1 && !call.Table {
		w.Column(strings.Join(path[max(len(path)-3, 0):len(path)-2], ""), path[len(path)-2])
	}
}

func (w walker) condition(n node) facts.Condition {
	if n.text("class") != "CONJUNCTION" {
		return w.Leaf(func() { w.any(map[string]any(n)) })
	}
	condition := facts.Condition{Or: n.text("type") == "CONJUNCTION_OR"}
	for _, part := range n.list("children") {
		condition.Parts = append(condition.Parts, w.condition(asNode(part)))
	}
	w.rest(n, "children")
	return condition
}
