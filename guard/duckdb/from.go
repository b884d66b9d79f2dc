package duckdb

import (
	"cmp"

	"github.com/rowseal/rowseal/internal/sql/facts"
)

func (w walker) from(n node, block *facts.Block) {
	alias := n.text("alias")
	switch kind := n.text("type"); kind {
	case "EMPTY":
		w.rest(n)
	case "BASE_TABLE":
		path := n.child("qualified_name").names("path")
		if len(path) == 0 {
			w.unknown(n, kind)
			return
		}
		if len(path) == 2 && facts.FoldASCII(path[0]) == "recurring" && w.Defines(recurring+path[1]) {
			path, alias = []string{recurring + path[1]}, cmp.Or(alias, path[1])
		}
		w.Named(path, alias, n.span())
		w.rest(n)
	case "JOIN":
		w.join(n, block)
	case "SUBQUERY":
		w.Derived(alias, n.span(), func() *facts.Block { return w.query(n.child("subquery").child("node")) })
		w.rest(n, "subquery")
	case "TABLE_FUNCTION":
		function := n.child("function")
		w.Derived(cmp.Or(alias, function.text("function_name")), n.span(), func() *facts.Block {
			w.call(function, facts.Call{Table: true, Span: n.span()})
			w.rest(function)
			w.rest(n, "function")
			return nil
		})
	case "EXPRESSION_LIST":
		block.Values = len(n.list("values"))
		w.rest(n)
	case "PIVOT":
		for _, column := range n.list("pivots") {
			if enum := asNode(column).text("pivot_enum"); enum != "" {
				w.Types = append(w.Types, facts.TableRef{Path: []string{enum}, Span: n.span()})
			}
		}
		w.Derived(alias, n.span(), func() *facts.Block {
			return w.Query(func(pivot *facts.Block) {
				pivot.Grouped = true
				w.from(n.child("source"), pivot)
				w.rest(n, "source")
			})
		})
	case "SHOW_REF":
		// Without a query it lists the catalog or shows a setting.
		if show := n.text("show_type"); n["query"] == nil || show != "DESCRIBE" && show != "SUMMARY" {
			w.Refuse(facts.NotQuery, "SHOW", facts.Span{})
		}
		w.rest(n)
	default:
		w.unknown(n, kind)
	}
}

func (w walker) join(n node, block *facts.Block) {
	left := w.Width()
	w.from(n.child("left"), block)
	right := w.Width()
	w.from(n.child("right"), block)
	kind := facts.KindOfJoin(n["condition"] != nil, n["using_columns"] != nil, n.text("ref_type") == "NATURAL")
	if n.text("ref_type") == "POSITIONAL" {
		kind = facts.Positional
	}
	w.Join(kind, left, right)
	w.Filter(w.condition(n.child("condition")))
	w.rest(n, "left", "right", "condition")
}
