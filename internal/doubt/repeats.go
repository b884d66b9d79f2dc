package doubt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// doubleCounting finds a measure over rows that a join repeats within a group.
func (c *check) doubleCounting(b *shape.Block) {
	c.windowSums(b)
	c.distinctSums(b)
	for _, m := range measuresOf(b) {
		if m.columns == nil {
			c.countedPairs(b, m)
			continue
		}
		c.repeatedInInput(b, m)
		r := c.repetitionOf(b, m.base(), m.contributes())
		if r == nil || r.isHarmlessTo(b, m) {
			continue
		}
		hint := fmt.Sprintf("Aggregate %s first and join that, test for it with EXISTS, or use one of its own columns.", r.by)
		if m.Is(shape.Call, "count") {
			hint = fmt.Sprintf("Write count(DISTINCT …) to count %s, or count(*) to count the joined rows.", r.of)
		}
		c.doubt(finding{fault.DoubleCounted, m.written.Span, r.answer, fmt.Sprintf("%s counts each %s row %s", m.written, r.of, r), hint})
	}
}

func (r *repetition) isHarmlessTo(b *shape.Block, m measure) bool {
	if m.Is(shape.Call, "count") { // with a group for each row, it is meant to count that row's partners
		isByOwnColumn := slices.ContainsFunc(b.Keys, func(key *shape.Expr) bool { return slices.Contains(sourcesOf(m.columns), key.Source) })
		return isByOwnColumn && 2*r.own < 3*r.groups
	}
	return m.Is(shape.Call, "avg", "mean", "median") && r.isEven
}

// windowSums is [check.doubleCounting] for a sum over each partition of the joined rows.
func (c *check) windowSums(b *shape.Block) {
	for _, e := range b.Find(func(e *shape.Expr) bool { return e.Is(shape.Call, "sum") && e.Window && !b.Grouped && len(e.Args) == 1 }) {
		partitioned := *b
		partitioned.Keys = e.Extras // its keys of order too, so that only rows that it cannot tell apart count
		if columns := valueColumns(e.Args[0]); columns != nil {
			if r := c.repetitionOf(&partitioned, columns, nil); r != nil {
				message := fmt.Sprintf("%s counts each %s row %s", e, r.of, r)
				c.doubt(finding{fault.DoubleCounted, e.Span, r.answer, message, "Sum before the join to " + r.by + "."})
			}
		}
	}
}

// distinctSums finds sum(DISTINCT …) as a cure for a join's repeats. It also drops rows that merely have the same value.
func (c *check) distinctSums(b *shape.Block) {
	for _, e := range b.Find(func(e *shape.Expr) bool {
		return e.Is(shape.Call, "sum", "avg") && e.Distinct && !e.Window && len(e.Args) == 1
	}) {
		columns := valueColumns(e.Args[0])
		if columns == nil || len(b.From) < 2 {
			continue
		}
		r := c.repetitionOf(b, columns, nil)
		if r == nil {
			continue
		}
		if a := c.askIn(b, around("sum(n)", overRows(b, "count(DISTINCT "+e.Args[0].SQL()+") AS n", filtersOf(b)...)+groupBy(keysOf(b)...))); a != nil &&
			a.count(0) < r.own {
			c.doubt(finding{
				fault.DoubleCounted, e.Span, a,
				fmt.Sprintf("%s undoes the repeats of the join to %s, but also merges rows with equal values: it takes %s for %s of %s",
					e, r.by, a.count(0).of("value"), r.own.of("row"), r.of),
				fmt.Sprintf("Leave DISTINCT out, and aggregate %s first or test for it with EXISTS.", r.by),
			})
		}
	}
}

// countedPairs finds a count of rows that are no one table's, as when two joins each repeat the other's rows.
func (c *check) countedPairs(b *shape.Block, m measure) {
	labels := lists.Union(nil, lists.Map(b.From, (*shape.Source).Label)...)
	if len(b.From) < 2 || len(labels) < len(b.From) || len(linksOf(b)) < len(b.From)-1 { // pairs are then what is meant
		return
	}
	var first *repetition
	for _, s := range b.From {
		if s.Table == nil {
			return
		}
	}
	sources := largestFirst(b.From)
	if slices.ContainsFunc(sources, func(s *shape.Source) bool { return len(c.undetermined(b, []*shape.Source{s}, b.Keys)) == 0 }) {
		return
	}
	for _, s := range slices.Backward(sources) {
		first = c.repetitionOf(b, []*shape.Expr{s.Column(s.Columns[0].Name)}, m.contributes())
		if first == nil {
			return
		}
	}
	c.doubt(finding{
		fault.DoubleCounted, m.written.Span, first.answer,
		fmt.Sprintf("%s counts the rows of no one table, since the joins repeat them all. Each %s row is counted %s", m.written, first.of, first),
		"Count the DISTINCT keys of the table that you mean, or aggregate each table before you join.",
	})
}

// repeatedRows finds a list of one table's rows in which a join has put some twice.
func (c *check) repeatedRows(b *shape.Block) {
	if !c.isRoot(b) || b.Grouped || b.Distinct || b.Qualify != nil {
		return
	}
	var columns []*shape.Expr
	for _, output := range b.Outputs {
		if output.Expr.Has(isBeyondRow) {
			return
		}
		columns = append(columns, output.Expr.Columns()...)
	}
	if len(sourcesOf(columns)) != 1 || len(b.From) == 1 && b.From[0].Query == nil || !hasTwoAlike(c.Rows) {
		return
	}
	if r := c.repetitionOf(b, columns, nil); r != nil && !strings.Contains(r.of, " and ") {
		c.doubt(finding{
			fault.RepeatedRows, b.From[len(b.From)-1].Span, r.answer, fmt.Sprintf("the result lists each %s row %s", r.of, r),
			fmt.Sprintf("Test for %s with EXISTS or IN in place of the join, or write SELECT DISTINCT.", r.by),
		})
	}
}

func hasTwoAlike(rows *table.Table) bool {
	const mostCompared = 10_000
	seen := map[string]bool{}
	for i := range min(rows.Len(), mostCompared) {
		row := fmt.Sprintf("%q", lists.Map(rows.Row(i), table.Text))
		if seen[row] {
			return true
		}
		seen[row] = true
	}
	return rows.Len() > mostCompared
}
