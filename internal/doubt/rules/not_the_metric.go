package rules

import (
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:   fault.NotTheMetric,
		Doc:    "a value has the name of an agreed metric, and is not computed as that is",
		Advice: "Select metric('its_id'), or give the value another name.",
		Topic:  "the names of agreed metrics",
		Order:  6,
		Check:  notTheMetric,
	})
}

func notTheMetric(p *doubt.Pass) (verdict rule.Verdict) {
	for i, column := range p.Rows.Columns {
		metrics := p.MetricsCalled(p.Context(), column.Name)
		if metrics == nil {
			continue
		}
		if !lists.Every(p.Query.Blocks, func(b *shape.Block) bool { return len(b.Outputs) == len(p.Rows.Columns) && b.Outputs[i].Expr != nil }) {
			return doubt.CannotFollow("where " + column.Name + " comes from")
		}
		isMetric := func(m catalog.NamedMetric) bool { return metricTest{p, m}.givenBy(p.Query, i) }
		if !slices.ContainsFunc(metrics, isMetric) {
			verdict = rule.All(verdict, rule.Found(misnamed(p, i, metrics[0])))
		}
	}
	return verdict
}

func misnamed(p *doubt.Pass, column int, m catalog.NamedMetric) rule.Finding {
	f := MisnamedValue(p.Rows.Columns[column].Name, m)
	if p.Inputs == nil && slices.ContainsFunc(p.Tables, func(t *catalog.Table) bool { return t.String() == m.Table }) {
		f.Hint = rule.Say("Write metric('%s') in the SELECT that reads %s. If something else is meant, give it another name.", rule.Name(m.ID), rule.Name(m.Table))
	}
	spans := lists.Map(p.Given(column), func(e *shape.Expr) shape.Span { return e.Span })
	f.At, f.Also = spans[0], spans[1:]
	return f
}

// MisnamedValue is the finding on a value that was made without the metric's table, which not every reader of it may know of.
func MisnamedValue(name string, m catalog.NamedMetric) rule.Finding {
	return rule.Finding{
		Message: rule.Say("%s has the name of the agreed metric %s, and is not computed as that is", rule.Name(name), rule.Name(m.ID)),
		Hint:    rule.Say("Select metric('%s') from the table that list_tables gives it for. If something else is meant, give it another name.", rule.Name(m.ID)),
	}
}

// metricTest tells whether a value is one metric, of whichever rows the query chooses.
type metricTest struct {
	*doubt.Pass
	metric catalog.NamedMetric
}

func (t metricTest) givenBy(q *shape.Query, place int) bool {
	return lists.Every(q.Blocks, func(b *shape.Block) bool {
		return place >= 0 && place < len(b.Outputs) && b.Outputs[place].Expr != nil && t.is(b, b.Outputs[place].Expr)
	})
}

func (t metricTest) is(b *shape.Block, written *shape.Expr) bool {
	e := written.Unwrapped()
	if _, chosen := e.Choice(); chosen != nil && t.is(b, chosen) {
		return true
	}
	switch {
	case e.Is(shape.Call, "metric"):
		return e.Args[0].Name == t.metric.ID
	case e.Is(shape.Null), e.IsZero(): // the filler in a branch of a UNION
		return true
	case e.Is(shape.Subquery):
		return t.givenBy(e.Query, 0)
	case e.Is(shape.Column):
		return t.isColumn(e)
	case t.gathersMetric(b, e):
		return true
	}
	return t.readsTable(b) && (isSpelledAs(e, t.metric.Expr.Unwrapped()) || t.isShareOfRow(e) || t.agreesOnRows(b, written))
}

func (t metricTest) isColumn(e *shape.Expr) bool {
	s := e.Source
	if input, isInput := t.Inputs[s.Label()]; isInput && s.Table != nil { // one that has the name was judged when it was made
		isAgreed := slices.ContainsFunc(input.Columns, func(o shape.Origin) bool { return o.Name == e.Name && o.Metric == t.metric.ID })
		return isAgreed || slices.ContainsFunc(t.MetricsCalled(t.Context(), e.Name), func(m catalog.NamedMetric) bool { return m.ID == t.metric.ID })
	}
	if s.Table != nil && (doubt.IsText(e) || s.Table.Name == t.metric.Table && t.isRowValue(e)) {
		return true
	}
	return s.Query != nil && t.givenBy(s.Query, slices.IndexFunc(s.Columns, func(o shape.Output) bool { return o.Name == e.Name }))
}

// isRowValue is true of a column of the metric's own table that has the name already, or that the metric adds up.
func (t metricTest) isRowValue(e *shape.Expr) bool {
	return t.isShareOfRow(e) || t.MetricsCalled(t.Context(), e.Name) != nil
}

// isShareOfRow is true of what a metric that is a sum takes from each row.
func (t metricTest) isShareOfRow(e *shape.Expr) bool {
	m := t.metric.Expr
	return m.Does(facts.Sums) && m.Filter == nil && !m.Distinct && len(m.Args) == 1 && e.Normal() == m.Args[0].Normal()
}

// gathersMetric is true of the sum of a metric that adds up, and of a call that picks one of its values.
func (t metricTest) gathersMetric(b *shape.Block, e *shape.Expr) bool {
	picks := e.Is(shape.Call, "min", "max", "any_value", "first", "last") && len(e.Args) == 1
	adds := e.Does(facts.Sums) && !e.Distinct && len(e.Args) == 1 && addsUp(t.metric.Expr)
	return (picks || adds) && (t.Inputs != nil || e.Window || isOfGroups(e.Args[0])) && t.is(b, e.Args[0])
}

// isOfGroups reports whether an expression reads what a subquery has aggregated.
func isOfGroups(e *shape.Expr) bool {
	return slices.ContainsFunc(e.Behind(), func(column *shape.Expr) bool {
		return (&shape.Expr{Args: column.Givers()}).Has((*shape.Expr).IsAggregate) || column.Definition().Has((*shape.Expr).IsAggregate)
	})
}

// addsUp reports whether a metric's value for some groups together is the sum of theirs.
func addsUp(m *shape.Expr) bool {
	m = m.Unwrapped()
	switch {
	case m.Is(shape.Operator, "+", "-", "sign"):
		return lists.Every(m.Args, addsUp)
	case m.Is(shape.Operator, "*", "/") && m.Args[1].Literal() != nil:
		return addsUp(m.Args[0])
	case m.Is(shape.Operator, "*") && m.Args[0].Literal() != nil:
		return addsUp(m.Args[1])
	default:
		return !m.Distinct && (m.Does(facts.Sums) || m.Does(facts.Counts))
	}
}

// readsTable reports whether a block's rows come from the metric's table. The same sum over the table beneath a dataset is another.
func (t metricTest) readsTable(b *shape.Block) bool {
	routes, _ := (&shape.Statement{Query: b.Query}).Routes(func(s *shape.Source) bool { return s.Table != nil && s.Table.Name == t.metric.Table })
	return t.Inputs == nil && slices.ContainsFunc(routes, func(r shape.Route) bool { return r[0].Block == b })
}

// isSpelledAs lets an aggregate choose its rows with a FILTER or a CASE, where the metric's own does not.
func isSpelledAs(e, m *shape.Expr) bool {
	e = e.Meant()
	switch {
	case e.Normal() == m.Normal():
		return true
	case e.Kind != m.Kind || e.Name != m.Name || len(e.Args) != len(m.Args):
		return false
	case e.Is(shape.Operator, "+", "-", "*", "/"):
		return slices.EqualFunc(e.Args, m.Args, func(own, agreed *shape.Expr) bool { return isSpelledAs(own.Unwrapped(), agreed.Unwrapped()) })
	case !e.IsAggregate() || m.Filter != nil || len(e.Args) != 1:
		return false
	}
	value := e.Args[0]
	if _, chosen := value.Choice(); chosen != nil && (e.Does(facts.Sums) || len(value.Args) == 2) {
		value = chosen
	}
	if e.Is(shape.Call, "count") && isEachRow(m, m.Args[0]) {
		return isEachRow(e, value) && (!value.Is(shape.Column) || !m.Args[0].Is(shape.Column) || value.Normal() == m.Args[0].Normal())
	}
	return e.Distinct == m.Distinct && value.Normal() == m.Args[0].Normal()
}

// isEachRow reports whether a count of some value is that of the rows.
func isEachRow(count, value *shape.Expr) bool {
	return value.Is(shape.Column) && doubt.IsIdentity(value) || !count.Distinct && (value.Is(shape.Star) || value.Is(shape.Number))
}

// agreesOnRows puts a value that is written in another way beside the metric, group by group. With no answer, it does not agree.
func (t metricTest) agreesOnRows(b *shape.Block, e *shape.Expr) bool {
	if !b.RunsAlone() || !e.Has((*shape.Expr).IsAggregate) || !slices.Contains(t.Blocks, b) {
		return false
	}
	both := "coalesce(" + e.SQL() + ", 0) AS own, coalesce(" + e.Unwrapped().SQL() + ", 0) AS unrounded, coalesce(metric('" + t.metric.ID + "'), 0) AS agreed"
	const differs = "abs(own - agreed) > 1e-9 * abs(agreed) AND abs(unrounded - agreed) > 1e-9 * abs(agreed)"
	sql := b.Query.With() + probe.Around("1", probe.OverGroups(b, both)) + probe.Where(differs) + probe.Limit(1)
	a := t.Seek(doubt.Search{SQL: sql, In: b, Optional: true})
	return a.IsEmpty() && !a.IsPartial()
}
