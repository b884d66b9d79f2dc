package doubt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// groups finds groups that are not what their aggregates take them for.
func (c *check) groups(b *shape.Block) {
	for _, m := range measuresOf(b) {
		if m.Is(shape.Call, "avg", "mean") && len(m.columns) == 1 {
			c.averageOfAverages(m)
		}
	}
	if c.isRoot(b) && len(b.Outputs) == len(c.Rows.Columns) {
		c.splitGroups(b)
	}
	if runsAlone(b) && b.Keys != nil {
		c.groupsOfOne(b)
		c.namesakes(b)
	}
}

func isAverage(e *shape.Expr) bool {
	isRate := e.Is(shape.Operator, "/") && e.Args[0].Has(isMeasure) && e.Args[1].Has(shape.Of(shape.Call, "count"))
	return isRate || e.IsAggregate() && e.Is(shape.Call, "avg", "mean")
}

func (c *check) averageOfAverages(m measure) {
	column, inDataset := m.columns[0], false
	for column.Definition().Is(shape.Column) {
		inDataset = inDataset || column.Source.Table != nil
		column = column.Definition()
	}
	inner := column.Source.Inner()
	if inner == nil || inner.Keys == nil || !runsAlone(inner) || !column.Definition().Has(isAverage) {
		return
	}
	a := c.askIn(inner, around("min(group_size), max(group_size), count(*)", overShown(inner, "1 AS one")))
	if a.count(0) == a.count(1) {
		return
	}
	a.quotesDataset = inDataset || column.Source.Table != nil
	c.doubt(finding{
		fault.AverageOfAverages, m.written.Span, a,
		fmt.Sprintf("%s gives equal weight to the averages of %s, which have from %s to %s",
			m.written, a.count(2).of("group"), a.count(0), a.count(1).of("row")),
		"Average the rows themselves, or divide the sum of the groups' sums by the sum of their counts.",
	})
}

// splitGroups warns of groups in the result whose keys differ only in case or spaces. Codes may do so rightly, so it is no doubt.
func (c *check) splitGroups(b *shape.Block) {
	const mostRead = 1000
	for i, output := range b.Outputs {
		if !output.Expr.Is(shape.Column) || !slices.ContainsFunc(b.Keys, output.Expr.Same) {
			continue
		}
		spellings := map[string]string{}
		for row := range min(c.Rows.Len(), mostRead) {
			value, isText := table.Value(c.Rows.Data.Column(i), row).(string)
			if !isText {
				continue
			}
			if first, seen := spellings[plainly(value)]; seen && first != value {
				c.warn(finding{
					fault.OtherSpellings, output.Expr.Span, nil,
					fmt.Sprintf("%s has separate groups for values that differ only in case or spaces", output.Expr),
					fmt.Sprintf("It has %s. Group by lower(trim(%s)) if they are the same.",
						strings.Join(quoted([]string{first, value}), " and "), output.Expr),
				})
				break
			}
			spellings[plainly(value)] = value
		}
	}
}

// groupsOfOne doubts a block that counts the rows of its groups, when each has one.
func (c *check) groupsOfOne(b *shape.Block) {
	counts := b.Find(func(e *shape.Expr) bool { return e.Is(shape.Call, "count") && !e.Window })
	seeksDuplicates := b.Having.Is(shape.Operator, ">", "<>") && b.Having.Args[1].Is(shape.Number, "1")
	if counts == nil || seeksDuplicates || len(b.From) > 1 || b.From[0].Table == nil {
		return
	}
	isKeyed := c.isDeclaredUnique(b.From[0], lists.Map(b.Keys, func(key *shape.Expr) string { return key.Name }))
	if !isKeyed {
		return
	}
	if a := c.askIn(b, around("count(*), max(n)", overRows(b, "count(*) AS n", filtersOf(b)...)+groupBy(keysOf(b)...))); a.count(0) > 1 && a.count(1) == 1 {
		c.doubt(finding{
			fault.DoubtfulGroups, placeOf(b, counts[0]), a, fmt.Sprintf("%s cannot tell the groups apart: each of the %s has one row", counts[0], a.count(0)),
			"Join the table whose rows are to be counted, or group by another column.",
		})
	}
}

// namesakes doubts groups by a name that is nearly unique in its table, and merges a few rows that share it.
func (c *check) namesakes(b *shape.Block) {
	s := b.Keys[0].Source
	isName := func(key *shape.Expr) bool {
		return key.Is(shape.Column) && key.Source == s && strings.Contains(catalog.Words(key.Name), "name")
	}
	if len(b.From) < 2 || s == nil || s.Table == nil || slices.ContainsFunc(b.Keys, func(key *shape.Expr) bool { return !isName(key) }) {
		return
	}
	i := slices.IndexFunc(bothWays(linksOf(b)), func(l link) bool { return l.from.Source == s && l.leadsToChild() && isIdentity(l.from) })
	if i < 0 {
		return
	}
	id := bothWays(linksOf(b))[i].from
	all := c.ask(around("sum(n), count(*)", "SELECT count(*) AS n FROM "+s.SQL+groupBy(keysOf(b)...)))
	if all.count(0) == all.count(1) || 4*all.count(1) < 3*all.count(0) { // it is unique, or it names a category
		return
	}
	if a := c.askIn(b, around(countIf("n > 1")+", count(*)", overShown(b, "count(DISTINCT "+id.SQL()+") AS n"))); a.count(0) > 0 {
		c.doubt(finding{
			fault.DoubtfulGroups, b.Keys[0].Span, a,
			fmt.Sprintf("%s of %s merge rows of %s that only share their %s", a.count(0), a.count(1).of("group"), s.Label(), b.Keys[0]),
			fmt.Sprintf("Group by %s too.", id),
		})
	}
}
