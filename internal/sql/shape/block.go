package shape

import (
	"slices"
	"strconv"
	"strings"
)

func (p *parser) startsClause(i int) bool {
	switch {
	case p.Keyword(i, "from"):
		return !p.Is(i-1, "distinct") || !p.Is(i-2, "is", "not")
	case p.Keyword(i, "group"):
		return p.Is(i+1, "by")
	case p.Keyword(i, "window"):
		return p.Is(i+2, "as")
	default:
		return p.Keyword(i, "select", "where", "having", "qualify")
	}
}

func (p *parser) block(q *Query, first, end int, outer *Block) *Block {
	b := &Block{Query: q, outer: outer, text: p.SQL}
	clauses := map[string][2]int{}
	for at := first; at < end && p.startsClause(at); {
		next := p.find(at+1, end, p.startsClause)
		clauses[p.lower(at)], at = [2]int{at + 1, next}, next
	}
	_, b.Odd = clauses["window"]
	if p.Is(first, "values") {
		p.values(b, first+1, end)
	}
	if from, has := clauses["from"]; has {
		b.from = p.span(from[0], from[1])
		p.from(b, from[0], from[1], "inner")
	}
	if items, has := clauses["select"]; has {
		p.items(b, items[0], items[1])
	} else {
		b.star("")
	}
	condition := func(word string) *Expr {
		if clause, has := clauses[word]; has {
			return p.expr(b, clause[0], clause[1])
		}
		return nil
	}
	b.Where, b.Having, b.Qualify = condition("where"), condition("having"), condition("qualify")
	b.Grouped = slices.ContainsFunc(b.Items(), func(e *Expr) bool { return e.Has((*Expr).IsAggregate) })
	if keys, has := clauses["group"]; has {
		p.groupBy(b, keys[0]+1, keys[1])
	}
	*p.blocks = append(*p.blocks, b)
	return b
}

// values takes the first row of VALUES for them all.
func (p *parser) values(b *Block, first, end int) {
	open := p.find(first, end, func(i int) bool { return p.Is(i, "(") })
	b.Odd = true
	for _, item := range p.list(open+1, min(p.after(open)-1, end)) {
		b.Outputs = append(b.Outputs, Output{Expr: p.expr(b, item[0], item[1])})
	}
}

func (p *parser) items(b *Block, first, end int) {
	b.Distinct = p.Is(first, "distinct", "distinctrow")
	if b.Distinct || p.Is(first, "all") {
		first++
	}
	if p.Is(first, "on") {
		first, b.Odd = p.after(first+1), true
	}
	for _, item := range p.list(first, end) {
		first, end := item[0], item[1]
		switch {
		case p.Is(first, "*"):
			b.star("")
			b.Odd = b.Odd || end > first+1 // EXCLUDE or REPLACE
		case p.Is(end-1, "*") && p.Is(end-2, "."):
			b.star(p.Name(end - 3))
		default:
			b.Outputs = append(b.Outputs, p.item(b, first, end))
		}
	}
}

func (p *parser) item(b *Block, first, end int) Output {
	e, next := p.leading(b, first, end)
	switch {
	case p.Is(end-2, "as") && end-2 > first:
		if next != end-2 {
			e = p.other(first, end-2, e)
		}
		return Output{p.Name(end - 1), p.Word(end - 1), e}
	case next == end-1 && p.isName(next):
		return Output{p.Name(next), p.Word(next), e}
	case next != end:
		return Output{Expr: p.other(first, end, e)}
	case e.Kind == Column:
		return Output{e.Name, e.output.Written, e}
	default:
		return Output{Expr: e}
	}
}

// star adds the columns of one source, or for no name those of all.
func (b *Block) star(source string) {
	for _, s := range b.From {
		if source != "" && !strings.EqualFold(source, s.Name) {
			continue
		}
		for _, column := range s.Columns {
			e := &Expr{Kind: Column, Name: column.Name, Source: s, output: column}
			isMerged := slices.ContainsFunc(s.On, func(on *Expr) bool { return on.text == "" && on.Args[1].Same(e) })
			if source != "" || !isMerged {
				b.Outputs = append(b.Outputs, Output{column.Name, column.Written, e})
			}
		}
	}
}

func (p *parser) groupBy(b *Block, first, end int) {
	b.Grouped = true
	if p.Is(first, "all") && end == first+1 {
		for _, output := range b.Outputs {
			if !output.Expr.Has((*Expr).IsAggregate) && output.Expr.Has(Of(Column)) {
				b.Keys = append(b.Keys, output.Expr)
			}
		}
		return
	}
	b.Odd = b.Odd || p.find(first, end, p.keyword("rollup", "cube", "grouping")) < end
	for _, item := range p.list(first, end) {
		b.Keys = append(b.Keys, p.itemOrExpr(b, item[0], item[1], false))
	}
}

// itemOrExpr reads a key of GROUP BY or ORDER BY, which may be an item's number or name.
func (p *parser) itemOrExpr(b *Block, first, end int, aliasFirst bool) *Expr {
	if end != first+1 {
		return p.expr(b, first, end)
	}
	if n, err := strconv.Atoi(p.Word(first)); err == nil && n >= 1 && n <= len(b.Outputs) && b.Outputs[n-1].Expr != nil {
		return b.Outputs[n-1].Expr
	}
	if item := b.alias(p.Name(first)); item != nil && aliasFirst {
		return item
	}
	return p.expr(b, first, end).Meant()
}

func (b *Block) alias(name string) *Expr {
	for _, output := range b.Outputs {
		if output.Name != "" && strings.EqualFold(output.Name, name) {
			return output.Expr
		}
	}
	return nil
}

// resolve finds what a dotted name means, or returns nil.
func (b *Block) resolve(path []string) *Expr {
	name := path[len(path)-1]
	for scope := b; scope != nil; scope = scope.outer {
		for _, s := range scope.From {
			if len(path) > 1 && !strings.EqualFold(path[len(path)-2], s.Name) {
				continue
			}
			if column := s.Column(name); column != nil {
				b.dependOn(scope)
				return column
			}
		}
		if item := scope.alias(name); item != nil && len(path) == 1 && scope == b {
			return &Expr{Means: item}
		}
	}
	return nil
}

func (b *Block) dependOn(outer *Block) {
	for ; b != outer; b = b.outer {
		b.Correlated = true
	}
}

// knowsAllColumns reports whether a name that [Block.resolve] does not find is surely no column.
func (b *Block) knowsAllColumns() bool {
	for ; b != nil; b = b.outer {
		for _, s := range b.From {
			if s.Columns == nil || slices.ContainsFunc(s.Columns, func(c Output) bool { return c.Name == "" }) {
				return false
			}
		}
	}
	return true
}
