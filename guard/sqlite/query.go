package sqlite

import (
	"cmp"
	"strconv"

	"github.com/sqlc-dev/meyer/ast"

	"github.com/rowseal/rowseal/internal/sql/facts"
)

type walker struct{ *facts.Facts }

func span(n ast.Node) facts.Span { return facts.Span{Start: n.Pos(), End: n.End()} }

func nameOf(ident *ast.Ident) string {
	if ident == nil {
		return ""
	}
	return ident.Name
}

// query walks a statement. If it is the body of self, only the arms after its first see self.
func (w walker) query(n *ast.SelectStmt, self *facts.CTE) *facts.Block {
	return w.Query(func(block *facts.Block) {
		self.Hide(true)
		w.with(n.With)
		for _, core := range n.Cores {
			block.Arms = append(block.Arms, w.Query(func(arm *facts.Block) { w.core(core, arm) }))
			self.Hide(false)
		}
		// The parser leaves the clauses of a whole compound on its last arm.
		if last, ok := n.Cores[len(n.Cores)-1].(*ast.SelectQuery); ok {
			block.Ordered = len(last.OrderBy) > 0
			if limit := last.Limit; limit != nil {
				block.Limited, block.Limit = true, integer(limit.Count)
				block.Skips, block.OffsetSpan = limit.Offset != nil && integer(limit.Offset) != 0, span(limit)
			}
		}
		tree.Children(n, w.visit, "With", "Cores")
	})
}

// with lets each CTE see all the others, as SQLite does with or without RECURSIVE.
func (w walker) with(n *ast.With) {
	if n == nil {
		return
	}
	defined := make([]*facts.CTE, len(n.CTEs))
	for i, cte := range n.CTEs {
		defined[i] = w.Define(cte.Name.Name, nil)
	}
	for i, cte := range n.CTEs {
		defined[i].Body = w.query(cte.Select, defined[i])
		tree.Children(cte, w.visit, "Select")
	}
}

func (w walker) core(core ast.SelectCore, block *facts.Block) {
	switch n := core.(type) {
	case *ast.SelectQuery:
		w.from(n.From)
		w.Filter(w.condition(n.Where))
		block.Grouped = len(n.GroupBy) > 0 || n.Distinct == ast.DistinctDistinct
		tree.Children(n, w.visit, "From", "Where")
	case *ast.ValuesClause:
		block.Values = len(n.Rows)
		tree.Children(n, w.visit)
	default:
		w.visit(core)
	}
}

// integer returns the value of a literal count, or -1.
func integer(n ast.Expr) int64 {
	if literal, ok := n.(*ast.Literal); ok && literal.Kind == ast.LitInteger {
		if value, err := strconv.ParseInt(literal.Raw, 10, 64); err == nil {
			return value
		}
	}
	return -1
}

func (w walker) from(items []*ast.TableRef) {
	left := w.Width()
	for _, n := range items {
		right, alias := w.Width(), nameOf(n.Alias)
		switch {
		case n.Select != nil:
			w.Derived(alias, span(n), func() *facts.Block { return w.query(n.Select, nil) })
		case n.Name == nil:
			w.from(n.List)
		case n.HasArgs:
			w.Derived(cmp.Or(alias, n.Name.Name.Name), span(n.Name), func() *facts.Block { w.tableCall(n.Name, n.Args); return nil })
		default:
			w.Named(path(n.Name), alias, span(n.Name))
		}
		w.Join(facts.KindOfJoin(n.On != nil, len(n.Using) > 0, n.Join != nil && n.Join.Type&ast.JoinNatural != 0), left, right)
		w.Filter(w.condition(n.On))
		tree.Children(n, w.visit, "Select", "List", "Name", "Args", "On", "Alias", "Using")
	}
}

func path(n *ast.QualifiedName) []string {
	if n.Schema != nil {
		return []string{n.Schema.Name, n.Name.Name}
	}
	return []string{n.Name.Name}
}

func (w walker) tableCall(name *ast.QualifiedName, args []ast.Expr) {
	w.Call(facts.Call{Name: facts.FoldASCII(name.Name.Name), Schema: nameOf(name.Schema), Table: true, Span: span(name)})
	for _, arg := range args {
		w.visit(arg)
	}
}

func (w walker) condition(n ast.Expr) facts.Condition {
	switch n := n.(type) {
	case nil:
		return facts.Condition{}
	case *ast.ParenExpr:
		return w.condition(n.X)
	case *ast.BinaryExpr:
		if n.Op == ast.OpAnd || n.Op == ast.OpOr {
			return facts.Condition{Or: n.Op == ast.OpOr, Parts: []facts.Condition{w.condition(n.X), w.condition(n.Y)}}
		}
	}
	return w.Leaf(func() { w.visit(n) })
}
