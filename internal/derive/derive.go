// Package derive is what every new artifact goes through: its inputs are authorised, it is produced,
// it inherits from them, and it is committed. Start with [Begin].
//
// The packages below this one produce queries' and scripts' results, and make either again. A report
// is produced by package publish.
package derive

import (
	"context"
	"fmt"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/derive/settled"
	"github.com/rowseal/rowseal/internal/doubt/bearing"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

// Derivation is an artifact in the making.
type Derivation struct {
	*caller.Call
	// AllowTruncated admits inputs that were cut at a cap.
	AllowTruncated bool
	Inputs         []Input
	// Query is set for a query over the inputs, once it has run.
	Query *bearing.Result

	// tried has the tables of queries that failed. Even an error may tell of the data.
	tried  []evidence.Read
	leases []func()
}

// Input is an artifact under the name by which a script or a query reads it.
type Input struct {
	Name string
	*evidence.Artifact
}

// Product is a stored artifact, with its rows if it is a table.
type Product struct {
	*evidence.Artifact
	Rows *table.Table
}

// Begin starts a derivation. Call [Derivation.End] when it is over.
func Begin(c *caller.Call, allowTruncated bool) *Derivation {
	return &Derivation{Call: c, AllowTruncated: allowTruncated}
}

// End lets the inputs expire again.
func (d *Derivation) End() {
	for _, release := range d.leases {
		release()
	}
}

// The limits on the inputs that a caller gives.
const maxInputs, longestName = 32, 128

// Load is [Derivation.Authorise], and loads the inputs' content.
func (d *Derivation) Load(ctx context.Context, refs []api.NamedRef, holdFor time.Duration) error {
	if err := d.Authorise(ctx, refs, holdFor); err != nil {
		return err
	}
	for _, input := range d.Inputs {
		if err := d.Store.Load(ctx, input.Artifact); err != nil {
			return err
		}
	}
	return nil
}

// Authorise admits stored results that the caller may use, and keeps them from expiring for a time.
func (d *Derivation) Authorise(ctx context.Context, refs []api.NamedRef, holdFor time.Duration) error {
	if len(refs) > maxInputs {
		return fault.New(fault.InputTooLarge, "a step may have %d inputs", maxInputs).WithHint("Join the tables in SQL first.")
	}
	for _, given := range refs {
		if given.Name == "" || len(given.Name) > longestName || d.Input(given.Name) != nil {
			return fault.New(fault.InvalidArgument, "each input needs a short name of its own, and %.130q is not one", given.Name)
		}
		a, err := d.Usable(ctx, given.Ref)
		if err != nil {
			return err
		}
		if !isTabular(a) {
			return fault.New(fault.InvalidArgument, "%s is not a table", given.Ref).
				WithHint("An input is the result of a query, or of a step whose result is a dataframe, a number, a string or a dict.")
		}
		if err := settled.Update(ctx, d.Store, a); err != nil {
			return err
		}
		release, err := d.Store.Lease(ctx, a.Ref, time.Now().Add(holdFor+time.Hour))
		if err != nil {
			return err
		}
		d.leases = append(d.leases, release)
		if err := d.Admit(given.Name, a); err != nil {
			return err
		}
	}
	return nil
}

// Admit makes an artifact an input. Truncation is refused, or else inherited.
func (d *Derivation) Admit(name string, a *evidence.Artifact) error {
	if a.Truncated && !d.AllowTruncated {
		cause := "it was made from a result that was cut at a cap"
		if a.RowCount != nil && a.Inputs == nil {
			cause = fmt.Sprintf("it was cut at a cap, and has %d rows", *a.RowCount)
		}
		return fault.New(fault.InputTruncated, "%s is partial: %s", name, cause).
			WithHint("Filter or aggregate in SQL until the result fits, or set allow_truncated to accept a partial answer.")
	}
	if err := d.CheckSize(a.Size); err != nil {
		return err
	}
	d.Inputs = append(d.Inputs, Input{name, a})
	return nil
}

// CheckSize refuses inputs that, with more bytes, are too large together.
func (d *Derivation) CheckSize(more int64) error {
	for _, input := range d.Inputs {
		more += input.Size
	}
	if more > d.MaxInputMB<<20 {
		return fault.New(fault.OutputLimit, "the step's inputs and query results are over %d MB together", d.MaxInputMB).
			WithHint("Start a smaller step: filter and aggregate in SQL.")
	}
	return nil
}

// Input returns the one with a name, or nil.
func (d *Derivation) Input(name string) *Input {
	for _, input := range d.Inputs {
		if input.Name == name {
			return &input
		}
	}
	return nil
}

// Try notes tables that a query has read, or tried to.
func (d *Derivation) Try(reads []evidence.Read) { d.tried = lists.Union(d.tried, reads...) }

// Describe lists the inputs in an artifact's record, and has it inherit from them.
func (d *Derivation) Describe(a *evidence.Artifact) {
	a.Reads = lists.Union(a.Reads, d.tried...)
	for _, input := range d.Inputs {
		a.Inputs = append(a.Inputs, api.Input{Name: input.Name, Ref: input.Ref, ContentHash: input.ContentHash})
		if input.RowCount != nil && *input.RowCount == 0 {
			a.Warnings = append(a.Warnings, fault.Warning{Code: "empty_input", Message: input.Name + " has no rows"})
		}
		inherit(a, input, d.Query)
	}
}

// Inherit passes on all that follows the data: truncation, the tables and metrics that it came from, and warnings.
func Inherit(child, parent *evidence.Artifact) { inherit(child, Input{Artifact: parent}, nil) }

func inherit(child *evidence.Artifact, parent Input, query *bearing.Result) {
	child.AsOf = max(child.AsOf, parent.AsOf)
	child.Truncated = child.Truncated || parent.Truncated
	child.Reads = lists.Union(child.Reads, parent.Reads...)
	child.Consulted = lists.Union(child.Consulted, parent.Consulted...)
	child.MetricContext = lists.Union(child.MetricContext, parent.MetricContext...)
	child.Warnings = fault.AddWarnings(child.Warnings, bearing.Inherit(query, bearing.Input{Name: parent.Name, Record: &parent.Record.Record})...)
}
