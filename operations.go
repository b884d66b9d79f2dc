package rowseal

import (
	"context"
	"encoding/json"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/cli/doctor"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/evidence/browse"
	"github.com/rowseal/rowseal/internal/evidence/upkeep"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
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

// LogRequest asks for a page of the audit log.
type LogRequest struct {
	// Refusals keeps the calls that were refused or that failed.
	Refusals bool `json:"refusals,omitempty"`
	// SkipReads leaves out those that only looked at what is stored, or at the tables.
	SkipReads bool `json:"skip_reads,omitempty"`
	Page
}

// AuditLog is a page of the log. Next is set if there may be more.
type AuditLog struct {
	Entries []LogEntry `json:"entries"`
	Next    int64      `json:"next,omitempty"`
}

// ReadLog returns entries of the audit log, latest first. A principal gets its own, unless it is an
// auditor. Only the operator gets those that were made under another configuration that shares the store.
func (r *Run) ReadLog(ctx context.Context, request LogRequest) (*AuditLog, error) {
	log, err := browse.ReadLog(ctx, r.run, browse.LogRequest{Refusals: request.Refusals, SkipReads: request.SkipReads, Page: browse.Page(request.Page)})
	if err != nil {
		return nil, err
	}
	return &AuditLog{Entries: lists.Map(log.Entries, logEntryOf), Next: log.Next}, nil
}

func logEntryOf(e evidence.Entry) LogEntry {
	return LogEntry{
		Seq: e.Seq, Previous: e.Previous, Time: e.Time, Run: e.Run, Principal: e.Principal, Sources: e.Sources,
		Tool: e.Tool, Arguments: e.Arguments, Code: e.Code, Message: e.Message, Queries: e.Queries, Records: e.Records,
		Marks: lists.Map(e.Marks, func(m evidence.Mark) Mark { return Mark(m) }),
	}
}

// LogRefusal puts in the audit log a call that a front end refused before it reached a tool. It
// returns refusal, or else why that could not be logged.
func (r *Run) LogRefusal(ctx context.Context, tool, arguments string, refusal error) error {
	return caller.LogRefusal(ctx, r.run, caller.ActionOf(tool), arguments, refusal)
}

// LogAnswer notes in the audit log that a question was answered by a report.
func (r *Run) LogAnswer(ctx context.Context, question, report string) error {
	return caller.LogRefusal(ctx, r.run, caller.ActionOf("ask"), map[string]string{"question": question, "ref": report}, nil)
}

// Collection is how many Artifacts lost their content, and the Bytes that this freed.
type Collection struct {
	Artifacts int   `json:"expired"`
	Bytes     int64 `json:"bytes_freed"`
}

// CollectExpired removes the content of what has expired, and keeps the records. If cutoff is not
// zero, what was made before it counts as expired too. It is for the operator.
func (r *Run) CollectExpired(ctx context.Context, cutoff time.Time) (*Collection, error) {
	collection, err := upkeep.Collect(ctx, r.run, cutoff)
	if err != nil {
		return nil, err
	}
	r.service.chores.SweepCache(ctx)
	return (*Collection)(collection), nil
}

// Inspection is the state of a store.
type Inspection struct {
	Artifacts int   `json:"artifacts"`
	Entries   int64 `json:"log_entries"`
	// Head is the hash of the last entry, which vouches for all before it.
	Head string `json:"head"`
	// Problems is empty, since a damaged store gives an error.
	Problems []string `json:"-"`
}

// VerifyStore checks every log entry, record and blob, and returns the code corrupt with what is
// wrong. head, if it is set, is an earlier Head that the log must still have. It is for the operator,
// and is the one call that is not logged, since it must not write to a damaged store.
func (r *Run) VerifyStore(ctx context.Context, head string) (*Inspection, error) {
	inspection, err := upkeep.Verify(ctx, r.run, head)
	return (*Inspection)(inspection), err
}

// CopyStore checks the store, copies it into an empty one, and checks that. store and blobs are as in a [Config]. It is for the operator.
func (r *Run) CopyStore(ctx context.Context, store, blobs string) (*Inspection, error) {
	inspection, err := upkeep.Copy(ctx, r.run, store, blobs)
	return (*Inspection)(inspection), err
}

// Diagnosis is the protection that is in force.
type Diagnosis struct {
	// Tier is the sandbox's tier, or "none", in which case Python is refused.
	Tier   string    `json:"tier"`
	Checks []Finding `json:"checks"`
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

// Doctor tries the sandbox, the store and each source. With setup, it first builds the Python
// environment if that is still to do.
func (s *Service) Doctor(ctx context.Context, setup bool) *Diagnosis {
	c := s.config
	d := &doctor.Doctor{
		Host: s.host, Queries: s.makers.Queries, Sandbox: s.sandbox.Value,
		Python: c.environment(), MemoryMB: c.SQL.MaxMemoryMB, SpillMB: *c.SQL.MaxSpillMB,
	}
	d.Examine(ctx, setup)
	return &Diagnosis{Tier: d.Tier, Checks: lists.Map(d.Findings, func(f doctor.Finding) Finding { return Finding(f) })}
}

// CheckConfig opens every source, and returns the first way in which the configuration does not fit
// one. A source that cannot be reached just now is no mistake.
func (s *Service) CheckConfig(ctx context.Context) error {
	return (&doctor.Doctor{Host: s.host}).CheckConfig(ctx)
}
