// Package script makes the result of a Python step: a caller's script, a chart, or a playbook's code.
// Start with [Maker.Run].
package script

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/checks"
	"github.com/rowseal/rowseal/internal/derive/query"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/playbook"
	"github.com/rowseal/rowseal/internal/plumbing/queue"
	"github.com/rowseal/rowseal/internal/sandbox"
	"github.com/rowseal/rowseal/internal/sandbox/skills"
	"github.com/rowseal/rowseal/internal/table"
)

// Maker has the sandbox, and the limits that a script runs under.
type Maker struct {
	Queries *query.Maker
	Sandbox *sandbox.Sandbox
	// Queue has a place for each script that may run.
	Queue          *queue.Queue
	Limits         sandbox.Limits
	Timeout        time.Duration
	MaxRetries     int
	AllowedImports []string
	Skills         skills.Set
	// Background starts work that no call waits for.
	Background func(work func(context.Context))

	// primed is set once a source has been opened ahead of a script.
	primed atomic.Bool
}

// Origin says where a step's code came from. It is zero for the caller's own.
type Origin struct {
	// Chart is the request that the code was written from.
	Chart json.RawMessage
	// Playbook ran with Parameters. Warnings go on its result.
	Playbook   *playbook.Playbook
	Parameters json.RawMessage
	Warnings   []fault.Warning
}

var runPython = caller.NewAction("run_python", caller.Acts)

// Run audits a script, runs it, checks its result, and stores that with its outputs and its queries' results.
func (m *Maker) Run(ctx context.Context, run *caller.Run, request api.PythonRequest) (*derive.Product, error) {
	return caller.Logged(ctx, run, runPython, request, func(c *caller.Call) (*derive.Product, error) {
		return m.Step(ctx, c, request, Origin{})
	})
}

// step is one script on its way to a result.
type step struct {
	*derive.Derivation
	maker   *Maker
	request api.PythonRequest
	origin  Origin
	attempt attempt
	skills  []sandbox.Skill
	// files are the copies of those that it names.
	files  []*evidence.Artifact
	broker *broker
}

func (m *Maker) begin(c *caller.Call, request api.PythonRequest, origin Origin) *step {
	d := derive.Begin(c, request.AllowTruncated)
	return &step{Derivation: d, maker: m, request: request, origin: origin, broker: &broker{Derivation: d, queries: m.Queries, source: request.Source}}
}

// Step is [Maker.Run] within a call that has begun.
func (m *Maker) Step(ctx context.Context, c *caller.Call, request api.PythonRequest, origin Origin) (*derive.Product, error) {
	s := m.begin(c, request, origin)
	defer s.End()
	job, err := s.prepare(ctx)
	if err != nil {
		return nil, err
	}
	outcome, err := s.run(ctx, job)
	if err != nil {
		return nil, s.fail(ctx, err)
	}
	return s.commit(ctx, outcome)
}

// prepare makes every check that needs no sandbox. A step that fails one has not been attempted.
func (s *step) prepare(ctx context.Context) (job sandbox.Job, _ error) {
	if err := checkCode(s.request.Code); err != nil {
		return job, err
	}
	if s.request.Repair != "" {
		if err := s.resume(ctx); err != nil {
			return job, err
		}
	}
	if err := checks.Validate(s.request.Expect); err != nil {
		return job, err
	}
	if err := s.Load(ctx, s.request.Inputs, s.maker.Timeout); err != nil {
		return job, err
	}
	if err := s.takeFiles(ctx); err != nil {
		return job, err
	}
	if p := s.origin.Playbook; p != nil {
		if err := p.Admit(s.inputRows(ctx)); err != nil {
			return job, err
		}
	}
	inputs, err := sandboxInputs(ctx, s.Inputs)
	if err != nil {
		return job, err
	}
	s.skills = s.maker.Skills.For(s.request.Code)
	s.broker.sealed = s.isSealed()
	return sandbox.Job{
		Code: s.request.Code, Seed: s.request.Seed, Inputs: inputs, Files: sandboxFiles(s.files), Parameters: s.origin.Parameters,
		Audit: true, Imports: s.maker.AllowedImports, Skills: s.skills, Review: s.broker.review, Query: s.broker.query,
	}, nil
}

// isSealed reports whether the step was given its inputs, and so cannot query.
func (s *step) isSealed() bool { return len(s.request.Inputs) > 0 }

func sandboxInputs(ctx context.Context, inputs []derive.Input) (files []sandbox.Input, _ error) {
	for _, input := range inputs {
		columns, content, err := input.Parquet(ctx)
		if err != nil {
			return nil, err
		}
		files = append(files, sandbox.Input{Name: input.Name, Columns: columns, Parquet: content, RepeatedBy: input.RepeatedBy})
	}
	return files, nil
}

// run has the sandbox run the job, and checks its result.
func (s *step) run(ctx context.Context, job sandbox.Job) (*sandbox.Outcome, error) {
	if !s.isSealed() && !s.maker.Sandbox.IsWarm() && s.maker.primed.CompareAndSwap(false, true) {
		s.maker.Background(s.startEngine)
	}
	outcome, err := s.maker.confine(ctx, s.Run, job)
	unsettled := s.broker.settle() // even after a failure, whose record lists the queries
	if err != nil {
		return nil, err
	}
	if unsettled != nil {
		return nil, unsettled
	}
	result := outcome.Result
	subject := &checks.Subject{Type: result.Type, Table: result.Table, Value: result.Value, Input: s.inputRows(ctx)}
	if err := checks.Run(s.request.Expect, subject); err != nil {
		return nil, err
	}
	outcome.Warnings = append(outcome.Warnings, checks.NonFinite(subject)...)
	isReviewed := s.origin.Playbook != nil
	outcome.Warnings = slices.DeleteFunc(outcome.Warnings, func(w fault.Warning) bool {
		return w.Doubt && !s.maker.Queries.Doubts || w.Code == fault.NotFromData && isReviewed
	})
	return outcome, nil
}

// startEngine uses the time in which Python starts. The script's first query meets any error again.
func (s *step) startEngine(ctx context.Context) {
	const anything = "SELECT 1"
	q, err := s.maker.Queries.Review(ctx, s.Run, query.Request{SQLRequest: api.SQLRequest{SQL: anything, Source: s.request.Source}, ForScript: true})
	if err == nil && q.View.Source.Driver.Immutable { // the review has started any other engine
		_, _ = q.View.Probe(ctx, anything)
	}
}

// inputRows returns a function that reads one of the step's inputs back, or its only one for no name.
func (s *step) inputRows(ctx context.Context) func(name string) (*table.Table, error) {
	return func(name string) (*table.Table, error) {
		switch {
		case name == "" && len(s.Inputs) == 1:
			return s.Inputs[0].Table(ctx)
		case name == "":
			return nil, errors.New("the check must name one of the step's inputs")
		case s.Input(name) == nil:
			return nil, fmt.Errorf("the step has no input called %q; its queries are called query1, query2 and so on", name)
		default:
			return s.Input(name).Table(ctx)
		}
	}
}

const maxCodeBytes = 256 << 10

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
