package doubt

import (
	"fmt"
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// nulls finds the places where a NULL does what a reader would not expect.
func (c *check) nulls(b *shape.Block) {
	for _, e := range b.Find(shape.Of(shape.Operator, "=", "<>", "in", "not in")) {
		hasNull := slices.ContainsFunc(e.Args, shape.Of(shape.Null))
		switch {
		case metricOf(b, e) != nil:
		case hasNull && e.Name == "not in":
			message := fmt.Sprintf("%s is never true, since its list has a NULL", e)
			c.doubt(finding{fault.NullTrap, e.Span, nil, message, "Take NULL out of the list, and add IS NOT NULL."})
		case hasNull:
			c.comparedWithNull(e)
		case e.Name == "not in" && e.Args[1].Is(shape.Subquery) && !c.wasMet(b, e):
			c.notInWithNull(e)
		}
	}
	if runsAlone(b) {
		for _, condition := range b.Where.Split("and") {
			c.leftOutForNull(b, condition)
		}
		for _, m := range measuresOf(b) {
			if len(m.Args) == 1 && m.Args[0].Is(shape.Case) && len(m.Args[0].Args) <= 3 && m.written == m.Expr {
				c.leftOutForNull(b, m.Args[0].Args[0])
			}
		}
		c.nullOnTop(b)
		c.namelessOnTop(b)
		c.countedWithoutPartner(b)
	}
}

func (c *check) comparedWithNull(e *shape.Expr) {
	f := finding{fault.NullTrap, e.Span, nil, fmt.Sprintf("in %s, nothing equals NULL or differs from it", e), "Write IS NULL or IS NOT NULL."}
	if h := c.homeOf(e.Args[0]); h != nil {
		f.by = c.ask(h.query("count(*)", h.column+" IS NULL"))
		if f.by != nil {
			f.message += fmt.Sprintf("; %s is NULL in %s", h, f.by.count(0).of("row"))
		}
	}
	c.doubt(f)
}

func (c *check) mayBeNull(e *shape.Expr) bool {
	if !e.Is(shape.Column) || e.Source.Table == nil || !isRequired(e.Source) {
		return true
	}
	p := c.profile(c.homeOf(e))
	return p == nil || p.Nulls > 0
}

func (c *check) notInWithNull(e *shape.Expr) {
	for _, inner := range e.Args[1].Query.Blocks {
		item := onlyOutput(inner)
		if item == nil || !runsAlone(inner) || !c.mayBeNull(item) ||
			slices.Contains(inner.Query.Operators, "intersect") || slices.Contains(inner.Query.Operators, "except") {
			continue
		}
		if a := c.askIn(inner, around("count(*)", overShown(inner, item.SQL()+" AS v"))+" WHERE v IS NULL"); a.count(0) > 0 {
			c.doubt(finding{
				fault.NullTrap, e.Span, a, fmt.Sprintf("NOT IN is never true here, since %s is NULL in %s of its subquery", item, a.count(0).of("row")),
				fmt.Sprintf("Write NOT EXISTS, or add WHERE %s IS NOT NULL to the subquery.", item),
			})
		}
	}
}

// excluded returns the column whose values a condition leaves out by name, or nil.
func excluded(condition *shape.Expr) *shape.Expr {
	e := condition
	if e.Is(shape.Operator, "not") && e.Args[0].Is(shape.Operator, "=", "in", "like", "ilike") {
		e = e.Args[0]
	} else if !e.Is(shape.Operator, "<>", "not in", "not like", "not ilike") {
		return nil
	}
	// Whoever leaves out '' or 0 wants only the rows that have a value.
	namesValue := func(v *shape.Expr) bool {
		return (v.Is(shape.Text) || v.Is(shape.Number)) && v.Name != "" && v.Name != "0"
	}
	if columns := e.Args[0].Columns(); len(columns) == 1 &&
		!e.Args[0].Has(shape.Of(shape.Call, "coalesce", "ifnull")) && slices.ContainsFunc(e.Args[1:], namesValue) {
		return columns[0]
	}
	return nil
}

func (c *check) leftOutForNull(b *shape.Block, condition *shape.Expr) {
	column := excluded(condition)
	if column == nil || !c.mayBeNull(column) {
		return
	}
	conditions := append(filtersOf(b, condition), column.SQL()+" IS NULL", "("+condition.SQL()+") IS NULL")
	if h := c.homeOf(column); c.driver.Immutable && h != nil && isRequired(column.Source) && column.Source.Table != nil &&
		c.ask(h.query("1", h.column+" IS NULL")+" LIMIT 1").isEmpty() {
		return
	}
	if a := c.askIn(b, overRows(b, "count(*)", conditions...)); a.count(0) > 0 {
		c.doubt(finding{
			fault.NullTrap, condition.Span, a, fmt.Sprintf("%s also leaves out %s where %s is NULL", condition, a.count(0).of("row"), column),
			fmt.Sprintf("To keep them, write (%s OR %s IS NULL). To leave them out on purpose, add AND %[2]s IS NOT NULL.", condition, column),
		})
	}
}

// nullOnTop finds an order with a limit, in which rows with no value come first.
func (c *check) nullOnTop(b *shape.Block) {
	if b.Query.Limit <= 0 || b.Order() == nil || isOneGroup(b) {
		return
	}
	order, direction := b.Order()[0], "asc"
	if order.Descending {
		direction = "desc"
	}
	if order.Nulls != "" || direction != c.driver.NullsFirst || order.Is(shape.Call, "count") ||
		order.Columns() == nil || order.Is(shape.Column) && isKey(order.Expr) {
		return
	}
	shown := slices.IndexFunc(b.Outputs, func(o shape.Output) bool { return o.Expr.Same(order.Expr) })
	if c.isRoot(b) && (c.Rows.Len() == 0 || shown >= 0 && len(b.Outputs) == len(c.Rows.Columns) && c.Rows.Row(0)[shown] != nil) {
		return
	}
	a := c.askIn(b, around("count(*), count(v)", overOutput(b, order.SQL()+" AS v")))
	if nulls := a.count(0) - a.count(1); nulls > 0 && a.count(1) > 0 {
		c.doubt(finding{
			fault.NullTrap, order.Span, a,
			fmt.Sprintf("the top row has no %s: it is NULL in %s of %s, and those come first", order.Expr, nulls, a.count(0).of("row")),
			fmt.Sprintf("Keep only the rows where %s IS NOT NULL.", order.Expr),
		})
	}
}

// namelessOnTop finds a ranking of groups that is led by the rows that have no key.
func (c *check) namelessOnTop(b *shape.Block) {
	if !c.isRoot(b) || len(b.Keys) != 1 || b.Query.Limit <= 0 || b.Order() == nil || !b.Order()[0].Has((*shape.Expr).IsAggregate) || c.Rows.Len() == 0 {
		return
	}
	shown := slices.IndexFunc(b.Outputs, func(o shape.Output) bool { return o.Expr.Same(b.Keys[0]) })
	if shown < 0 || len(b.Outputs) != len(c.Rows.Columns) || c.Rows.Row(0)[shown] != nil {
		return
	}
	if a := c.askIn(b, overRows(b, "count(*), count("+b.Keys[0].SQL()+")", filtersOf(b)...)); a.count(1) > 0 {
		c.doubt(finding{
			fault.NullTrap, b.Keys[0].Span, a, fmt.Sprintf("the top row is that of the %s where %s is NULL", (a.count(0) - a.count(1)).of("row"), b.Keys[0]),
			fmt.Sprintf("Add WHERE %s IS NOT NULL.", b.Keys[0]),
		})
	}
}

// countedWithoutPartner finds count(*) for each row of a table, where an outer join makes none count as one.
func (c *check) countedWithoutPartner(b *shape.Block) {
	counts := b.Find(func(e *shape.Expr) bool {
		return isMeasure(e) && e.Name == "count" && len(e.Args) == 1 && e.Args[0].Is(shape.Star) && e.Extras == nil
	})
	if len(counts) != 1 || len(measuresOf(b)) > 1 || b.Keys == nil || len(b.From) < 2 ||
		slices.ContainsFunc(b.From[1:], func(s *shape.Source) bool { return s.Join != "left" }) {
		return
	}
	for _, l := range bothWays(linksOf(b)) {
		if l.to.Source != b.From[1] || !l.leadsToChild() || slices.ContainsFunc(b.Keys, func(key *shape.Expr) bool { return mayRead(key, b.From[1:]) }) {
			continue
		}
		if a := c.askIn(b, around("count(*), "+countIf("partners < group_size"), overShown(b, "count("+l.to.SQL()+") AS partners"))); a.count(1) > 0 &&
			!mayRead(b.Where, b.From[1:]) {
			c.doubt(finding{
				fault.NullTrap, counts[0].Span, a,
				fmt.Sprintf("%s counts a row with no %s as one, in %s of %s", counts[0], l.to.Source.Label(), a.count(1), a.count(0).of("group")),
				fmt.Sprintf("Write count(%s).", l.to),
			})
		}
		return
	}
}
