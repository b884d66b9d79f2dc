package guard

import "cmp"

// The limits that hold where a [Policy] sets none. [Policy.Effective] gives them.
const (
	defaultMaxRows  = 100_000
	defaultMaxJoins = 24
	defaultMaxCost  = 1e10
	strictMaxRows   = 200
	strictMaxJoins  = 3
)

// The limits on a text, which are applied before any parser sees it.
const (
	maxBytes = 256 << 10
	// maxTokens caps the words and symbols, since a parser needs up to 3 KB of memory for each.
	maxTokens  = 100_000
	maxNesting = 200
	// maxLinks caps the joins and set operations of the whole text.
	maxLinks = 2000
	// These cap the text once its definitions and metrics are written out.
	maxExpandedBytes  = 2 << 20
	maxExpandedTokens = 200_000
	maxValues         = 30_000
)

// Policy says what a query may do. The zero Policy grants no table.
type Policy struct {
	// Tables are the tables that may be read.
	Tables []Table
	// Metrics are what metric('id') may stand for.
	Metrics []*Metric
	// Database lets a table be written database.schema.table, in dialects that have that form.
	Database string
	// AllowFunctions adds to the dialect's list of pure functions. A function outside the default
	// schema is written schema.name. It cannot admit a function that the list calls dangerous.
	AllowFunctions []string
	// OwnFunctions names the functions that the database defines beyond the built-in ones, and Types
	// its types other than the rows of tables. PostgreSQL reads x.f as f(x), and shows a table's
	// columns to a cast to its row; with these lists the guard refuses both. Nil Types admits any type.
	OwnFunctions, Types []string
	// HiddenTypes are types that a query may not name, such as enums whose labels it is not to know. They have no schema.
	HiddenTypes []string
	// MaxRows caps the rows of a result.
	MaxRows int64
	// MaxJoins caps the joins of each SELECT.
	MaxJoins int
	// MaxCost caps [Query.Cost].
	MaxCost float64
	// Strict lowers the default rows and joins, and refuses every join without ON or USING.
	Strict bool
}

// Table is a table or view that may be read.
type Table struct {
	// Schema and Name are spelled as the engine's catalog has them. No Schema means the default one.
	Schema, Name string
	// NeedsSchema says that the engine does not find this table by Name alone.
	NeedsSchema bool
	// Columns lets the guard tell which table a bare column in a join condition belongs to.
	// It does not restrict the columns that may be read.
	Columns []string
	// Rows is an estimate for the cost. Zero means empty or unknown.
	Rows int64
	// Definition, if it is set, is read in place of the table, which need not exist in the database.
	Definition *Definition
	// Private says that the definition holds back rows or values which an engine's error could quote.
	// See [Query.Private].
	Private bool
}

// String returns the shortest name that reaches the table, unquoted.
func (t Table) String() string {
	if t.NeedsSchema {
		return t.Schema + "." + t.Name
	}
	return t.Name
}

// Effective returns p with each limit that it leaves at zero set to the default.
func (p Policy) Effective() Policy {
	if p.Strict {
		p.MaxRows = cmp.Or(p.MaxRows, strictMaxRows)
		p.MaxJoins = cmp.Or(p.MaxJoins, strictMaxJoins)
	}
	p.MaxRows = cmp.Or(p.MaxRows, defaultMaxRows)
	p.MaxJoins = cmp.Or(p.MaxJoins, defaultMaxJoins)
	p.MaxCost = cmp.Or(p.MaxCost, defaultMaxCost)
	return p
}
