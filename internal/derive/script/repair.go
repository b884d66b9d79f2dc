package script

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// attempt places a step among the repairs of one that failed.
type attempt struct {
	// first is the ref of the first failure, and earlier counts the attempts before this one.
	first   string
	earlier int
}

func (m *Maker) maxAttempts() int { return m.MaxRetries + 1 }

// resume makes the step the next attempt at one that failed, with its inputs and its checks.
func (s *step) resume(ctx context.Context) error {
	failed, err := s.Record(ctx, s.request.Repair)
	if err != nil {
		return err
	}
	if failed.Kind != api.KindFailure || failed.Playbook != nil {
		return fault.New(fault.InvalidArgument, "%s is not a script of yours that failed", failed.Ref).
			WithHint("repair takes the ref in a failed step's error.")
	}
	// Attempts are counted from the first failure, so repairing the same ref again earns no more.
	first := cmp.Or(failed.Repairs, failed.Ref)
	repairs, err := s.Store.Series(ctx, first)
	if err != nil {
		return err
	}
	s.attempt = attempt{first: first, earlier: 1 + repairs.Count}
	const hint = "Stop, and say how far the work got; or start a new step that takes another approach."
	if !failed.Error.Retryable {
		return fault.New(fault.RetriesExhausted, "%s ended with %s, which gets no repair", failed.Ref, failed.Error.Code).WithHint(hint)
	}
	if s.attempt.earlier >= s.maker.maxAttempts() {
		return fault.New(fault.RetriesExhausted, "this step has had its %d attempts", s.maker.maxAttempts()).WithHint(hint)
	}
	if s.request.Expect == nil && failed.Expect != nil {
		if err := json.Unmarshal(failed.Expect, &s.request.Expect); err != nil {
			return err
		}
	}
	if len(s.request.Files) == 0 {
		s.request.Files = failed.FilePatterns
	}
	if failed.Sealed {
		return s.keepInputsOf(failed)
	}
	return nil
}

func (s *step) keepInputsOf(failed *evidence.Artifact) error {
	had := lists.Map(failed.Inputs, func(input api.Input) api.NamedRef { return api.NamedRef{Name: input.Name, Ref: input.Ref} })
	if given := s.request.Inputs; len(given) > 0 && (len(given) != len(had) || lists.Without(given, had...) != nil) {
		return fault.New(fault.InputChanged, "a repair must have the inputs of the step that it repairs").
			WithHint("Leave inputs out to keep them, or start a new step without repair.")
	}
	s.request.Inputs = had
	return nil
}

// fail leaves a record of a step that went wrong, and nothing of what it made.
func (s *step) fail(ctx context.Context, cause error) error {
	if !s.isSealed() {
		s.Entry.Queries = lists.Map(s.Inputs, func(input derive.Input) string { return input.SQL })
	}
	if IsOutage(ctx, cause) {
		return cause // so this was no attempt
	}
	record := evidence.New(s.NextRef("py"), api.KindFailure, "text/plain", nil)
	failure := *fault.From(cause)
	failure.Ref = record.Ref
	failure.Attempt, failure.MaxAttempts = s.attempt.earlier+1, s.maker.maxAttempts()
	s.NoteFailure(&failure)
	if s.origin.Playbook != nil {
		failure.MaxAttempts = 1
		failure.Traceback, failure.Excerpt, failure.Line, failure.Column = "", nil, 0, 0
		failure.Hint = "A playbook's code is fixed. Correct its inputs or parameters, and run it again."
	}
	if err := s.describe(record); err != nil {
		return err
	}
	record.Error, record.Files = &failure, nil // its copies of files are not stored
	if !s.isSealed() {
		record.Inputs = nil // its queries' results are not stored
	}
	if err := s.Keep(ctx, record); err != nil {
		return err
	}
	return &failure
}
