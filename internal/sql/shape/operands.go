package shape

import (
	"regexp"
	"strings"

	"github.com/rowseal/rowseal/internal/sql/sqltext"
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
	default:
		c.at = c.after(first)
		return c.made(first, Other, "")
	}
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
	if c.at < c.end && c.Is(c.at, "(") {
		return c.call(first, path)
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
	}
	return c.made(first, Other, "")
}

func (c *cursor) call(first int, path []string) *Expr {
	name, open := strings.ToLower(path[len(path)-1]), c.at
	c.at = c.after(open)
	if as := c.find(open+1, c.at-1, func(i int) bool { return c.Is(i, "as") }); strings.HasSuffix(name, "cast") && as < c.at-1 {
		return c.made(first, Cast, c.lower(as+1), c.expr(c.block, open+1, as))
	}
	e := &Expr{Kind: Call, Name: name, Distinct: c.Is(open+1, "distinct"), text: c.SQL}
	order := c.find(open+1, c.at-1, c.keyword("order", "separator"))
	if c.startsQuery(open + 1) {
		e.Args = []*Expr{c.bracketed(open)}
	} else {
		e.Args, e.Extras = c.loose(open+1, order), c.loose(order, c.at-1)
	}
	for c.at < c.end-1 && c.Is(c.at, "filter", "over", "within", "ignore", "respect") {
		e.Window = e.Window || c.Is(c.at, "over")
		c.at++
		c.take("group")
		if c.Is(c.at, "(") {
			e.Extras = append(e.Extras, c.loose(c.at+1, c.after(c.at)-1)...)
		}
		c.at = c.after(c.at)
	}
	e.Span = c.span(first, c.at)
	if name == "extract" && len(e.Args) > 0 { // its first word is a unit, though a column may have that name too
		e.Args[0] = &Expr{Span: e.Args[0].Span, Kind: Text, Name: c.lower(open + 1), text: c.SQL}
	}
	if name == "metric" && len(e.Args) == 1 {
		e.Means = c.metric(e.Args[0].Name)
		c.block.Metrics = append(c.block.Metrics, e)
	}
	return e
}

var fillers = strings.Fields(", distinct all from for where partition order by asc desc nulls separator both leading trailing")

// loose reads the expressions in a range, whatever words stand between them.
func (c *cursor) loose(first, end int) (found []*Expr) {
	for first < end {
		if c.Is(first, fillers...) && c.Tokens[first].Kind != sqltext.Quoted {
			first++
			continue
		}
		e, next := c.leading(c.block, first, end)
		found, first = append(found, e), max(next, first+1)
	}
	return found
}

// metric reads a metric's expression, over the source that is its table.
func (c *cursor) metric(id string) *Expr {
	name, expression := c.Metric(id)
	for _, s := range c.block.From {
		if s.Table == nil || s.Table.Name != name {
			continue
		}
		byOwnName := &Source{Name: name[strings.LastIndexByte(name, '.')+1:], Columns: s.Columns}
		p := c.Reader.parser(expression, c.names)
		e := p.expr(&Block{Query: c.block.Query, From: []*Source{byOwnName}}, 0, len(p.Tokens))
		for _, column := range e.Columns() {
			column.Source = s
		}
		return e
	}
	return nil
}
