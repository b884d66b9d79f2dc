package catalog

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// check reviews a query. The tables and metrics that it needs and the guard lacks are defined on the way.
func (v *View) check(ctx context.Context, sql string, forScript bool) (*guard.Query, error) {
	policy := v.policy(forScript)
	query, needed, err := v.tryCheck(ctx, policy, sql)
	if err != nil && slices.Contains(restOnDefinitions, fault.From(err).Code) {
		defined, failure := v.defineMentioned(ctx, v.scan(sql))
		if failure != nil {
			return nil, failure
		}
		if defined {
			query, needed, err = v.tryCheck(ctx, policy, sql)
		}
	}
	if len(needed) == 0 {
		return query, err
	}
	for _, e := range needed {
		t, err := v.define(ctx, e, nil)
		if err != nil {
			return nil, err
		}
		if t.Failure != nil {
			return nil, new(*t.Failure)
		}
	}
	v.dropGuards()
	query, needed, err = v.tryCheck(ctx, policy, sql)
	if len(needed) > 0 {
		return nil, fault.New(fault.Internal, "the table %s has lost its definition", needed[0])
	}
	return query, err
}

func (v *View) dropGuards() {
	v.mu.Lock()
	defer v.mu.Unlock()
	clear(v.guards)
}

// restOnDefinitions are the refusals that a metric, or a dataset's columns, could take back.
var restOnDefinitions = []fault.Code{fault.FunctionNotAllowed, fault.CartesianJoin, fault.CostCap}

func (v *View) policy(forScript bool) guard.Policy {
	policy := v.source.options.Policy
	policy.HiddenTypes = v.access.hiddenTypes
	if forScript {
		policy.MaxRows = v.source.options.ScriptRows
	}
	if _, plans := v.engine.(engine.Planner); plans { // it knows which partitions a query leaves alone
		policy.MaxCost = math.MaxFloat64
	}
	return policy
}

// tryCheck returns an approved query, or else the entries that it reads and the guard has no definition of.
func (v *View) tryCheck(ctx context.Context, policy guard.Policy, sql string) (_ *guard.Query, needed []*entry, _ error) {
	g, err := v.guard(policy)
	if err != nil {
		return nil, nil, err
	}
	query, err := checkInTurn(ctx, g, v.principal, sql)
	if err != nil {
		return nil, nil, err
	}
	for _, read := range query.Tables() {
		e := v.access.byName[read.String()]
		if t := v.known(e); t.pending || t.Failure != nil || t.definition != read.Definition {
			needed = append(needed, e)
		}
	}
	if len(needed) > 0 {
		return nil, needed, nil
	}
	return query, nil, nil
}

func (v *View) guard(policy guard.Policy) (*guard.Guard, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if g := v.guards[policy.MaxRows]; g != nil {
		return g, nil
	}
	tables := make([]*Table, len(v.access.granted))
	for i, e := range v.access.granted {
		tables[i] = v.known(e)
		if !tables[i].pending && tables[i].Failure == nil {
			continue
		}
		// With a definition of any kind, the guard keeps the table's row type, and so its columns, from a cast.
		placeholder, err := v.placeholder()
		if err != nil {
			return nil, err
		}
		tables[i] = new(*tables[i])
		tables[i].definition = placeholder
	}
	for _, id := range sorted(v.usable) {
		policy.Metrics = append(policy.Metrics, v.usable[id])
	}
	g, err := v.guardOver(tables, policy)
	if err != nil {
		return nil, err
	}
	v.guards[policy.MaxRows] = g
	return g, nil
}

// defineMentioned defines the datasets and metrics among the words of a refused query, and reports whether there were any.
func (v *View) defineMentioned(ctx context.Context, text *sqltext.Text) (defined bool, _ error) {
	mentioned := v.mentioned(text)
	for _, e := range mentioned {
		if v.access.outlined[e] != nil && e.dataset != nil {
			if _, err := v.define(ctx, e, nil); err != nil {
				return false, err
			}
			defined = true
		}
	}
	called, nearby := v.metricsIn(text, mentioned)
	for _, id := range slices.Concat(called, nearby) {
		failure, err := v.admitMetric(ctx, id)
		if err != nil {
			return false, err
		}
		if failure != nil && slices.Contains(called, id) {
			return false, new(*failure)
		}
		defined = true
	}
	if defined {
		v.dropGuards()
	}
	return defined, nil
}

// metricsIn returns the metrics that a text calls. If it calls one that does not exist, nearby has
// those of the tables that it mentions, for the guard to suggest.
func (v *View) metricsIn(text *sqltext.Text, mentioned []*entry) (called, nearby []string) {
	unknown := false
	for i := range text.Tokens {
		if !strings.EqualFold(text.Name(i), "metric") || !text.Is(i+1, "(") {
			continue
		}
		id := text.Name(i + 2)
		if _, here := v.metricTable(id); here {
			called = lists.Union(called, id)
		} else {
			unknown = true
		}
	}
	if unknown {
		byTable := v.metricsByTable()
		for _, e := range mentioned {
			nearby = append(nearby, byTable[e]...)
		}
	}
	return called, nearby
}

// admitMetric adds a metric to those that queries may use, if it fits what the view has of its table.
// failure is why it does not, where the view's principal may be told.
func (v *View) admitMetric(ctx context.Context, id string) (failure *fault.Error, _ error) {
	e, _ := v.metricTable(id)
	if v != v.operator && v.access.outlined[e] == nil {
		return nil, nil
	}
	m, err := v.metric(ctx, id)
	if err != nil {
		return nil, err
	}
	if m.failure != nil && (v == v.operator || m.changed) {
		return m.failure, nil
	}
	if m.failure != nil || v.access.outlined[e] == nil {
		return nil, nil
	}
	t, err := v.define(ctx, e, nil)
	if err != nil {
		return nil, err
	}
	if m.fits(t) {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.usable[id] = m.Metric
	}
	return nil, nil
}
