package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowseal/rowseal/internal/report/format"
	"github.com/rowseal/rowseal/internal/table"
)

const null = "NULL"

// node is a value, or a list or dict of them. A table is a list of dicts, made when they are asked for.
type node struct {
	text   string
	number bool
	// child is nil for a single value, and keys for a list.
	child func(i int) *node
	size  int
	keys  []string
	// columns is set for a table.
	columns []string
	// parent holds it, at index. It is nil for a root.
	parent *node
	index  int

	// These are what has been worked out of a list's rows.
	indexes, byDimension map[string]map[string][]int
	byColumn             map[string][]float64
}

// root returns nil for content that has no values.
func (s *Source) root() *node {
	if s.values == nil {
		s.values = s.decode()
	}
	return s.values
}

func (s *Source) decode() *node {
	if s.Table == nil && (s.MediaType != "application/json" || s.ResultType == "") {
		return nil
	}
	if s.Table == nil {
		decoder := json.NewDecoder(bytes.NewReader(s.Content))
		decoder.UseNumber()
		root := decode(decoder)
		root.number = root.number || s.ResultType == "number"
		return root
	}
	names := []string{}
	for _, field := range s.Table.Data.Schema().Fields() {
		names = append(names, field.Name)
	}
	return &node{size: s.Table.Len(), columns: names, child: func(row int) *node {
		return &node{size: len(names), keys: names, child: func(c int) *node {
			values := s.Table.Data.Column(c)
			if id := values.DataType().ID(); values.IsValid(row) {
				return &node{text: table.Text(table.Value(values, row)), number: arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id)}
			}
			return &node{text: null}
		}}
	}}
}

// decode keeps the order of keys. The JSON is valid, or it would not have been stored.
func decode(decoder *json.Decoder) *node {
	switch token, _ := decoder.Token(); token := token.(type) {
	case json.Delim:
		var children []*node
		n := &node{text: "…", child: func(i int) *node { return children[i] }}
		for ; decoder.More(); n.size++ {
			if token == '{' {
				n.keys = append(n.keys, decode(decoder).text)
			}
			children = append(children, decode(decoder))
		}
		_, _ = decoder.Token()
		return n
	case json.Number:
		return &node{text: token.String(), number: true}
	case string: // which is how a script's decimals are stored
		return &node{text: token, number: strings.Contains(token, ".") && format.IsNumber(token)}
	case nil:
		return &node{text: null}
	default:
		return &node{text: table.Text(token)}
	}
}

func (n *node) key(i int) string {
	if n.keys != nil {
		return n.keys[i]
	}
	return strconv.Itoa(i)
}

func (n *node) at(i int) *node {
	child := n.child(i)
	child.parent, child.index = n, i
	return child
}

// isList reports whether it has items by their places. row returns the item of a list that a cell is in, or nil.
func (n *node) isList() bool { return n.child != nil && n.keys == nil }

func (n *node) row() *node {
	if n.parent == nil || n.parent.keys == nil || n.parent.parent == nil || !n.parent.parent.isList() {
		return nil
	}
	return n.parent
}

// name is its column or its key, if it has one. title is what a message calls it.
func (n *node) name() string {
	if n.parent == nil || n.parent.keys == nil {
		return ""
	}
	return n.parent.keys[n.index]
}

func (n *node) title() string { return cmp.Or(n.name(), "the value") }

// value is zero for what is no number.
func (n *node) value() float64 {
	value, _ := strconv.ParseFloat(n.text, 64)
	return value
}

// plain writes a value that has no format.
func (n *node) plain() string {
	if n.number {
		return format.Plain(n.text)
	}
	return format.PlainTime(n.text)
}

// formatted writes a value, and reports whether the format is one for its kind.
func (n *node) formatted(f format.Format) (text string, fits bool) {
	switch t, isTime := format.Time(n.text); {
	case f.Date != "" && isTime:
		return f.Moment(t), true
	case f.Given && f.Date == "" && (n.number || format.IsNumber(n.text)):
		return f.Number(n.text), true
	default:
		return n.plain(), !f.Given
	}
}

// member finds a dict's by its key, and a list's by its place or by the values of its row.
func (n *node) member(key string) *node {
	i := slices.Index(n.keys, key)
	if place, err := strconv.Atoi(key); n.keys == nil && err == nil {
		i = place
		if i < 0 {
			i += n.size
		}
	} else if n.isList() && strings.Contains(key, "=") {
		if rows := n.rowsWith(key); len(rows) == 1 {
			i = rows[0]
		}
	}
	if i < 0 || i >= n.size {
		return nil
	}
	return n.at(i)
}

// find follows a path, in which a key may itself have dots.
func (n *node) find(path string) *node {
	if path == "" || path == "value" && n.child == nil && n.parent == nil {
		return n
	}
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '.') {
		if child := n.member(path[:end]); child != nil {
			if found := child.find(strings.TrimPrefix(path[end:], ".")); found != nil {
				return found
			}
		}
	}
	if n.columns != nil && n.size == 1 { // one row needs no number
		if row := n.at(0); row.member(path) != nil {
			return row.member(path)
		} else if path == "value" && row.size == 1 {
			return row.at(0)
		}
	}
	if rest, wrapped := strings.CutPrefix(path, "value."); wrapped && n.parent == nil { // as a step's reply shows it
		return n.find(rest)
	}
	if n.columns != nil && path == "row_count" {
		return &node{text: strconv.Itoa(n.size), number: true, parent: n}
	}
	return nil
}

// walk visits single values until visit returns false.
func (n *node) walk(path string, visit func(path string, value *node) bool) bool {
	if n == nil {
		return true
	}
	if n.child == nil {
		return visit(strings.TrimPrefix(path, "."), n)
	}
	for i := range n.size {
		if !n.at(i).walk(path+"."+n.key(i), visit) {
			return false
		}
	}
	return true
}

func (n *node) examples() (paths []string) {
	n.walk("", func(path string, _ *node) bool {
		if path == "" {
			path = "value"
		}
		paths = append(paths, path)
		return len(paths) < 12
	})
	if n.columns != nil {
		paths = append(paths, "row_count")
	}
	return paths
}
