package rules

import (
	"slices"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:  fault.NullTrap,
		Doc:   "a NULL does what a reader would not expect",
		Topic: "NULLs",
		Order: 60,
		Check: doubt.EachBlock(nullTraps),
	})
}

func nullTraps(p *doubt.Pass, b *shape.Block) rule.Verdict {
	compared := p.EachExpr(b, b.Find(shape.Of(shape.Operator, "=", "<>", "in", "not in")), func(e *shape.Expr) rule.Verdict {
		switch {
		case b.MetricOf(e) != nil:
			return rule.Clear
		case slices.ContainsFunc(e.Args, shape.Of(shape.Null)):
			return comparedWithNull(p, e)
		case e.Name == "not in" && e.Args[1].Is(shape.Subquery) && !p.WasMet(b, e):
			return rule.Each(e.Args[1].Query.Blocks, func(inner *shape.Block) rule.Verdict { return notInWithNull(p, e, inner) })
		default:
			return rule.Clear
		}
	})
	if !b.RunsAlone() {
		return compared
	}
	leftOut := p.EachExpr(b, choosingConditions(b), func(condition *shape.Expr) rule.Verdict { return leftOutForNull(p, b, condition) })
	return rule.All(compared, leftOut, nullOnTop(p, b), namelessOnTop(p, b), countedWithoutPartner(p, b))
}

// choosingConditions returns those of WHERE, and the one in each sum(CASE WHEN … THEN … END).
func choosingConditions(b *shape.Block) []*shape.Expr {
	conditions := slices.Clone(b.Where.Split("and"))
	for _, m := range doubt.MeasuresOf(b) {
		const whenThenElse = 3
		if len(m.Args) == 1 && m.Args[0].Is(shape.Case) && len(m.Args[0].Args) <= whenThenElse && m.Written == m.Expr {
			conditions = append(conditions, m.Args[0].Args[0])
		}
	}
	return conditions
}

func comparedWithNull(p *doubt.Pass, e *shape.Expr) rule.Verdict {
	f := rule.Finding{At: e.Span, Message: rule.Say("in %s, nothing equals NULL or differs from it", e), Hint: rule.Say("Write IS NULL or IS NOT NULL.")}
	if h := p.HomeOf(e.Args[0]); h != nil {
		if a := p.Seek(doubt.Search{SQL: h.Select("count(*)", h.Column+" IS NULL"), Optional: true}); a != nil {
			f.Probe, f.Message = a.SQL, rule.Say("%s; %s is NULL in %s", f.Message, h.Label(), a.Count(0).Of("row"))
		}
	}
	return rule.Found(f)
}

func notInWithNull(p *doubt.Pass, e *shape.Expr, inner *shape.Block) rule.Verdict {
	item := inner.OnlyOutput()
	keepsAllRows := lists.Without(inner.Query.Operators, "union") == nil
	if item == nil || !inner.RunsAlone() || !keepsAllRows || requiresValue(inner, item) || p.IsNeverNull(item) {
		return rule.Clear
	}
	a := p.SeekInOutput(inner, probe.Around("count(*)", probe.OverShown(inner, item.SQL()+" AS v"))+" WHERE v IS NULL", probe.Counts(0))
	if a.Count(0) == 0 {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: e.Span, Probe: a.SQL,
		Message: a.Qualify(rule.Say("NOT IN is never true here, since %s is NULL in %s of its subquery", item, a.Count(0).Of("row"))),
		Hint:    rule.Say("Write NOT EXISTS, or add WHERE %s IS NOT NULL to the subquery.", item),
	})
}

func leftOutForNull(p *doubt.Pass, b *shape.Block, condition *shape.Expr) rule.Verdict {
	column := doubt.Excluded(condition)
	if column == nil || requiresValue(b, column) || p.IsNeverNull(column) {
		return rule.Clear
	}
	conditions := append(probe.Filters(b, condition), column.SQL()+" IS NULL", "("+condition.SQL()+") IS NULL")
	a := p.SeekIn(b, probe.OverRows(b, "count(*)", conditions...), probe.Counts(0))
	found := rule.Finding{
		At:   condition.Span,
		Hint: rule.Say("To keep them, write (%s OR %s IS NULL). To leave them out on purpose, add AND %[2]s IS NOT NULL.", condition, column),
	}
	if a.Count(0) > 0 {
		found.Probe, found.Message = a.SQL, a.Qualify(rule.Say("%s also leaves out %s where %s is NULL", condition, a.Count(0).Of("row"), column))
		return rule.Found(found)
	}
	takesWholeColumn := b.Where == condition && len(b.From) == 1 && column.Source.Table != nil && column.Source.Query == nil && slices.Contains(condition.Args, column)
	if isOpen := a == nil || a.IsPartial(); !isOpen || !takesWholeColumn {
		return rule.Clear
	}
	h := p.HomeOf(column)
	found.Message = rule.Say("%s also leaves out the rows where %s is NULL", condition, column)
	if witness := p.SeekFact(h.From, h.FirstNull()); witness.HasRow() {
		found.Probe = witness.SQL
	} else if statistics := p.Statistics(h); statistics != nil && statistics.NullShare > 0 {
		found.Message = rule.Say("by the server's statistics, %s", found.Message)
	} else {
		return rule.Clear
	}
	return rule.Found(found)
}

// requiresValue reports whether a block says itself that it wants only the rows where an expression has a value.
func requiresValue(b *shape.Block, e *shape.Expr) bool {
	return slices.ContainsFunc(b.Conditions(), func(condition *shape.Expr) bool {
		return condition.Is(shape.Operator, "is not null") && condition.Args[0].Same(e)
	})
}

// topCell returns what the result's first row has for an expression, if it shows that.
func topCell(p *doubt.Pass, b *shape.Block, e *shape.Expr) (cell any, isShown bool) {
	i := slices.IndexFunc(b.Outputs, func(o shape.Output) bool { return o.Expr.Same(e) })
	if i < 0 || !p.Shows(b) || p.Rows.Len() == 0 {
		return nil, false
	}
	return p.Rows.Row(0)[i], true
}

func isRanking(b *shape.Block) bool { return b.Query.Limit > 0 && b.Order() != nil && !b.IsOneGroup() }

// nullOnTop finds a ranking in which rows with no value come first.
func nullOnTop(p *doubt.Pass, b *shape.Block) rule.Verdict {
	if !isRanking(b) {
		return rule.Clear
	}
	order, direction := b.Order()[0], "asc"
	if order.Descending {
		direction = "desc"
	}
	top, _ := topCell(p, b, order.Expr)
	isKnown := top != nil || order.Does(facts.Counts) || order.Columns() == nil || order.Is(shape.Column) && doubt.IsKey(order.Expr)
	if order.Nulls != "" || direction != p.Driver.NullsFirst || isKnown || p.IsNeverNull(order.Expr) {
		return rule.Clear
	}
	search := doubt.Search{SQL: b.Query.With() + probe.Around("count(*), count(v)", probe.OverOutput(b, order.SQL()+" AS v")), In: b}
	if !b.Grouped { // a part of a group may lack the value that the whole has
		search.Sampled, search.Shows = p.Required(b), func(a *probe.Answer) bool { return probe.Differ(a) && a.Count(1) > 0 }
	}
	a := p.Seek(search)
	all, valued := a.Count(0), a.Count(1)
	if valued == all || valued == 0 {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: order.Span, Probe: a.SQL,
		Message: a.Qualify(rule.Say("the top row has no %s: it is NULL in %s of %s, and those come first", order.Expr, all-valued, all.Of("row"))),
		Hint:    rule.Say("Keep only the rows where %s IS NOT NULL.", order.Expr),
	})
}

// namelessOnTop finds a ranking of groups that is led by the rows that have no key.
func namelessOnTop(p *doubt.Pass, b *shape.Block) rule.Verdict {
	if !isRanking(b) || len(b.Keys) != 1 || !b.Order()[0].Has((*shape.Expr).IsAggregate) {
		return rule.Clear
	}
	key := b.Keys[0]
	if top, isShown := topCell(p, b, key); !isShown || top != nil {
		return rule.Clear
	}
	a := p.SeekIn(b, probe.OverRows(b, "count(*), count("+key.SQL()+")", probe.Filters(b)...), probe.Counts(1))
	if a.Count(1) == 0 {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: key.Span, Probe: a.SQL,
		Message: a.Qualify(rule.Say("the top row is that of the %s where %s is NULL", (a.Count(0) - a.Count(1)).Of("row"), key)),
		Hint:    rule.Say("Add WHERE %s IS NOT NULL.", key),
	})
}

// countedWithoutPartner finds count(*) for each row of a table, where an outer join makes none count as one.
func countedWithoutPartner(p *doubt.Pass, b *shape.Block) rule.Verdict {
	measures, joined := doubt.MeasuresOf(b), b.From[1:]
	if len(measures) != 1 || b.Keys == nil || !lists.Every(joined, func(s *shape.Source) bool { return s.Join == "left" }) {
		return rule.Clear
	}
	count := measures[0].Expr
	if countsRows := count.Name == "count" && count.Has(shape.Of(shape.Star)) && count.Extras == nil; !countsRows {
		return rule.Clear
	}
	links := lists.Filter(doubt.LinksBothWays(b), func(l doubt.Link) bool { return slices.Index(joined, l.To.Source) == 0 && l.LeadsToChild() })
	if links == nil || doubt.MayRead(b.Where, joined) || doubt.MayRead(&shape.Expr{Args: b.Keys}, joined) {
		return rule.Clear
	}
	partner := links[0].To
	a := p.SeekInOutput(b, probe.Around("count(*), "+probe.CountIf("partners < group_size"), probe.OverShown(b, "count("+partner.SQL()+") AS partners")), probe.Counts(1))
	if a.Count(1) == 0 {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: b.Written(count).Span, Probe: a.SQL,
		Message: a.Qualify(rule.Say("%s counts a row with no %s as one, in %s of %s", count, doubt.LabelOf(partner.Source), a.Count(1), a.Count(0).Of("group"))),
		Hint:    rule.Say("Write count(%s).", partner),
	})
}
