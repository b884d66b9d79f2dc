package catalog

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
)

// View is what one principal sees of a source at one moment. It is safe for concurrent use.
type View struct {
	*snapshot
	Source *Source
	Engine engine.Engine
	// Version names the engine and its release.
	Version string

	// PassedTypes is for a query over stored results. It has the source's type of each column of the result that is only a text here.
	PassedTypes map[int]string

	// principal is empty for the operator, and for everyone where there are no roles.
	principal  string
	attributes map[string]any
	access     *access
	// defined holds the *Table of each *entry whose definition works, and inferred the Keys of each file, by its name.
	defined, inferred sync.Map
	// grant is the same for all principals who have one role and the same attributes.
	grant string

	mu sync.Mutex
	// usable has the metrics that queries have asked for, and may use.
	usable map[string]*guard.Metric
	// guards has one for each row cap. They are dropped when they lack a definition or a metric that there is.
	guards map[int64]*guard.Guard
}

func (snap *snapshot) newView(principal string, a *access) *View {
	return &View{
		snapshot: snap, Source: snap.source, Engine: snap.engine, Version: snap.schema.Version,
		principal: principal, access: a, usable: map[string]*guard.Metric{}, guards: map[int64]*guard.Guard{},
	}
}

// known returns a granted entry as far as it has been worked out.
func (v *View) known(e *entry) *Table {
	if t, found := v.defined.Load(e); found {
		return t.(*Table)
	}
	return v.access.outlined[e]
}

// Table returns the table that [engine.Table.String] calls name, or nil if it is not granted.
// For one that an approved query reads, it does not wait and cannot fail.
func (v *View) Table(ctx context.Context, name string) (*Table, error) {
	e := v.access.byName[name]
	if e == nil {
		return nil, nil
	}
	return v.define(ctx, e, nil)
}

// Reads returns the tables of a query that the view has approved.
func (v *View) Reads(query *guard.Query) []*Table {
	return lists.Map(query.Tables(), func(t guard.Table) *Table { return v.known(v.access.byName[t.String()]) })
}

// Tables lists all that are granted, those with a Failure included, but no part beside its whole. It defines only datasets and
// metrics. One that the database is too slow for has that as its Failure, or is left without the metric.
func (v *View) Tables(ctx context.Context) []*Table { return v.tablesBut(ctx, v.access.hasWholeOf) }

// TablesWithMembers is [View.Tables] with the members of each family in its place.
func (v *View) TablesWithMembers(ctx context.Context) []*Table {
	return v.tablesBut(ctx, func(e *entry) bool { return v.isFamily(e) || e.origin == nil && v.access.hasWholeOf(e) })
}

func (v *View) tablesBut(ctx context.Context, isLeftOut func(*entry) bool) []*Table {
	metrics := v.metricsByTable()
	listed := slices.DeleteFunc(slices.Clone(v.access.granted), func(e *entry) bool { return isLeftOut(e) && e.dataset == nil && metrics[e] == nil })
	tables := make([]*Table, len(listed))
	for i, e := range listed {
		tables[i] = v.known(e)
		if e.dataset != nil || metrics[e] != nil {
			tables[i] = v.listed(ctx, e, metrics[e])
		}
	}
	return tables
}

func (v *View) listed(ctx context.Context, e *entry, metrics []string) *Table {
	ctx, cancel := engine.WithTimeout(ctx, v.patience())
	defer cancel()
	t := v.known(e)
	if e.dataset != nil {
		defined, err := v.define(ctx, e, nil)
		if err != nil {
			failure := fault.New(fault.From(err).Code, "the dataset %s cannot be described just now", e).WithHint("Try again.")
			return &Table{Table: e.Table.Table, Failure: failure}
		}
		t = defined
	}
	t = new(*t)
	for _, id := range metrics {
		if m, err := v.metric(ctx, id); err == nil && m.fits(t) {
			t.Metrics = append(t.Metrics, id)
		}
	}
	return t
}

// Try defines a listed table, if the database answers soon, and returns any mistake that this shows.
func (v *View) Try(ctx context.Context, listed *Table) *fault.Error {
	if !listed.pending || ctx.Err() != nil {
		return nil
	}
	ctx, cancel := engine.WithTimeout(ctx, v.patience())
	defer cancel()
	t, err := v.Table(ctx, listed.String())
	if err != nil {
		return nil
	}
	return t.Failure
}

// BrokenMetrics says why each metric that cannot be used is so. It has none for a principal.
func (v *View) BrokenMetrics(ctx context.Context) (failures []*fault.Error) {
	for _, id := range sorted(v.source.options.Metrics) {
		if _, here := v.metricTable(id); !here || v != v.operator {
			continue
		}
		bounded, cancel := engine.WithTimeout(ctx, v.patience())
		m, err := v.metric(bounded, id)
		cancel()
		if err == nil && m.failure != nil {
			failures = append(failures, m.failure)
		}
	}
	return failures
}

// Mistakes defines all that the view has, and says what does not fit the data. It is for the operator.
// A principal's view leaves out what is wrong for the operator too. err is why it could not finish.
func (v *View) Mistakes(ctx context.Context) (mistakes []*fault.Error, _ error) {
	if v.lacks(v.source.forList()) {
		return nil, ingest.StillLoading()
	}
	for _, e := range v.access.granted {
		if e.IsDeferred {
			continue
		}
		t, err := v.define(ctx, e, nil)
		if err != nil {
			return mistakes, err
		}
		if t.Failure == nil {
			continue
		}
		if whole, err := v.operator.define(ctx, e, nil); v == v.operator || err == nil && whole.Failure == nil {
			mistakes = append(mistakes, t.Reason())
		}
	}
	for _, failure := range slices.Concat(v.BrokenMetrics(ctx), v.brokenConventions(ctx), v.unmatched(ctx)) {
		if !slices.ContainsFunc(mistakes, func(known *fault.Error) bool { return known.Message == failure.Message }) {
			mistakes = append(mistakes, failure)
		}
	}
	return mistakes, nil
}

// Spell returns a table's name as a query should write it.
func (v *View) Spell(t *Table) string { return t.writtenWith(v.Grammar().Spell) }

// Zone is the time zone that the source's queries run in, unless their files name one.
func (v *View) Zone() string { return cmp.Or(v.source.Zone(), v.schema.Zone, timezone.UTC) }
