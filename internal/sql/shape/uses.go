package shape

import "slices"

// Uses says which columns of tables a result rests on. Each is a table's name and a column's.
type Uses struct {
	// Deciding are those that choose, join, group or order its rows. Shown has those behind each of its columns.
	Deciding map[[2]string]bool
	Shown    []map[[2]string]bool
}

// Uses returns nil for a query that was not read whole, which may use any column.
func (s *Statement) Uses() *Uses {
	if s.Unread() != nil || len(s.Query.Blocks) == 0 {
		return nil
	}
	var deciding []*Expr
	for _, b := range s.Blocks {
		deciding = slices.Concat(deciding, b.Keys, b.laterRows, []*Expr{b.Where, b.Having, b.Qualify})
		for _, order := range b.Query.Order {
			deciding = append(deciding, order.Expr)
		}
		for _, source := range b.From {
			deciding = append(append(deciding, source.On...), source.Call)
		}
		if b.Distinct || len(b.Query.Blocks) > 1 {
			deciding = append(deciding, b.Items()...)
		}
	}
	uses := &Uses{Deciding: columnsBehind(deciding)}
	for i := range s.Query.Blocks[0].Outputs {
		uses.Shown = append(uses.Shown, columnsBehind(s.Given(i)))
	}
	return uses
}

// columnsBehind follows expressions through aliases, subqueries and CTEs, to the tables.
func columnsBehind(pending []*Expr) map[[2]string]bool {
	columns, seen := map[[2]string]bool{}, map[*Expr]bool{nil: true}
	for i := 0; i < len(pending); i++ {
		if seen[pending[i]] {
			continue
		}
		seen[pending[i]] = true
		for _, part := range pending[i].Find(func(*Expr) bool { return true }) {
			if part.Is(Column) && part.Source.Table != nil {
				columns[[2]string{part.Source.Table.Name, part.Name}] = true
			} else {
				pending = append(append(pending, part.Means), part.Givers()...)
			}
		}
	}
	return columns
}
