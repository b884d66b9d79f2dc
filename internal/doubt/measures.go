package doubt

import (
	"cmp"
	"slices"

	"github.com/rowseal/rowseal/internal/sql/shape"
)

// measure is an aggregate that each repeated or lost row changes.
type measure struct {
	*shape.Expr
	// written is what the query has: the aggregate, or the metric that it is in.
	written *shape.Expr
	// columns give its values. A count of rows has none.
	columns []*shape.Expr
}

func isMeasure(e *shape.Expr) bool {
	return e.Is(shape.Call, "sum", "total", "avg", "mean", "median", "count", "count_if", "countif") && !e.Window && !e.Distinct
}

func measuresOf(b *shape.Block) (measures []measure) {
	if !b.Grouped {
		return nil
	}
	for _, e := range b.Find(isMeasure) {
		m := measure{Expr: e, written: cmp.Or(metricOf(b, e), e)}
		if len(e.Args) > 0 {
			m.columns = valueColumns(e.Args[0])
		}
		measures = append(measures, m)
	}
	return measures
}

// metricOf returns the call of the metric that an expression is a part of, or nil.
func metricOf(b *shape.Block, e *shape.Expr) *shape.Expr {
	for _, metric := range b.Metrics {
		if metric.Means.Has(func(part *shape.Expr) bool { return part == e }) {
			return metric
		}
	}
	return nil
}

// placeOf returns an expression's place in the query, which is that of its metric if it is in one.
func placeOf(b *shape.Block, e *shape.Expr) shape.Span { return cmp.Or(metricOf(b, e), e).Span }

// valueColumns returns the columns that give an expression its value, and not those that only choose among values.
func valueColumns(e *shape.Expr) (columns []*shape.Expr) {
	e = e.Meant()
	switch {
	case e.Is(shape.Column):
		return []*shape.Expr{e}
	case e.Is(shape.Operator) && !e.Is(shape.Operator, "+", "-", "*", "/", "sign"):
		return nil
	}
	for i, arg := range e.Args {
		isCondition := e.Is(shape.Case) && i%2 == 0 && i+1 < len(e.Args) || e.Is(shape.Call, "if", "iif") && i == 0
		if !isCondition {
			columns = append(columns, valueColumns(arg)...)
		}
	}
	return columns
}

// base returns the columns whose rows the measure is over. In a - b those are a's: b may be looked up for each row, as a cost is.
func (m measure) base() []*shape.Expr {
	e := m.Args[0].Meant()
	for m.Is(shape.Call, "sum", "total") && e.Is(shape.Operator, "-") && valueColumns(e.Args[0]) != nil {
		e = e.Args[0].Meant()
	}
	return valueColumns(e)
}

// contributes returns the conditions under which a row changes the measure.
func (m measure) contributes() []string {
	conditions := sqlOf(slices.DeleteFunc(slices.Clone(m.Extras), func(e *shape.Expr) bool { return !e.Is(shape.Operator) }))
	if m.columns == nil {
		return conditions
	}
	conditions = append(conditions, "("+m.Args[0].SQL()+") IS NOT NULL")
	if m.Is(shape.Call, "sum", "total") && !m.Args[0].Is(shape.Column) {
		conditions = append(conditions, "("+m.Args[0].SQL()+") <> 0")
	}
	return conditions
}

// inside follows those of some columns that are a source's into its subquery, CTE or dataset.
// It returns nil unless they are worked out there row by row.
func (c *check) inside(s *shape.Source, columns []*shape.Expr) (inner *shape.Block, innerColumns []*shape.Expr) {
	if s.Plain() == nil || c.Shadows || slices.ContainsFunc(s.Columns, func(o shape.Output) bool { return o.Expr == nil }) {
		return nil, nil
	}
	for _, column := range columns {
		if column.Source != s {
			continue
		}
		definition := column.Definition()
		if definition.Has(isBeyondRow) || valueColumns(definition) == nil {
			return nil, nil
		}
		innerColumns = append(innerColumns, valueColumns(definition)...)
	}
	return s.Plain(), innerColumns
}

// largestFirst orders a block's sources by their rows, so that the one whose rows are being counted comes early.
func largestFirst(sources []*shape.Source) []*shape.Source {
	rows := func(s *shape.Source) int64 {
		if s.Table == nil {
			return 0
		}
		return s.Table.Rows
	}
	return slices.SortedStableFunc(slices.Values(sources), func(a, b *shape.Source) int { return cmp.Compare(rows(b), rows(a)) })
}
