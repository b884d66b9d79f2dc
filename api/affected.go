package api

import "encoding/json"

// AffectedRequest asks which stored results a correction bears on. It takes one of Convention, Table, Metric and Proposal.
type AffectedRequest struct {
	Convention string `json:"convention,omitempty"`
	Table      string `json:"table,omitempty"`
	Metric     string `json:"metric,omitempty"`
	Proposal   string `json:"proposal,omitempty"`
	// Value, if it is set, is tried in the place of the proposal's.
	Value json.RawMessage `json:"value,omitempty"`
	// Since is the first day whose results are looked at, as in 2026-10-01.
	Since string `json:"since,omitempty"`
	// Retract, if it is set, is the reason for which all that are shown to differ are retracted.
	Retract string `json:"retract,omitempty"`
	// Progress, if it is set, is told how many results have been checked.
	Progress func(done, total int) `json:"-"`
}

// Affected sorts the results that a correction may bear on.
type Affected struct {
	Affected   []AffectedResult  `json:"affected"`
	Unaffected int               `json:"unaffected"`
	Unchecked  []UncheckedResult `json:"unchecked"`
	// OnlyListed says that nothing was run or compared, as for a table.
	OnlyListed bool `json:"only_listed,omitempty"`
	// Stopped says that the search was ended early. What it had not come to is Unchecked.
	Stopped bool `json:"stopped,omitempty"`
	// Retracted has the results and reports that were marked. Kept has the affected ones that the caller may not retract.
	Retracted []string `json:"retracted,omitempty"`
	Kept      []string `json:"kept,omitempty"`
	// Note says whose results were not looked at.
	Note string `json:"note,omitempty"`
}

// AffectedResult is that of a query, with the Reports that rest on it.
type AffectedResult struct {
	Ref       string   `json:"ref"`
	About     string   `json:"about"`
	Principal string   `json:"principal,omitempty"`
	Reports   []string `json:"reports"`
	Changes   []Change `json:"changes"`
	// Truncated says that a result was cut at a cap, so that the Changes are those of its first rows.
	Truncated bool `json:"truncated,omitempty"`
}

// Change has three figures for a value that a Report cites or, where none does, for a cell of the result.
// A figure is empty where its row is missing.
type Change struct {
	Report string `json:"report,omitempty"`
	// Value names it, by its row and its column.
	Value     string `json:"value"`
	Published string `json:"published"`
	Today     string `json:"today"`
	Corrected string `json:"corrected"`
}

// UncheckedResult is a result, or a report's figures, that could not be checked.
type UncheckedResult struct {
	Ref    string `json:"ref"`
	Reason string `json:"reason"`
}
