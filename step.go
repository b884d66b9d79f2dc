package rowseal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/checks"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/playbook"
	"github.com/rowseal/rowseal/internal/sandbox"
	"github.com/rowseal/rowseal/internal/table"
)

// pythonStep gathers a step's lineage while it runs.
type pythonStep struct {
	*call
	request PythonRequest
	// chart or playbook is where the code came from, if not from the caller.
	chart      json.RawMessage
	playbook   *playbook.Playbook
	parameters json.RawMessage
	// repairs is the ref of the first of the earlier attempts, if there were any.
	repairs string
	earlier int
	skills  []sandbox.Skill
	// sources holds the artifact of each of inputs. Those of queries are stored with the step.
	inputs    []Input
	sources   []*evidence.Artifact
	reads     []evidence.Read
	metrics   []MetricVersion
	truncated bool
	warnings  []fault.Warning
	// approved caches the review of the script's last query.
	approved *reviewed
	refused  []evidence.Refused
	// leases end the hold on the inputs that were given.
	leases []func()
	// held counts the bytes of all the inputs.
	held   int64
	filled chan error
}

// The limits on a request to run Python.
const (
	maxCodeBytes = 256 << 10
	maxInputs    = 32
)

func (s *pythonStep) run(ctx context.Context) (_ *StepResult, err error) {
	defer s.release()
	request := s.request
	if err := checkCode(request.Code); err != nil {
		return nil, err
	}
	s.skills = s.service.skills.For(request.Code)
	if request.Repair != "" {
		if err := s.resume(ctx); err != nil {
			return nil, err
		}
	}
	if err := checks.Validate(s.request.Expect); err != nil {
		return nil, err
	}
	job := sandbox.Job{
		Code: request.Code, Seed: request.Seed, Audit: true, Imports: s.service.config.Python.AllowedImports, Skills: s.skills,
		Review: s.reviewAhead, Query: s.broker,
	}
	if job.Inputs, err = s.loadInputs(ctx); err != nil {
		return nil, err
	}
	if s.playbook != nil {
		if err := s.playbook.Admit(func(name string) (*table.Table, error) { return s.input(ctx, name) }); err != nil {
			return nil, err
		}
		job.Parameters = s.parameters
	}
	if len(job.Inputs) == 0 && s.service.primed.CompareAndSwap(false, true) {
		// The engine starts while Python does. The script's first query meets any error again.
		s.service.background.Go(func() { _, _ = s.review(s.service.life, SQLRequest{SQL: "SELECT 1", Source: request.Source}, true) })
	}
	outcome, err := s.confine(ctx, job)
	if err = cmp.Or(err, s.settleInputs()); err != nil {
		return nil, s.fail(ctx, err)
	}
	subject := &checks.Subject{
		Type: outcome.Result.Type, Table: outcome.Result.Table, Value: outcome.Result.Value,
		Input: func(name string) (*table.Table, error) { return s.input(ctx, name) },
	}
	if err := checks.Run(s.request.Expect, subject); err != nil {
		return nil, s.fail(ctx, err)
	}
	outcome.Warnings = append(outcome.Warnings, checks.NonFinite(subject)...)
	return s.record(ctx, outcome)
}

// confine is the way to the sandbox.
func (r *Run) confine(ctx context.Context, job sandbox.Job) (outcome *sandbox.Outcome, _ error) {
	arrived, timeout := time.Now(), r.service.config.Python.Timeout
	patience := r.options.MaxWait
	if patience > 0 {
		patience = min(patience, timeout)
	}
	err := r.service.steps.Do(ctx, r.caller, patience, func(ctx context.Context) (err error) {
		if patience > 0 && time.Since(arrived) > time.Second/2 { // on a server, a long wait counts against the step's time
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, arrived.Add(timeout))
			defer cancel()
		}
		outcome, err = r.service.sandbox.part.Run(ctx, job)
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) && time.Since(arrived) >= timeout {
			return fault.New(fault.Busy, "too many scripts are running").WithHint("This one spent some of its time waiting. Send the same again in a few seconds.")
		}
		return err
	})
	return outcome, err
}

func checkCode(code string) *fault.Error {
	switch {
	case strings.TrimSpace(code) == "":
		return fault.New(fault.InvalidArgument, "the script is empty").WithHint("Send Python that sets result.")
	case len(code) > maxCodeBytes:
		return fault.New(fault.InputTooLarge, "the script is %d bytes long, and the limit is %d", len(code), maxCodeBytes).
			WithHint("Get data with execute_sql_query instead of writing it into the script.")
	case !utf8.ValidString(code) || strings.ContainsRune(code, 0):
		return fault.New(fault.PythonSyntax, "the script is not UTF-8 text").WithHint("Save or send it as UTF-8.")
	default:
		return nil
	}
}
