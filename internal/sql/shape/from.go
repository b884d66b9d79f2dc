package shape

import (
	"slices"
	"strings"
)

var joinWords = strings.Fields("join straight_join inner cross natural left right full outer semi anti asof positional")

func (p *parser) startsJoin(i int) bool {
	return p.Is(i, ",") || p.Keyword(i, joinWords...) && (!p.Is(i+1, "(") || p.Is(i, "join", "straight_join"))
}

// from reads sources and their joins. The first of them has the given kind of join.
func (p *parser) from(b *Block, first, end int, join string) {
	natural := false
	for first < end {
		next := p.find(first, end, p.startsJoin)
		condition := p.find(first, next, p.keyword("on", "using"))
		p.source(b, first, condition, join)
		if len(b.From) > 0 {
			p.joinCondition(b, condition, next, natural)
		}
		join, natural = "inner", false
		first = next
		for ; first < end && p.startsJoin(first); first++ {
			natural = natural || p.Is(first, "natural")
			if p.Is(first, "semi", "anti", "asof", "positional") {
				b.Unsupported = strings.ToUpper(p.Word(first)) + " JOIN"
			}
			if p.Is(first, "left", "right", "full") {
				join = p.lower(first)
			}
		}
	}
}

func (p *parser) joinCondition(b *Block, first, end int, natural bool) {
	s, earlier := b.From[len(b.From)-1], &Block{From: b.From[:len(b.From)-1]}
	var shared []Output
	switch {
	case natural:
		shared = s.Columns
	case first == end:
	case p.Is(first, "on"):
		s.On = append(s.On, p.expr(b, first+1, end).Split("and")...)
	default:
		shared = p.nameList(first + 1)
	}
	for _, column := range shared {
		if left, right := earlier.resolve([]string{column.Name}), s.Column(column.Name); left != nil && right != nil {
			s.On = append(s.On, &Expr{Span: p.span(first, end), Kind: Operator, Name: "=", Args: []*Expr{left, right}})
		}
	}
}

func (p *parser) source(b *Block, first, end int, join string) {
	s := &Source{Span: p.span(first, end), SQL: p.written(first, end), Block: b, Join: join}
	if p.Is(first, "lateral", "only") {
		first++
	}
	prefix := -1
	if p.namesNext(first) {
		prefix, first = first, first+2
	}
	next := p.after(first)
	switch {
	case p.Is(first, "(") && p.startsQuery(first+1):
		s.Query = p.query(first+1, next-1, b, b.Query.visible)
		s.Columns, s.IsSubquery = s.Query.outputs(), true
	case p.Is(first, "("):
		if join != "inner" || next < end || prefix >= 0 {
			b.Unsupported = "joins in brackets"
		}
		p.from(b, first+1, next-1, join)
		return
	default:
		path := p.Dotted(first)
		next = first + max(2*len(path)-1, 1)
		s.Name, s.Qualifier, s.nameSpan = p.Name(next-1), p.Word(next-1), p.span(first, next)
		if p.Is(next, "(") {
			next = p.after(next)
			s.Call = p.expr(b, first, next)
		} else if path != nil {
			p.lookUp(s, path)
		}
	}
	if rest := p.alias(s, next, end); rest < end {
		b.Unsupported, s.Columns = strings.ToUpper(p.Word(rest)), nil // PIVOT, TABLESAMPLE, or a hint
	}
	if prefix >= 0 {
		s.Name, s.Qualifier = p.Name(prefix), p.Word(prefix)
	}
	b.From = append(b.From, s)
}

// alias reads any name that a source is given, and returns the token that follows.
func (p *parser) alias(s *Source, at, end int) int {
	if p.Is(at, "with") && p.Is(at+1, "ordinality") {
		at += 2
	}
	if p.Is(at, "as") {
		at++
	}
	if at >= end || p.Is(at, "pivot", "unpivot", "tablesample") {
		return at
	}
	s.Name, s.Qualifier = p.Name(at), p.Word(at)
	if !p.Is(at+1, "(") {
		return at + 1
	}
	s.rename(p.nameList(at + 1))
	s.Table = nil // whose columns have other names
	return p.after(at + 1)
}

func (s *Source) rename(columns []Output) {
	s.renames = s.renames || columns != nil
	for i, column := range columns {
		if i < len(s.Columns) {
			s.Columns[i].Name, s.Columns[i].Written = column.Name, column.Written
		} else {
			s.Columns = append(s.Columns, column)
		}
	}
}

// lookUp finds the CTE or the table that a source names.
func (p *parser) lookUp(s *Source, path []string) {
	for _, c := range slices.Backward(s.Block.Query.visible) {
		if len(path) == 1 && strings.EqualFold(c.name, path[0]) {
			if c.query != nil {
				s.Query, s.Columns = c.query, c.query.outputs()
			}
			s.cte = c
			s.rename(c.columns)
			return
		}
	}
	s.Path = path
	if p.Table != nil {
		s.Table = p.Table(path)
	}
	if s.Table == nil {
		return
	}
	if len(path) == 1 {
		p.names.tables = append(p.names.tables, strings.ToLower(s.Name))
	}
	for _, column := range s.Table.Columns {
		s.Columns = append(s.Columns, Output{Name: column.Name, Written: p.Grammar.Quote(column.Name)})
	}
	if s.Table.Definition != "" {
		p.lookIntoDefinition(s)
	}
}

func (p *parser) lookIntoDefinition(s *Source) {
	definition := p.parser(p.Unshadowed(s.Table.Definition), p.names)
	whole := definition.Statements()[0]
	q := definition.query(whole[0], whole[1], nil, nil)
	if outputs := q.outputs(); len(outputs) == len(s.Columns) {
		s.Query = q
		for i, output := range outputs {
			s.Columns[i].Expr = output.Expr
		}
	}
}
