package api

import "github.com/rowseal/rowseal/fault"

// TableList is the tables that match a request.
type TableList struct {
	Tables []Table `json:"tables"`
	// Total counts all that match. More names the first of those that are not described.
	Total int      `json:"total"`
	More  []string `json:"more,omitempty"`
	// Files are those that are no table, or not wholly one. MoreFiles has the paths of the first that there is no room for.
	Files     []ListedFile `json:"files,omitempty"`
	MoreFiles []string     `json:"more_files,omitempty"`
	// Notes are the passages of documents that fit the search.
	Notes []Note `json:"notes,omitempty"`
	// Guide is the operator's, in Markdown. Of a long one it has the opening, the headings and the sections that fit the search.
	Guide    string    `json:"guide,omitempty"`
	Calendar *Calendar `json:"calendar,omitempty"`
	// Values are the stored values that the search names. Terms are all of the operator's while they are few.
	// Otherwise they are those that fit the search, as Examples are.
	Values   []StoredValue     `json:"values,omitempty"`
	Terms    map[string]string `json:"terms,omitempty"`
	Examples []Example         `json:"examples,omitempty"`
	Warnings []fault.Warning   `json:"warnings"`
}

// Table is a table or dataset that may be queried.
type Table struct {
	Name string `json:"name"`
	// SQLName is how a query must write the name, where that differs.
	SQLName     string        `json:"sql_name,omitempty"`
	Source      string        `json:"source"`
	Dialect     string        `json:"dialect"`
	Description string        `json:"description,omitempty"`
	Columns     []TableColumn `json:"columns"`
	// RowCount may be an estimate. It is nil where a server has none, or the rows are filtered there.
	RowCount *int64 `json:"row_count,omitempty"`
	Keys
	Metrics     []TableMetric     `json:"metrics,omitempty"`
	Conventions []TableConvention `json:"conventions,omitempty"`
	File        *FileReport       `json:"file,omitempty"`
}

// TableConvention is a [Convention] that holds for a [Table].
type TableConvention struct {
	Name    string `json:"name"`
	Require string `json:"require,omitempty"`
	Avoid   bool   `json:"avoid,omitempty"`
	Reason  string `json:"reason"`
}

// Calendar says what this year and last quarter mean. Its quarters and years are fiscal if FiscalYearStart is set.
type Calendar struct {
	Today    string `json:"today"`
	Timezone string `json:"timezone"`
	// FiscalYearStart is a month, from 1.
	FiscalYearStart int            `json:"fiscal_year_start,omitempty"`
	ThisQuarter     CalendarPeriod `json:"this_quarter"`
	LastQuarter     CalendarPeriod `json:"last_quarter"`
	ThisYear        CalendarPeriod `json:"this_year"`
	LastYear        CalendarPeriod `json:"last_year"`
}

// CalendarPeriod has the days From and To, and all between them.
type CalendarPeriod struct {
	// Quarter is the number of one within its year.
	Quarter int    `json:"quarter,omitempty"`
	From    string `json:"from"`
	To      string `json:"to"`
	// Quarters are those of a fiscal year.
	Quarters []CalendarPeriod `json:"quarters,omitempty"`
}

// TableColumn is a column of a [Table].
type TableColumn struct {
	Column
	Description string `json:"description,omitempty"`
	// Mask is hash, redact or last4, for a column whose values are masked.
	Mask    string `json:"mask,omitempty"`
	Samples []any  `json:"samples,omitempty"`
	// Profile is nil where the database did not answer in time.
	Profile *Profile `json:"profile,omitempty"`
}

// StoredValue is a value as a column has it.
type StoredValue struct {
	Table  string `json:"table"`
	Column string `json:"column"`
	Value  string `json:"value"`
}

// TableMetric is a metric that a query of a [Table] may use, as metric('id').
type TableMetric struct {
	MetricVersion
	Expression  string   `json:"expression"`
	Description string   `json:"description,omitempty"`
	Synonyms    []string `json:"synonyms,omitempty"`
}

// Profile describes a column's values, as far as the caller may see them.
type Profile struct {
	Nulls    int64 `json:"nulls"`
	Distinct int64 `json:"distinct"`
	// Min and Max are those of a number, a date or a time.
	Min any `json:"min,omitempty"`
	Max any `json:"max,omitempty"`
	// Values is set only if it has all of them.
	Values []any `json:"values,omitempty"`
	// Sample, unless it is zero, says that all this is true only of that many rows.
	Sample int64 `json:"sample,omitempty"`
}

// Keys says how a table joins, within what the principal sees.
type Keys struct {
	PrimaryKey  []string     `json:"primary_key,omitempty"`
	ForeignKeys []ForeignKey `json:"foreign_keys,omitempty"`
	// Inferred says that the keys were guessed from names, and hold for today's rows.
	Inferred bool `json:"keys_inferred,omitempty"`
}

// ForeignKey says that Columns hold values of the columns References of Table.
type ForeignKey struct {
	Columns    []string `json:"columns"`
	Table      string   `json:"table"`
	References []string `json:"references"`
}

// FileReport says how a table was read.
type FileReport struct {
	// Name is the path of the file, with the name of the sheet in a workbook. For a family it is a pattern.
	Name string `json:"name"`
	// ContentHash is the file's. A Parquet file that is read in place has none.
	ContentHash string `json:"content_hash,omitempty"`
	// Inferred names lines and columns, and quotes no cell.
	Inferred []string `json:"inferred,omitempty"`
	// LeftOut quotes the first rows that were taken for titles, headers, notes or totals.
	LeftOut []string `json:"left_out,omitempty"`
	// Warnings is what was left out or left open.
	Warnings []fault.Warning `json:"warnings,omitempty"`
}
