package convention

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// asksForFailing reports whether the place takes just the failing rows, on purpose. If it takes others too, asking has the
// aggregates that are of the failing ones alone. isKnown is false if a probe got no answer.
func (p *place) asksForFailing(t telling) (isAsked bool, asking []*shape.Expr, isKnown bool) {
	r := p.rows
	if !r.block.Grouped && !p.isRoot() && p.listsThemAmongOthers(t) {
		return true, nil, true
	}
	asking = lists.Filter(p.suspects, func(e *shape.Expr) bool { return t.isIn(e) && !isBlank(r.valueOf(p.failing, e)) })
	isByCondition, names := t.filters(r.block), lists.Filter(r.filters, namesRows)
	if asking == nil && !isByCondition && names == nil {
		return false, nil, true
	}
	takesOthers := func(a *probe.Answer) bool {
		return a.Count(0) > 0 && lists.Every(asking, func(e *shape.Expr) bool { return !isBlank(r.valueOf(a, e)) })
	}
	others := r.seek(p.convention.Rows, takesOthers)
	switch {
	case others == nil || others.IsPartial() && !takesOthers(others):
		return false, nil, false
	case others.Count(0) == 0: // which may be by chance, on a day that had no other rows
		return isByCondition || slices.ContainsFunc(names, p.picksOnlyFailing), nil, true
	default:
		return false, lists.Filter(asking, func(e *shape.Expr) bool { return isBlank(r.valueOf(others, e)) }), true
	}
}

// listsThemAmongOthers is true of a list of rows to leave out, such as SELECT id FROM accounts WHERE is_test OR is_closed.
func (p *place) listsThemAmongOthers(t telling) bool {
	return slices.ContainsFunc(p.rows.filters, func(e *shape.Expr) bool {
		return e.Is(shape.Operator, "or") && slices.ContainsFunc(lists.Filter(e.Args, t.isIn), p.picksOnlyFailing)
	})
}

// namesRows is true of a condition that picks rows by a name or a key, and not by a date or a range.
func namesRows(e *shape.Expr) bool {
	if !e.Is(shape.Operator, "=", "in", "like", "ilike") || e.IsLink() {
		return false
	}
	isWord := func(value *shape.Expr) bool {
		return value.Is(shape.Text) && strings.ContainsFunc(value.Name, unicode.IsLetter)
	}
	return slices.ContainsFunc(e.Args, isWord) || slices.ContainsFunc(e.Args, isName)
}

// picksOnlyFailing reports whether one condition, with the block's joins, lets no other row through.
func (p *place) picksOnlyFailing(condition *shape.Expr) bool {
	filters := append(lists.Filter(p.rows.filters, (*shape.Expr).IsLink), condition)
	return p.rows.send(p.convention.Rows, "1", filters, probe.Limit(1), (*probe.Answer).HasRow).IsEmpty()
}

// mostGroups bounds the groups that are compared. A breakdown by a convention has few.
const mostGroups = 1000

// showsApart reports whether the result has the failing rows in groups of their own, under the convention's own columns.
// Groups by an account or by an address are pure too, and tell a reader nothing.
func (p *place) showsApart(t telling) bool {
	b := p.rows.block
	keys := b.Keys
	if b.Distinct && !b.Grouped {
		keys = lists.Map(b.Outputs, func(o shape.Output) *shape.Expr { return o.Expr })
	}
	keys = lists.Filter(keys, func(key *shape.Expr) bool { return t.isIn(key) && !isName(key) && p.reachesResult(key) })
	if keys == nil || !p.rows.isExact {
		return false
	}
	bare := lists.Map(lists.Filter(keys, shape.Of(shape.Column)), func(key *shape.Expr) string { return strings.ToLower(key.Stored().Name) })
	if t.lists == nil && lists.Without(t.names, bare...) == nil {
		return true
	}
	groupsOf := func(rows func(string) string) *probe.Answer {
		return p.rows.send(rows, "DISTINCT "+strings.Join(probe.SQLOf(keys), ", "), p.rows.filters, probe.Limit(mostGroups), nil)
	}
	failing, others := groupsOf(p.convention.FailingRows), groupsOf(p.convention.Rows)
	if failing == nil || others == nil {
		return true // and the rule stays open
	}
	return max(failing.Len(), others.Len()) < mostGroups && len(table.Compare(failing.Table, others.Table, false).Lost) == failing.Len()
}

var naming = regexp.MustCompile(`(?i:(^|[_ ])(id|key|uuid|no|number|ref|e?mail|login)|name|[号名称])$|[a-z]I[dD]$`)

// isName reports whether an expression is a column that names single things, as an id or an address does.
func isName(e *shape.Expr) bool { return e.Is(shape.Column) && naming.MatchString(e.Stored().Name) }

// reachesResult is false of a key that the result does not show, or whose groups a query around them adds up again.
func (p *place) reachesResult(key *shape.Expr) bool {
	isKey := func(e *shape.Expr) bool { return e != nil && e.Same(key) }
	givesKey := func(column *shape.Expr) bool {
		return column.Source.Query == p.rows.block.Query && (isKey(column.Definition()) || slices.ContainsFunc(column.Givers(), isKey))
	}
	showsKey := func(o shape.Output) bool {
		return o.Expr.Has(isKey) || !o.Expr.Has((*shape.Expr).IsAggregate) && slices.ContainsFunc(o.Expr.Behind(), givesKey)
	}
	return slices.ContainsFunc(p.statement.Query.Blocks, func(b *shape.Block) bool { return slices.ContainsFunc(b.Outputs, showsKey) })
}
