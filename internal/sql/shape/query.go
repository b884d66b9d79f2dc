package shape

import (
	"slices"
	"strconv"
)

// cte is an item of WITH.
type cte struct {
	name, sql string
	nameSpan  Span
	recursive bool
	// columns are the tokens of its own list of names. query is nil while it is being read.
	columns []Output
	query   *Query
}

func (p *parser) query(first, end int, outer *Block, visible []*cte) *Query {
	for p.Is(first, "(") && p.after(first) == end {
		first, end = first+1, end-1
	}
	q := &Query{SQL: p.written(first, end), visible: slices.Clip(visible), span: p.span(first, end), text: p.SQL}
	if p.Is(first, "with") {
		first = p.with(q, first+1, end, outer)
	}
	ending := p.find(first+1, end, p.startsEnding)
	if p.Is(first, "(") {
		ending = p.find(first, end, p.startsEnding)
	}
	for first < ending {
		operator := p.find(first, ending, p.keyword("union", "intersect", "except"))
		q.Blocks = append(q.Blocks, p.branch(q, first, operator, outer))
		first = operator + 1
		if operator < ending {
			q.Operators, q.Merges = append(q.Operators, p.lower(operator)), q.Merges || !p.Is(first, "all")
		}
		for p.Is(first, "all", "distinct", "by", "name") {
			first++
		}
	}
	p.ending(q, ending, end)
	return q
}

// branch reads one operand of a set operation. One in brackets may have an order and a limit of its own, and is then not looked into from outside.
func (p *parser) branch(q *Query, first, end int, outer *Block) *Block {
	if !p.Is(first, "(") {
		return p.block(q, first, end, outer)
	}
	closer := p.after(first) - 1
	hasMore := func(i int) bool { return p.startsEnding(i) || p.Keyword(i, "union", "intersect", "except") }
	if p.Is(first+1, "select") && closer+1 == end && p.find(first+2, closer, hasMore) == closer {
		return p.block(q, first+1, closer, outer)
	}
	inner := p.query(first+1, closer, outer, q.visible)
	b := &Block{Query: q, Unsupported: "a SELECT in brackets", bracketed: inner}
	for _, output := range inner.outputs() {
		b.Outputs = append(b.Outputs, Output{Name: output.Name, Written: output.Written})
	}
	return b
}

// with reads the CTEs, and returns the token that follows them.
func (p *parser) with(q *Query, first, end int, outer *Block) int {
	recursive := p.Is(first, "recursive")
	if recursive {
		first++
	}
	for first < end {
		as := p.find(first, end, func(i int) bool { return p.Is(i, "as") })
		open := p.find(as, end, func(i int) bool { return p.Is(i, "(") })
		next := min(p.after(open), end)
		c := &cte{name: p.lower(first), sql: p.written(first, next), recursive: recursive, columns: p.nameList(first + 1)}
		c.nameSpan = p.span(first, first+1)
		visible := q.visible
		if recursive {
			visible = append(slices.Clip(visible), c)
		}
		c.query = p.query(open+1, next-1, outer, visible)
		p.names.ctes = append(p.names.ctes, c.name)
		q.visible, q.own = append(slices.Clip(q.visible), c), q.own+1
		if !p.Is(next, ",") {
			return next
		}
		first = next + 1
	}
	return end
}

// nameList reads (a, b), if that is at a token.
func (p *parser) nameList(open int) (columns []Output) {
	if !p.Is(open, "(") {
		return nil
	}
	for _, item := range p.list(open+1, p.after(open)-1) {
		columns = append(columns, Output{Name: p.Name(item[0]), Written: p.Word(item[0])})
	}
	return columns
}

func (p *parser) startsEnding(i int) bool {
	return p.Keyword(i, "order") && p.Is(i+1, "by") || p.Keyword(i, "fetch") && p.Is(i+1, "first", "next") ||
		p.Keyword(i, "limit", "offset") && !p.Is(i-1, ",", "select") && !p.Is(i+1, ",", "from", ")", "=", "<", ">")
}

// ending reads ORDER BY and the limit.
func (p *parser) ending(q *Query, first, end int) {
	limit := first
	if p.Is(first, "order") && first < end {
		limit = p.find(first+2, end, p.startsEnding)
		for _, item := range p.list(first+2, limit) {
			q.Order = append(q.Order, p.order(q, item[0], item[1]))
		}
	}
	switch {
	case limit >= end:
	case p.Is(limit, "limit") && end == limit+2:
		q.Limit = plainLimit(p.Word(limit + 1))
	case p.Is(limit, "fetch") && p.Is(end-1, "only"):
		q.Limit = plainLimit(p.Word(limit + 2))
	default:
		q.Limit = -1
	}
	for i := limit; i < end && len(q.Blocks) > 0; i++ {
		if p.Keyword(i, "select") {
			q.Blocks[0].Unsupported = "a subquery in LIMIT"
		}
	}
	q.WantsNoRows = p.Is(limit, "limit") && p.Is(limit+1, "0")
	if len(q.Blocks) == 1 && slices.ContainsFunc(q.Order, func(o Order) bool { return o.Has((*Expr).IsAggregate) }) {
		q.Blocks[0].Grouped = true
	}
}

func plainLimit(word string) int {
	if n, err := strconv.Atoi(word); err == nil && n > 0 {
		return n
	}
	return -1
}

func (p *parser) order(q *Query, first, end int) (order Order) {
	if p.Is(end-2, "nulls") {
		order.Nulls, end = p.lower(end-1), end-2
	}
	if p.Is(end-1, "asc", "desc") {
		order.Descending, end = p.Is(end-1, "desc"), end-1
	}
	if len(q.Blocks) != 1 {
		order.Expr = p.other(first, end)
		return order
	}
	order.Expr = p.itemOrExpr(q.Blocks[0], first, end, true)
	return order
}

// outputs returns the columns that a query gives.
func (q *Query) outputs() []Output {
	if len(q.Blocks) == 0 {
		return nil
	}
	outputs := slices.Clone(q.Blocks[0].Outputs)
	for i := 0; len(q.Blocks) > 1 && i < len(outputs); i++ {
		outputs[i].Expr = nil
	}
	return outputs
}

// Correlated reports whether any of its blocks is.
func (q *Query) Correlated() bool {
	return slices.ContainsFunc(q.Blocks, func(b *Block) bool { return b.Correlated })
}

// Given returns what each of its blocks has for the column at a place.
func (q *Query) Given(place int) (given []*Expr) {
	for _, b := range q.Blocks {
		if place < len(b.Outputs) && b.Outputs[place].Expr != nil {
			given = append(given, b.Outputs[place].Expr)
		}
	}
	return given
}
