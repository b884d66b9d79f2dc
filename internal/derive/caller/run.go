// Package caller knows who is calling: which sources they have, which stored artifacts they may
// read, and what the audit log says of each call. Start with [Host.NewRun] and [Logged].
package caller

import (
	"cmp"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/evidence"
)

// Host is what all callers share.
type Host struct {
	// Pages is the folder of reports' HTML files.
	Pages   string
	Catalog *catalog.Catalog
	Store   *evidence.Opener
	// Timeout bounds all that a call waits for while its grants are checked.
	Timeout time.Duration
	// Retention is how long a result is kept, unless a report cites it.
	Retention time.Duration
	// MaxInputMB bounds the inputs of one step together.
	MaxInputMB int64
	// Observe is told of each call once it is in the log, and Unlogged of each that could not be put there.
	Observe  func(entry evidence.Entry, stored []*evidence.Artifact)
	Unlogged func(action Action, err error)

	// caughtUp is when knowledge was last held against the store, in milliseconds.
	knowledge atomic.Pointer[knowledge]
	caughtUp  atomic.Int64
}

// Options are the public RunOptions.
type Options struct {
	Principal      string
	Source         string
	OwnSourcesOnly bool
	MaxWait        time.Duration
	ServerURL      string
	AsOf           string
	// Enrolled is the catalog's key for a principal that is not configured.
	Enrolled string
}

// Grantee is what the catalog knows the principal by.
func (o Options) Grantee() string { return cmp.Or(o.Enrolled, o.Principal) }

// Run is one command, connection or question. It is safe for concurrent use.
type Run struct {
	*Host
	Options
	// Name is the middle of the refs of its artifacts.
	Name string
	// Caller is who the log names. It differs from Principal only after [Run.OnBehalfOf].
	Caller string
	// Caution goes on all that the run stores, unless that has inherited a warning with its code.
	Caution *fault.Warning

	refs *counter
	// instead is set by [Run.Trying].
	instead *catalog.Source
}

// NewRun begins a run.
func (h *Host) NewRun(options Options) *Run {
	return &Run{Host: h, Options: options, Name: evidence.NewRun(), Caller: options.Principal, refs: &counter{last: map[string]int{}}}
}

type counter struct {
	sync.Mutex
	last map[string]int
}

// NextRef numbers the refs that share a prefix: q1, q2 and so on.
func (r *Run) NextRef(prefix string) evidence.Ref {
	r.refs.Lock()
	defer r.refs.Unlock()
	r.refs.last[prefix]++
	return evidence.Ref{Run: r.Name, Name: prefix + strconv.Itoa(r.refs.last[prefix])}
}

// OnBehalfOf puts the operator's run under a principal's grant. A principal's run keeps its own.
func (r *Run) OnBehalfOf(principal string) *Run {
	if r.Principal != "" {
		return new(*r)
	}
	return r.As(principal, nil)
}

// As returns the run under the grant of a principal. visitor is set for one that is not configured.
func (r *Run) As(principal string, visitor *evidence.Visitor) *Run {
	same := *r
	same.Principal, same.Enrolled = principal, ""
	if visitor != nil {
		same.Enrolled = r.Catalog.Enrol(principal, api.Principal{Role: visitor.Role, Attributes: visitor.Attributes})
	}
	return &same
}

// visitor is nil unless the run's principal has signed on.
func (r *Run) visitor() *evidence.Visitor {
	p, isKnown := r.Catalog.Principal(r.Enrolled)
	if !isKnown {
		return nil
	}
	return &evidence.Visitor{Role: p.Role, Attributes: p.Attributes}
}

// On returns the run with a date for as_of(). With none, it keeps its own.
func (r *Run) On(date string) *Run {
	same := *r
	same.AsOf = cmp.Or(date, r.AsOf)
	return &same
}

// CheckDate refuses what cannot be the date of as_of().
func CheckDate(date string) error {
	if day, err := time.Parse(time.DateOnly, date); err != nil || day.Year() == 0 {
		return fault.New(fault.InvalidArgument, "as of %.50q is no date", date).WithHint("Write it as in 2026-10-05.")
	}
	return nil
}

// IsOperator reports whether the run may read the whole store.
func (r *Run) IsOperator() bool { return r.Principal == "" && !r.OwnSourcesOnly }

// RequireOperator refuses everyone else.
func (r *Run) RequireOperator() error {
	if !r.IsOperator() {
		return fault.New(fault.Forbidden, "only the operator may do this")
	}
	return nil
}

// RequireMaker admits the operator, and the principal that made an artifact.
func (r *Run) RequireMaker(a *evidence.Artifact) error {
	if !r.IsOperator() && a.Principal != r.Principal {
		return fault.New(fault.Forbidden, "only the operator, or whoever made %s, may do this", a.Ref)
	}
	return nil
}
