package sqlite

import (
	"github.com/sqlc-dev/meyer/ast"

	"github.com/rowseal/rowseal/internal/sql/facts"
)

var tree = facts.NewTree(`BetweenExpr BinaryExpr CaseExpr CaseWhen CastExpr CollateExpr CompoundOp ExistsExpr FrameBound IsExpr
	JoinOperator Limit Literal NullCheckExpr OrderingTerm ParenExpr Star SubqueryExpr TypeName UnaryExpr VectorExpr WindowDef`)

func (w walker) visit(node any) {
	switch n := node.(type) {
	case *ast.SelectStmt:
		w.query(n, nil)
	case *ast.Ident:
		w.Column("", n.Name)
	case *ast.QualifiedRef:
		w.Column(n.Parts[len(n.Parts)-2].Name, n.Parts[len(n.Parts)-1].Name)
	case *ast.ResultColumn:
		if alias := facts.FoldASCII(nameOf(n.Alias)); alias == "true" || alias == "false" {
			w.Rebinds = append(w.Rebinds, span(n.Alias))
		}
		tree.Children(n, w.visit, "Alias")
	case *ast.FuncCall:
		// With two arguments, min and max are not aggregates.
		name := facts.FoldASCII(n.Name.Name)
		w.Call(facts.Call{Name: name, PerRow: n.Over != nil || len(n.Args) > 1 && (name == "min" || name == "max"), Span: span(n.Name)})
		tree.Children(n, w.visit, "Name")
	case *ast.LikeExpr: // LIKE, GLOB, REGEXP and MATCH each call the function of that name
		w.Call(facts.Call{Name: facts.FoldASCII(n.Op.Name), Span: span(n.Op)})
		tree.Children(n, w.visit, "Op")
	case *ast.InExpr: // x IN t reads the table t
		if n.Table != nil && n.HasArgs {
			w.tableCall(n.Table, n.Args)
		} else if n.Table != nil {
			w.Query(func(*facts.Block) { w.Named(path(n.Table), "", span(n.Table)) })
		}
		tree.Children(n, w.visit, "Table", "Args")
	case *ast.BindParam:
		w.Parameters = append(w.Parameters, span(n))
	default:
		tree.Other(node, w.Facts, w.visit)
	}
}
