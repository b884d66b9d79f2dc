package rules

import (
	"math"
	"regexp"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:  fault.NotFromData,
		Doc:   "a number is written in the code, and does not depend on the data",
		Topic: "numbers in the code",
		Order: 10,
		Check: notFromData,
	})
}

func notFromData(p *doubt.Pass) rule.Verdict {
	if p.Rows.Len() == 0 {
		return rule.Clear
	}
	return rule.Each(p.Query.Blocks, func(b *shape.Block) rule.Verdict { return rule.All(quotedWords(p, b), writtenFigures(b)) })
}

// quotedWords finds SELECT "Revenue", where there is no such column.
func quotedWords(p *doubt.Pass, b *shape.Block) rule.Verdict {
	return rule.Each(b.Outputs, func(o shape.Output) rule.Verdict {
		if !o.Expr.Is(shape.Text) || !o.Expr.LooksLikeName || o.Name != "" {
			return rule.Clear
		}
		return rule.Found(rule.Finding{
			At:      o.Expr.Span,
			Message: rule.Say("%s is read as a text, and not as a column, so each row has that word", o.Expr),
			Hint:    p.ColumnsHint(b, o.Expr.Name),
		})
	})
}

func writtenFigures(b *shape.Block) rule.Verdict {
	outputs := lists.Map(b.Outputs, func(o shape.Output) *shape.Expr { return o.Expr })
	constants := lists.Filter(outputs, isConstant)
	besideData := len(constants) < len(outputs)
	figures := lists.Filter(constants, func(e *shape.Expr) bool {
		if besideData && isAlsoUsedOnData(b, e) {
			return false
		}
		return slices.ContainsFunc(literalsOf(e), func(literal *shape.Expr) bool { return isFigure(literal, besideData) })
	})
	if figures == nil {
		return rule.Clear
	}
	message := rule.Say("%s is written in the query, and does not depend on the data", figures[0])
	if len(figures) > 1 {
		message = rule.Say("%s; so are %s more of its columns", message, rule.Count(len(figures)-1))
	}
	hint := rule.Say("Compute it from the tables. A figure of your own, such as a target, is written {{given:…}} in a report.")
	places := lists.Map(figures, func(e *shape.Expr) shape.Span { return e.Span })
	return rule.Found(rule.Finding{At: places[0], Also: places[1:], Message: message, Hint: hint})
}

// isAlsoUsedOnData holds of the bound of a band, or the level of a quantile. Such a constant only labels its row.
func isAlsoUsedOnData(b *shape.Block, constant *shape.Expr) bool {
	return len(b.Find(func(e *shape.Expr) bool { return e.Kind == constant.Kind && e.Same(constant) })) > 1
}

// isConstant reports whether an expression has one value, whatever the tables hold.
func isConstant(e *shape.Expr) bool {
	e = e.Meant()
	switch {
	case e.Is(shape.Number), e.Is(shape.Text), e.Is(shape.Null):
		return true
	case e.Is(shape.Column), e.Is(shape.Subquery):
		return len(e.Givers()) == 1 && isConstant(e.Givers()[0])
	case e.Is(shape.Operator, "*") && slices.ContainsFunc(e.Args, shape.Of(shape.Number, "0")):
		return true
	case e.Is(shape.Operator, "+", "-", "*", "/", "sign", "||"), e.Is(shape.Cast), e.Is(shape.Call, "round", "abs", "min", "max", "avg", "coalesce"):
		return lists.Every(e.Args, isConstant)
	default:
		return false
	}
}

// literalsOf returns the numbers and texts that a constant is made of.
func literalsOf(e *shape.Expr) (literals []*shape.Expr) {
	for _, part := range e.Find(isConstant) {
		if part.Literal() == part {
			literals = append(literals, part)
		}
		for _, given := range part.Givers() {
			literals = append(literals, literalsOf(given)...)
		}
	}
	return literals
}

var figureInText = regexp.MustCompile(`\d ?%|[$€£¥] ?\d|\d[.,]\d`)

// Beside real data, a whole number up to largestRank is a rank or a class, and one between these years is a year.
const largestRank, firstYear, lastYear = 100, 1900, 2100

// isFigure reports whether a literal could pass for a finding.
func isFigure(literal *shape.Expr, besideData bool) bool {
	n, err := asNumber(withoutSigns(literal.Name))
	switch {
	case err != nil:
		return !besideData && figureInText.MatchString(literal.Name)
	case n == 0, n == 1:
		return false
	case !besideData, n != math.Trunc(n):
		return true
	default:
		isYear := n >= firstYear && n <= lastYear
		return literal.Is(shape.Number) && n > largestRank && !isYear
	}
}
