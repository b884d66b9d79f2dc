package doubt

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// constants finds a column of the result that is written in the query.
func (c *check) constants(b *shape.Block) {
	if b.Query != c.Statement.Query || c.Rows.Len() == 0 {
		return
	}
	hasData := slices.ContainsFunc(b.Outputs, func(o shape.Output) bool { return !isConstant(o.Expr) })
	var figures []*shape.Expr
	for _, output := range b.Outputs {
		e := output.Expr
		switch {
		case e.Is(shape.Text) && e.LooksLikeName && output.Name == "":
			message := fmt.Sprintf("%s is read as a text, and not as a column, so each row has that word", e)
			c.doubt(finding{fault.NotFromData, e.Span, nil, message, c.columnsHint(b, e.Name)})
		case hasData && isSetting(b, e):
		case isConstant(e) && slices.ContainsFunc(literalsOf(e), func(literal *shape.Expr) bool { return isFigure(literal, hasData) }):
			figures = append(figures, e)
		}
	}
	if figures == nil {
		return
	}
	message := fmt.Sprintf("%s is written in the query, and does not depend on the data", figures[0])
	if len(figures) > 1 {
		message += fmt.Sprintf("; so are %d more of its columns", len(figures)-1)
	}
	const hint = "Compute it from the tables. A figure of your own, such as a target, is written {{given:…}} in a report."
	c.doubt(finding{fault.NotFromData, figures[0].Span, nil, message, hint})
}

// isSetting reports whether a constant is also used on the data, as the bound of a band or a quantile is, and so only labels its row.
func isSetting(b *shape.Block, constant *shape.Expr) bool {
	return len(b.Find(func(e *shape.Expr) bool { return e.Kind == constant.Kind && e.Same(constant) })) > 1 && !slices.ContainsFunc(b.Keys, constant.Same) ||
		constant.Is(shape.Column) && b.Find(func(e *shape.Expr) bool { return e.Is(shape.Operator) && slices.ContainsFunc(e.Args, constant.Same) }) != nil
}

// isConstant reports whether an expression has one value, whatever the tables hold.
func isConstant(e *shape.Expr) bool {
	e = e.Meant()
	switch {
	case e.Is(shape.Number), e.Is(shape.Text), e.Is(shape.Null):
		return true
	case e.Is(shape.Column):
		return e.Source.Table == nil && isConstant(e.Definition())
	case e.Is(shape.Subquery, ""):
		return len(e.Query.Blocks) == 1 && isConstant(onlyOutput(e.Query.Blocks[0]))
	case e.Is(shape.Operator, "*") && slices.ContainsFunc(e.Args, shape.Of(shape.Number, "0")):
		return true
	case e.Is(shape.Operator, "+", "-", "*", "/", "sign", "||"), e.Is(shape.Cast), e.Is(shape.Call, "round", "abs", "min", "max", "avg", "coalesce"):
		return !slices.ContainsFunc(e.Args, func(arg *shape.Expr) bool { return !isConstant(arg) })
	default:
		return false
	}
}

// literalsOf returns the numbers and texts that a constant is made of.
func literalsOf(e *shape.Expr) (literals []*shape.Expr) {
	for _, part := range e.Find(func(*shape.Expr) bool { return true }) {
		switch {
		case part.Is(shape.Number), part.Is(shape.Text):
			literals = append(literals, part)
		case part.Is(shape.Column) && isConstant(part):
			literals = append(literals, literalsOf(part.Definition())...)
		case part.Is(shape.Subquery) && isConstant(part):
			literals = append(literals, literalsOf(onlyOutput(part.Query.Blocks[0]))...)
		}
	}
	return literals
}

var figureInText = regexp.MustCompile(`\d ?%|[$€£¥] ?\d|\d[.,]\d`)

// isFigure reports whether a literal could pass for a finding. Beside real data, a small integer or a year is a label.
func isFigure(literal *shape.Expr, besideData bool) bool {
	n, err := strconv.ParseFloat(strings.Trim(strings.ReplaceAll(literal.Name, ",", ""), "$%€£¥ "), 64)
	if literal.Is(shape.Text) && !besideData && figureInText.MatchString(literal.Name) {
		return true
	}
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) || n == 0 || n == 1 {
		return false
	}
	isLabel := n == math.Trunc(n) && (n <= 100 || n >= 1900 && n <= 2100 || literal.Is(shape.Text))
	return !besideData || !isLabel
}

func (c *check) columnsHint(b *shape.Block, written string) string {
	var names []string
	for _, s := range b.From {
		for _, column := range s.Columns {
			names = append(names, column.Name)
		}
	}
	if c.View.Grammar().Lexis.MySQL {
		return "Here double quotes make a text. Write a column's name bare, or in backticks."
	}
	return suggest.Question(suggest.Nearest(written, names)) + "There is no such column. These are: " + strings.Join(names[:min(len(names), 30)], ", ") + "."
}
