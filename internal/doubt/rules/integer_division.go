package rules

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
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
	own := p.EachExpr(b, b.Find(shape.Of(shape.Operator, "/")), func(e *shape.Expr) rule.Verdict { return integerDivision(p, b, e) })
	return rule.All(own, p.EachDefinition(b, dividesTotals))
}

// dividesTotals doubts a view's ratio of whole totals. Its other divisions may well be meant to round.
func dividesTotals(d doubt.Definition) rule.Verdict {
	isRatio := func(e *shape.Expr) bool {
		return e.Is(shape.Operator, "/") && e.Args[1].Has((*shape.Expr).IsMeasure) && isInteger(e) && !isRoundedOnPurpose(d.Block, e)
	}
	if !d.Has(isRatio) {
		return rule.Clear
	}
	return d.Found(rule.Say("divides integers, which drops any fraction"))
}

func integerDivision(p *doubt.Pass, b *shape.Block, e *shape.Expr) rule.Verdict {
	shownAs := shownType(p, b, e)
	if hasFraction(p, e) || isRoundedOnPurpose(b, e) || isFractional(p, shownAs) {
		return rule.Clear
	}
	x, y := "("+e.Args[0].SQL()+")", "NULLIF("+e.Args[1].SQL()+", 0)"
	areIntegers := "(" + x + " - " + x + " + 1) / (" + y + " - " + y + " + 2) = 0" // which is 1 / 2 in their types
	search := doubt.Search{SQL: b.Query.With() + probe.CountWhere(b, e, areIntegers+" AND "+x+" / "+y+" * "+y+" <> "+x), In: b}
	if !e.Has((*shape.Expr).IsAggregate) && !e.Has(doubt.IsBeyondRow) && b.Having == nil {
		search.Sampled, search.Shows = p.Required(b), probe.Counts(1)
	}
	found := rule.Finding{At: b.Written(e).Span, Hint: rule.Say("Divide a float: write 1e0 * (%s) in the place of %[1]s.", e.Args[0])}
	switch a := p.Seek(search); {
	case a.Count(1) > 0:
		found.Probe, found.Message = a.SQL, a.Qualify(rule.Say("%s divides integers, and dropped a fraction in %s of %s", e, a.Count(1), a.Count(0).Of("row")))
	case a == nil && (shownAs != "" || isInteger(e)):
		found.Message = rule.Say("%s divides integers, which drops any fraction", e)
	default:
		return rule.Clear
	}
	return rule.Found(found)
}

// shownType is that of the result's column for an expression, in lower case, or nothing.
func shownType(p *doubt.Pass, b *shape.Block, e *shape.Expr) string {
	i := slices.IndexFunc(b.Outputs, func(o shape.Output) bool { return o.Expr == e })
	if i < 0 || !p.Shows(b) || p.Driver.TypesByValue {
		return ""
	}
	return strings.ToLower(p.Rows.Columns[i].Type)
}

// isInteger reports whether an expression surely is one, on any engine that divides them.
func isInteger(e *shape.Expr) bool {
	e = e.Meant()
	switch {
	case e.Is(shape.Number):
		return !strings.ContainsAny(e.Name, ".eE")
	case e.Is(shape.Column) && e.Type() != "":
		return slices.Contains([]string{"SMALLINT", "INTEGER"}, e.Type()) // the sum of a BIGINT may be a decimal
	case e.Is(shape.Column), e.Is(shape.Subquery):
		return len(e.Givers()) == 1 && isInteger(e.Givers()[0])
	case e.Is(shape.Call, "sum", "min", "max"), e.Is(shape.Operator, "+", "-", "*", "/"):
		return lists.Every(e.Args, isInteger)
	default:
		return e.Is(shape.Call, "count")
	}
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
