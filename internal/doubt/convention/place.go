package convention

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// standing is what is known of the failing rows at a place.
type standing uint8

const (
	// leftOut is also the standing of a place whose probe got no answer, which leaves the rule unchecked.
	leftOut standing = iota
	setAside
	mayCount
	counts
)

// place is one where the query reads a table that has a convention.
type place struct {
	*query
	convention *catalog.Convention
	route      shape.Route
	standing   standing
	// isConsulted says that the result opens only to those who have the convention's columns.
	isConsulted bool
	// rows probes the block that first groups, ranks or limits the table's rows. failing is its answer for those that fail.
	rows    *rowsProbe
	failing *probe.Answer
	// suspects are the aggregates that the failing rows add to.
	suspects []*shape.Expr
}

// examine sets the standing. It finds nothing yet, since that depends on the other places too.
func (p *place) examine() rule.Verdict {
	if p.route.End().Table != nil && p.route.Requires(p.convention.Conditions()) {
		return rule.Clear
	}
	if obstacle := p.route.Obstacle(); obstacle != "" {
		return doubt.CannotFollow(obstacle)
	}
	p.consult()
	if p.hasNoFailingRow() {
		return rule.Clear
	}
	p.rows = newRowsProbe(p)
	p.failing = p.rows.seek(p.convention.FailingRows, probe.Counts(0))
	if p.failing.Count(0) == 0 || p.addsNothing() {
		return rule.Clear
	}
	p.suspects = lists.Filter(p.rows.aggregates, func(e *shape.Expr) bool { return p.rows.valueOf(p.failing, e) != nil })
	p.standing = p.standingOfFailing()
	return rule.Clear
}

// hasNoFailingRow asks of a large table as a whole, since that answer serves later queries too.
// It counts, since under a LIMIT a planner expects an early row, and takes the whole scan for a short one.
func (p *place) hasNoFailingRow() bool {
	name := p.route.End().Table.SQLName
	sql := probe.Around("count(*)", p.convention.FailingRows(name)) + " HAVING count(*) > 0"
	return p.IsLarge(p.route.End()) && !p.IsLookup() && p.Holds(p.convention.From(name), sql)
}

// consult notes what the outcome depends on, so that nobody reads it who may not read those columns.
func (p *place) consult() {
	p.isConsulted = true
	own := p.convention.Shape.Query.Blocks[0].From[0].Table.Name
	for _, read := range p.convention.Reads {
		if read[0] == own {
			read[0] = p.route.End().Table.Name
		}
		p.Outcome.Consulted = lists.Union(p.Outcome.Consulted, read)
	}
}

// addsNothing is true where each aggregate has a FILTER or a CASE that leaves the failing rows out.
// Their empty groups would still count in a query around this one.
func (p *place) addsNothing() bool {
	isEmpty := func(e *shape.Expr) bool {
		value := p.rows.valueOf(p.failing, e)
		return value == nil || e.Does(facts.Counts) && isBlank(value)
	}
	hasOuterGroups := p.rows.block.Keys != nil && !p.isRoot()
	return p.rows.aggregates != nil && !p.failing.IsPartial() && !hasOuterGroups && lists.Every(p.rows.aggregates, isEmpty)
}

func (p *place) standingOfFailing() standing {
	t := p.telling()
	if p.showsApart(t) {
		return setAside
	}
	isAsked, asking, isKnown := p.asksForFailing(t)
	switch {
	case !isKnown:
		return leftOut
	case isAsked:
		return setAside
	case slices.ContainsFunc(asking, p.isSelected):
		p.suspects = lists.Filter(p.suspects, func(e *shape.Expr) bool {
			isPart := func(part *shape.Expr) bool { return t.isWholeOf(e, part) && p.isCoveredBy(e, p, part) }
			return p.addsTo(e) && !slices.ContainsFunc(asking, isPart)
		})
		if p.suspects == nil {
			return setAside
		}
		return counts
	case p.asksInHaving(asking):
		return setAside
	case p.plainlyCounts():
		p.suspects = lists.Filter(p.suspects, func(e *shape.Expr) bool { return !isBlank(p.rows.valueOf(p.failing, e)) || p.addsTo(e) })
		return counts
	default:
		return mayCount
	}
}

func (p *place) isSelected(aggregate *shape.Expr) bool {
	return slices.ContainsFunc(p.rows.block.Outputs, func(o shape.Output) bool { return o.Expr.Contains(aggregate) })
}

// asksInHaving is true of HAVING count(…) > 0, and false of = 0, which leaves the groups with failing rows out.
func (p *place) asksInHaving(asking []*shape.Expr) bool {
	return slices.ContainsFunc(p.rows.block.Comparisons(), func(c shape.Comparison) bool {
		return slices.Contains(asking, c.Subject) && (c.Operator == ">" || c.Operator == ">=")
	})
}

// isWholeOf reports whether the place works out for all rows just what another does for the failing ones: a total beside its part.
func (p *place) isWholeOf(other *place) bool {
	return p.suspects != nil && lists.Every(p.suspects, func(whole *shape.Expr) bool {
		return slices.ContainsFunc(other.suspects, func(part *shape.Expr) bool {
			return whole.Normal() == part.Normal() && p.isCoveredBy(whole, other, part)
		})
	})
}

// isCoveredBy is false where a part is taken from its whole, and leaves some failing rows in: all orders less the cancelled, with the drafts.
func (p *place) isCoveredBy(whole *shape.Expr, other *place, part *shape.Expr) bool {
	takesTotalAway := func(e *shape.Expr) bool {
		return e.Is(shape.Operator, "-") && (isTotal(e.Args[1]) || e.Args[1].Has(shape.Of(shape.Subquery)))
	}
	if !slices.ContainsFunc(p.statement.Blocks, func(b *shape.Block) bool { return b.Find(takesTotalAway) != nil }) {
		return true
	}
	return table.Text(p.rows.valueOf(p.failing, whole)) == table.Text(other.rows.valueOf(other.failing, part))
}

// addsTo reports whether the failing rows surely change one of the block's aggregates. They need not change a maximum.
func (p *place) addsTo(e *shape.Expr) bool {
	value := p.rows.valueOf(p.failing, e)
	return e.Does(facts.Averages) && value != nil || (e.Does(facts.Sums) || e.Does(facts.Counts)) && !isBlank(value)
}

// plainlyCounts reports whether the result lists the failing rows, or has a total of which they are a part.
func (p *place) plainlyCounts() bool {
	b := p.rows.block
	if !p.isRoot() || !p.rows.isExact || b.Query.Limit != 0 || b.Having != nil || b.Qualify != nil || b.Distinct || b.Unsupported == "DISTINCT ON" {
		return false
	}
	return !b.Grouped || slices.ContainsFunc(p.suspects, func(e *shape.Expr) bool { return e.IsMeasure() && p.addsTo(e) })
}

func (p *place) isRoot() bool {
	return p.rows.block.Query == p.statement.Query && len(p.statement.Query.Blocks) == 1
}

// isKnownToReaders is false of a convention that only the definition of a view spells out. Some readers may have that view alone.
func (p *place) isKnownToReaders() bool {
	return p.route.Written() == p.route.End() || p.isConsulted || !p.View.HasRoles()
}

// isShown is false of a place that only serves to choose other rows, as in NOT IN (SELECT id FROM accounts WHERE is_test).
func (p *place) isShown() bool {
	return p.rows.block.Query == p.statement.Query && p.route.End().IsRequired() || p.rows.block.Grouped
}

func (p *place) finding() rule.Finding {
	c, table := p.convention, doubt.LabelOf(p.route.End())
	read := p.failing.Count(0).Of("such row")
	if p.rows.countsJoined {
		read = rule.Say("%s after its joins", read)
	}
	f := rule.Finding{
		Message: p.failing.Qualify(rule.Say("the result rests on rows of %s that break the convention %s (%s): the query reads %s", table, rule.Name(c.Name), reasonOf(c), read)),
		Hint:    rule.Say("Add this condition on %s: %s", table, rule.Name(strings.TrimSpace(c.Require))),
	}
	if written := p.route.Written(); written == p.route.End() {
		f.Probe = p.failing.SQL
	} else { // the probe has the definition, which is not for every reader of the result
		f.Hint = rule.Say("%s reads %s, whose rows need this condition: %s", doubt.LabelOf(written), table, rule.Name(strings.TrimSpace(c.Require)))
	}
	spans := p.spans()
	f.At, f.Also = spans[0], spans[1:]
	return f
}

// spans are those of the suspects or, where those are not known or may not be all that is changed, that of the table.
func (p *place) spans() []shape.Span {
	b := p.rows.block
	isOwnBlock := slices.Contains(p.statement.Blocks, b)
	if p.suspects == nil || !isOwnBlock || p.failing.IsPartial() || p.standing == mayCount && b.Keys != nil {
		return []shape.Span{p.spanOf(p.route.Written().Span)}
	}
	return lists.Map(p.suspects, func(e *shape.Expr) shape.Span { return p.spanOf(b.Written(e).Span) })
}

// isBlank is true of NULL, zero and false.
func isBlank(value any) bool {
	return value == nil || value == false || strings.Trim(table.Text(value), "-0.") == ""
}
