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
	if _, has := clauses["window"]; has {
		b.Unsupported = "a named window"
	}
	if p.find(first, end, func(i int) bool { return p.Keyword(i, "using") && p.Is(i+1, "sample") }) < end {
		b.Unsupported = "a sample"
	}
	if p.Is(first, "values") {
		p.values(b, first+1, end)
	}
	if from, has := clauses["from"]; has && !p.isDual(from[0], from[1]) {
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
	p.blocks = append(p.blocks, b)
	return b
}

// isDual recognises MySQL's FROM dual, which reads nothing.
func (p *parser) isDual(first, end int) bool {
	return p.Grammar.Lexis.MySQL && end == first+1 && p.Keyword(first, "dual")
}

// values takes the first row of VALUES for the block's outputs.
func (p *parser) values(b *Block, first, end int) {
	b.Unsupported = "VALUES"
	for n, row := range p.list(first, end) {
		open := p.find(row[0], row[1], func(i int) bool { return p.Is(i, "(") })
		for _, item := range p.list(open+1, min(p.after(open)-1, end)) {
			if e := p.expr(b, item[0], item[1]); n == 0 {
				b.Outputs = append(b.Outputs, Output{Expr: e})
			} else {
				b.laterRows = append(b.laterRows, e)
			}
		}
	}
}

func (p *parser) items(b *Block, first, end int) {
	b.Distinct = p.Is(first, "distinct", "distinctrow")
	if b.Distinct || p.Is(first, "all") {
		first++
	}
	if p.Is(first, "on") {
		first, b.Unsupported = p.after(first+1), "DISTINCT ON"
	}
	for _, item := range p.list(first, end) {
		first, end := item[0], item[1]
		star := p.find(first, end, func(i int) bool { return p.Is(i, "*") && p.Is(i-1, ".") && p.isName(i-2) })
		switch {
		case p.Is(first, "*"):
			p.star(b, "", first+1, end)
		case star < end:
			p.star(b, p.Name(star-2), star+1, end)
		default:
			b.Outputs = append(b.Outputs, p.itemForEachColumn(b, first, end)...)
		}
	}
}

// star reads * or source.*. The range has what follows it, such as EXCLUDE or REPLACE.
func (p *parser) star(b *Block, source string, first, end int) {
	b.star(source)
	if first < end {
		b.Unsupported = "* " + strings.ToUpper(p.Word(first))
	}
}

func (p *parser) item(b *Block, first, end int) Output {
	if p.namesNext(first) {
		return Output{p.Name(first), p.Word(first), p.expr(b, first+2, end)}
	}
	e, next := p.leading(b, first, end)
	switch {
	case p.Is(end-2, "as") && end-2 > first && !p.Is(end-1, ")"): // SQLite takes CAST(x AS)
		if next != end-2 {
			e = p.withRest(b, e, first, next, end-2)
		}
		return Output{p.Name(end - 1), p.Word(end - 1), e}
	case next == end-1 && p.isName(next):
		return Output{p.Name(next), p.Word(next), e}
	case next != end:
		return Output{Expr: p.withRest(b, e, first, next, end)}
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
	b.Grouped, b.keysAt = true, p.span(first, end).Start
	if p.Is(first, "all") && end == first+1 {
		for _, output := range b.Outputs {
			if !output.Expr.Has((*Expr).IsAggregate) && output.Expr.Has(Of(Column)) {
				b.Keys = append(b.Keys, output.Expr)
			}
		}
		return
	}
	if at := p.find(first, end, p.keyword("rollup", "cube", "grouping")); at < end {
		b.Unsupported = strings.Replace(strings.ToUpper(p.Word(at)), "GROUPING", "GROUPING SETS", 1)
	}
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
