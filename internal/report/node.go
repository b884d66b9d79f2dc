package report

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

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
}

// root returns nil for content that has no values.
func (s *Source) root() *node {
	if s.Table == nil && (s.MediaType != "application/json" || s.ResultType == "") {
		return nil
	} else if s.Table == nil {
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
		return &node{text: token, number: strings.Contains(token, ".") && isNumber(token)}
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

func (n *node) member(key string) *node {
	i := slices.Index(n.keys, key)
	if index, err := strconv.Atoi(key); n.keys == nil && err == nil {
		i = index
		if i < 0 {
			i += n.size
		}
	}
	if i < 0 || i >= n.size {
		return nil
	}
	return n.child(i)
}

// find follows a path, in which a key may itself have dots. It also returns what holds the value.
func (n *node) find(path string, holder *node) (found, in *node) {
	if path == "" || path == "value" && n.child == nil && n == holder {
		return n, holder
	}
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '.') {
		if child := n.member(path[:end]); child != nil {
			found, in = child.find(strings.TrimPrefix(path[end:], "."), n)
			if found != nil {
				return found, in
			}
		}
	}
	if n.columns != nil && n.size == 1 { // one row needs no number
		if row := n.child(0); row.member(path) != nil {
			return row.member(path), row
		} else if path == "value" && row.size == 1 {
			return row.child(0), row
		}
	}
	if rest, wrapped := strings.CutPrefix(path, "value."); wrapped && n == holder { // as a step's reply shows it
		return n.find(rest, &node{})
	}
	if n.columns != nil && path == "row_count" {
		return &node{text: strconv.Itoa(n.size), number: true}, n
	}
	return nil, nil
}

// walk visits single values until visit returns false.
func (n *node) walk(path string, visit func(path string, value *node) bool) bool {
	if n.child == nil {
		return visit(strings.TrimPrefix(path, "."), n)
	}
	for i := range n.size {
		if !n.child(i).walk(path+"."+n.key(i), visit) {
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

var labelling = regexp.MustCompile(`(?i:(^|[_ ])(id|no|number|code|key|year|yr|fy|quarter|qtr|wk|month|week|day|hour|rank|zip|period|cohort))$|[a-z]Id$|[年月号]份?$`)

// isLabel tells a cell that names its row from one that measures it.
func isLabel(column string, cell *node) bool {
	return cell.child == nil && cell.text != null && (!cell.number || labelling.MatchString(column))
}

// labels returns the cells of a row that name it, or nothing if n is no row.
func (n *node) labels() (labels []string) {
	for i, key := range n.keys {
		if cell := n.child(i); isLabel(key, cell) && len(labels) < 8 && len(cell.text) <= 200 {
			labels = append(labels, cell.text)
		}
	}
	return labels
}
