package facts

import (
	"cmp"
	"strings"
)

// Source is one item of a FROM clause. With neither Table nor Query, nothing is known of its rows.
type Source struct {
	// Name is the alias, or the table's own name.
	Name  string
	Table *TableRef
	Query *Block
	// Lateral marks a source that is worked out from the row of a source before it.
	Lateral bool
	Span    Span
	// Block and Index say where the source stands.
	Block *Block
	Index int
}

// JoinKind is how a join is spelled.
type JoinKind uint8

// The spellings of a join.
const (
	Bare JoinKind = iota // a comma, CROSS JOIN, or JOIN with no condition
	On
	Using
	Natural
	Positional
)

// KindOfJoin names a join by the clauses that it has.
func KindOfJoin(on, using, natural bool) JoinKind {
	switch {
	case using:
		return Using
	case on:
		return On
	case natural:
		return Natural
	default:
		return Bare
	}
}

// Join joins the block's sources [Left, Right) with its sources [Right, End).
type Join struct {
	Kind             JoinKind
	Left, Right, End int
}

// Condition is a predicate, reduced to the columns that it relates: an AND or OR of Parts, or a leaf.
type Condition struct {
	Or      bool
	Parts   []Condition
	Columns []Column
}

// Column is a use of a column. Source is nil where the use does not name one.
type Column struct {
	Source *Source
	Name   string
	block  *Block
}

// Named adds a table or CTE to the current FROM clause.
func (f *Facts) Named(path []string, alias string, span Span) {
	source := f.resolve(path, span)
	source.Name = cmp.Or(alias, source.Name)
	if source.Table != nil {
		source.Table.Aliased = alias != ""
	}
	f.Names = append(f.Names, source)
	f.add(source)
}

// Derived adds a subquery or function to the current FROM clause. walk returns nil for a function.
func (f *Facts) Derived(alias string, span Span, walk func() *Block) {
	source := &Source{Name: alias, Span: span}
	source.Lateral = len(f.Leaf(func() { source.Query = walk() }).Columns) > 0
	f.add(source)
}

func (f *Facts) add(source *Source) {
	source.Block, source.Index = f.block, len(f.block.Sources)
	f.block.Sources = append(f.block.Sources, source)
}

// Width is the number of sources in the current FROM clause so far.
func (f *Facts) Width() int { return len(f.block.Sources) }

// Join records a join whose left operand began at Width left, and whose right operand began at
// Width right and has just been walked.
func (f *Facts) Join(kind JoinKind, left, right int) {
	if left < right && right < f.Width() {
		f.block.Joins = append(f.block.Joins, Join{Kind: kind, Left: left, Right: right, End: f.Width()})
	}
}

// Filter records a WHERE or ON of the current block.
func (f *Facts) Filter(condition Condition) {
	f.block.Conditions = append(f.block.Conditions, condition)
}

// Leaf returns the condition that relates all the columns which walk meets, leaving out those
// that belong to a subquery.
func (f *Facts) Leaf(walk func()) Condition {
	from := len(f.Columns)
	walk()
	var leaf Condition
	for _, column := range f.Columns[from:] {
		if column.block == f.block || column.Source != nil && column.Source.Block == f.block {
			leaf.Columns = append(leaf.Columns, column)
		}
	}
	return leaf
}

// sourcesSearched bounds the work for one column. A block with more is refused for its joins.
const sourcesSearched = 256

// Column records a use of a column. qualifier is the word before its name, if there is one.
func (f *Facts) Column(qualifier, name string) {
	column := Column{Name: name, block: f.block}
	for block := f.block; block != nil && qualifier != "" && column.Source == nil; block = block.parent {
		for _, source := range block.Sources[:min(len(block.Sources), sourcesSearched)] {
			if strings.EqualFold(source.Name, qualifier) {
				column.Source = source
			}
		}
	}
	f.Columns = append(f.Columns, column)
}
