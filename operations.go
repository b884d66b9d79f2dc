package rowseal

import (
	"context"
	"time"

	"github.com/rowseal/rowseal/internal/cli/doctor"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence/browse"
	"github.com/rowseal/rowseal/internal/evidence/upkeep"
)

// ReadLog returns entries of the audit log, latest first. A principal gets its own, unless it is an
// auditor. Only the operator gets those that were made under another configuration that shares the store.
func (r *Run) ReadLog(ctx context.Context, request LogRequest) (*AuditLog, error) {
	return browse.ReadLog(ctx, r.run, request)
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

// CollectExpired removes the content of what has expired, and keeps the records. If cutoff is not
// zero, what was made before it counts as expired too. It is for the operator.
func (r *Run) CollectExpired(ctx context.Context, cutoff time.Time) (*Collection, error) {
	collection, err := upkeep.Collect(ctx, r.run, cutoff)
	if err != nil {
		return nil, err
	}
	r.service.chores.SweepCache(ctx)
	return collection, nil
}

// VerifyStore checks every log entry, record and blob, and returns the code corrupt with what is
// wrong. head, if it is set, is an earlier Head that the log must still have. It is for the operator,
// and is the one call that is not logged, since it must not write to a damaged store.
func (r *Run) VerifyStore(ctx context.Context, head string) (*Inspection, error) {
	return upkeep.Verify(ctx, r.run, head)
}

// CopyStore checks the store, copies it into an empty one, and checks that. store and blobs are as in a [Config]. It is for the operator.
func (r *Run) CopyStore(ctx context.Context, store, blobs string) (*Inspection, error) {
	return upkeep.Copy(ctx, r.run, store, blobs)
}

// Diagnosis is the protection that is in force.
type Diagnosis struct {
	// Tier is the sandbox's tier, or "none", in which case Python is refused.
	Tier   string    `json:"tier"`
	Checks []Finding `json:"checks"`
}

// Doctor tries the sandbox, the store and each source. With setup, it first builds the Python
// environment if that is still to do.
func (s *Service) Doctor(ctx context.Context, setup bool) *Diagnosis {
	c := s.config
	d := &doctor.Doctor{
		Host: s.host, Queries: s.makers.Queries, Sandbox: s.sandbox.Value,
		Python: c.environment(), MemoryMB: c.SQL.MaxMemoryMB, SpillMB: *c.SQL.MaxSpillMB,
	}
	d.Examine(ctx, setup)
	return &Diagnosis{Tier: d.Tier, Checks: d.Findings}
}

// CheckConfig opens every source, and returns the first way in which the configuration does not fit
// one. A source that cannot be reached just now is no mistake.
func (s *Service) CheckConfig(ctx context.Context) error {
	return (&doctor.Doctor{Host: s.host}).CheckConfig(ctx)
}
