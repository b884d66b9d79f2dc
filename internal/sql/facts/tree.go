package facts

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Tree walks a parser's Go structs by reflection, so that no field can be forgotten, not even one
// that a later version of the parser adds.
type Tree struct {
	inert []string
	plans sync.Map
}

// plan lists the fields of a struct type that can hold nodes.
type plan struct {
	inert  bool
	fields []reflect.StructField
}

// NewTree takes the names of the node types that do nothing beyond what their children do.
// A name that ends in * stands for all that start so.
func NewTree(inert string) *Tree { return &Tree{inert: strings.Fields(inert)} }

// Inert reports whether the node type of that name is one of them.
func (t *Tree) Inert(name string) bool {
	return slices.ContainsFunc(t.inert, func(listed string) bool {
		prefix, family := strings.CutSuffix(listed, "*")
		return name == listed || family && strings.HasPrefix(name, prefix)
	})
}

func (t *Tree) plan(kind reflect.Type) *plan {
	if known, ok := t.plans.Load(kind); ok {
		return known.(*plan)
	}
	p := &plan{inert: t.Inert(kind.Name())}
	for field := range kind.Fields() {
		if field.IsExported() && canHoldNode(field.Type) {
			p.fields = append(p.fields, field)
		}
	}
	t.plans.Store(kind, p)
	return p
}

func canHoldNode(kind reflect.Type) bool {
	switch kind.Kind() {
	case reflect.Slice, reflect.Array:
		return canHoldNode(kind.Elem())
	case reflect.Struct: // a plain value, such as a name, unless it has parts
		for field := range kind.Fields() {
			if field.IsExported() && canHoldNode(field.Type) {
				return true
			}
		}
		return false
	default:
		return kind.Kind() == reflect.Pointer || kind.Kind() == reflect.Interface || kind.Kind() == reflect.Map
	}
}

// Other handles a node, a pointer to a struct, that the dialect has no case for: it goes through an
// inert one, and refuses any other.
func (t *Tree) Other(node any, into *Facts, visit func(any)) {
	kind := reflect.TypeOf(node).Elem()
	switch verb, statement := strings.CutSuffix(kind.Name(), "Stmt"); {
	case t.plan(kind).inert:
		t.Children(node, visit)
	case statement && into.block == nil:
		into.Refuse(NotQuery, strings.ToUpper(verb), Span{})
	case statement:
		into.Refuse(Write, strings.ToUpper(verb), Span{})
	default:
		into.Refuse(Unsupported, "the construct "+kind.Name(), Span{})
	}
}

// Children visits the nodes in a node's fields, less the fields that the dialect has taken.
func (t *Tree) Children(node any, visit func(any), taken ...string) {
	value := reflect.ValueOf(node).Elem()
	for _, field := range t.plan(value.Type()).fields {
		if child := value.Field(field.Index[0]); !child.IsZero() && !slices.Contains(taken, field.Name) {
			each(child, visit)
		}
	}
}

func each(value reflect.Value, visit func(any)) {
	switch value.Kind() {
	case reflect.Interface, reflect.Pointer:
		if !value.IsNil() {
			each(value.Elem(), visit)
		}
	case reflect.Slice, reflect.Array:
		for i := range value.Len() {
			each(value.Index(i), visit)
		}
	case reflect.Struct, reflect.Map:
		if value.Kind() == reflect.Struct && value.CanAddr() {
			visit(value.Addr().Interface())
		} else {
			visit(&unwalkable{})
		}
	default:
	}
}

// unwalkable stands for a value that no parser uses today, and is refused like any unknown node.
type unwalkable struct{}
