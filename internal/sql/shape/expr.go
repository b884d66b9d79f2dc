package shape

import (
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/internal/sql/facts"
)

// Kind is a class of expression.
type Kind uint8

// The kinds. The comments say what an [Expr] has in Name and Args.
const (
	Other    Kind = iota // of no kind below, or not understood; Args has its parts
	Column               // the column as its source spells it
	Text                 // the value
	Number               // the value
	Null                 // nothing
	Star                 // the argument of count(*)
	Call                 // the function in lower case, and its arguments
	Operator             // such as =, <>, and, not in, between, is null or /, and its operands
	Case                 // each condition and its value, and then any ELSE
	Cast                 // the type in lower case, and the value
	Subquery             // exists, or nothing
)

// Expr is an expression.
type Expr struct {
	Span
	Kind Kind
	Name string
	Args []*Expr
	// Source is a column's. Query is a subquery's.
	Source *Source
	Query  *Query
	// These are for a call. Extras has all that its FILTER, OVER and ORDER BY hold.
	Distinct, Window bool
	Filter           *Expr
	Extras           []*Expr
	// Means is the item that an alias names, or the expression of a metric.
	Means *Expr
	// LooksLikeName marks a text in double quotes, which SQLite and MySQL do not take for a name.
	LooksLikeName bool
	// Bracketed marks one that stands in brackets of its own, and Unread one that was not understood.
	Bracketed, Unread bool

	text   string
	output Output
	// within has a call's keys of WITHIN GROUP, and functions its dialect's list.
	within    []*Expr
	functions *facts.Functions
}

// Is reports whether the expression is of a kind and, if any are given, has one of the names. Nil is of no kind.
func (e *Expr) Is(kind Kind, names ...string) bool {
	return e != nil && e.Kind == kind && (names == nil || slices.Contains(names, e.Name))
}

// IsAggregate reports whether the expression itself gathers a group's rows.
func (e *Expr) IsAggregate() bool {
	if e.Is(Call, "min", "max") && len(e.Args) > 1 { // SQLite's least and greatest
		return false
	}
	return e.Is(Call) && !e.Window && (e.within != nil || e.functions.IsAggregate(e.Name))
}

// IsMeasure reports whether the expression is an aggregate that each repeated or lost row may change.
func (e *Expr) IsMeasure() bool {
	return e.IsAggregate() && !e.Distinct && facts.ChangesWithRepeats(e.Name)
}

// Does reports whether the expression calls a function that has a trait.
func (e *Expr) Does(trait facts.Trait) bool { return e.Is(Call) && trait.Of(e.Name) }

// Aggregated returns what an aggregate takes from each row: its keys of WITHIN GROUP, or else its arguments.
func (e *Expr) Aggregated() []*Expr {
	if e.within != nil {
		return e.within
	}
	return e.Args
}

// IsUnread is a test for [Expr.Find].
func IsUnread(e *Expr) bool { return e.Unread }

// Contains reports whether part is the expression, or is within it.
func (e *Expr) Contains(part *Expr) bool { return e.Has(func(own *Expr) bool { return own == part }) }

// Literal returns the text or number that the expression is, perhaps within a cast, or nil.
func (e *Expr) Literal() *Expr {
	if e.Is(Cast) || e.Is(Call, "date") && len(e.Args) == 1 {
		e = e.Args[0]
	}
	if e.Is(Text) || e.Is(Number) {
		return e
	}
	return nil
}

// Day returns the date that the expression spells, if it does.
func (e *Expr) Day() (day time.Time, isDay bool) {
	if e.Literal() == nil {
		return day, false
	}
	day, err := time.Parse(time.DateOnly, e.Literal().Name)
	return day, err == nil
}

// Find returns the expression and those within it for which is holds. It does not enter a subquery.
func (e *Expr) Find(is func(*Expr) bool) (found []*Expr) {
	var meant []*Expr // an alias can be used again and again
	var visit func(*Expr)
	visit = func(e *Expr) {
		if is(e) {
			found = append(found, e)
		}
		for _, part := range e.Args {
			visit(part)
		}
		for _, part := range e.Extras {
			visit(part)
		}
		if e.Means != nil && !slices.Contains(meant, e.Means) {
			meant = append(meant, e.Means)
			visit(e.Means)
		}
	}
	if e != nil {
		visit(e)
	}
	return found
}

// Has reports whether [Expr.Find] finds anything.
func (e *Expr) Has(is func(*Expr) bool) bool { return e.Find(is) != nil }

// Of returns a test for [Expr.Find] that holds as [Expr.Is] does.
func Of(kind Kind, names ...string) func(*Expr) bool {
	return func(e *Expr) bool { return e.Is(kind, names...) }
}

// Columns returns the columns that the expression reads.
func (e *Expr) Columns() []*Expr { return e.Find(Of(Column)) }

// Split returns the operands of a chain of one operator, such as and.
func (e *Expr) Split(operator string) []*Expr {
	switch {
	case e == nil:
		return nil
	case e.Is(Operator, operator):
		return e.Args
	default:
		return []*Expr{e}
	}
}

// Meant returns what an alias or a metric stands for, or else the expression.
func (e *Expr) Meant() *Expr {
	for e != nil && e.Means != nil {
		e = e.Means
	}
	return e
}

// Same reports whether two expressions are one column of one source, or are written alike.
func (e *Expr) Same(other *Expr) bool {
	if e.Is(Column) && other.Is(Column) {
		return e.Source == other.Source && e.Name == other.Name
	}
	return strings.EqualFold(strings.Join(strings.Fields(e.SQL()), ""), strings.Join(strings.Fields(other.SQL()), ""))
}

// Definition returns what a subquery, a CTE or a dataset computes a column as, or nil.
func (e *Expr) Definition() *Expr { return e.output.Expr.Meant() }

// Givers returns what each SELECT behind a subquery, or behind a column of a subquery or a CTE, gives for it.
func (e *Expr) Givers() []*Expr {
	query, place := e.Query, 0
	if e.Is(Column) && e.Source.Table == nil {
		query = e.Source.Query
		place = slices.IndexFunc(e.Source.Columns, func(c Output) bool { return c.Name == e.Name })
	}
	if query == nil || place < 0 || e.Is(Subquery, "exists") {
		return nil
	}
	return query.Given(place)
}

// IsAverage reports whether the expression is one, or a total divided by a count.
func (e *Expr) IsAverage() bool {
	isRate := e.Is(Operator, "/") && e.Args[0].Has((*Expr).IsMeasure) && e.Args[1].Has(Of(Call, "count"))
	return isRate || e.IsAggregate() && e.Does(facts.Averages)
}

// Home follows a column back through the subqueries and CTEs that merely pass it on.
func (e *Expr) Home() *Expr {
	for e.Source.Table == nil && e.Definition().Is(Column) {
		e = e.Definition()
	}
	return e
}

// Stored is [Expr.Home], but goes on through views and datasets.
func (e *Expr) Stored() *Expr {
	for e.Definition().Is(Column) {
		e = e.Definition()
	}
	return e
}

// IsIndexed reports whether the expression is a column by which the engine can find rows without a scan.
func (e *Expr) IsIndexed() bool {
	if !e.Is(Column) {
		return false
	}
	stored := e.Stored()
	return stored.Source.Table != nil && slices.Contains(stored.Source.Table.Indexed, stored.Name)
}

// IsPadded reports whether an outer join or a total may put a NULL into a column, on its way from [Expr.Stored].
func (e *Expr) IsPadded() bool {
	for ; e.Is(Column); e = e.Definition() {
		if !e.Source.IsRequired() || e.Source.Block.Unsupported != "" {
			return true
		}
	}
	return false
}

// Type returns the declared type of a table's column in upper case, or nothing.
func (e *Expr) Type() string {
	if !e.Is(Column) || e.Home().Source.Table == nil {
		return ""
	}
	home := e.Home()
	for _, column := range home.Source.Table.Columns {
		if column.Name == home.Name {
			return strings.ToUpper(column.Type)
		}
	}
	return ""
}
