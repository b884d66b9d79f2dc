package doubt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// looseFilters finds a filter that lets through rows which it seems meant to stop.
func (c *check) looseFilters(b *shape.Block) {
	if runsAlone(b) {
		c.orWithoutBrackets(b)
		c.excludedRowByRow(b)
	}
}

// orWithoutBrackets doubts a AND x = 1 OR x = 2, in which a does not hold for the second value.
func (c *check) orWithoutBrackets(b *shape.Block) {
	branches := b.Where.Split("or")
	for i := 1; i < len(branches); i++ {
		longer, alone := branches[i-1], branches[i]
		if alone.Is(shape.Operator, "and") {
			longer, alone = alone, longer
		}
		isBracketed := strings.HasSuffix(strings.TrimSpace(c.SQL[:longer.Start]), "(") && strings.HasPrefix(strings.TrimSpace(c.SQL[longer.End:]), ")")
		if !longer.Is(shape.Operator, "and") || !alone.Is(shape.Operator, "=", "like") || isBracketed {
			continue
		}
		beside := longer.Args[len(longer.Args)-1]
		if longer == branches[i] {
			beside = longer.Args[0]
		}
		if !beside.Is(shape.Operator, "=", "like") || !beside.Args[0].Same(alone.Args[0]) {
			continue
		}
		rest := slices.DeleteFunc(slices.Clone(longer.Args), func(e *shape.Expr) bool { return e == beside })
		if a := c.askIn(b, overRows(b, "count(*), "+countIf("("+strings.Join(sqlOf(rest), ") AND (")+")"), alone.SQL())); a.count(0) > a.count(1) {
			c.doubt(finding{
				fault.LooseFilter, alone.Span, a,
				fmt.Sprintf("AND binds more tightly than OR, so %s lets in %s that fail %s", alone, (a.count(0) - a.count(1)).of("row"), rest[0]),
				fmt.Sprintf("Write (%s OR %s) in brackets.", beside, alone),
			})
		}
	}
}

// excludedRowByRow doubts a list of owners with no row of some value, which is written as those with a row of another.
func (c *check) excludedRowByRow(b *shape.Block) {
	if !c.isRoot(b) || b.Grouped {
		return
	}
	for _, condition := range b.Where.Split("and") {
		column := excluded(condition)
		if column == nil || column.Source.Table == nil {
			continue
		}
		owner := ownerListed(b, column.Source)
		if owner == nil {
			continue
		}
		meets, fails := countIf(condition.SQL()), countIf("NOT ("+condition.SQL()+")")
		byOwner := overRows(b, meets+" AS kept, "+fails+" AS left_out", filtersOf(b, condition)...) + groupBy(owner.SQL())
		if a := c.askIn(b, around("count(*), "+countIf("left_out > 0"), byOwner)+" WHERE kept > 0"); a.count(1) > 0 {
			c.doubt(finding{
				fault.LooseFilter, condition.Span, a,
				fmt.Sprintf("%s is tested row by row, so %s of the %s listed also have a row of %s that fails it",
					condition, a.count(1), a.count(0), column.Source.Label()),
				"To list those with no such row, write NOT EXISTS or EXCEPT.",
			})
		}
	}
}

// ownerListed returns the column by which a source's rows belong to something, if that is all that a block lists.
func ownerListed(b *shape.Block, child *shape.Source) *shape.Expr {
	if only := onlyOutput(b); only.Is(shape.Column) && only.Source == child && refers(only) {
		return only
	}
	for _, l := range bothWays(linksOf(b)) {
		isOwners := func(o shape.Output) bool { return o.Expr.Is(shape.Column) && o.Expr.Source == l.from.Source }
		if l.to.Source == child && l.leadsToChild() && !slices.ContainsFunc(b.Outputs, func(o shape.Output) bool { return !isOwners(o) }) {
			return l.to
		}
	}
	return nil
}
