package api

import (
	"time"

	"github.com/rowseal/rowseal/fault"
)

// Validation is the guard's approval of a query.
type Validation struct {
	// SafeSQL is the text that would run, in logical names. Its limit is the row cap plus one.
	SafeSQL  string          `json:"safe_sql"`
	Tables   []string        `json:"tables"`
	Cost     float64         `json:"cost"`
	Warnings []fault.Warning `json:"warnings"`
}

// Column is a column as its engine names and types it.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// ColumnSummary describes a whole column, for a reader who sees only some of its rows.
type ColumnSummary struct {
	Name  string `json:"name"`
	Nulls int    `json:"nulls"`
	// Min and Max are absent for a type without an order, and for long texts.
	Min any `json:"min,omitempty"`
	Max any `json:"max,omitempty"`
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

// FileReport says how a table was read. It names lines and columns, and quotes no cell.
type FileReport struct {
	// Name is that of the file, and of the sheet in a workbook.
	Name string `json:"name"`
	// ContentHash is the file's. A Parquet file that is read in place has none.
	ContentHash string   `json:"content_hash,omitempty"`
	Inferred    []string `json:"inferred,omitempty"`
	// LeftOut quotes the first rows that were taken for titles, headers, notes or totals.
	LeftOut []string `json:"left_out,omitempty"`
	// Warnings is what was left out or left open.
	Warnings []fault.Warning `json:"warnings,omitempty"`
}

// The types of a [Result].
const (
	ResultNumber    = "number"
	ResultString    = "string"
	ResultDataFrame = "dataframe"
	ResultPlot      = "plot"
	// ResultMetrics is a dict of named values.
	ResultMetrics = "metrics"
)

// Skill is one of the operator's functions, as a model is shown it.
type Skill struct {
	Signature string `json:"signature"`
	Doc       string `json:"doc,omitempty"`
}

// Playbook describes one version of a playbook.
type Playbook struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	// Usage says in a line which inputs and parameters it takes.
	Usage string `json:"usage"`
	// Status is [PlaybookReady] or one of the constants beside it. Reason says why it is not ready.
	Status     string `json:"status"`
	Reason     string `json:"status_reason,omitempty"`
	ReviewedBy string `json:"reviewed_by,omitempty"`
	// Folder is empty for one that is built in.
	Folder      string    `json:"folder,omitempty"`
	Uses        int       `json:"uses"`
	FailureRate float64   `json:"failure_rate"`
	LastUsed    time.Time `json:"last_used,omitzero"`
	// Stale has a sentence for each of its metrics that has another version now.
	Stale []string `json:"stale,omitempty"`
}

// The statuses of a [Playbook]. Only one that is ready may run.
const (
	PlaybookReady   = "ready"
	PlaybookDraft   = "draft"
	PlaybookFailing = "failing"
	PlaybookChanged = "changed"
	PlaybookBroken  = "broken"
	PlaybookRetired = "retired"
)

// Move is a citation whose value is not what it was.
type Move struct {
	Line   int      `json:"line"`
	Ref    string   `json:"ref"`
	Path   string   `json:"path,omitempty"`
	Labels []string `json:"labels,omitempty"`
	Before string   `json:"before"`
	After  string   `json:"after"`
}
