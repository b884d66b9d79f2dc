package guard

import (
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sql/facts"
)

// Query is SQL that a [Guard] has approved. Nothing else can make one.
type Query struct {
	sql, logical, dialect string
	grammar               *facts.Grammar
	values                []any
	metrics               []*Metric
	// expansion is nil where the text to send is the logical one.
	expansion *expansion
	tables    []Table
	maxRows   int64
	cost      float64
	warnings  []fault.Warning
}

// Logical is the caller's own text, less its comments, with a limit of at most MaxRows plus one.
// The extra row shows that the result was cut.
func (q *Query) Logical() string { return q.logical }

// SQL is the text to send: the logical one, with its definitions and metrics written out.
func (q *Query) SQL() string { return q.sql }

// Values are to be bound to the parameters of SQL, in order. They may be secret.
func (q *Query) Values() []any { return slices.Clone(q.values) }

// Metrics lists the metrics that the query uses, by ID.
func (q *Query) Metrics() []*Metric { return slices.Clone(q.metrics) }

// Private reports whether the query reads a private table. An engine may try the caller's conditions
// on a row before it leaves that row out, so the text of an error must then be withheld.
func (q *Query) Private() bool {
	return slices.ContainsFunc(q.tables, func(t Table) bool { return t.Private && t.Definition != nil })
}

// Emptied returns the query with no row in its private tables. An error that it meets may be shown.
func (q *Query) Emptied() (*Query, error) { return q.variant(emptied) }

// Fenced returns the query in a form, often slower, that gives the caller's conditions only the rows
// that its private tables have.
func (q *Query) Fenced() (*Query, error) { return q.variant(fenced) }

func (q *Query) variant(f form) (*Query, error) {
	if q.expansion == nil {
		return q, nil
	}
	return q.expansion.query(f)
}

// Dialect names the dialect in which the text was reviewed. It is safe on that engine alone.
func (q *Query) Dialect() string { return q.dialect }

// Spell returns a column's name as this dialect must write it, quoted where that is needed.
func (q *Query) Spell(name string) string {
	if q.grammar == nil {
		return name
	}
	return q.grammar.Spell(name)
}

// Tables lists the granted tables that the query reads, by name.
func (q *Query) Tables() []Table { return slices.Clone(q.tables) }

// MaxRows is the row cap. Stop reading there: a few statements, such as DESCRIBE, take no LIMIT.
func (q *Query) MaxRows() int64 { return q.maxRows }

// Cost is a rough count of the rows touched: the tables' rows summed, and multiplied across a join
// that no condition connects.
func (q *Query) Cost() float64 { return q.cost }

// Warnings lists what was let through but deserves a look.
func (q *Query) Warnings() []fault.Warning { return slices.Clone(q.warnings) }
