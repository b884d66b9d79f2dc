package api

import (
	"encoding/json"
	"time"

	"github.com/rowseal/rowseal/fault"
)

// LogEntry is one call in the audit log.
type LogEntry struct {
	Seq int64 `json:"seq"`
	// Previous is the hash of the entry before.
	Previous  string    `json:"previous"`
	Time      time.Time `json:"time"`
	Run       string    `json:"run,omitempty"`
	Principal string    `json:"principal,omitempty"`
	// Sources are the IDs of those that the caller had.
	Sources   []string        `json:"sources,omitempty"`
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	// Code and Message are those of a refusal or a failure.
	Code    fault.Code `json:"code,omitempty"`
	Message string     `json:"message,omitempty"`
	// Queries are those of a script that failed, which no artifact records.
	Queries []string `json:"queries,omitempty"`
	// Records gives the hash of each record that the call stored, by ref.
	Records map[string]string `json:"records,omitempty"`
	Marks   []Mark            `json:"marks,omitempty"`
}

// Mark is a fact that a call recorded of a ref or a name, such as its retraction.
type Mark struct {
	Subject string `json:"subject"`
	Kind    string `json:"kind"`
	Value   string `json:"value,omitempty"`
}

// Collection is how many Artifacts lost their content, and the Bytes that this freed.
type Collection struct {
	Artifacts int   `json:"expired"`
	Bytes     int64 `json:"bytes_freed"`
}

// Inspection is the state of a store.
type Inspection struct {
	Artifacts int   `json:"artifacts"`
	Entries   int64 `json:"log_entries"`
	// Head is the hash of the last entry, which vouches for all before it.
	Head string `json:"head"`
	// Problems has the first hundred. A caller gets them as an error.
	Problems []string `json:"-"`
}

// Finding is the outcome of one check.
type Finding struct {
	Name string `json:"name"`
	// Status is [FindingOK], [FindingWarning] or [FindingFailed].
	Status string `json:"status"`
	Detail string `json:"detail"`
	// Hint says how to do better.
	Hint string `json:"hint,omitempty"`
}

// The statuses of a [Finding].
const (
	FindingOK      = "ok"
	FindingWarning = "warning"
	FindingFailed  = "failed"
)

// AuditLog is a page of the log. Next is set if there may be more.
type AuditLog struct {
	Entries []LogEntry `json:"entries"`
	Next    int64      `json:"next,omitempty"`
}
