package convention

import (
	"slices"

	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

var (
	wasCut       = rule.Reason{Why: "the result was cut at a cap", Hint: "Filter or aggregate until the result is whole."}
	isUnrepeated = rule.Reason{Why: "the query gives another result each time", Hint: "Write the table's conventions into the WHERE clause that reads it."}
)

// compareWithout runs the query again, with only the rows that meet the convention at some places.
func (q *query) compareWithout(places []*place) rule.Verdict {
	if q.IsTruncated {
		return rule.Unchecked(wasCut)
	}
	if !q.changesWithout(places) {
		return rule.Clear
	}
	if again := q.Repeat(q.SQL, true); again != nil && q.differs(again) {
		return rule.Unchecked(isUnrepeated)
	}
	f := places[0].finding()
	for _, p := range places[1:] {
		f.Also = append(f.Also, p.spans()...)
	}
	return rule.Found(f)
}

// changesWithout is false if the query could not be run, which leaves the rule unchecked.
func (q *query) changesWithout(places []*place) bool {
	other := q.Repeat(q.without(places), false)
	return other != nil && q.differs(other)
}

// without returns the query with only the rows that meet a convention at some of its places.
func (q *query) without(places []*place) string {
	routes := lists.Map(places, func(p *place) shape.Route { return p.route })
	return q.statement.Replacing(routes, func(s *shape.Source) string { return places[0].convention.Rows(s.Table.SQLName) })
}

// differs passes over groups that are gone and had nothing in them, as those of a FILTER have.
func (q *query) differs(other *engine.Result) bool {
	if other.Truncated || len(other.Table.Columns) != len(q.Rows.Columns) {
		return true
	}
	rows := other.Table.Like(q.Rows)
	d := table.Compare(q.Rows, rows, true)
	if d.Gained != nil || !lists.Every(d.Lost, q.isEmptyGroup) {
		return true
	}
	return d.Lost == nil && q.isRankedByUnshown() && !slices.Equal(firstColumn(q.Rows), firstColumn(rows))
}

func (q *query) isEmptyGroup(row int) bool {
	hasTotal := false
	for i, value := range q.Rows.Row(row) {
		if !slices.ContainsFunc(q.Given(i), isTotal) {
			continue
		}
		if !isBlank(value) {
			return false
		}
		hasTotal = true
	}
	return hasTotal
}

func isTotal(e *shape.Expr) bool {
	return e.Has((*shape.Expr).IsAggregate) || slices.ContainsFunc(e.Behind(), func(column *shape.Expr) bool { return column.Definition().Has((*shape.Expr).IsAggregate) })
}

// isRankedByUnshown is true of a top three that has only the names. Its order is then all that it says.
func (q *query) isRankedByUnshown() bool {
	b := q.Query.Blocks[0]
	isShown := func(o shape.Output) bool { return o.Expr != nil && isTotal(o.Expr) }
	return b.Order() != nil && isTotal(b.Order()[0].Expr) && !slices.ContainsFunc(b.Outputs, isShown)
}

func firstColumn(rows *table.Table) (texts []string) {
	for i := range rows.Len() {
		texts = append(texts, table.Text(rows.Row(i)[0]))
	}
	return texts
}
