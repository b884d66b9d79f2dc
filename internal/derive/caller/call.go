package caller

import (
	"context"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/evidence"
)

// Call is one use of a tool, which leaves one entry in the audit log.
type Call struct {
	*Run
	Store *evidence.Store
	Entry evidence.Entry
	// Unchecked says why [Call.Lists] left artifacts out that the caller may have a right to.
	Unchecked []fault.Warning

	// logged says that Entry was committed along with a change to the store.
	logged bool
	// hadPassword keeps a refusal's message out of Entry: it may quote too little of an address to be known for one.
	hadPassword bool
	stored      []*evidence.Artifact
	// lookups has the tables that were looked up to authorise artifacts, and waited the time that this took.
	lookups map[lookup]lookedUp
	// files has those that were looked up likewise, with nil for one that the caller lacks.
	files  map[fileLookup]*catalog.File
	waited time.Duration
}

// ByRef is the arguments of a call that has only a ref.
type ByRef struct {
	Ref string `json:"ref"`
}

// Logged does a tool's work. Its result is withheld unless the log has the call. Its error is a [*fault.Error].
func Logged[T any](ctx context.Context, r *Run, action Action, arguments any, work func(*Call) (T, error)) (none T, err error) {
	defer Settle(&err)
	store, err := r.Store.Get(ctx)
	if err != nil {
		return none, err
	}
	c := &Call{Run: r, lookups: map[lookup]lookedUp{}, files: map[fileLookup]*catalog.File{}}
	c.Store = store.For(c.mayKnowOf)
	c.Entry, c.hadPassword = r.NewEntry(action, arguments)

	result, failure := attempt(ctx, c, action, work)
	if err := c.log(ctx, action, failure); err != nil {
		r.Unlogged(action, err)
		return none, err
	}
	r.Observe(c.Entry, c.stored)
	if failure != nil {
		return none, failure
	}
	return result, nil
}

// NewEntry returns the entry of a call that begins now, and whether its arguments held a password.
func (r *Run) NewEntry(action Action, arguments any) (entry evidence.Entry, hadPassword bool) {
	entry = evidence.Entry{LogEntry: api.LogEntry{Time: evidence.Now(), Run: r.Name, Principal: r.Caller, Tool: action.Name}}
	for _, source := range r.configured() {
		entry.Sources = append(entry.Sources, source.ID)
	}
	entry.Arguments, hadPassword = loggable(arguments)
	return entry, hadPassword
}

func attempt[T any](ctx context.Context, c *Call, action Action, work func(*Call) (T, error)) (result T, err error) {
	defer Settle(&err)
	if err := c.Catalog.Admit(c.Grantee()); err != nil {
		return result, err
	}
	if err := c.catchUpFor(ctx, action); err != nil {
		return result, err
	}
	return work(c)
}

func (c *Call) log(ctx context.Context, action Action, failure error) error {
	if c.logged {
		return nil
	}
	c.NoteFailure(failure)
	ctx = context.WithoutCancel(ctx)
	if action.Effect == Reviews || c.Entry.Code == fault.Busy {
		return c.Store.Note(ctx, new(c.Entry))
	}
	return c.Store.Log(ctx, new(c.Entry))
}

// LogRefusal logs a call that was refused before its work began. It returns refusal, or else why that could not be logged.
func LogRefusal(ctx context.Context, r *Run, action Action, arguments any, refusal error) error {
	_, err := Logged(ctx, r, action, arguments, func(*Call) (any, error) { return nil, refusal })
	return err
}

// NoteFailure puts an error in the entry. [Logged] does that, unless the call has stored a record of its failure.
func (c *Call) NoteFailure(err error) {
	failure := fault.From(err)
	if failure == nil {
		return
	}
	c.Entry.Code = failure.Code
	if c.Caller != "" {
		c.Entry.Grant = c.Catalog.Fingerprint(c.Grantee())
	}
	if !c.hadPassword {
		c.Entry.Message = engine.Redact(failure.Message[:min(len(failure.Message), loggedBytes)])
	}
}

// Write makes a change to the store that also logs the call.
func (c *Call) Write(change func(*evidence.Entry) error) error {
	err := change(&c.Entry)
	c.logged = err == nil
	return err
}

// Mark sets marks in the store, and logs the call with them.
func (c *Call) Mark(ctx context.Context, marks ...api.Mark) error {
	return c.Write(func(entry *evidence.Entry) error { return c.Store.Set(ctx, entry, marks...) })
}

// Keep stores artifacts as the caller's, all or none.
func (c *Call) Keep(ctx context.Context, artifacts ...*evidence.Artifact) error {
	for _, a := range artifacts {
		a.Principal, a.Visitor = c.Principal, c.visitor()
		if c.Caution != nil && a.Warning(c.Caution.Code) == nil {
			a.Warnings = append(a.Warnings, *c.Caution)
		}
		if a.Kind != api.KindReport {
			a.Expires = evidence.Now().Add(c.Retention)
		}
		if a.Reads == nil && c.Entry.Sources != nil { // a later run on the same source must be able to find it
			a.Reads = []evidence.Read{{SourceID: c.Entry.Sources[0]}}
		}
	}
	err := c.Write(func(entry *evidence.Entry) error { return c.Store.Commit(ctx, entry, artifacts...) })
	if err != nil {
		return err
	}
	c.stored = append(c.stored, artifacts...)
	for _, a := range artifacts {
		if a.Sealed || a.Kind == api.KindReport {
			c.addStatus(ctx, a)
		}
	}
	return nil
}

// addStatus tells the maker of an artifact of any caution that it has from what it was given.
func (c *Call) addStatus(ctx context.Context, a *evidence.Artifact) {
	if stored, err := c.Store.Get(ctx, a.Ref); err == nil { // it is stored, so the call must not fail now
		a.Status = stored.Status
		a.Warnings = withRetraction(a)
	}
}

// Settle is deferred so that whatever went wrong leaves a tool as a [*fault.Error].
func Settle(err *error) {
	if cause := recover(); cause != nil {
		*err = fault.New(fault.Internal, "rowseal failed unexpectedly: %v", cause)
	} else if *err != nil {
		*err = fault.From(*err)
	}
}

// On returns the call with a date for as_of(). It must make no change to the store.
func (c *Call) On(date string) *Call {
	same := *c
	same.Run = c.Run.On(date)
	return &same
}
