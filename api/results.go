package api

import (
	"cmp"
	"slices"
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

// ArtifactSummary is a line about an artifact.
type ArtifactSummary struct {
	Ref       string    `json:"ref"`
	Kind      string    `json:"kind"`
	Created   time.Time `json:"created"`
	Principal string    `json:"principal,omitempty"`
	// About is the start of a query, the title of a report, or the like.
	About       string `json:"about"`
	ContentHash string `json:"content_hash"`
	Truncated   bool   `json:"truncated"`
	// Question and Version are those of a report.
	Question string `json:"question,omitempty"`
	Version  int    `json:"version,omitempty"`
	// Series is the same for all the editions and versions of a report. AsOf is the date of an edition.
	Series string `json:"series,omitempty"`
	AsOf   string `json:"as_of,omitempty"`
	Status
}

// ArtifactList is a page of artifacts. Next is set if there may be more.
type ArtifactList struct {
	Artifacts []ArtifactSummary `json:"artifacts"`
	Next      int64             `json:"next,omitempty"`
	// Warnings says if some may be left out, since their source cannot be reached to check the grant.
	Warnings []fault.Warning `json:"warnings,omitempty"`
}

// Lineage is an artifact with what it was made From, and what it went Into.
type Lineage struct {
	ArtifactSummary
	From []*Lineage `json:"from,omitempty"`
	Into []*Lineage `json:"into,omitempty"`
	// Elided says that this branch is shown elsewhere in the tree, or goes on beyond the 1,000 artifacts that a tree has each way.
	Elided bool `json:"elided,omitempty"`
}

// Folded is a report's latest edition and version, with the Others beneath it.
type Folded struct {
	ArtifactSummary
	Others []ArtifactSummary
}

// Folded has each report of the list once, where its newest entry was.
func (l *ArtifactList) Folded() (all []Folded) {
	for _, a := range l.Artifacts {
		i := slices.IndexFunc(all, func(f Folded) bool { return a.Series != "" && f.Series == a.Series })
		if i < 0 {
			all = append(all, Folded{ArtifactSummary: a})
			continue
		}
		if a.AsOf > all[i].AsOf {
			a, all[i].ArtifactSummary = all[i].ArtifactSummary, a
		}
		all[i].Others = append(all[i].Others, a)
		slices.SortStableFunc(all[i].Others, func(x, y ArtifactSummary) int { return cmp.Or(cmp.Compare(y.AsOf, x.AsOf), y.Version-x.Version) })
	}
	return all
}

// Shares are those of a report that are in force.
type Shares struct {
	Shares []Share `json:"shares"`
}

// Share lets a Role read a report as it was published. By is empty for the operator.
type Share struct {
	Ref      string    `json:"ref"`
	Role     string    `json:"role"`
	Editions bool      `json:"editions,omitempty"`
	By       string    `json:"by,omitempty"`
	Time     time.Time `json:"time"`
}
