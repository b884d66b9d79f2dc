package shape

import (
	"strings"

	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// call reads one whose opening bracket is at the cursor. receiver is the argument that stood before its name, or nil.
func (c *cursor) call(first int, name string, receiver *Expr) *Expr {
	open := c.at
	c.at = c.after(open)
	closer := c.at - 1
	if as := c.find(open+1, closer, func(i int) bool { return c.Is(i, "as") }); strings.HasSuffix(name, "cast") && as < closer {
		return c.made(first, Cast, c.lower(as+1), c.expr(c.block, open+1, as))
	}
	if name == "columns" && c.isDuckDB() && c.chosen != nil {
		column := *c.chosen
		column.Span, column.text = c.span(first, c.at), c.SQL
		return &column
	}
	e := &Expr{Kind: Call, Name: name, Distinct: c.Is(open+1, "distinct"), text: c.SQL, functions: c.Grammar.Functions}
	if receiver != nil {
		e.Args = []*Expr{receiver}
	}
	if c.startsQuery(open + 1) {
		e.Args = append(e.Args, c.bracketed(open))
	} else {
		order := c.find(open+1, closer, c.keyword("order", "separator"))
		e.Args, e.Extras = append(e.Args, c.loose(c.block, open+1, order)...), c.loose(c.block, order, closer)
	}
	c.clausesAfter(e)
	e.Span = c.span(first, c.at)
	switch {
	case name == "columns":
		e.Unread = true
	case name == "extract" && len(e.Args) > 0: // its first word is a unit, though a column may have that name too
		e.Args[0] = &Expr{Span: e.Args[0].Span, Kind: Text, Name: c.lower(open + 1), text: c.SQL}
	case name == "metric" && len(e.Args) == 1:
		e.Means = c.metric(e.Args[0].Name)
		c.block.Metrics = append(c.block.Metrics, e)
	}
	return e
}

// clausesAfter reads a call's FILTER, WITHIN GROUP and OVER.
func (c *cursor) clausesAfter(e *Expr) {
	for c.at < c.end-1 && c.Is(c.at, "filter", "over", "within", "ignore", "respect") {
		clause := c.lower(c.at)
		e.Window = e.Window || clause == "over"
		c.at++
		c.take("group")
		if !c.Is(c.at, "(") {
			c.at++
			continue
		}
		parts := c.enclosed(c.at)
		e.Extras = append(e.Extras, parts...)
		switch {
		case clause == "within":
			e.within = parts
		case clause == "filter" && len(parts) == 1:
			e.Filter = parts[0]
		}
	}
}

// fillers are the words between the expressions of a call, a window or a list.
var fillers = strings.Fields(", : distinct all from for where partition order by asc desc nulls separator both leading trailing lambda")

// frameWords are those of a window's frame and order, unless a column has the name.
var frameWords = strings.Fields("rows range groups between unbounded preceding following and current row first last")

// loose reads the expressions in a range, whatever words stand between them.
func (p *parser) loose(b *Block, first, end int) (found []*Expr) {
	for first < end {
		if p.isFiller(b, first) {
			first++
			continue
		}
		e, next := p.leading(b, first, end)
		found, first = append(found, e), max(next, first+1)
	}
	return found
}

func (p *parser) isFiller(b *Block, i int) bool {
	if p.Is(i, frameWords...) && !p.Is(i+1, "(", ".") {
		return b.resolve([]string{p.Word(i)}) == nil
	}
	return p.namesNext(i) || p.Is(i, fillers...) && p.Tokens[i].Kind != sqltext.Quoted
}

// metric reads a metric's expression, over the source that is its table.
func (c *cursor) metric(id string) *Expr {
	if c.Metric == nil {
		return nil
	}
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
