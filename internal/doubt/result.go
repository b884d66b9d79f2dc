package doubt

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// HasRows reports whether the result shows that a block's joins and filters left a row.
func (p *Pass) HasRows(b *shape.Block) bool { return p.hasRows[b] }

// WasMet reports whether the result shows that a row met one of a block's conditions.
func (p *Pass) WasMet(b *shape.Block, condition *shape.Expr) bool {
	return p.hasRows[b] && slices.Contains(b.Conditions(), condition)
}

// blocksWithRows finds the blocks whose joins and filters must have left a row, for a query to give its result.
func blocksWithRows(q *shape.Query, rows *table.Table) map[*shape.Block]bool {
	found := map[*shape.Block]bool{}
	var mark func(*shape.Block)
	mark = func(b *shape.Block) {
		found[b] = true
		for _, s := range b.From {
			if inner := s.Inner(); inner != nil && !found[inner] && !inner.IsOneGroup() && s.IsRequired() {
				mark(inner)
			}
		}
		for _, condition := range b.Conditions() {
			if inner := requiredBy(condition); inner != nil {
				mark(inner)
			}
		}
	}
	if len(q.Blocks) > 1 || rows.Len() == 0 {
		return found
	}
	if root := q.Blocks[0]; !root.IsOneGroup() || gatheredAny(root, rows.Row(0)) {
		mark(root)
	}
	return found
}

// requiredBy returns the block of a subquery that must have had a row for a condition to be met, or nil.
func requiredBy(condition *shape.Expr) *shape.Block {
	e := condition
	if e.Is(shape.Operator, "in", "=", "<", "<=", ">", ">=") && len(e.Args) == 2 {
		e = e.Args[1]
	}
	if !e.Is(shape.Subquery) || len(e.Query.Blocks) != 1 {
		return nil
	}
	inner := e.Query.Blocks[0]
	hasValueForNoRows := e == condition || inner.OnlyOutput().Has(shape.Of(shape.Call, "count", "coalesce", "ifnull", "total"))
	if inner.IsOneGroup() && hasValueForNoRows {
		return nil
	}
	return inner
}

// gatheredAny reports whether the one row of a block has an aggregate that is neither NULL nor zero.
func gatheredAny(b *shape.Block, row []any) bool {
	if len(row) != len(b.Outputs) {
		return false
	}
	for i, output := range b.Outputs {
		e := unscaled(output.Expr)
		isZero := row[i] == nil || strings.Trim(table.Text(row[i]), "0.") == ""
		if !isZero && (e.IsMeasure() || e.Is(shape.Call, "count", "min", "max")) {
			return true
		}
	}
	return false
}

// unscaled returns what an expression rounds, casts, multiplies or divides.
func unscaled(e *shape.Expr) *shape.Expr {
	e = e.Meant()
	switch {
	case e.Is(shape.Operator, "*") && e.Args[0].Is(shape.Number):
		return unscaled(e.Args[1])
	case e.Is(shape.Call, "round") && e.Args != nil, e.Is(shape.Cast), e.Is(shape.Operator, "/", "*"):
		return unscaled(e.Args[0])
	default:
		return e
	}
}

// repeatedColumns gives, for each column of the result that a join has repeated, the one that tells its rows apart.
// The record keeps that, since a join may be made in one step and its rows summed in the next.
func (s Subject) repeatedColumns() map[string]string {
	b := s.Query.Blocks[0]
	if !s.Shows(b) || b.Grouped || len(b.From) < 2 {
		return nil
	}
	by, fields := map[string]string{}, s.Rows.Data.Schema().Fields()
	for k, key := range b.Outputs {
		if !key.Expr.Is(shape.Column) || !IsIdentity(key.Expr) || !hasRepeats(s.Rows.Data.Column(k)) {
			continue
		}
		for i, output := range b.Outputs {
			isOwn := slices.Equal(SourcesOf(output.Expr.Columns()), []*shape.Source{key.Expr.Source}) && !output.Expr.Has(IsBeyondRow)
			if isOwn && i != k && isAmount(fields[i]) {
				by[fields[i].Name] = fields[k].Name
			}
		}
	}
	return by
}

func isAmount(field arrow.Field) bool {
	id := field.Type.ID()
	return (arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id)) && !catalog.LooksLikeKey(field.Name)
}

// RowsCompared is how many of a result's rows a rule looks through, so that a large result costs no more than a small one.
const RowsCompared = 20_000

func hasRepeats(keys arrow.Array) bool {
	seen := map[string]bool{}
	for i := range min(keys.Len(), RowsCompared) {
		if keys.IsValid(i) && seen[keys.ValueStr(i)] {
			return true
		}
		seen[keys.ValueStr(i)] = true
	}
	return false
}
