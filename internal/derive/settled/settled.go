// Package settled keeps what has become of the doubts that a query left open. A record never changes, so each
// outcome is a dated mark beside it. Start with [Update], which gives an artifact's warnings as they now stand.
package settled

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard/duckdb"
	"github.com/rowseal/rowseal/internal/doubt/bearing"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// Outcome is what one rule has said of one result, given all the time that it needed.
type Outcome struct {
	Ref  string `json:"-"`
	Code string `json:"-"`
	// At is zero for one that is still open, which is not stored.
	At time.Time `json:"at"`
	// Warnings take the place of all that the rule had said. There are none if it is cleared.
	Warnings []fault.Warning `json:"warnings,omitempty"`
	// Conventions, from the rule that checks those, take the place of the record's.
	Conventions []api.CountedConvention `json:"conventions,omitempty"`
}

// Mark is its stored form.
func (o Outcome) Mark() api.Mark {
	return api.Mark{Subject: evidence.SettledPrefix + o.Ref, Kind: o.Code, Value: string(jsontext.Of(o))}
}

// IsOf reports whether a warning comes from the rule that has a code.
func IsOf(w fault.Warning, code string) bool { return w.Code == code || w.About == code }

// mayHaveOutcome reports whether an artifact is a query that left something to be settled.
func mayHaveOutcome(a *evidence.Artifact) bool {
	return a.Trusted != nil || slices.ContainsFunc(a.Warnings, func(w fault.Warning) bool { return w.About != "" && w.From == "" })
}

// Trusted returns the codes that a query judged by remembered facts, and that have not been settled since.
func Trusted(ctx context.Context, store *evidence.Store, a *evidence.Artifact) ([]string, error) {
	if a.Trusted == nil {
		return nil, nil
	}
	outcomes, err := outcomesOn(ctx, store, []*evidence.Artifact{a})
	return lists.Without(a.Trusted, lists.Map(outcomes, func(o Outcome) string { return o.Code })...), err
}

// Update puts the stored outcomes into the warnings of an artifact that has been authorised.
func Update(ctx context.Context, store *evidence.Store, a *evidence.Artifact) error {
	if a.Kind == api.KindReport || a.Parents() == nil && !mayHaveOutcome(a) { // a report stays as it was published
		return nil
	}
	lineage, err := store.Ancestry(ctx, a)
	if err != nil {
		return err
	}
	return UpdateIn(ctx, store, lineage, nil)
}

// UpdateIn is [Update] for a result whose ancestry is at hand, with some more outcomes. The result is the first of its lineage.
func UpdateIn(ctx context.Context, store *evidence.Store, lineage []*evidence.Artifact, more []Outcome) error {
	a := lineage[0]
	if a.Kind == api.KindReport {
		return nil
	}
	outcomes, err := outcomesOn(ctx, store, lineage)
	if err != nil {
		return err
	}
	for _, o := range outcomes {
		if o.At.After(a.Settled) {
			a.Settled = o.At
		}
	}
	outcomes = append(outcomes, more...)
	for _, o := range lists.Filter(outcomes, func(o Outcome) bool {
		return o.Code == fault.AgainstConvention && (o.Conventions != nil || !o.At.IsZero())
	}) {
		for _, query := range lineage {
			if query.Ref == o.Ref && query.Counted != nil {
				query.Counted.Conventions = o.Conventions
			}
		}
	}
	if outcomes != nil {
		a.Warnings = updater{lineage, outcomes, map[string]*api.Record{}}.record(a.Ref).Warnings
	}
	return nil
}

func outcomesOn(ctx context.Context, store *evidence.Store, lineage []*evidence.Artifact) (outcomes []Outcome, _ error) {
	for _, a := range lineage {
		if !mayHaveOutcome(a) {
			continue
		}
		marks, err := store.MarksOn(ctx, evidence.SettledPrefix+a.Ref)
		if err != nil {
			return nil, err
		}
		for _, mark := range marks {
			o := Outcome{Ref: a.Ref, Code: mark.Kind}
			if err := json.Unmarshal([]byte(mark.Value), &o); err != nil {
				return nil, fault.New(fault.Corrupt, "the mark that settles a doubt on %s has been changed", a.Ref)
			}
			outcomes = append(outcomes, o)
		}
	}
	return outcomes, nil
}

// updater passes doubts down a lineage again, as its making did.
type updater struct {
	lineage  []*evidence.Artifact
	outcomes []Outcome
	updated  map[string]*api.Record
}

func (u updater) record(ref string) *api.Record {
	if u.updated[ref] != nil {
		return u.updated[ref]
	}
	r := u.lineage[slices.IndexFunc(u.lineage, func(a *evidence.Artifact) bool { return a.Ref == ref })].Record.Record
	isInherited := func(w fault.Warning) bool { return w.From != "" }
	r.Warnings = slices.DeleteFunc(slices.Clone(r.Warnings), isInherited)
	for _, o := range u.outcomes {
		if o.Ref == ref {
			r.Warnings = append(slices.DeleteFunc(r.Warnings, func(w fault.Warning) bool { return IsOf(w, o.Code) }), o.Warnings...)
		}
	}
	inputs := lists.Map(r.Inputs, func(input api.Input) bearing.Input {
		return bearing.Input{Name: input.Name, Record: u.record(input.Ref)}
	})
	if r.Step != "" {
		inputs = append(inputs, bearing.Input{Record: u.record(r.Step)})
	}
	query := queryOver(&r, inputs)
	for _, input := range inputs {
		isSettledNote := func(w fault.Warning) bool {
			return slices.ContainsFunc(u.outcomes, func(o Outcome) bool { return o.Code == w.Code })
		}
		passed := lists.Filter(bearing.Inherit(query, input), func(w fault.Warning) bool { return isInherited(w) || isSettledNote(w) })
		r.Warnings = fault.AddWarnings(r.Warnings, passed...)
	}
	fault.PutDoubtsFirst(r.Warnings)
	u.updated[ref] = &r
	return &r
}

// queryOver reads a query over stored results. It returns nil for anything else.
func queryOver(r *api.Record, inputs []bearing.Input) *bearing.Result {
	if r.Kind != api.KindQuery || inputs == nil {
		return nil
	}
	find := func(path []string) *shape.Table {
		i := slices.IndexFunc(inputs, func(input bearing.Input) bool { return strings.EqualFold(input.Name, path[len(path)-1]) })
		if i < 0 {
			return nil
		}
		return &shape.Table{Name: inputs[i].Name, Columns: inputs[i].Columns}
	}
	return &bearing.Result{Statement: shape.Reader{Grammar: duckdb.Dialect().Grammar(), Table: find}.Read(r.SQL), Columns: r.Columns}
}
