// Package shape reads how an approved query is built: its blocks, their tables, and where each column
// comes from. Start with [Reader.Read]. [Statement.Outline] is the part that a record keeps.
//
// It is written once for all dialects. It never fails: it says what it could not read, in [Statement.Unread].
// So the guard does not rest on it.
package shape

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
	"github.com/rowseal/rowseal/internal/table"
)

// Span is the bytes [Start, End) of a text. The zero Span is no place.
type Span struct{ Start, End int }

// Has reports whether another span lies within this one.
func (s Span) Has(other Span) bool { return s.Start <= other.Start && other.End <= s.End }

// Statement is a whole query.
type Statement struct {
	// Query is nil for a statement that is no SELECT, such as DESCRIBE.
	*Query
	// Text has its tokens.
	Text *sqltext.Text
	// Blocks has every SELECT of the text, inner ones first.
	Blocks []*Block
	// Shadowed has, in lower case, the names of the tables that are read and that a CTE has too.
	// A block that reads one may mean something else in another place.
	Shadowed []string
}

// Unread names what the reader passed over or did not understand, each once. It is nil for a query that was read whole.
func (s *Statement) Unread() (parts []string) {
	if s.Query == nil {
		return []string{"the statement"}
	}
	for _, b := range s.Blocks {
		if b.Unsupported != "" {
			parts = lists.Union(parts, b.Unsupported)
		}
		parts = lists.Union(parts, lists.Map(b.Find(IsUnread), (*Expr).String)...)
	}
	return parts
}

// IsSorted reports whether the text has an ORDER BY anywhere, even within a window or an aggregate.
func (s *Statement) IsSorted() bool { return s.hasWords("order", "by") }

// IsSampled reports whether the text draws a sample of a table.
func (s *Statement) IsSampled() bool {
	return s.hasWords("using", "sample") || s.hasWords("tablesample")
}

// IsPivoted reports whether the text has a PIVOT. The aggregates in one are not read.
func (s *Statement) IsPivoted() bool { return s.hasWords("pivot") || s.hasWords("pivot_wider") }

// HasJoin reports whether any SELECT has two sources, or the text has a JOIN in a part that is not read.
func (s *Statement) HasJoin() bool {
	return s.hasWords("join") || slices.ContainsFunc(s.Blocks, (*Block).HasJoin)
}

// HasJoin reports whether a SELECT has two sources, or reads a subquery that has.
func (b *Block) HasJoin() bool {
	return len(b.From) > 1 || len(b.From) == 1 && b.From[0].Inner() != nil && b.From[0].Inner().HasJoin()
}

func (s *Statement) hasWords(first string, next ...string) bool {
	for i := range s.Text.Tokens {
		if s.Text.Keyword(i, first) && (next == nil || s.Text.Is(i+1, next...)) {
			return true
		}
	}
	return false
}

// Query is one SELECT, or several that are joined by UNION and its kin.
type Query struct {
	SQL    string
	Blocks []*Block
	// Operators stand between the blocks: union, intersect or except.
	Operators []string
	// Merges says that one of them lacks ALL, so that equal rows become one.
	Merges bool
	Order  []Order
	// Limit is zero for none, and -1 for one that is not a plain number or has an offset.
	Limit int
	// WantsNoRows marks LIMIT 0.
	WantsNoRows bool

	// visible are the CTEs that its blocks can name. The last own of them are in its own WITH.
	visible []*cte
	own     int
	// span is its place in text.
	span Span
	text string
}

// Order is one key of ORDER BY.
type Order struct {
	*Expr
	Descending bool
	// Nulls is first, last or empty.
	Nulls string
}

// Block is one SELECT.
type Block struct {
	Query    *Query
	Distinct bool
	// Outputs has each * written out.
	Outputs                []Output
	From                   []*Source
	Where, Having, Qualify *Expr
	// Keys are those of GROUP BY, with each number or alias replaced by its item.
	Keys []*Expr
	// Metrics are its calls of metric.
	Metrics []*Expr
	// Grouped says that it has GROUP BY or an aggregate.
	Grouped bool
	// Correlated says that it names a column of an outer block, and so cannot run alone.
	Correlated bool
	// Unsupported names a part that was not read, such as ROLLUP. A query that is built from the block would lack it.
	Unsupported string

	outer *Block
	text  string
	from  Span
	// keysAt is where the first key of GROUP BY starts. bracketed is the query of a branch that stands in brackets.
	keysAt    int
	bracketed *Query
	// laterRows are the items of VALUES after its first row.
	laterRows []*Expr
	// all has every expression, once it has been asked for.
	all []*Expr
}

// Output is a column that a block or a source gives.
type Output struct {
	// Name has no quotes, and Written is how a query must write it.
	Name, Written string
	// Expr is nil for a table's column, and where it is not known.
	Expr *Expr
}

// Source is an item of FROM.
type Source struct {
	Span
	Block *Block
	// Name is its alias or else its own name. Qualifier is that as written.
	Name, Qualifier string
	// SQL names it, with its alias.
	SQL string
	// Table is nil for a subquery or a CTE. Query is that, or the definition of a dataset or a view.
	// A table function has neither.
	Table *Table
	Query *Query
	// IsSubquery says that Query is written in this place.
	IsSubquery bool
	Columns    []Output
	// Join is inner, left, right or full. On has the equalities of USING too.
	Join string
	On   []*Expr

	// Path is the dotted name of a table, known or not. Call is a table function.
	Path []string
	Call *Expr

	// renames says that its columns have names from a list.
	renames bool
	// cte is the one that it names, with the bytes nameSpan.
	cte      *cte
	nameSpan Span
}

// Table is what a caller may know of a table or a dataset.
type Table struct {
	Name, SQLName string
	Columns       []table.Column
	Key           []string
	// References gives, for a column, the table and the column that it refers to.
	References map[string][2]string
	// Rows is -1 where it is not known.
	Rows int64
	// IsDerived marks a view or a dataset. Definition is its SQL, if the caller may know that.
	IsDerived  bool
	Definition string
	// These go by what the engine enforces. Indexed are the columns by which it can find rows without a scan.
	Indexed, NotNull []string
	Unique           [][]string
}

// Label is what a message calls the source.
func (s *Source) Label() string {
	switch {
	case s.Table != nil:
		return s.Table.Name
	case s.Name != "":
		return s.Name
	default:
		return "the subquery"
	}
}

// Column returns a reference to one of the source's columns, or nil if it has none of that name.
func (s *Source) Column(name string) *Expr {
	i := slices.IndexFunc(s.Columns, func(c Output) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(s.Columns, func(c Output) bool { return strings.EqualFold(c.Name, name) })
	}
	if i < 0 {
		return nil
	}
	return &Expr{Kind: Column, Name: s.Columns[i].Name, Source: s, output: s.Columns[i]}
}

// Inner returns the one block that gives the source's rows, or nil.
func (s *Source) Inner() *Block {
	if s.Query == nil || len(s.Query.Blocks) != 1 {
		return nil
	}
	return s.Query.Blocks[0]
}

// Plain returns the inner block if each of its joined rows is a row of the source, and it could be given more columns.
func (s *Source) Plain() *Block {
	b := s.Inner()
	if b == nil || !b.RunsAlone() || s.renames {
		return nil
	}
	if dropsRows := b.Grouped || b.Distinct || b.Qualify != nil || b.Query.Limit != 0; dropsRows {
		return nil
	}
	return b
}

// IsRequired reports whether each row of the source's block has a row of the source.
func (s *Source) IsRequired() bool {
	keepsOwnRows := func(other *Source) bool { return other.Join == "right" || other.Join == "full" }
	return s.Join == "inner" && !slices.ContainsFunc(s.Block.From, keepsOwnRows)
}

// RunsAlone reports whether a query can be built from the block's own clauses.
func (b *Block) RunsAlone() bool { return b.From != nil && !b.Correlated && b.Unsupported == "" }

// IsOneGroup reports whether the block gives one row, even from none.
func (b *Block) IsOneGroup() bool { return b.Grouped && b.Keys == nil }

// OnlyOutput returns the block's one item, or nil if it has more.
func (b *Block) OnlyOutput() *Expr {
	if len(b.Outputs) != 1 {
		return nil
	}
	return b.Outputs[0].Expr
}

// MetricOf returns the call of the metric that an expression is a part of, or nil.
func (b *Block) MetricOf(e *Expr) *Expr {
	for _, metric := range b.Metrics {
		if metric.Means.Contains(e) {
			return metric
		}
	}
	return nil
}

// Written returns what the query has for an expression: the metric that it is in, or else itself.
func (b *Block) Written(e *Expr) *Expr { return cmp.Or(b.MetricOf(e), e) }

// Outer returns the block that this one stands within, or nil.
func (b *Block) Outer() *Block { return b.outer }

// Order returns the keys of ORDER BY, unless they order several blocks together.
func (b *Block) Order() []Order {
	if len(b.Query.Blocks) > 1 {
		return nil
	}
	return b.Query.Order
}

// Items returns what the block computes after its filter: its outputs, HAVING and ORDER BY.
func (b *Block) Items() (items []*Expr) {
	for _, output := range b.Outputs {
		items = append(items, output.Expr)
	}
	items = append(items, b.Having, b.Qualify)
	for _, order := range b.Order() {
		if !slices.Contains(items, order.Expr) {
			items = append(items, order.Expr)
		}
	}
	return slices.DeleteFunc(items, func(e *Expr) bool { return e == nil })
}

// Conditions returns those that each joined row meets: of WHERE, and of the inner joins.
func (b *Block) Conditions() []*Expr {
	conditions := b.Where.Split("and")
	for _, s := range b.From {
		if s.Join == "inner" {
			conditions = append(conditions, s.On...)
		}
	}
	return conditions
}

// Find returns the expressions in all of the block's own clauses for which is holds.
func (b *Block) Find(is func(*Expr) bool) (found []*Expr) {
	if b.all == nil {
		b.all = b.listAll()
	}
	for _, e := range b.all {
		if is(e) {
			found = append(found, e)
		}
	}
	return found
}

func (b *Block) listAll() []*Expr {
	whole := &Expr{Args: slices.Concat(b.Items(), b.Keys, b.Where.Split("and"), b.laterRows)}
	for _, s := range b.From {
		whole.Args = append(whole.Args, s.On...)
		if s.Call != nil {
			whole.Args = append(whole.Args, s.Call)
		}
	}
	seen := map[*Expr]bool{whole: true}
	return whole.Find(func(e *Expr) bool {
		isNew := !seen[e]
		seen[e] = true
		return isNew
	})
}
