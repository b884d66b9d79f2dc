package rules

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:  fault.IntegerDivision,
		Doc:   "a division of integers dropped its fraction",
		Topic: "divisions",
		Order: 70,
		Check: doubt.EachBlock(integerDivisions),
	})
}

func integerDivisions(p *doubt.Pass, b *shape.Block) rule.Verdict {
	if !p.Driver.DividesIntegers || b.Correlated || b.Unsupported != "" {
		return rule.Clear
	}
	return rule.Each(b.Find(shape.Of(shape.Operator, "/")), func(e *shape.Expr) rule.Verdict {
		if hasFraction(p, e) || isRoundedOnPurpose(b, e) {
			return rule.Clear
		}
		x, y := "("+e.Args[0].SQL()+")", "NULLIF("+e.Args[1].SQL()+", 0)"
		areIntegers := "(" + x + " - " + x + " + 1) / (" + y + " - " + y + " + 2) = 0" // which is 1 / 2 in their types
		a := p.AskIn(b, probe.CountWhere(b, e, areIntegers+" AND "+x+" / "+y+" * "+y+" <> "+x))
		if a.Count(1) == 0 {
			return rule.Clear
		}
		return rule.Found(rule.Finding{
			At: b.Written(e).Span, Probe: a.SQL,
			Message: rule.Say("%s divides integers, and dropped a fraction in %s of %s", e, a.Count(1), a.Count(0).Of("row")),
			Hint:    rule.Say("Divide a float: write 1e0 * (%s) in the place of %[1]s.", e.Args[0]),
		})
	})
}

// hasFraction reports whether an expression is surely not an integer, which spares the probe.
func hasFraction(p *doubt.Pass, e *shape.Expr) bool {
	e = e.Meant()
	switch {
	case e.Is(shape.Number):
		return strings.ContainsAny(e.Name, ".eE")
	case e.Is(shape.Column) && e.Home().Definition() != nil:
		return hasFraction(p, e.Home().Definition())
	case e.Is(shape.Column):
		return isFractional(p, strings.ToLower(e.Type()))
	case e.Is(shape.Cast):
		return isFractional(p, e.Name)
	case e.Does(facts.Averages), e.Is(shape.Call, "total", "julianday", "date_part", "sqrt", "power", "age"):
		return true
	case e.Is(shape.Call, "sum", "min", "max", "abs", "round", "coalesce", "nullif", "lag", "lead"), e.Is(shape.Operator, "+", "-", "*", "/", "sign"):
		return slices.ContainsFunc(e.Args, func(arg *shape.Expr) bool { return hasFraction(p, arg) })
	default:
		return false
	}
}

func isFractional(p *doubt.Pass, declared string) bool {
	has := func(word string) bool { return strings.Contains(declared, word) }
	if p.Driver.TypesByValue { // where a DECIMAL holds 3.00 as the integer 3
		return has("real") || has("floa") || has("doub")
	}
	return has("interval") || declared != "" && !has("int") && !has("date")
}

// isRoundedOnPurpose holds of floor(a / b), of buckets such as year / 10 * 10 or GROUP BY age / 10, and of the middle row that a median picks.
func isRoundedOnPurpose(b *shape.Block, division *shape.Expr) bool {
	divisor := division.Args[1]
	takesItWhole := func(e *shape.Expr) bool {
		if !slices.Contains(e.Args, division) {
			return false
		}
		if e.Is(shape.Operator, "*") {
			return divisor.Is(shape.Number) && e.Args[1].Same(divisor)
		}
		return e.Is(shape.Call, "floor", "trunc") || e.Is(shape.Cast, "int", "integer", "bigint") || e.Is(shape.Operator, "%", "in", "=")
	}
	isKey := slices.ContainsFunc(b.Keys, func(key *shape.Expr) bool { return key.Has(division.Same) })
	return b.Find(takesItWhole) != nil || isKey && divisor.Is(shape.Number)
}
