package query

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/derive"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/rules"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/knowledge/counted"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// describeMeaning records what a query has counted, and what the company's knowledge says of that.
func describeMeaning(ctx context.Context, a *evidence.Artifact, q *Reviewed, doubts doubt.Outcome) error {
	isInstant := func(declared string) bool {
		isMySQLs := q.View.Grammar().Lexis.MySQL && strings.HasPrefix(declared, "TIMESTAMP")
		return isMySQLs || strings.Contains(declared, "WITH TIME ZONE") || strings.Contains(declared, "TIMESTAMPTZ")
	}
	read := counted.Query{Statement: q.Shape, OverResults: q.OverInputs, Zone: a.Timezone, IsInstant: isInstant}
	if !q.Replayed {
		read.Evaluate = evaluator(ctx, q)
	}
	a.Counted, a.Dated = counted.Of(read)
	if q.asOf == "" || q.OverInputs {
		a.Dated = nil
	}
	a.ReadsClock = facts.ReadsClock(q.Shape.Text) || slices.ContainsFunc(q.View.Reads(q.Query), q.View.IsDefinedByClock)
	a.Counted.Conventions = doubts.Conventions
	if a.Counted.Selections == nil && !q.OverInputs && len(a.Tables) > 0 { // its shape could not be read
		a.Counted.Selections = []api.Selection{{Tables: a.Tables}}
	}
	for _, read := range doubts.Consulted {
		if !slices.Contains(a.Tables, read[0]) {
			a.Consulted = append(a.Consulted, evidence.Read{SourceID: q.View.Source.ID, Table: read[0], Column: read[1], Grant: q.View.Granted(read[0]).Grant.Hash})
		}
	}
	for _, table := range a.Tables {
		for _, f := range q.View.Source.LearntFiles(table) { // whose settings may show lines that the table alone does not
			a.Consulted = lists.Union(a.Consulted, evidence.Read{SourceID: q.View.Source.ID, File: f.Path, Sheet: f.Settings.Sheet})
		}
	}
	passMetricsOn(a.Outline, q.inputs)
	for _, metric := range q.Query.Metrics() {
		if err := describeMetric(ctx, a, q.View, q.View.Source.Rules(), metric.ID); err != nil {
			return err
		}
	}
	return nil
}

// passMetricsOn lets a column that is an input's, as it stands, be the metric that it was there.
func passMetricsOn(outline *shape.Outline, inputs map[string]doubt.Input) {
	for i, column := range outline.Columns {
		if column.Expressions != nil || len(column.From) != 1 {
			continue
		}
		for _, origin := range inputs[column.From[0][0]].Columns {
			if origin.Name == column.From[0][1] {
				outline.Columns[i].Metric = origin.Metric
			}
		}
	}
}

func describeMetric(ctx context.Context, a *evidence.Artifact, view *catalog.View, agreed catalog.Rules, id string) error {
	m := api.CountedMetric{TableMetric: agreed.DescribeMetric(id), Table: agreed.Metrics[id].Table}
	m.Synonyms = nil
	for _, column := range a.Outline.Columns {
		if column.Metric == id {
			m.Columns = append(m.Columns, column.Name)
		}
	}
	a.MetricContext, a.Counted.Metrics = append(a.MetricContext, m.MetricVersion), append(a.Counted.Metrics, m)
	beneath, err := view.BeneathMetric(ctx, id)
	if err != nil {
		return err
	}
	if beneath.Definitions != nil {
		if a.Beneath == nil {
			a.Beneath = map[string][]api.Definition{}
		}
		a.Beneath[id] = beneath.Definitions
	}
	if beneath.Changed != nil { // the caller may not know of that view
		message := "a view beneath the metric " + id + " has changed since its version " + m.Version + " was first used, so earlier figures may not compare with this one"
		const hint = "The operator sees which with `rowseal doctor`, and can give the metric a new version."
		a.Warnings = append(a.Warnings, fault.Warning{Code: fault.MetricChanged, Message: message, Hint: hint}.WithSafeWords(message, hint))
	}
	return nil
}

// metricsBehind finds those with a name that the caller may use, in the sources that some inputs came from.
func metricsBehind(ctx context.Context, run *caller.Run, inputs []derive.Input, name string) (named []catalog.NamedMetric) {
	agreed := run.Catalog.Rules()
	tables := lists.Map(agreed.MetricsCalled(name), func(id string) string { return agreed.Metrics[id].Table })
	for _, source := range run.Sources() {
		isBehind := func(input derive.Input) bool {
			return slices.ContainsFunc(input.Reads, func(read evidence.Read) bool { return read.SourceID == source.ID })
		}
		if tables == nil || !slices.ContainsFunc(inputs, isBehind) {
			continue
		}
		if view, err := run.Catalog.ViewOf(ctx, source, run.Grantee(), tables...); err == nil {
			named = append(named, view.MetricsCalled(ctx, name)...)
		}
	}
	return named
}

// MisnamedValues doubts the values of a script's result that have a metric's name, if none of its inputs has that metric.
// What a script does with one that it is given cannot be told.
func (m *Maker) MisnamedValues(ctx context.Context, run *caller.Run, inputs []derive.Input, result *evidence.Artifact) (warnings []fault.Warning) {
	if !m.Doubts || len(run.Catalog.Rules().Metrics) == 0 {
		return nil
	}
	hasMetric := func(metric catalog.NamedMetric) bool {
		return slices.ContainsFunc(inputs, func(input derive.Input) bool {
			isCalledSo := func(name string) bool { return slices.Contains(run.Catalog.Rules().MetricsCalled(name), metric.ID) }
			isUsed := func(used api.MetricVersion) bool { return used.MetricID == metric.ID }
			return slices.ContainsFunc(input.MetricContext, isUsed) || slices.ContainsFunc(namesOfValues(input.Artifact), isCalledSo)
		})
	}
	for _, name := range namesOfValues(result) {
		metrics := metricsBehind(ctx, run, inputs, name)
		if metrics == nil || slices.ContainsFunc(metrics, hasMetric) {
			continue
		}
		w := rules.All.Find(fault.NotTheMetric).Warning(rules.MisnamedValue(name, metrics[0]), "")
		if len(result.Columns) > 1 {
			w.Columns = []string{name}
		}
		warnings = append(warnings, w)
	}
	return warnings
}

// namesOfValues returns the columns of a table, or the keys of a dict.
func namesOfValues(a *evidence.Artifact) []string {
	var dict map[string]json.RawMessage
	if a.ResultType == api.ResultMetrics && json.Unmarshal(a.Content, &dict) == nil {
		return slices.Sorted(maps.Keys(dict))
	}
	return lists.Map(a.Columns, func(c api.Column) string { return c.Name })
}
