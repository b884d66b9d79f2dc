package doubt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// divisions finds one of integers that dropped a fraction.
func (c *check) divisions(b *shape.Block) {
	if !c.driver.DividesIntegers || b.Correlated || b.Odd {
		return
	}
	for _, e := range b.Find(shape.Of(shape.Operator, "/")) {
		if c.hasFraction(e) || isRoundedOnPurpose(b, e) {
			continue
		}
		x, y := "("+e.Args[0].SQL()+")", "NULLIF("+e.Args[1].SQL()+", 0)"
		areIntegers := "(" + x + " - " + x + " + 1) / (" + y + " - " + y + " + 2) = 0"
		a := c.countWhere(b, e, areIntegers+" AND "+x+" / "+y+" * "+y+" <> "+x)
		if a.count(1) > 0 {
			c.doubt(finding{
				fault.IntegerDivision, placeOf(b, e), a,
				fmt.Sprintf("%s divides integers, and dropped a fraction in %s of %s", e, a.count(1), a.count(0).of("row")),
				fmt.Sprintf("Divide a float: write 1e0 * (%s) in the place of %[1]s.", e.Args[0]),
			})
		}
	}
}

// countWhere counts the rows for which a block works an expression out, and those of them that meet a condition.
func (c *check) countWhere(b *shape.Block, e *shape.Expr, condition string) *answer {
	is := func(part *shape.Expr) bool { return part == e }
	flag := "CASE WHEN " + condition + " THEN 1 END AS flag"
	inAggregate := slices.ContainsFunc(b.Find((*shape.Expr).IsAggregate), func(aggregate *shape.Expr) bool { return aggregate.Has(is) })
	var rows string
	switch {
	case b.From == nil:
		rows = "SELECT " + flag
	case b.Where.Has(is):
		rows = overRows(b, flag, filtersOf(b, slices.DeleteFunc(slices.Clone(b.Where.Split("and")), func(e *shape.Expr) bool { return !e.Has(is) })...)...)
	case b.Having.Has(is) && !inAggregate:
		rows = overRows(b, flag+", count(*) AS group_size", filtersOf(b)...) + groupBy(keysOf(b)...)
	case b.Grouped && !inAggregate && !slices.ContainsFunc(b.Keys, func(key *shape.Expr) bool { return key.Has(is) }):
		rows = overOutput(b, flag)
	default:
		rows = overRows(b, flag, filtersOf(b)...)
	}
	return c.askIn(b, around("count(*), count(flag)", rows))
}

// hasFraction reports whether an expression is surely not an integer.
func (c *check) hasFraction(e *shape.Expr) bool {
	e = e.Meant()
	switch {
	case e.Is(shape.Number):
		return strings.ContainsAny(e.Name, ".eE")
	case e.Is(shape.Column) && e.Home().Definition() != nil:
		return c.hasFraction(e.Home().Definition())
	case e.Is(shape.Column) && c.driver.TypesByValue: // where a DECIMAL holds 3.00 as the integer 3
		return typeHas(e, "REAL", "FLOA", "DOUB")
	case e.Is(shape.Column):
		return e.Type() != "" && !typeHas(e, "INT", "DATE") || typeHas(e, "INTERVAL")
	case e.Is(shape.Cast) && c.driver.TypesByValue:
		return e.Is(shape.Cast, "real", "float", "double")
	case e.Is(shape.Cast):
		return !strings.Contains(e.Name, "int") && e.Name != "date" || e.Name == "interval"
	case e.Is(shape.Call, "avg", "total", "julianday", "date_part", "sqrt", "power", "age", "percentile_cont"):
		return true
	case e.Is(shape.Call, "round", "extract"):
		return e.Name == "round" && c.driver.TypesByValue || slices.ContainsFunc(e.Args[:1], c.hasFraction) || e.Name == "extract" && !c.driver.ScansCost
	case e.Is(shape.Call, "sum", "min", "max", "abs", "coalesce", "nullif", "lag", "lead"), e.Is(shape.Operator, "+", "-", "*", "/", "sign"):
		return slices.ContainsFunc(e.Args, c.hasFraction)
	default:
		return false
	}
}

// isRoundedOnPurpose reports whether a division by a constant makes buckets, as in year / 10 * 10.
func isRoundedOnPurpose(b *shape.Block, division *shape.Expr) bool {
	is := func(part *shape.Expr) bool { return part == division }
	rounds := func(e *shape.Expr) bool {
		isRounding := e.Is(shape.Call, "floor", "trunc", "truncate") || e.Is(shape.Cast, "int", "integer", "bigint")
		return isRounding && len(e.Args) > 0 && e.Args[0] == division ||
			e.Is(shape.Operator, "*", "%") && e.Args[0] == division && division.Args[1].Is(shape.Number) && (e.Name == "%" || e.Args[1].Same(division.Args[1]))
	}
	isKey := slices.ContainsFunc(b.Keys, func(key *shape.Expr) bool {
		return key.Has(func(e *shape.Expr) bool { return is(e) || e.Kind == division.Kind && e.Same(division) })
	})
	isQuarter := division.Args[1].Is(shape.Number, "3") && division.Args[0].Is(shape.Operator, "+", "-")
	picksRow := b.Find(func(e *shape.Expr) bool { return e.Is(shape.Operator, "in", "=") && slices.Contains(e.Args, division) }) != nil // as a median does
	return b.Find(rounds) != nil || picksRow || division.Args[1].Is(shape.Number) && (isKey || isQuarter)
}
