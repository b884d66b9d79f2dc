package shape

import (
	"regexp"
	"strings"
)

func (c *cursor) operand() *Expr {
	first := c.at
	switch {
	case first >= c.end:
		return c.other(c.end-1, c.end)
	case c.take("not"):
		operand := c.binding(notLevel)
		return c.made(first, Operator, "not", operand)
	case c.take("-", "+", "~"):
		operand := c.binding(signLevel)
		return c.made(first, Operator, "sign", operand)
	case c.Grammar.Lexis.MySQL && c.take("binary"):
		operand := c.binding(signLevel)
		return c.made(first, Cast, "binary", operand)
	case c.take("null"):
		return c.made(first, Null, "")
	case c.take("*"):
		return c.made(first, Star, "")
	case c.take("case"):
		return c.cases(first)
	case c.Is(first, "interval") && !c.Is(first+1, ",", ")", ".") && first+1 < c.end:
		return c.interval(first)
	case c.Is(first, "("):
		return c.bracketed(first)
	case c.Is(first, "exists") && c.Is(first+1, "("):
		e := c.bracketed(first + 1)
		e.Span, e.Name = c.span(first, c.at), "exists"
		return e
	case isDigit(c.Word(first)[0]) || c.Is(first, "."):
		return c.number(first)
	case c.Word(first)[0] == '\'':
		c.at++
		return c.made(first, Text, c.Name(first))
	case c.isName(first):
		return c.named(first)
	case c.Is(first, "[", "{"):
		return c.made(first, Other, "", c.enclosed(first)...)
	default:
		c.at++
		return c.unread(first)
	}
}

func (c *cursor) unread(first int) *Expr {
	e := c.made(first, Other, "")
	e.Unread = true
	return e
}

// enclosed reads what is within a pair of brackets, and moves past them.
func (c *cursor) enclosed(open int) []*Expr {
	c.at = c.after(open)
	return c.loose(c.block, open+1, c.at-1)
}

var numberPattern = regexp.MustCompile(`^[\d_]*\.?\d*([eE][-+]?\d+)?`)

func (c *cursor) number(first int) *Expr {
	start := c.Tokens[first].Start
	written := numberPattern.FindString(c.SQL[start:])
	c.at++
	for c.at < c.end && c.Tokens[c.at].Start < start+len(written) {
		c.at++
	}
	return c.made(first, Number, c.written(first, c.at))
}

var units = regexp.MustCompile(`^((micro|milli)?second|minute|hour|day|week|month|quarter|year)s?(_\w+)?$|^to$`)

func (c *cursor) interval(first int) *Expr {
	c.at++
	amount := c.binding(signLevel)
	for c.at < c.end && units.MatchString(c.lower(c.at)) {
		c.at++
	}
	return c.made(first, Cast, "interval", amount)
}

func (c *cursor) bracketed(open int) *Expr {
	c.at = c.after(open)
	if c.startsQuery(open + 1) {
		e := c.made(open, Subquery, "")
		e.Query = c.query(open+1, c.at-1, c.block, c.block.Query.visible)
		return e
	}
	var items []*Expr
	for _, item := range c.list(open+1, c.at-1) {
		items = append(items, c.expr(c.block, item[0], item[1]))
	}
	if len(items) == 1 {
		items[0].Bracketed = true
		return items[0]
	}
	return c.made(open, Operator, ",", items...)
}

func (c *cursor) cases(first int) *Expr {
	var subject *Expr
	if !c.Is(c.at, "when") {
		subject = c.binding(0)
	}
	var parts []*Expr
	for c.take("when") {
		condition := c.binding(0)
		if subject != nil {
			condition = &Expr{Span: condition.Span, Kind: Operator, Name: "=", Args: []*Expr{subject, condition}}
		}
		c.take("then")
		parts = append(parts, condition, c.binding(0))
	}
	if c.take("else") {
		parts = append(parts, c.binding(0))
	}
	c.take("end")
	return c.made(first, Case, "", parts...)
}

// named reads a column, an alias, a call, or a literal with its type before it.
func (c *cursor) named(first int) *Expr {
	path := c.Dotted(first)
	c.at = min(first+2*len(path)-1, c.end)
	isCall := c.at < c.end && c.Is(c.at, "(")
	if owner := c.ownerIn(first, path, isCall); owner != nil {
		return owner
	}
	if isCall {
		return c.call(first, strings.ToLower(path[len(path)-1]), nil)
	}
	if c.at < c.end && c.Word(c.at)[0] == '\'' && c.Is(first, "date", "timestamp", "timestamptz", "time", "decimal") {
		value := c.operand()
		return c.made(first, Cast, c.lower(first), value)
	}
	isDoubleQuoted := len(path) == 1 && c.Word(first)[0] == '"'
	if found := c.block.resolve(path); found != nil && (!isDoubleQuoted || !c.Grammar.Lexis.MySQL) {
		found.Span, found.text = c.span(first, c.at), c.SQL
		return found
	}
	if isDoubleQuoted && (c.Grammar.Lexis.MySQL || c.block.knowsAllColumns() && c.Grammar.Lexis.Brackets) {
		e := c.made(first, Text, path[0])
		e.LooksLikeName = true
		return e
	}
	if c.at < c.end && c.Word(c.at)[0] == '\'' { // as in N'text' and uuid '…'
		c.at++
		return c.made(first, Other, "")
	}
	if c.at < c.end && c.Is(first, "array") && c.Is(c.at, "[") {
		return c.made(first, Other, "", c.enclosed(c.at)...)
	}
	if c.Is(first, valueWords...) || units.MatchString(c.lower(first)) {
		return c.made(first, Other, "")
	}
	return c.unread(first)
}

// valueWords stand for a value, and are no columns.
var valueWords = strings.Fields("true false unknown all current_date current_time current_timestamp localtime localtimestamp current_user")

// ownerIn returns the column that starts a dotted name, as in o.total.sum() and address.city, and stops the cursor at the dot after it.
func (c *cursor) ownerIn(first int, path []string, isCall bool) *Expr {
	if len(path) == 1 || !c.isDuckDB() || !isCall && c.block.resolve(path) != nil {
		return nil
	}
	for n := min(len(path)-1, 2); n > 0; n-- {
		if column := c.block.resolve(path[:n]); column != nil {
			c.at = first + 2*n - 1
			column.Span, column.text = c.span(first, c.at), c.SQL
			return column
		}
	}
	return nil
}
