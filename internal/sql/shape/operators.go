package shape

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// How tightly the operators bind.
const (
	orLevel = iota + 1
	andLevel
	notLevel
	comparisonLevel
	otherLevel
	sumLevel
	productLevel
	signLevel
	postfixLevel
)

var levels = map[string]int{
	"or": orLevel, "xor": orLevel, "and": andLevel,
	"=": comparisonLevel, "<>": comparisonLevel, "<": comparisonLevel, "<=": comparisonLevel, ">": comparisonLevel, ">=": comparisonLevel,
	"is": comparisonLevel, "isnull": comparisonLevel, "notnull": comparisonLevel, "in": comparisonLevel, "between": comparisonLevel,
	"like": comparisonLevel, "ilike": comparisonLevel, "glob": comparisonLevel, "regexp": comparisonLevel, "rlike": comparisonLevel,
	"similar": comparisonLevel, "escape": otherLevel,
	"+": sumLevel, "-": sumLevel, "*": productLevel, "/": productLevel, "%": productLevel, "//": productLevel, "div": productLevel, "mod": productLevel,
	"::": postfixLevel, "[": postfixLevel, ".": postfixLevel, "collate": postfixLevel, "at": postfixLevel,
}

// cursor reads an expression from left to right.
type cursor struct {
	*parser
	block   *Block
	at, end int
}

// expr reads a whole range as one expression.
func (p *parser) expr(b *Block, first, end int) *Expr {
	e, next := p.leading(b, first, end)
	if next != end {
		return p.withRest(b, e, first, next, end)
	}
	return e
}

// leading reads the expression that a range starts with, and returns the token that follows it.
func (p *parser) leading(b *Block, first, end int) (*Expr, int) {
	c := &cursor{parser: p, block: b, at: first, end: end}
	e := c.binding(0)
	return e, c.at
}

func (p *parser) other(first, end int, parts ...*Expr) *Expr {
	return &Expr{Span: p.span(first, end), text: p.SQL, Args: parts}
}

// withRest returns an expression that is not understood from the token next on. It still has the calls and columns of that part.
func (p *parser) withRest(b *Block, leading *Expr, first, next, end int) *Expr {
	e := p.other(first, end, append([]*Expr{leading}, p.loose(b, next, end)...)...)
	e.Unread = true
	return e
}

// made returns an expression that runs from a token to the cursor.
func (c *cursor) made(first int, kind Kind, name string, args ...*Expr) *Expr {
	e := c.other(first, min(c.at, c.end), args...)
	e.Kind, e.Name = kind, name
	return e
}

func (c *cursor) take(words ...string) bool {
	if c.at >= c.end || !c.Is(c.at, words...) {
		return false
	}
	c.at++
	return true
}

// binding reads operands for as long as their operators bind more tightly than a level.
func (c *cursor) binding(level int) *Expr {
	first := c.at
	left := c.operand()
	for {
		name, next := c.operator()
		own, known := levels[strings.TrimPrefix(name, "not ")]
		if !known {
			own = otherLevel
		}
		if name == "" || own <= level {
			return left
		}
		c.at = next
		left = c.operation(first, left, name, own)
	}
}

// operator returns the one at the cursor, if there is one, and the token that follows it.
func (c *cursor) operator() (name string, next int) {
	switch {
	case c.at >= c.end || c.Is(c.at, ",", "(", ")", "]", "}"):
		return "", c.at
	case c.Is(c.at, "not") && levels[c.lower(c.at+1)] == comparisonLevel:
		return "not " + c.lower(c.at+1), c.at + 2
	case c.Is(c.at, "at") && !c.Is(c.at+1, "time"):
		return "", c.at
	case c.Tokens[c.at].Kind == sqltext.Word && levels[c.lower(c.at)] > 0, c.Is(c.at, "[", "."):
		return c.lower(c.at), c.at + 1
	case c.Tokens[c.at].Kind != sqltext.Symbol:
		return "", c.at
	}
	next = c.at + 1
	for next < c.end && c.Tokens[next].Start == c.Tokens[next-1].End && strings.Contains(operatorMarks, c.Word(next)) {
		next++
	}
	name = c.written(c.at, next)
	if usual, has := map[string]string{"==": "=", "!=": "<>"}[name]; has {
		name = usual
	}
	return name, next
}

func (c *cursor) operation(first int, left *Expr, name string, level int) *Expr {
	switch name {
	case "and", "or":
		operands := []*Expr{left, c.binding(level)}
		for c.take(name) {
			operands = append(operands, c.binding(level))
		}
		return c.made(first, Operator, name, flatten(name, operands)...)
	case "is":
		return c.isTest(first, left)
	case "isnull":
		return c.made(first, Operator, "is null", left)
	case "notnull":
		return c.made(first, Operator, "is not null", left)
	case "in", "not in":
		right := c.binding(level)
		return c.made(first, Operator, name, append([]*Expr{left}, right.Split(",")...)...)
	case "between", "not between":
		low := c.binding(level)
		c.take("and")
		high := c.binding(level)
		return c.made(first, Operator, name, left, low, high)
	case "::":
		typeName := c.typeName()
		return c.made(first, Cast, typeName, left)
	case "[":
		return c.made(first, Other, "", append([]*Expr{left}, c.enclosed(c.at-1)...)...)
	case ".":
		return c.member(first, left)
	case "at", "similar", "not similar":
		for c.take("time", "zone", "to") {
			continue
		}
	}
	right := c.binding(level)
	if name == "collate" {
		return c.made(first, Other, "", left)
	}
	if level == postfixLevel {
		return c.made(first, Other, "", left, right) // AT TIME ZONE
	}
	return c.made(first, Operator, name, left, right)
}

// member reads what follows a dot: a field, or in DuckDB a function whose first argument stands before it.
func (c *cursor) member(first int, owner *Expr) *Expr {
	name := c.lower(c.at)
	c.at++
	if c.at < c.end && c.Is(c.at, "(") {
		return c.call(first, name, owner)
	}
	return c.made(first, Other, "", owner)
}

func flatten(operator string, operands []*Expr) (flat []*Expr) {
	for _, operand := range operands {
		flat = append(flat, operand.Split(operator)...)
	}
	return flat
}

func (c *cursor) isTest(first int, left *Expr) *Expr {
	name := "is"
	if c.take("not") {
		name = "is not"
	}
	if c.take("null") {
		return c.made(first, Operator, name+" null", left)
	}
	if c.take("distinct") {
		c.take("from")
		name += " distinct from"
	}
	right := c.binding(comparisonLevel)
	return c.made(first, Operator, name, left, right)
}

var typeEndings = strings.Fields("precision varying with without time zone")

func (c *cursor) typeName() string {
	name := c.lower(c.at)
	c.at++
	for c.at < c.end && (c.Is(c.at, "(", "[") || slices.Contains(typeEndings, c.lower(c.at))) {
		c.at = c.after(c.at)
	}
	return name
}

// operatorMarks are the characters that join into one operator.
const operatorMarks = "<>=!~|&/:*@#"
