package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// This is the part of rows_dropped that puts a suspected join to the data.

// alwaysMatches reports whether each row of one whole table is known to have a partner in the other.
func alwaysMatches(p *doubt.Pass, partner step) bool {
	first := partner.links[0]
	from, to := p.BaseOf(first.From), p.BaseOf(first.To)
	if from == nil || to == nil || from.Source.Table == nil || to.Source.Table == nil {
		return false
	}
	var matches []string
	for _, l := range partner.links {
		if l.From.IsPadded() || l.From.Stored().Source != from.Source || l.To.Stored().Source != to.Source {
			return false
		}
		matches = append(matches, "b."+p.BaseOf(l.To).Column+" = a."+p.BaseOf(l.From).Column)
	}
	if len(matches) == 1 && p.View.EnforcesReference(p.View.Granted(from.Source.Table.Name), from.Name, p.View.Granted(to.Source.Table.Name), to.Name) {
		return p.IsNeverNull(first.From)
	}
	itsPartner := "SELECT 1 FROM " + to.From + " b" + probe.Where(matches...)
	// With LIMIT 1 in the place of the count, a server may plan a loop within a loop, in the hope of an early row.
	return p.Holds(from.From+" a", "SELECT 1 FROM "+from.From+" a WHERE NOT EXISTS ("+itsPartner+") HAVING count(*) > 0")
}

// namesKeysThatMatch reports whether a filter keeps to a few keys, and a small partner has each of them.
func (l lookup) namesKeysThatMatch(p *doubt.Pass) bool {
	link := l.partner.links[0]
	if len(l.partner.links) > 1 || link.To.Source.Table == nil || p.IsLarge(link.To.Source) || link.From.Type() != link.To.Type() {
		return false
	}
	to := p.HomeOf(link.To)
	hasPartner := func(key *shape.Expr) bool {
		return key.Literal() == key && p.SeekFact(to.From, to.Select("1", to.Column+" = "+key.SQL())+probe.Limit(1)).HasRow()
	}
	return slices.ContainsFunc(l.filters, func(e *shape.Expr) bool {
		return e.Is(shape.Operator, "=", "in") && e.Args[0].Same(link.From) && len(e.Args) <= mostLookedFor && lists.Every(e.Args[1:], hasPartner)
	})
}

// over selects items from the rows before the join, each with its partner or with none.
func (l lookup) over(p *doubt.Pass, b *shape.Block, items string, conditions ...string) string {
	joinOn := func(s step) string {
		return s.source.SQL + " ON " + probe.And(probe.SQLOf(doubt.ConditionsOf(s.links))...)
	}
	from, leftOut := l.kept[0].source.SQL, lists.Without(b.From, l.kept[0].source)
	for _, s := range l.kept[1:] {
		from += " JOIN " + joinOn(s)
		leftOut = lists.Without(leftOut, s.source)
	}
	filters := lists.Filter(l.filters, func(e *shape.Expr) bool { return !doubt.MayRead(e, leftOut) })
	outer, _ := l.outerFilters(leftOut)
	where := probe.Where(slices.Concat(probe.SQLOf(filters), outer, l.hasCome(p), conditions)...)
	return b.Query.With() + "SELECT " + items + " FROM " + from + " LEFT JOIN " + joinOn(l.partner) + where
}

var (
	namesPlan       = regexp.MustCompile(`(?i)budget|plan(\b|_|ned|s\b)|forecast|target|quota|预算|计划|目标`)
	namesPeriodUnit = regexp.MustCompile(`(?i)year|quarter|month|week|day|date|period|年|季|月|周|日`)
)

// hasCome returns the condition that a row is not of a period still to come, if the join is by period.
// Such a period lies after the partner's last one, and is either in the future or a plan's. A sale after the last rate is neither.
func (l lookup) hasCome(p *doubt.Pass) (conditions []string) {
	for _, link := range l.partner.links {
		isDate := doubt.TypeHas(link.From, "DATE", "TIMESTAMP")
		toCome := link.From.SQL() + " > (SELECT max(" + link.To.SQL() + ") FROM " + link.To.Source.SQL + ")"
		switch {
		case isPlan(p, link.From) && (isDate || namesPeriodUnit.MatchString(link.From.Name)):
		case isDate:
			toCome += " AND " + link.From.SQL() + " > CURRENT_DATE"
		default:
			continue
		}
		conditions = append(conditions, "CASE WHEN "+toCome+" THEN 0 ELSE 1 END = 1")
	}
	return conditions
}

// isPlan goes by the names of a column's source and table. A result or a subquery may have any name, so there its figures' names count too.
func isPlan(p *doubt.Pass, column *shape.Expr) bool {
	names := []string{column.Source.Name, column.Stored().Source.Label()}
	for _, output := range lists.Filter(column.Source.Columns, func(o shape.Output) bool { return o.Name != "" }) {
		isFigure := !catalog.LooksLikeKey(output.Name) && !doubt.IsText(column.Source.Column(output.Name))
		if isFigure && (p.Inputs != nil || column.Source.Table == nil) {
			names = append(names, output.Name)
		}
	}
	return slices.ContainsFunc(names, namesPlan.MatchString)
}

// slightLoss is the share of rows below which a breakdown that lacks them is still a fair picture.
const slightLoss = 0.05

func countDropped(p *doubt.Pass, b *shape.Block, l lookup) rule.Verdict {
	partner, links := l.partner.source, l.partner.links
	// In a breakdown by the partner, a stray row, or rows that name no partner, leave each group's figure right.
	isMild := func(a *probe.Answer) bool {
		lost, keyless := a.Count(0)-a.Count(1), a.Count(0)-a.Count(2)
		isStray := (lost == 1 || lost == keyless) && float64(lost)/float64(a.Count(0)) < slightLoss
		return l.givesGroups(b) && (isStray || lost == keyless && p.IsUnique(partner, doubt.NamesIn(partner, b.Keys)))
	}
	search := doubt.Search{
		SQL: l.over(p, b, "count(*), count("+links[0].To.SQL()+"), count("+links[0].From.SQL()+")"), In: b,
		Sampled: lists.Map(l.kept, func(s step) string { return s.source.SQL }),
		Shows:   func(a *probe.Answer) bool { return probe.Differ(a) && !isMild(a) },
	}
	if p.HasLookedEnough(func(p *doubt.Pass) bool { return alwaysMatches(p, l.partner) }) {
		search.Sampled = nil
	}
	a := p.Seek(search)
	if !probe.Differ(a) || !p.IsUnique(partner, lists.Map(links, func(link doubt.Link) string { return link.To.Name })) {
		return rule.Clear
	}
	if i := slices.IndexFunc(l.around, func(s *shape.Source) bool { return s.Table != nil }); i >= 0 {
		return droppedInView(l.around[i], a)
	}
	hint := rule.Say("Write LEFT JOIN to keep them, or say that they are left out. To see them, add WHERE %s IS NULL to that.", links[0].To)
	if keys := l.lostKeys(p, search); keys != nil {
		hint = rule.Say("Among the lost keys: %s. %s", rule.Values(keys, ", "), hint)
	}
	own := lists.Map(links, func(link doubt.Link) string { return link.From.String() })
	return rule.Found(rule.Finding{
		At: links[0].Condition.Span, Probe: a.SQL, Mild: isMild(a), Hint: hint,
		Message: a.Qualify(rule.Say("the join to %s loses %s of %s of %s, whose %s has no partner there",
			doubt.LabelOf(partner), a.Count(0)-a.Count(1), a.Count(0).Of("row"), doubt.LabelOf(l.kept[0].source), rule.Name(strings.Join(own, " with ")))),
	})
}

// droppedInView gives no name or count from beneath the view, which not every reader of the result may know.
func droppedInView(view *shape.Source, a *probe.Answer) rule.Verdict {
	name := doubt.LabelOf(view)
	return rule.Found(rule.Finding{
		At: view.Span, Mild: float64(a.Count(0)-a.Count(1))/float64(a.Count(0)) < slightLoss && a.Count(1) == a.Count(2),
		Message: rule.Say("a join within %s loses rows that have no partner", name),
		Hint:    rule.Say("Compare its total with that of the table which it comes from, or say that such rows are left out."),
	})
}

// lostKeys returns a few, from the rows of a search that has found some.
func (l lookup) lostKeys(p *doubt.Pass, search doubt.Search) (keys []string) {
	const mostNamed = 3
	links := l.partner.links
	columns := strings.Join(lists.Map(links, func(link doubt.Link) string { return link.From.SQL() }), ", ")
	search.SQL = l.over(p, search.In, "DISTINCT "+columns, links[0].To.SQL()+" IS NULL", links[0].From.SQL()+" IS NOT NULL") +
		" ORDER BY " + columns + probe.Limit(mostNamed)
	search.Shows, search.Optional = func(*probe.Answer) bool { return true }, true
	a := p.Seek(search)
	for i := 0; a != nil && i < a.Len(); i++ {
		keys = append(keys, strings.Join(lists.Map(a.Row(i), table.Text), ", "))
	}
	if slices.ContainsFunc(links, func(link doubt.Link) bool { return catalog.LookSecret(link.From.Stored().Name, keys) }) {
		return nil
	}
	return keys
}
