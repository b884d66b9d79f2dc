package doubt

import (
	"slices"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// Measure is an aggregate that each repeated or lost row changes.
type Measure struct {
	*shape.Expr
	// Written is what the query has: the aggregate, or the metric that it is in.
	Written *shape.Expr
	// Columns give its values. A count of rows has none.
	Columns []*shape.Expr
}

// MeasuresOf returns a block's.
func MeasuresOf(b *shape.Block) []Measure {
	return lists.Map(b.Find((*shape.Expr).IsMeasure), func(e *shape.Expr) Measure {
		return Measure{Expr: e, Written: b.Written(e), Columns: ValueColumns(e.Aggregated()...)}
	})
}

// ValueColumns returns the columns that give some expressions their values, and not those that only choose among values.
func ValueColumns(exprs ...*shape.Expr) (columns []*shape.Expr) {
	for _, e := range exprs {
		e = e.Meant()
		if e.Is(shape.Column) {
			columns = append(columns, e)
		} else if e != nil {
			columns = append(columns, ValueColumns(valueParts(e)...)...)
		}
	}
	return columns
}

func valueParts(e *shape.Expr) (parts []*shape.Expr) {
	switch {
	case e.Is(shape.Operator) && !e.Is(shape.Operator, "+", "-", "*", "/", "sign"):
		return nil
	case e.Is(shape.Call, "if", "iif") && e.Args != nil:
		return e.Args[1:]
	case e.Is(shape.Case):
		for i, arg := range e.Args {
			if isThenOrElse := i%2 == 1 || i == len(e.Args)-1; isThenOrElse {
				parts = append(parts, arg)
			}
		}
		return parts
	default:
		return e.Args
	}
}

// Base returns the columns whose rows the measure is over. In sum(a - b) those are a's: b may be looked up for each row, as a cost is.
func (m Measure) Base() []*shape.Expr {
	if !m.Does(facts.Sums) {
		return m.Columns
	}
	e := m.Args[0].Meant()
	for e.Is(shape.Operator, "-") && ValueColumns(e.Args[0]) != nil {
		e = e.Args[0].Meant()
	}
	return ValueColumns(e)
}

// Contributes returns the conditions under which a row changes the measure.
func (m Measure) Contributes() (conditions []string) {
	if m.Filter != nil {
		conditions = append(conditions, m.Filter.SQL())
	}
	if m.Columns == nil {
		return conditions
	}
	value := m.Aggregated()[0]
	conditions = append(conditions, "("+value.SQL()+") IS NOT NULL")
	if m.Does(facts.Sums) && !value.Is(shape.Column) {
		conditions = append(conditions, "("+value.SQL()+") <> 0")
	}
	return conditions
}

// Inside follows those of some columns that are a source's into its subquery, CTE or dataset.
// It returns nil unless they are worked out there row by row.
func (p *Pass) Inside(s *shape.Source, columns []*shape.Expr) (inner *shape.Block, innerColumns []*shape.Expr) {
	if s.Plain() == nil || slices.ContainsFunc(s.Columns, func(o shape.Output) bool { return o.Expr == nil }) {
		return nil, nil
	}
	for _, column := range columns {
		if column.Source != s {
			continue
		}
		definition := column.Definition()
		if definition.Has(IsBeyondRow) || ValueColumns(definition) == nil {
			return nil, nil
		}
		innerColumns = append(innerColumns, ValueColumns(definition)...)
	}
	return s.Plain(), innerColumns
}
