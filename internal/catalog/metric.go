package catalog

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// metric is one of the source's. Unless it has a failure, it works and means what its version first did.
type metric struct {
	*guard.Metric
	// valued are the columns that it does more with than count.
	valued  []string
	failure *fault.Error
	// changed says that the failure is a new meaning under an old version, which anyone may be told.
	changed bool
}

// fits reports whether the metric means on t what it means for the operator. Hashes count as their values do.
func (m *metric) fits(t *Table) bool {
	return m.failure == nil && t.Failure == nil && !slices.ContainsFunc(m.Columns(), func(name string) bool {
		mask := t.Masks[name]
		return !t.hasColumn(name) || mask != "" && (mask != "hash" || slices.Contains(m.valued, name))
	})
}

// metricTable returns the table of a metric. here is false if there is no such metric, or it is another source's.
func (snap *snapshot) metricTable(id string) (e *entry, here bool) {
	config, known := snap.source.options.Metrics[id]
	e = snap.find(config.Table)
	if config.Source != "" {
		return e, config.Source == snap.source.Name
	}
	return e, known && (e != nil || len(snap.source.options.Sources) == 1)
}

// metricsByTable lists the IDs of the metrics over each entry.
func (snap *snapshot) metricsByTable() map[*entry][]string {
	ids := map[*entry][]string{}
	for _, id := range sorted(snap.source.options.Metrics) {
		if e, here := snap.metricTable(id); here {
			ids[e] = append(ids[e], id)
		}
	}
	return ids
}

// metric defines one of this source's metrics. Only one that works is kept.
func (snap *snapshot) metric(ctx context.Context, id string) (*metric, error) {
	if m, known := snap.metrics.Load(id); known {
		return m.(*metric), nil
	}
	m, err := snap.defineMetric(ctx, id)
	switch {
	case err != nil && passing(err):
		return nil, err
	case err != nil:
		return &metric{failure: misconfigured("the metric "+id, fault.From(err))}, nil
	case m.failure != nil:
		return m, nil
	}
	kept, _ := snap.metrics.LoadOrStore(id, m)
	return kept.(*metric), nil
}

// withoutCounted writes count(*) for each count of a plain column, which tells nothing of its values.
func (snap *snapshot) withoutCounted(expression string) string {
	text := snap.scan(expression)
	for i := len(text.Tokens) - 1; i >= 0; i-- {
		first := i + 2
		if text.Is(first, "distinct") {
			first++
		}
		closer := first + 2*len(text.Dotted(first)) - 1
		if text.Is(i, "count") && text.Is(i+1, "(") && closer > first && text.Is(closer, ")") {
			expression = expression[:text.Tokens[i+1].End] + "*" + expression[text.Tokens[closer].Start:]
		}
	}
	return expression
}

func (snap *snapshot) defineMetric(ctx context.Context, id string) (*metric, error) {
	config := snap.source.options.Metrics[id]
	e, _ := snap.metricTable(id)
	if e == nil {
		return nil, invalid("the source %s has no table %s", snap.source.Name, config.Table)
	}
	t, err := snap.operator.define(ctx, e, nil)
	if err != nil {
		return nil, err
	}
	if t.Failure != nil {
		return &metric{failure: t.Failure}, nil
	}
	g, err := snap.lenient([]*Table{t})
	if err != nil {
		return nil, err
	}
	m := &metric{}
	m.Metric, err = g.DefineMetric(id, t.forGuard(), config.Expression)
	if err != nil {
		return nil, err
	}
	if err := snap.proveMetric(ctx, m, t); err != nil {
		return nil, err
	}
	m.valued = m.Columns()
	if rest, err := g.DefineMetric(id, t.forGuard(), snap.withoutCounted(config.Expression)); err == nil {
		m.valued = rest.Columns()
	}
	return m, snap.pin(ctx, m, config, t)
}

func (snap *snapshot) proveMetric(ctx context.Context, m *metric, t *Table) error {
	g, err := snap.lenient([]*Table{t}, m.Metric)
	if err != nil {
		return err
	}
	query, err := g.Check("SELECT metric('" + m.ID + "') FROM " + snap.quoted(t) + " LIMIT 0")
	if err != nil {
		return err
	}
	_, err = snap.runInTurn(ctx, "", query, snap.source.options.Timeout)
	return err
}

func metricPin(sourceID, id, version string) string {
	return "metric " + sourceID + " " + id + " " + version
}

// pin keeps what a version first meant, and gives the metric a failure if it now means something else.
func (snap *snapshot) pin(ctx context.Context, m *metric, config api.Metric, t *Table) error {
	meaning, _ := json.Marshal([]string{t.String(), config.Expression, t.Grant.Hash}) // strings cannot fail
	held, err := snap.source.options.Pin(ctx, metricPin(snap.source.ID, m.ID, config.Version), string(meaning))
	if err != nil {
		return errors.Join(errStore, err)
	}
	var first [3]string
	if err := json.Unmarshal([]byte(held), &first); err != nil {
		return errors.Join(errStore, err)
	}
	table, expression, grant := first[0], first[1], first[2]
	if table == t.String() && t.Grant.Is(grant) && snap.sameExpression(expression, config.Expression) {
		return nil
	}
	snap.source.options.Progress("Version " + config.Version + " of the metric " + m.ID + " was " + expression + " over " + table + ".")
	m.changed = true
	m.failure = invalid("the metric %s has changed, and its version is still %s", m.ID, config.Version).
		WithHint("Give it a new version, so that stored results keep their meaning, or put its expression, its table and any dataset beneath it back.")
	return nil
}

// MetricsCalled returns those that have a name as their ID or a synonym, whatever its case and separators, and with or without "total".
func (r Rules) MetricsCalled(name string) (ids []string) {
	if len(r.Metrics) == 0 {
		return nil
	}
	bare := func(name string) string { return strings.ReplaceAll(suggest.Fold(name), " ", "") }
	wanted := bare(name)
	isWanted := func(own string) bool {
		return wanted != "" && slices.Contains([]string{bare(own), "total" + bare(own)}, wanted)
	}
	for _, id := range sorted(r.Metrics) {
		if isWanted(id) || slices.ContainsFunc(r.Metrics[id].Synonyms, isWanted) {
			ids = append(ids, id)
		}
	}
	return ids
}

// NamedMetric is a metric that a principal may use. Expr is its expression over its Table.
type NamedMetric struct {
	ID, Table string
	Expr      *shape.Expr
}

// MetricsCalled is [Rules.MetricsCalled] for those that the principal may use in this source.
func (v *View) MetricsCalled(ctx context.Context, name string) (named []NamedMetric) {
	for _, id := range v.usableMetrics(ctx, name) {
		e, _ := v.metricTable(id)
		if call := v.ShapeThroughViews(ctx, "SELECT metric('"+id+"') FROM "+v.quoted(e.Table)); call.Query != nil {
			named = append(named, NamedMetric{id, e.String(), call.Query.Blocks[0].OnlyOutput().Meant()})
		}
	}
	return named
}

func (v *View) usableMetrics(ctx context.Context, name string) []string {
	return lists.Filter(v.source.options.MetricsCalled(name), func(id string) bool {
		e, here := v.metricTable(id)
		if !here || v.access.outlined[e] == nil {
			return false
		}
		m, err := v.metric(ctx, id)
		if err != nil {
			return false
		}
		t, err := v.define(ctx, e, nil)
		return err == nil && m.fits(t)
	})
}
