package rowseal

import (
	"context"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/evidence"
)

// call is one use of a tool, which leaves one entry in the audit log.
type call struct {
	*Run
	store *evidence.Store
	entry evidence.Entry
	// logged says that entry was committed along with what the call stored.
	logged bool
	// hadPassword keeps a refusal's message out of entry: it may quote too little of an address to be known for one.
	hadPassword bool
	stored      []*Record
	// found has the tables that were looked up to authorise artifacts, and waited the time that this took.
	found  map[lookup]found
	waited time.Duration
	// unchecked says why some artifacts were left out of a list.
	unchecked []fault.Warning
}

// byRef is the arguments of a call that has only a ref.
type byRef struct {
	Ref string `json:"ref"`
}

// logged does a tool's work. Its result is withheld unless the log has the call.
func logged[T any](ctx context.Context, r *Run, tool string, request any, work func(*call) (T, error)) (result T, err error) {
	defer settle(&err)
	c := &call{Run: r, found: map[lookup]found{}, entry: evidence.Entry{Time: evidence.Now(), Run: r.name, Principal: r.caller, Sources: r.sourceIDs(), Tool: tool}}
	c.entry.Arguments, c.hadPassword = loggable(request)
	if c.store, err = r.service.evidence(ctx); err != nil {
		return result, err
	}
	done, err := func() (done T, err error) {
		defer settle(&err)
		if err := r.service.catalog.Admit(r.options.Principal); err != nil {
			return done, err
		}
		return work(c)
	}()
	if !c.logged {
		write := c.store.Log
		if c.failed(err); tool == validateSQL || c.entry.Code == fault.Busy {
			write = c.store.Note
		}
		if err := write(context.WithoutCancel(ctx), new(c.entry)); err != nil {
			if r.service.maintained.Load() {
				r.service.config.Progress("A call of " + tool + " could not be logged: " + fault.From(err).Message + ".")
			}
			return result, err
		}
	}
	if observe := r.service.config.Observe; observe != nil {
		observe(c.entry, c.stored)
	}
	if err != nil {
		return result, err
	}
	return done, nil
}

// LogRefusal puts in the audit log a call that a front end refused before it reached a tool. It
// returns refusal, or else why that could not be logged.
func (r *Run) LogRefusal(ctx context.Context, tool, arguments string, refusal error) error {
	_, err := logged(ctx, r, tool, arguments, func(*call) (any, error) { return nil, refusal })
	return err
}

func (c *call) failed(err error) {
	if failure := fault.From(err); failure != nil {
		if c.entry.Code = failure.Code; !c.hadPassword {
			c.entry.Message = engine.Redact(failure.Message[:min(len(failure.Message), loggedBytes)])
		}
	}
}

// keep stores artifacts with the call's entry.
func (c *call) keep(ctx context.Context, artifacts ...*evidence.Artifact) error {
	for _, a := range artifacts {
		if a.Principal = c.options.Principal; a.Kind != evidence.KindReport {
			a.Expires = evidence.Now().Add(c.service.config.Retention.Interactive)
		}
		if a.Reads == nil && c.entry.Sources != nil { // a later run on the same source must be able to find it
			a.Reads = []evidence.Read{{SourceID: c.entry.Sources[0]}}
		}
	}
	err := c.commit(c.store.Commit(ctx, &c.entry, artifacts...))
	for i := 0; i < len(artifacts) && err == nil; i++ {
		c.stored = append(c.stored, &artifacts[i].Record)
	}
	return err
}

// commit takes the outcome of a write to the store that was given the call's entry.
func (c *call) commit(err error) error {
	c.logged = err == nil
	return err
}

// settle is deferred so that whatever went wrong leaves a tool as a [*fault.Error].
func settle(err *error) {
	if cause := recover(); cause != nil {
		*err = fault.New(fault.Internal, "rowseal failed unexpectedly: %v", cause)
	} else if *err != nil {
		*err = fault.From(*err)
	}
}
