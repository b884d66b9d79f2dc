package postgres

import (
	"cmp"
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/rowseal/rowseal/internal/sql/facts"
)

type walker struct {
	*facts.Facts
	// functions holds the names of the functions in FROM so far. Such a name may stand for a plain
	// value rather than a row.
	functions []string
}

func at(location int32) facts.Span {
	if location < 0 {
		return facts.Span{}
	}
	return facts.Span{Start: int(location), End: int(location) + 1}
}

// query walks a SELECT. If it is the body of the CTE self, only the right of a set operation sees self.
func (w *walker) query(n *ast.SelectStmt, self *facts.CTE) *facts.Block {
	return w.Query(func(block *facts.Block) {
		self.Hide(true)
		defer self.Hide(false)
		w.with(n.WithClause)
		if n.Op != ast.SetOperation_SETOP_NONE {
			left := w.query(n.Larg, nil)
			self.Hide(false)
			block.Arms = []*facts.Block{left, w.query(n.Rarg, nil)}
		}
		for _, item := range n.FromClause {
			right := w.Width()
			w.from(item)
			w.Join(facts.Bare, 0, right)
		}
		w.Filter(w.condition(n.WhereClause))
		block.Values = len(n.ValuesLists)
		block.Grouped, block.Ordered = len(n.GroupClause)+len(n.DistinctClause) > 0, len(n.SortClause) > 0
		block.Limited, block.Limit = n.LimitCount != nil, integer(n.LimitCount)
		block.Skips = n.LimitOffset != nil && integer(n.LimitOffset) != 0
		tree.Children(n, w.visit, "WithClause", "Larg", "Rarg", "FromClause", "WhereClause")
	})
}

// integer returns the value of a literal count, or -1.
func integer(n *ast.Node) int64 {
	if value := n.GetAConst().GetIval(); value != nil {
		return max(int64(value.Ival), -1)
	}
	return -1
}

// with lets a CTE see those before it or, with RECURSIVE, itself, and in PostgreSQL all of them.
func (w *walker) with(n *ast.WithClause) {
	ahead := make([]*facts.CTE, len(n.GetCtes()))
	for i, item := range n.GetCtes() {
		if n.Recursive && !w.CTEsInOrder {
			ahead[i] = w.Define(item.GetCommonTableExpr().GetCtename(), nil)
		}
	}
	for i, item := range n.GetCtes() {
		cte := item.GetCommonTableExpr()
		if n.Recursive && w.CTEsInOrder {
			ahead[i] = w.Define(cte.Ctename, nil)
		}
		var body *facts.Block
		if query := cte.Ctequery.GetSelectStmt(); query == nil {
			w.visit(cte.Ctequery)
		} else {
			body = w.query(query, ahead[i])
		}
		if n.Recursive {
			ahead[i].Body = body
		} else {
			w.Define(cte.Ctename, body)
		}
		tree.Children(cte, w.visit, "Ctequery")
	}
}

func (w *walker) from(item *ast.Node) {
	switch n := item.GetNode().(type) {
	case *ast.Node_RangeVar:
		table := n.RangeVar
		path := slices.DeleteFunc([]string{table.Catalogname, table.Schemaname, table.Relname}, func(part string) bool { return part == "" })
		w.Named(path, table.Alias.GetAliasname(), at(table.Location))
	case *ast.Node_RangeTableSample:
		w.from(n.RangeTableSample.Relation)
		if method := names(n.RangeTableSample.Method); len(method) != 1 || method[0] != "system" && method[0] != "bernoulli" {
			w.Unsupported("this method of sampling", "Use SYSTEM or BERNOULLI.", at(n.RangeTableSample.Location))
		}
		tree.Children(n.RangeTableSample, w.visit, "Relation")
	case *ast.Node_JoinExpr:
		w.join(n.JoinExpr)
	case *ast.Node_RangeSubselect:
		w.Derived(n.RangeSubselect.Alias.GetAliasname(), facts.Span{}, func() *facts.Block {
			return w.query(n.RangeSubselect.Subquery.GetSelectStmt(), nil)
		})
	case *ast.Node_RangeFunction:
		// Without an alias the name is the function's. For other expressions the rules are not worth copying.
		alias := n.RangeFunction.Alias.GetAliasname()
		if path := names(n.RangeFunction.Functions[0].GetList().GetItems()[0].GetFuncCall().GetFuncname()); alias == "" && len(path) > 0 {
			alias = path[len(path)-1]
		}
		w.functions = append(w.functions, cmp.Or(alias, anyName))
		w.Derived(alias, facts.Span{}, func() *facts.Block { tree.Children(n.RangeFunction, w.visit); return nil })
	default:
		w.Derived("", facts.Span{}, func() *facts.Block { w.visit(item); return nil })
	}
}

const anyName = "\x00"

func (w *walker) join(n *ast.JoinExpr) {
	left := w.Width()
	w.from(n.Larg)
	right := w.Width()
	w.from(n.Rarg)
	w.Join(facts.KindOfJoin(n.Quals != nil, len(n.UsingClause) > 0, n.IsNatural), left, right)
	w.Filter(w.condition(n.Quals))
	tree.Children(n, w.visit, "Larg", "Rarg", "Quals")
}

func (w *walker) condition(n *ast.Node) facts.Condition {
	logic := n.GetBoolExpr()
	if logic == nil || logic.Boolop == ast.BoolExprType_NOT_EXPR {
		return w.Leaf(func() { w.visit(n) })
	}
	condition := facts.Condition{Or: logic.Boolop == ast.BoolExprType_OR_EXPR}
	for _, part := range logic.Args {
		condition.Parts = append(condition.Parts, w.condition(part))
	}
	return condition
}
