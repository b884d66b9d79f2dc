package mysql

import (
	"slices"

	"github.com/sqlc-dev/marino/ast"
	"github.com/sqlc-dev/marino/opcode"

	"github.com/rowseal/rowseal/internal/sql/facts"
)

type walker struct {
	*facts.Facts
	// queries and orders count the SELECTs and ORDER BYs that were met.
	queries, orders int
	// recursing is the CTE whose body is about to be walked, if it may refer to itself.
	recursing *facts.CTE
	// nearest has the names that the innermost WITH has defined so far.
	nearest []string
}

func (w *walker) query(node ast.Node) *facts.Block {
	self := w.recursing
	w.recursing = nil
	defer func(outer []string) { w.nearest = outer }(w.nearest)
	switch n := node.(type) {
	case *ast.SubqueryExpr:
		w.recursing = self
		return w.query(n.Query)
	case *ast.SelectStmt:
		return w.Query(func(block *facts.Block) { w.simple(n, block) })
	case *ast.SetOprStmt:
		return w.Query(func(block *facts.Block) {
			w.around(n.With, n.OrderBy, n.Limit, n.IsInBraces, block)
			w.recursing = self
			inner := w.query(n.SelectList)
			block.Arms = []*facts.Block{inner}
			if !block.Limited {
				block.Limited, block.Limit = inner.Limited, inner.Limit
			}
			tree.Children(n, w.visit, "With", "OrderBy", "Limit", "SelectList")
		})
	case *ast.SetOprSelectList:
		return w.Query(func(block *facts.Block) {
			w.around(n.With, n.OrderBy, n.Limit, true, block)
			w.recursing = self
			for _, arm := range n.Selects {
				block.Arms = append(block.Arms, w.query(arm))
				self.Hide(false) // the first arm cannot refer to the CTE, so there the name means a table
			}
			if len(block.Arms) == 1 && !block.Limited {
				block.Limited, block.Limit = block.Arms[0].Limited, block.Arms[0].Limit
			}
			tree.Children(n, w.visit, "With", "OrderBy", "Limit", "Selects")
		})
	default:
		w.visit(node)
		return nil
	}
}

func (w *walker) simple(n *ast.SelectStmt, block *facts.Block) {
	w.queries++
	w.around(n.With, n.OrderBy, n.Limit, n.IsInBraces && !n.WithBeforeBraces, block)
	if n.From != nil {
		w.from(n.From.TableRefs)
	}
	w.Filter(w.condition(n.Where))
	block.Values, block.Grouped = len(n.Lists), n.Distinct || n.GroupBy != nil
	tree.Children(n, w.visit, "With", "OrderBy", "Limit", "From", "Where")
}

// around walks the clauses that may surround any query. The tree does not say whether the ORDER BY of
// a bracketed query stood outside the brackets, so there it does not get to see the CTEs.
func (w *walker) around(with *ast.WithClause, order *ast.OrderByClause, limit *ast.Limit, bracketed bool, block *facts.Block) {
	if !bracketed {
		w.with(with)
	}
	block.Ordered = order != nil
	if block.Ordered {
		w.visit(order)
	}
	if bracketed {
		w.with(with)
	}
	if limit != nil {
		block.Limited, block.Limit = true, integer(limit.Count)
		block.Skips = limit.Offset != nil && integer(limit.Offset) != 0
		tree.Children(limit, w.visit)
	}
}

// integer returns the value of a literal count, or -1.
func integer(n ast.ExprNode) int64 {
	if value, ok := n.(*ast.ValueExprBase); ok {
		return max(value.GetInt64(), -1)
	}
	return -1
}

// with lets a CTE see those before it and, with RECURSIVE, itself.
func (w *walker) with(n *ast.WithClause) {
	if n == nil {
		return
	}
	w.nearest = nil
	for _, cte := range n.CTEs {
		if !n.IsRecursive {
			w.Define(cte.Name.O, w.query(cte.Query))
		}
		w.nearest = append(w.nearest, w.Fold(cte.Name.O))
		if !n.IsRecursive {
			continue
		}
		self := w.Define(cte.Name.O, nil)
		w.recursing = self
		self.Hide(true)
		self.Body = w.query(cte.Query)
		self.Hide(false)
	}
}

func (w *walker) from(node ast.ResultSetNode) {
	switch n := node.(type) {
	case nil:
	case *ast.Join:
		left := w.Width()
		w.from(n.Left)
		right := w.Width()
		w.from(n.Right)
		w.Join(facts.KindOfJoin(n.On != nil, len(n.Using) > 0, n.NaturalJoin), left, right)
		if n.On != nil {
			w.Filter(w.condition(n.On.Expr))
		}
		tree.Children(n, w.visit, "Left", "Right", "On", "Using")
	case *ast.TableSource:
		if table, ok := n.Source.(*ast.TableName); ok {
			w.table(table, n.AsName.O)
		} else if join, ok := n.Source.(*ast.Join); ok {
			w.from(join)
		} else {
			w.Derived(n.AsName.O, facts.Span{}, func() *facts.Block { return w.query(n.Source) })
		}
	case *ast.TableName:
		w.table(n, "")
	default:
		w.visit(node)
	}
}

func (w *walker) table(n *ast.TableName, alias string) {
	path := []string{n.Name.O}
	if n.Schema.O != "" {
		path = []string{n.Schema.O, n.Name.O}
	} else if w.Defines(path[0]) && !slices.Contains(w.nearest, w.Fold(path[0])) {
		// MariaDB can lose sight of such a CTE, and then reads the stored table of its name.
		w.Unsupported("reading the CTE "+path[0]+" from within another WITH", "Put all the CTEs in one WITH, at the start.", facts.Span{})
	}
	w.Named(path, alias, facts.Span{})
	tree.Children(n, w.visit)
}

func (w *walker) condition(n ast.ExprNode) facts.Condition {
	switch n := n.(type) {
	case nil:
		return facts.Condition{}
	case *ast.ParenthesesExpr:
		return w.condition(n.Expr)
	case *ast.BinaryOperationExpr:
		if n.Op == opcode.LogicAnd || n.Op == opcode.LogicOr {
			return facts.Condition{Or: n.Op == opcode.LogicOr, Parts: []facts.Condition{w.condition(n.L), w.condition(n.R)}}
		}
	}
	return w.Leaf(func() { w.visit(n) })
}
