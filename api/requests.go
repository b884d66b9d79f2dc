package api

import (
	"encoding/json"
	"time"
)

// TablesRequest asks what may be queried.
type TablesRequest struct {
	// Search finds tables by their names, columns, descriptions, synonyms and stored values. Up to eight
	// of the best are described, with those that join them.
	Search string `json:"search,omitempty" jsonschema_description:"Words or the whole question. It matches names, descriptions and stored values."`
	// Source keeps the tables of one source.
	Source string `json:"source,omitempty"`
	// Limit, if above zero, is how many tables to describe, or fewer if they are wide. Some of the
	// rest are only named.
	Limit int `json:"limit,omitempty"`
	// Offset is how many of the first to pass over.
	Offset int `json:"offset,omitempty"`
	// Outline is how many tables beyond Limit to give with their columns alone, if there is no Search and they are all the rest.
	Outline int `json:"-"`
	// Members lists the members of each family in its place, as a role must name them.
	Members bool `json:"-"`
}

// SQLRequest is one query.
type SQLRequest struct {
	SQL string `json:"sql"`
	// Source is needed only where there are several.
	Source string `json:"source,omitempty"`
	// Inputs are stored results, from any sources. With them the SQL is DuckDB's, and they are its only tables.
	Inputs []NamedRef `json:"inputs,omitempty" jsonschema_description:"Stored results to use as the only tables, in DuckDB SQL."`
	// AllowTruncated admits inputs that were cut, and marks the result as such.
	AllowTruncated bool `json:"allow_truncated,omitempty"`
}

// NamedRef gives an artifact the name by which a script loads it.
type NamedRef struct {
	Name string `json:"name"`
	Ref  string `json:"ref"`
}

// PythonRequest is one script. docs/python.md describes what a script can use.
type PythonRequest struct {
	Code string `json:"code"`
	// Inputs are stored results for the script to read as tables. A step that has any cannot query.
	Inputs []NamedRef `json:"inputs,omitempty" jsonschema_description:"Stored results for load(name)."`
	// Files are paths or patterns within a source. The script has a read-only copy of each as files[path].
	Files []string `json:"files,omitempty" jsonschema_description:"Paths or patterns. files[path] in the script is then the path of a read-only copy."`
	// Expect lists checks that the host makes on the result.
	Expect []Check `json:"expect,omitempty"`
	// Repair is the ref in a failed step's error. The step then keeps that one's inputs and, unless
	// it has its own, its files and checks.
	Repair string `json:"repair,omitempty" jsonschema_description:"error.ref of the failed step that this code corrects. It keeps that step's inputs."`
	Seed   uint32 `json:"seed,omitempty" jsonschema:"minimum=0"`
	// AllowTruncated admits inputs and query results that were cut, and marks the result as such.
	AllowTruncated bool `json:"allow_truncated,omitempty" jsonschema_description:"Accept data that was cut at a cap. The result is then marked truncated."`
	// Source is the source of the script's queries and files, where there are several.
	Source string `json:"source,omitempty"`
}

// Check is one expectation of a result. docs/python.md says which fields each kind takes.
type Check struct {
	Check string `json:"check"`
	// Column is a column of a table, a key of a dict or of the rows in one, or "value" for a number.
	Column  string   `json:"column,omitempty"`
	Columns []string `json:"columns,omitempty"`

	Input       string   `json:"input,omitempty"`
	InputColumn string   `json:"input_column,omitempty"`
	Tolerance   *float64 `json:"tolerance,omitempty"`

	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
	// From and To are ISO 8601 dates or times, and are both inside the window.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`

	Types map[string]string `json:"types,omitempty"`
	Is    string            `json:"is,omitempty"`
}

// ChartRequest asks for a chart of a stored table.
type ChartRequest struct {
	Ref string `json:"ref"`
	// Mark is bar, line, area or point.
	Mark string `json:"mark"`
	// X, Y and Color name columns. Color may be empty. Y may list several, parted by commas.
	X     string `json:"x"`
	Y     string `json:"y" jsonschema_description:"A column, or several series as a,b."`
	Color string `json:"color,omitempty"`
	Title string `json:"title,omitempty"`
	// XFormat and YFormat are those of a citation, for the axes of X and Y.
	XFormat string `json:"x_format,omitempty" jsonschema_description:"As in a citation: %b %Y."`
	YFormat string `json:"y_format,omitempty" jsonschema_description:"As in a citation: $,.0f or .0%."`
	// Stacked puts the series on top of one another, which suits only values that add up.
	Stacked bool `json:"stacked,omitempty" jsonschema_description:"Only for values that add up."`
	// Horizontal lays the bars on their side.
	Horizontal bool `json:"horizontal,omitempty"`
	// Line, if it is set, is a value at which a line is drawn, such as a target.
	Line      *float64 `json:"reference_line,omitempty"`
	LineLabel string   `json:"reference_label,omitempty"`
}

// PlaybookRequest chooses a playbook. docs/playbooks.md describes those that are built in.
type PlaybookRequest struct {
	Name string `json:"name"`
	// Version defaults to the highest that is in use.
	Version    string                     `json:"version,omitempty"`
	Parameters map[string]json.RawMessage `json:"parameters,omitempty"`
	Inputs     []NamedRef                 `json:"inputs,omitempty"`
	// Source is the source of the playbook's queries, where there are several.
	Source string `json:"source,omitempty"`
}

// ReportRequest is a text in which {{REF#PATH}} cites a value. docs/reports.md has the rules.
type ReportRequest struct {
	Markdown string `json:"markdown"`
	// Question is what a person asked. Its numbers may be repeated, so a model must not be the one to set it.
	Question     string        `json:"-"`
	Explanations []Explanation `json:"explanations,omitempty" jsonschema_description:"Why a cited result is right despite a doubt. The reader sees both."`
	Readings     []Reading     `json:"readings,omitempty" jsonschema_description:"Wherever two fair readings of the question give different answers: the one taken, and the other with its cited number."`
	// HoldDoubted refuses, with [fault.Doubted], a report that has a doubt and no explanation of it.
	HoldDoubted bool `json:"-"`
}

// Reading says how the author has read the question, and how else it could be read. Both are Markdown with citations.
type Reading struct {
	Taken     string `json:"taken"`
	Otherwise string `json:"otherwise"`
}

// Explanation is what an author says of the doubt with a Code on the result Ref.
type Explanation struct {
	Ref    string `json:"ref"`
	Code   string `json:"code"`
	Reason string `json:"reason"`
}

// Rendering fits a report into a page.
type Rendering struct {
	// Link, if it is set, gives the address of an artifact's own page.
	Link func(ref string) string
	// Prefix starts each of its IDs, so that a page can have several reports.
	Prefix string
	// Language is en or zh, for the words around the report. The default is the report's own.
	Language string
	// FollowUp, if it is set, is the address to which a button beside each other reading posts a question.
	FollowUp string
}

// ReadRequest asks for an artifact, and for a table, a page of its rows.
type ReadRequest struct {
	Ref    string `json:"ref"`
	Offset int    `json:"offset,omitempty" jsonschema:"minimum=0"`
	// Limit defaults to the rows of a preview.
	Limit int `json:"limit,omitempty"`
	// RecordOnly leaves out the content, so it works on what has expired.
	RecordOnly bool `json:"record_only,omitempty"`
	// SortBy orders a table's rows by a column, counted from 1, before the page is cut. A negative number puts the largest first.
	SortBy int `json:"-"`
}

// Page asks for a part of a list that has the latest first.
type Page struct {
	// Before is the Next of the page before.
	Before int64 `json:"before,omitempty"`
	// Limit defaults to 50, and is at most 1,000.
	Limit int `json:"limit,omitempty"`
}

// ListRequest asks for the artifacts of one Run, or the Reports, or else all.
type ListRequest struct {
	Run     string `json:"run,omitempty"`
	Reports bool   `json:"reports,omitempty"`
	// VersionsOf keeps the versions of one report, by its [Record.FirstVersion].
	VersionsOf string `json:"versions_of,omitempty"`
	// OwnRetracted keeps the caller's own reports that have been retracted. Of one that it may no longer read, only the question is given.
	OwnRetracted bool `json:"own_retracted,omitempty"`
	Page
}

// SearchRequest looks for earlier work.
type SearchRequest struct {
	// Search has words of a question, a title, a report's text, SQL or code.
	Search string `json:"search"`
	// Reports leaves out all else.
	Reports bool `json:"reports,omitempty"`
	// Limit is that of a [Page].
	Limit int `json:"limit,omitempty"`
}

// LogRequest asks for a page of the audit log.
type LogRequest struct {
	// Refusals keeps the calls that were refused or that failed.
	Refusals bool `json:"refusals,omitempty"`
	// SkipReads leaves out those that only looked at what is stored, or at the tables.
	SkipReads bool `json:"skip_reads,omitempty"`
	// Principal keeps one's calls. Since and Until keep those that began from one time, and before another.
	Principal string    `json:"principal,omitempty"`
	Since     time.Time `json:"since,omitzero"`
	Until     time.Time `json:"until,omitzero"`
	Page
}

// ShareRequest shares a report with a Role, or with Revoke ends that.
type ShareRequest struct {
	Ref  string `json:"ref"`
	Role string `json:"role"`
	// Editions also shares those that are made from now on.
	Editions bool `json:"editions,omitempty"`
	Revoke   bool `json:"revoke,omitempty"`
}
