package engine

import (
	"context"

	"github.com/rowseal/rowseal/guard"
)

// Driver is all that the rest of rowseal knows of one engine. Package drivers lists them.
type Driver struct {
	// Title is the engine's name as people write it.
	Title   string
	Dialect guard.Dialect
	// Schemes start the URL of a server. Extensions end the path of a database file.
	Schemes, Extensions []string
	// Open takes such a URL, or an absolute path.
	Open func(ctx context.Context, place string, options Options) (Engine, error)
	// Spelling has the SQL that rowseal writes for itself.
	Spelling

	// Immutable says that an open database never changes, so a file that has changed must be opened anew.
	Immutable bool
	// Journal ends the path of a file beside such a database, which holds its latest commits.
	Journal string
	// RenamesRepeats says that the second column called x is x_1.
	RenamesRepeats bool
	// AlwaysLateral says that any subquery in FROM can see the tables before it.
	AlwaysLateral bool
	// TypesByValue says that a result's columns have no types but those of their values.
	TypesByValue bool

	// DividesIntegers says that 1 / 2 is 0.
	DividesIntegers bool
	// Lax says that it admits a column that is not grouped, and reads any text as a number.
	Lax bool
	// ZoneByValue says that each instant has a zone of its own, in which it is cut into days and months.
	ZoneByValue bool
	// NullsFirst is asc or desc, for the order in which NULL comes first unasked. It is empty if there is none.
	NullsFirst string
	// PlansByRunning says that it runs a subquery of one row just to plan the query around it, even for EXPLAIN.
	PlansByRunning bool
	// Columnar says that the scan of one column is far quicker than a join of its rows.
	Columnar bool
	// ScansCost says that even a small query may read much, and be paid for.
	ScansCost bool
}

// Name is that of the dialect.
func (d *Driver) Name() string { return d.Dialect.Grammar().Name }

// Spelling holds formats for [fmt.Sprintf].
type Spelling struct {
	// AsText converts its argument to the type called TextType.
	AsText, TextType string
	// Last4 gives **** and the last four characters of a text, if it has more than four.
	Last4 string
	// Hash gives 32 hexadecimal digits of the SHA-256 of two texts together. It is the same on every engine.
	Hash string
	// LabelAsText converts an enum's value to a text, with its collation.
	LabelAsText string

	// AsBytes gives a value's text in a form that equals only the same bytes. It is empty where every text does.
	AsBytes string
	// Collated has a parameter's text compared with case and accents, where by default it is not.
	Collated string
	// AsDecimal converts a parameter's digits, where the engine would compare them as a float.
	AsDecimal string
	// Untyped says that an expression of no known type may be a text.
	Untyped bool

	// Functions are those that the formats use, and that a caller may not.
	Functions []string
}

// Options are the limits that an engine keeps by itself. Each takes those that apply to it.
type Options struct {
	// MaxMemory is in bytes. So is MaxSpill, which bounds what does not fit and goes to a folder in Cache.
	MaxMemory, MaxSpill int64
	Cache               string
	// MaxCost is for a [Planner].
	MaxCost float64
	// Zone is the time zone of its queries. Without one it is the server's own, or that of the files, and never the host's.
	Zone string
	// Tables, unless it is nil, are all that may be read.
	Tables []string
}
