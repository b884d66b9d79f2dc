package api

// Counted says which rows a query has counted. The host reads it from the caller's SQL, so it has nothing of a role's filter.
type Counted struct {
	// Selections has one for each part of the query that chooses rows.
	Selections []Selection `json:"selections,omitempty"`
	// Timezone is the zone that the query ran in, if it has a period.
	Timezone    string              `json:"timezone,omitempty"`
	Metrics     []CountedMetric     `json:"metrics,omitempty"`
	Conventions []CountedConvention `json:"conventions,omitempty"`
	// IsPartial says that some of the query could not be read, and may choose rows too.
	IsPartial bool `json:"is_partial,omitempty"`
}

// Selection is the rows of some tables that meet some conditions.
type Selection struct {
	Tables []string `json:"tables"`
	// OfResults says that it chooses among rows which an earlier part or query has made from the tables.
	OfResults  bool        `json:"of_results,omitempty"`
	Periods    []Period    `json:"periods,omitempty"`
	Conditions []Condition `json:"conditions,omitempty"`
	// Limit is how many of its rows are kept, or -1 for a limit that is no plain number.
	Limit int `json:"limit,omitempty"`
}

// Period has the days From and To of a Column, and all between them. Either end may be open.
type Period struct {
	Column string `json:"column"`
	From   string `json:"from,omitempty"`
	To     string `json:"to,omitempty"`
	// InZone says that the column has instants, whose days are those of the query's time zone.
	InZone bool `json:"in_zone,omitempty"`
	// IsDate says that it has days alone, which no time zone moves.
	IsDate bool `json:"is_date,omitempty"`
}

// Condition compares a Column with Values, or joins Parts with the Operator and or or. One that is neither has only its SQL.
type Condition struct {
	Column   string      `json:"column,omitempty"`
	Operator string      `json:"operator,omitempty"`
	Values   []string    `json:"values,omitempty"`
	Parts    []Condition `json:"parts,omitempty"`
	// Among takes the place of Values. It is a column of a table, in the rows that meet all the Parts.
	Among string `json:"among,omitempty"`
	SQL   string `json:"sql,omitempty"`
	// For names the one value that it holds for, as a FILTER or a CASE does. IsPart says that it holds only for a term of that, such as a numerator.
	For    string `json:"for,omitempty"`
	IsPart bool   `json:"is_part,omitempty"`
}

// CountedMetric is a metric that a query has used.
type CountedMetric struct {
	TableMetric
	Table string `json:"table"`
	// Columns are those of the result that are the metric itself.
	Columns []string `json:"columns,omitempty"`
}

// CountedConvention is a convention that a query was held to.
type CountedConvention struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
	// Outcome is [ConventionMet] or one of the constants beside it.
	Outcome string `json:"outcome"`
}

// The outcomes of a convention. One is set aside by a query that asks for the rows which fail it, or shows them apart.
const (
	ConventionMet      = "met"
	ConventionBroken   = "broken"
	ConventionSetAside = "set_aside"
	ConventionOpen     = "unchecked"
)

// Definition is the SQL of a dataset or a view.
type Definition struct {
	Name string `json:"name"`
	SQL  string `json:"sql"`
}

// DatedColumn is one that a query takes a period of. End is the period's last day, where that is known.
type DatedColumn struct {
	Table  string `json:"table"`
	Column string `json:"column"`
	End    string `json:"end,omitempty"`
}
