package postgres

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

var tree = facts.NewTree(`Node_* A_ArrayExpr A_Indices A_Star Alias BitString BoolExpr Boolean BooleanTest
	CaseExpr CaseWhen CoalesceExpr CollateClause ColumnDef CTECycleClause CTESearchClause Float GroupingFunc GroupingSet
	Integer List MinMaxExpr NamedArgExpr NullTest ResTarget RowExpr SQLValueFunction String TypeCast WindowDef
	RangeTableFunc RangeTableFuncCol XmlExpr XmlSerialize
	JsonAggConstructor JsonArgument JsonArrayAgg JsonArrayConstructor JsonArrayQueryConstructor JsonBehavior JsonFormat
	JsonFuncExpr JsonIsPredicate JsonKeyValue JsonObjectAgg JsonObjectConstructor JsonOutput JsonParseExpr JsonReturning
	JsonScalarExpr JsonSerializeExpr JsonTable JsonTableColumn JsonTablePathSpec JsonValueExpr`)

// catalogTypes look a name up in the system catalog when a value is cast to them.
var catalogTypes = strings.Fields(`aclitem regclass regcollation regnamespace regoper regoperator regproc regprocedure regrole regtype`)

func (w *walker) visit(node any) {
	switch n := node.(type) {
	case *ast.Node:
		if n.GetNode() != nil {
			w.visit(n.Node)
		}
		return
	case *ast.Node_String_, *ast.Node_AConst: // the commonest leaves
		return
	case *ast.SelectStmt:
		w.query(n, nil)
		return
	case *ast.IntoClause:
		w.Refuse(facts.Into, "INTO", facts.Span{})
		return
	case *ast.LockingClause:
		w.Refuse(facts.Lock, "FOR UPDATE or FOR SHARE", facts.Span{})
		return
	case *ast.ParamRef:
		w.Parameters = append(w.Parameters, at(n.Location))
	case *ast.ColumnRef:
		w.column(n)
		return
	case *ast.A_Indirection:
		for _, name := range names(n.Indirection) {
			w.Fields = append(w.Fields, facts.Field{Name: name})
		}
	case *ast.FuncCall:
		path := builtIn(names(n.Funcname))
		w.Call(facts.Call{Name: path[len(path)-1], Schema: strings.Join(path[:len(path)-1], "."), PerRow: n.Over != nil, Span: at(n.Location)})
	case *ast.TypeName:
		w.typeName(n)
	case *ast.A_Expr:
		w.operator(n.Name, n.Location)
	case *ast.SubLink:
		w.operator(n.OperName, n.Location)
	case *ast.SortBy:
		w.operator(n.UseOp, n.Location)
	default:
		tree.Other(node, w.Facts, w.visit)
		return
	}
	tree.Children(node, w.visit)
}

// names returns the strings of a list, and leaves out a star or a subscript.
func names(list []*ast.Node) []string {
	found := make([]string, 0, len(list))
	for _, item := range list {
		if name := item.GetString_(); name != nil {
			found = append(found, name.Sval)
		}
	}
	return found
}

func builtIn(path []string) []string {
	if len(path) == 2 && path[0] == "pg_catalog" {
		return path[1:]
	}
	return path
}

func (w *walker) column(n *ast.ColumnRef) {
	last := len(n.Fields) - 1
	if n.Fields[last].GetAStar() != nil {
		return
	}
	qualifier, name := "", n.Fields[last].GetString_().GetSval()
	if last > 0 {
		qualifier = n.Fields[last-1].GetString_().GetSval()
	}
	w.Column(qualifier, name)
	if qualifier != "" {
		ofRow := !slices.Contains(w.functions, qualifier) && !slices.Contains(w.functions, anyName)
		w.Fields = append(w.Fields, facts.Field{Name: name, OfRow: ofRow, Span: at(n.Location)})
	}
}

func (w *walker) typeName(n *ast.TypeName) {
	path := builtIn(names(n.Names))
	if slices.Contains(catalogTypes, strings.TrimPrefix(path[len(path)-1], "_")) {
		w.Unsupported("the type "+path[len(path)-1], "System catalogs are not granted. Use "+suggest.ListTables+".", at(n.Location))
	}
	w.Types = append(w.Types, facts.TableRef{Path: path, Span: at(n.Location)})
}

// operator refuses one from a schema that the caller names, since it runs that schema's function.
func (w *walker) operator(name []*ast.Node, location int32) {
	if len(name) > 1 && len(builtIn(names(name))) > 1 {
		w.Unsupported("OPERATOR() with a schema", "Use a built-in operator.", at(location))
	}
}
