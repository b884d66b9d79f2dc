package duckdb

import (
	"slices"
	"strconv"

	"github.com/rowseal/rowseal/internal/sql/facts"
)

// walker visits every object of the tree. The keys that bear on scope are taken in order, and all
// the others go through rest, so that a key which a later DuckDB adds is reviewed too.
type walker struct{ *facts.Facts }

var writes = map[string]string{
	"INSERT_QUERY_NODE": "INSERT", "UPDATE_QUERY_NODE": "UPDATE", "DELETE_QUERY_NODE": "DELETE",
	"MERGE_QUERY_NODE": "MERGE", "COPY_QUERY_NODE": "COPY",
}

// recurring marks the name by which a CTE with USING KEY reads all its rows so far. No SQL can spell it.
const recurring = "\x00"

func (w walker) rest(n node, taken ...string) {
	for key, value := range n {
		if !slices.Contains(taken, key) {
			w.any(value)
		}
	}
}

func (w walker) any(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			w.any(item)
		}
	case map[string]any:
		n := node(value)
		switch kind := n.text("type"); {
		case n["class"] != nil:
			w.expression(n)
		case n["cte_map"] != nil:
			w.query(n)
		case kind == "", kind == "ORDER_MODIFIER", kind == "ORDER_DEFAULT", kind == "ASCENDING", kind == "DESCENDING":
			w.rest(n)
		default:
			w.unknown(n, kind)
		}
	}
}

func (w walker) unknown(n node, kind string) {
	w.Refuse(facts.Unsupported, "the construct "+kind, n.span())
}

func (w walker) query(n node) *facts.Block {
	return w.Query(func(block *facts.Block) {
		// A CTE sees those before it. DuckDB marks the one place where it also sees itself.
		for _, entry := range n.child("cte_map").list("map") {
			cte := asNode(entry).child("value")
			w.rest(cte, "query_node")
			w.Define(asNode(entry).text("key"), w.query(cte.child("query_node")))
		}
		switch kind := n.text("type"); kind {
		case "SELECT_NODE":
			w.from(n.child("from_table"), block)
			w.Filter(w.condition(n.child("where_clause")))
			block.Grouped = n["group_expressions"] != nil || n["group_sets"] != nil || n.text("aggregate_handling") == "FORCE_AGGREGATES"
			w.rest(n, "cte_map", "modifiers", "from_table", "where_clause")
		case "SET_OPERATION_NODE":
			for _, arm := range n.list("children") {
				block.Arms = append(block.Arms, w.query(asNode(arm)))
			}
			w.rest(n, "cte_map", "modifiers", "children")
		case "RECURSIVE_CTE_NODE":
			w.rest(n, "cte_map", "modifiers", "left", "right")
			block.Arms = append(block.Arms, w.query(n.child("left")), w.Query(func(step *facts.Block) {
				w.Define(n.text("cte_name"), nil)
				if n["key_targets"] != nil {
					w.Define(recurring+n.text("cte_name"), nil)
				}
				step.Arms = append(step.Arms, w.query(n.child("right")))
			}))
		default:
			if verb, ok := writes[kind]; ok {
				w.Refuse(facts.Write, verb, facts.Span{})
			} else {
				w.unknown(n, kind)
			}
		}
		for _, modifier := range n.list("modifiers") {
			w.modifier(asNode(modifier), block)
		}
	})
}

func (w walker) modifier(n node, block *facts.Block) {
	switch kind := n.text("type"); kind {
	case "DISTINCT_MODIFIER":
		block.Grouped = true
	case "ORDER_MODIFIER":
		block.Ordered = true
	case "LIMIT_MODIFIER":
		if count := integer(n.child("limit")); count >= 0 && n.text("limit_type") == "ROW_COUNT" {
			block.Limited, block.Limit = true, count
		}
		if offset := n.child("offset"); offset != nil && integer(offset) != 0 {
			block.Skips = true
		}
	default:
		w.unknown(n, kind)
	}
	w.rest(n)
}

// integer returns the value of a literal count, or -1.
func integer(n node) int64 {
	value, err := strconv.ParseInt(n.child("literal").text("text"), 10, 64)
	if err != nil || n.child("literal").text("kind") != "INTEGER" {
		return -1
	}
	return value
}
