package mysql

import (
	"github.com/sqlc-dev/marino/ast"

	"github.com/rowseal/rowseal/internal/sql/facts"
)

var tree = facts.NewTree(`BetweenExpr BinaryOperationExpr ByItem CaseExpr ColumnNameExpr CompareSubqueryExpr DefaultExpr
	ExistsSubqueryExpr FieldList FieldType FrameBound FrameClause FrameExtent FuncCastExpr GetFormatSelectorExpr GroupByClause
	HavingClause IndexHint IsNullExpr IsTruthExpr JSONOnResponse JSONTableColumn JSONTableExpr JSONValueExpr MatchAgainst
	ParenthesesExpr PartitionByClause PatternInExpr PatternLikeOrIlikeExpr PatternRegexpExpr PositionExpr RowExpr SelectField
	SelectStmtOpts SetCollationExpr TimeUnitExpr TrimDirectionExpr UnaryOperationExpr WhenClause WildCardField WindowSpec`)

func (w *walker) visit(node any) {
	switch n := node.(type) {
	case *ast.SelectStmt, *ast.SetOprStmt, *ast.SetOprSelectList, *ast.SubqueryExpr:
		w.query(n.(ast.Node))
		return
	case *ast.ValueExprBase, *ast.TableOptimizerHint: // a hint is a comment, and is not sent
		return
	case *ast.ColumnName:
		w.Column(n.Table.O, n.Name.O)
	case *ast.OrderByClause:
		w.orders++
	case *ast.FuncCallExpr:
		if name := n.FnName.O; name != ast.DateLiteral && name != ast.TimeLiteral && name != ast.TimestampLiteral {
			w.Call(facts.Call{Name: facts.FoldASCII(name), Schema: n.Schema.O})
		}
	case *ast.AggregateFuncExpr:
		w.Call(facts.Call{Name: facts.FoldASCII(n.F)})
	case *ast.WindowFuncExpr:
		w.Call(facts.Call{Name: facts.FoldASCII(n.Name), PerRow: true})
	case *ast.TableNameExpr: // a sequence
		w.table(n.Name, "")
		return
	case *ast.VariableExpr:
		w.variable(n)
	case *ast.SelectIntoOption:
		w.Refuse(facts.Into, "INTO", facts.Span{})
		return
	case *ast.SelectLockInfo:
		w.Refuse(facts.Lock, "FOR UPDATE or FOR SHARE", facts.Span{})
		return
	case *ast.ParamMarkerExprBase:
		w.Parameters = append(w.Parameters, facts.Span{})
		return
	default:
		tree.Other(node, w.Facts, w.visit)
		return
	}
	tree.Children(node, w.visit)
}

func (w *walker) variable(n *ast.VariableExpr) {
	span := facts.Span{Start: n.OriginTextPosition()}
	switch {
	case n.Value != nil:
		w.Refuse(facts.Write, "an assignment to @"+n.Name, span)
	case n.IsSystem:
		w.Call(facts.Call{Name: "@@" + n.Name, Span: span})
	default:
		w.Unsupported("the variable @"+n.Name, "Write the value in the SQL, or use a window function.", span)
	}
}
