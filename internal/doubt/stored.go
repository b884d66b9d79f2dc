package doubt

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// A join may be made in one step, and its rows summed in the next. So a result's record says which of
// its columns a join has repeated, and by which key.

// repeatedColumns gives, for each column of the result that a join has repeated, the one that tells its rows apart.
func (c *check) repeatedColumns() map[string]string {
	b := c.Statement.Query.Blocks[0]
	if !c.isRoot(b) || b.Grouped || len(b.From) < 2 || len(b.Outputs) != len(c.Rows.Columns) || c.Rows.Len() < 2 {
		return nil
	}
	by, fields := map[string]string{}, c.Rows.Data.Schema().Fields()
	for k, key := range b.Outputs {
		if !key.Expr.Is(shape.Column) || !isIdentity(key.Expr) || !hasRepeats(c.Rows.Data.Column(k)) {
			continue
		}
		for i, output := range b.Outputs {
			id := fields[i].Type.ID()
			isAmount := (arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id)) && !catalog.LooksLikeKey(fields[i].Name)
			isOwn := slices.Equal(sourcesOf(output.Expr.Columns()), []*shape.Source{key.Expr.Source}) && !output.Expr.Has(isBeyondRow)
			if isAmount && isOwn && i != k {
				by[fields[i].Name] = fields[k].Name
			}
		}
	}
	return by
}

// isBeyondRow reports whether an expression may depend on other rows than its own.
func isBeyondRow(e *shape.Expr) bool { return e.Window || e.Is(shape.Subquery) }

func hasRepeats(keys arrow.Array) bool {
	const mostCompared = 20_000
	seen := map[string]bool{}
	for i := range min(keys.Len(), mostCompared) {
		if keys.IsValid(i) && seen[keys.ValueStr(i)] {
			return true
		}
		seen[keys.ValueStr(i)] = true
	}
	return false
}

// repeatedInInput doubts a measure of a stored result's column that the join behind it had repeated.
func (c *check) repeatedInInput(b *shape.Block, m measure) {
	if len(m.columns) != 1 || m.columns[0].Source.Table == nil || !runsAlone(b) {
		return
	}
	input := m.columns[0].Source
	name := c.RepeatedBy[input.Table.Name][m.columns[0].Name]
	if name == "" {
		return
	}
	key := input.Column(name).SQL()
	byGroup := overRows(b, "count("+key+") AS joined_rows, count(DISTINCT "+key+") AS own_rows", slices.Concat(filtersOf(b), m.contributes())...) +
		groupBy(keysOf(b)...)
	a := c.askIn(b, around("sum(joined_rows), sum(own_rows)", byGroup))
	if a.count(0) > a.count(1) {
		c.doubt(finding{
			fault.DoubleCounted, m.Span, a,
			fmt.Sprintf("%s counts each %s more than once: the join that made %s turned %s into %s",
				m.Expr, name, input.Label(), a.count(1).of("row"), a.count(0)),
			fmt.Sprintf("Take one row for each %s first, with SELECT DISTINCT.", name),
		})
	}
}
