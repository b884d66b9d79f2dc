package guard

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Metric is an expression over one table, which a query writes as metric('id'). Make one with [Guard.DefineMetric].
type Metric struct {
	ID    string
	table Table
	// expression has a slot wherever the table's alias belongs.
	expression fragment
	columns    []string
	aggregates bool
}

// Columns lists the columns that the metric reads.
func (m *Metric) Columns() []string { return slices.Clone(m.columns) }

// DefineMetric reviews an expression over table, which must be one of g's and list its columns.
// The result is for the [Policy.Metrics] of any guard that has a table of that name.
func (g *Guard) DefineMetric(id string, table Table, expression string) (*Metric, error) {
	text, err := g.scan("SELECT " + expression)
	if err != nil {
		return nil, err
	}
	text = text.Bare(0, text.Statements()[0][1])
	alias := g.grammar.Quote(table.Name)
	over := func(expression string) (*review, error) {
		from := alias
		if table.NeedsSchema {
			from = g.grammar.Quote(table.Schema) + "." + alias
		}
		return g.review(sqltext.Scan("SELECT ("+expression+") FROM "+from, g.grammar.Lexis))
	}
	if items := text.SelectItems(); len(items) != 1 || items[0] != [2]int{1, len(text.Tokens)} {
		return nil, fault.New(fault.UnsupportedSyntax, "a metric is one expression, with no subquery").
			WithHint("Put the subquery in a dataset, and the metric on that.")
	}
	body := text.Tokens[1].Start
	r, err := over(text.SQL[body:])
	if err != nil {
		return nil, err
	}
	if len(r.facts.Tables) != 1 || len(r.metrics) > 0 {
		return nil, fault.New(fault.UnsupportedSyntax, "a metric may read only its own table")
	}
	m := &Metric{ID: id, table: table, aggregates: len(r.aggregated) > 0}
	for _, call := range r.facts.Calls {
		m.expression.calls = append(m.expression.calls, call.Schema+"."+call.Name)
	}
	from := body
	for i, token := range text.Tokens {
		named := func(name string) bool { return strings.EqualFold(name, text.Name(i)) }
		column := slices.IndexFunc(table.Columns, named)
		switch {
		case i == 0:
		case named(table.Name) && text.Is(i+1, ".") && !text.Is(i-1, "."):
			m.expression.text, from = m.expression.text+text.SQL[from:token.Start]+slot, token.End
		case column < 0:
		case text.Is(i-1, "."):
			m.columns = append(m.columns, table.Columns[column])
		default:
			// The word may be a keyword or a function. It is a column if the parser lets it be qualified as one.
			trial, err := over(text.SQL[body:token.Start] + " " + alias + "." + text.SQL[token.Start:])
			if err == nil && text.SQL[token.Start] != '\'' && !text.Is(i+1, "(") && qualified(trial) > qualified(r) {
				m.expression.text, from = m.expression.text+text.SQL[from:token.Start]+" "+slot+".", token.Start
				m.columns = append(m.columns, table.Columns[column])
			}
		}
	}
	m.expression.text += text.SQL[from:]
	return m, nil
}

func qualified(r *review) (n int) {
	for _, column := range r.facts.Columns {
		if column.Source != nil {
			n++
		}
	}
	return n
}

// metricUse is metric('id') at the bytes [start, end), over the rows of source.
type metricUse struct {
	*Metric
	start, end int
	source     *facts.Source
}

func (u metricUse) edit(alias string) edit {
	written := u.expression
	written.text = strings.ReplaceAll(written.text, slot, alias)
	return edit{start: u.start, end: u.end, before: "(", fragment: written, after: ")"}
}

// knownMetrics takes the calls of metric out of the facts, which leaves the engine's own functions.
func (r *review) knownMetrics() *fault.Error {
	isMetric := func(call facts.Call) bool { return call.Name == "metric" && call.Schema == "" && !r.added["metric"] }
	for _, call := range r.facts.Calls {
		if !isMetric(call) {
			continue
		}
		use, refusal := r.metricAt(call)
		if refusal != nil {
			return r.at(refusal, call.Span, "metric")
		}
		r.metrics = append(r.metrics, use)
		if use.aggregates {
			r.aggregated[call.Block] = true
		}
		if !slices.Contains(r.query.metrics, use.Metric) {
			r.query.metrics = append(r.query.metrics, use.Metric)
		}
	}
	slices.SortFunc(r.query.metrics, func(a, b *Metric) int { return cmp.Compare(a.ID, b.ID) })
	r.facts.Calls = slices.DeleteFunc(r.facts.Calls, isMetric)
	return nil
}

func (r *review) metricAt(call facts.Call) (use metricUse, _ *fault.Error) {
	if len(r.policy.Metrics) == 0 {
		return use, fault.New(fault.FunctionNotAllowed, "you have no such metric for this query's tables").
			WithHint("Write the expression in SQL. The list of tables gives the metrics of each.")
	}
	i := r.tokenAt(call.Span)
	if i < 0 || call.Table || call.PerRow || !r.text.Is(i+1, "(") ||
		!strings.HasPrefix(r.text.Word(i+2), "'") || !r.text.Is(i+3, ")") || r.text.Is(i+4, "filter", "over") {
		return use, fault.New(fault.UnsupportedSyntax, "metric takes an ID in single quotes, and no FILTER or OVER").
			WithHint("Write metric('id'), and choose its rows with WHERE and GROUP BY.")
	}
	var ids []string
	for _, m := range r.policy.Metrics {
		ids = append(ids, m.ID)
		if m.ID == r.text.Name(i+2) {
			use = metricUse{Metric: m, start: r.text.Tokens[i].Start, end: r.text.Tokens[i+3].End}
		}
	}
	if use.Metric == nil {
		return use, fault.New(fault.FunctionNotAllowed, "%.100s is not a metric that you may use", r.text.Word(i+2)).
			WithHint("%s"+suggest.ListTables+" shows each table's metrics.", suggest.Question(suggest.Nearest(r.text.Name(i+2), ids)))
	}
	count := 0
	for _, source := range call.Block.Sources {
		if table := r.resolved[source.Table]; table != nil && table.String() == use.table.String() {
			use.source = source
			count++
		}
	}
	if count != 1 || r.renamesColumns(use.source.Table) {
		return use, fault.New(fault.UnsupportedSyntax, "the metric %s needs its own SELECT to read %s once, under its own column names", use.ID, use.table).
			WithHint("Write SELECT metric('%s') FROM %s, with any joins, WHERE and GROUP BY; put further steps around that.", use.ID, r.Spell(use.table))
	}
	return use, nil
}

// renamesColumns looks for FROM t AS alias(a, b), which could make a metric add up another column.
func (r *review) renamesColumns(ref *facts.TableRef) bool {
	first, end := r.tokensOf(ref)
	if r.text.Is(end, "*") {
		end++
	}
	if r.text.Is(end, "as") {
		end++
	}
	return first < 0 || ref.Aliased && r.text.Is(end+1, "(")
}
