package catalog

import (
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// standIn is a column of a stored result that DuckDB has only the texts of, such as an enum or a number of 40 digits.
type standIn struct {
	table.Column
	table.Meaning
}

// standIns has those of a query's tables, by table and column.
type standIns map[[2]string]*standIn

// review refuses a query that would treat a stand-in as the text that it is not. A query may pass one on, count it,
// or cast it. It returns the engine's type of each column of the result that is a stand-in still.
func (s standIns) review(v *View, sql string) (types map[int]string, _ error) {
	if len(s) == 0 {
		return nil, nil
	}
	statement := v.Shape(sql)
	if statement.Query == nil {
		return nil, fault.New(fault.QueryFailed, "an input has a column of a type that DuckDB lacks, and this statement cannot be followed").
			WithHint("Write a plain SELECT, or cast that column in the query of its source.")
	}
	for _, b := range statement.Blocks {
		if misused := s.misusedIn(b); misused != nil {
			return nil, misused.refusal()
		}
	}
	types = map[int]string{}
	for i := range statement.Query.Blocks[0].Outputs {
		if passed := s.behindAny(statement.Given(i)); passed != nil {
			types[i] = passed.Type
		}
	}
	return types, nil
}

func (s *standIn) refusal() error {
	return fault.New(fault.QueryFailed, "%s has the type %s in its source, and is only a text here, which would compare and add up in another way", s.Name, s.Type).
		WithHint("Do this in the query of its source. Or cast it here: to VARCHAR to use its text, or to DOUBLE if a rounded number will do.")
}

// behind returns the stand-in that an expression merely passes on, or nil.
func (s standIns) behind(e *shape.Expr) *standIn {
	e = e.Meant()
	switch {
	case e == nil:
		return nil
	case e.Is(shape.Column) && e.Source.Table != nil:
		return s[[2]string{e.Source.Table.Name, e.Name}]
	default:
		return s.behindAny(e.Givers())
	}
}

func (s standIns) behindAny(given []*shape.Expr) *standIn {
	for _, e := range given {
		if found := s.behind(e); found != nil {
			return found
		}
	}
	return nil
}

func (s standIns) misusedIn(b *shape.Block) *standIn {
	for _, e := range b.Find(func(*shape.Expr) bool { return true }) {
		for _, part := range e.Args {
			if found := s.behind(part); found != nil && !found.allows(e) {
				return found
			}
		}
		if found := s.behindAny(e.Extras); found != nil { // the order within a window or an aggregate
			return found
		}
		if found := s.unreadIn(b, e); found != nil {
			return found
		}
	}
	for _, key := range b.Keys {
		if found := s.behind(key); found != nil && !found.IsLabel && !found.isNumber() {
			return found
		}
	}
	return s.orderedIn(b)
}

// orderedIn takes an order that it cannot follow, such as that of a union, for one by every column.
func (s standIns) orderedIn(b *shape.Block) *standIn {
	for _, order := range b.Query.Order {
		if found := s.behind(order.Expr); found != nil {
			return found
		}
		if len(b.Query.Blocks) == 1 && !order.Is(shape.Other) {
			continue
		}
		for _, output := range b.Outputs {
			if found := s.behind(output.Expr); found != nil {
				return found
			}
		}
	}
	return nil
}

// unreadIn returns any stand-in of a block in which an expression chooses columns by a pattern.
func (s standIns) unreadIn(b *shape.Block, e *shape.Expr) *standIn {
	if !e.Is(shape.Call, "columns") {
		return nil
	}
	for _, source := range b.From {
		for _, column := range source.Columns {
			if found := s.behind(source.Column(column.Name)); found != nil {
				return found
			}
		}
	}
	return nil
}

// isNumber says that its texts all have one scale, so that equal numbers fall into one group.
func (s *standIn) isNumber() bool {
	return strings.HasPrefix(s.Type, "NUMERIC") || strings.HasPrefix(s.Type, "DECIMAL") || s.Type == "BIGNUM"
}

func (s *standIn) allows(use *shape.Expr) bool {
	switch {
	case use.Is(shape.Cast), use.Is(shape.Operator, "is null", "is not null"):
		return true
	case use.Is(shape.Call, "count"):
		return !use.Distinct || s.IsLabel || s.isNumber()
	case use.Is(shape.Operator, "=", "<>", "in", "not in"):
		return s.IsLabel
	default:
		return false
	}
}
