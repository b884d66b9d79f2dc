package rowfilter

import (
	"slices"

	"github.com/rowseal/rowseal/internal/sql/shape"
)

// carried returns the attributes that an expression has, or that reach it as what a subquery or a CTE gives.
func carried(e *shape.Expr) (attributes []*shape.Expr) {
	seen := map[*shape.Expr]bool{}
	for pending := []*shape.Expr{e}; len(pending) > 0; pending = pending[1:] {
		for _, part := range pending[0].Find(func(part *shape.Expr) bool { return !seen[part] }) {
			seen[part] = true
			pending = append(pending, givenFor(part)...)
			if isAttribute(part) {
				attributes = append(attributes, part)
			}
		}
	}
	return attributes
}

// passed returns the attributes that an expression may simply be, through casts, subqueries and CTEs.
func passed(e *shape.Expr) (attributes []*shape.Expr) {
	all := []*shape.Expr{e}
	for i := 0; i < len(all); i++ {
		next := givenFor(all[i])
		if all[i].Is(shape.Cast) && all[i].Name != "interval" || isQuantified(all[i]) {
			next = all[i].Args
		}
		for _, part := range next {
			if !slices.Contains(all, part) {
				all = append(all, part)
			}
		}
	}
	return slices.DeleteFunc(all, func(part *shape.Expr) bool { return !isAttribute(part) })
}

// givenFor leaves out the comparisons, which give a truth and not an attribute.
func givenFor(e *shape.Expr) []*shape.Expr { return slices.DeleteFunc(e.Givers(), isComparison) }
