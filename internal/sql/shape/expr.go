package shape

import (
	"slices"
	"strings"
)

// Kind is a class of expression.
type Kind uint8

// The kinds. The comments say what an [Expr] has in Name and Args.
const (
	Other    Kind = iota // not understood; Args has the parts that were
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
	// Distinct and Window are for a call. Extras has what its FILTER, OVER and ORDER BY hold.
	Distinct, Window bool
	Extras           []*Expr
	// Means is the item that an alias names, or the expression of a metric.
	Means *Expr
	// LooksLikeName marks a text in double quotes, which SQLite and MySQL do not take for a name.
	LooksLikeName bool

	text   string
	output Output
}

var aggregates = strings.Fields(`count sum total avg mean min max median mode quantile quantile_cont quantile_disc percentile_cont percentile_disc
	stddev stddev_pop stddev_samp std variance var_pop var_samp corr covar_pop covar_samp regr_slope regr_intercept
	group_concat string_agg listagg array_agg list json_agg jsonb_agg json_arrayagg json_objectagg json_group_array json_group_object
	any_value arbitrary first last arg_min arg_max min_by max_by bool_and bool_or every bit_and bit_or
	count_if countif count_star approx_count_distinct approx_distinct approx_percentile`)

// Is reports whether the expression is of a kind and, if any are given, has one of the names. Nil is of no kind.
func (e *Expr) Is(kind Kind, names ...string) bool {
	return e != nil && e.Kind == kind && (names == nil || slices.Contains(names, e.Name))
}

// IsAggregate reports whether the expression itself gathers a group's rows.
func (e *Expr) IsAggregate() bool {
	if e.Is(Call, "min", "max") && len(e.Args) > 1 { // SQLite's least and greatest
		return false
	}
	return e.Is(Call, aggregates...) && !e.Window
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

// Home follows a column back through the subqueries and CTEs that merely pass it on.
func (e *Expr) Home() *Expr {
	for e.Source.Table == nil && e.Definition().Is(Column) {
		e = e.Definition()
	}
	return e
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
