package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/doubt"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

func init() {
	All.Add(&doubt.Rule{
		Code:  fault.DoubtfulJoin,
		Doc:   "a join's columns do not belong together",
		Topic: "the columns of joins",
		Order: 30,
		Check: doubt.EachBlock(doubtfulJoins),
	})
}

func doubtfulJoins(p *doubt.Pass, b *shape.Block) rule.Verdict {
	joins := rule.Each(doubt.LinksOf(b), func(l doubt.Link) rule.Verdict {
		relatesTheSame := func(other doubt.Link) bool {
			return other.From.Source == l.From.Source && other.To.Source == l.To.Source && isRelated(p, other)
		}
		if slices.ContainsFunc(doubt.LinksBothWays(b), relatesTheSame) { // it is the right join, or a filter beside that
			return rule.Clear
		}
		return doubtfulLink(p, l, p.WasMet(b, l.Condition))
	})
	return rule.All(joins, rule.Each(linksByIn(b), func(l doubt.Link) rule.Verdict {
		if isRelated(p, l) {
			return rule.Clear
		}
		return doubtfulLink(p, l, l.Condition.Name == "in" && p.WasMet(b, l.Condition))
	}))
}

// linksByIn returns those that are written as a IN (SELECT b …).
func linksByIn(b *shape.Block) (links []doubt.Link) {
	for _, e := range b.Find(shape.Of(shape.Operator, "in", "not in")) {
		if len(e.Args) != 2 || !e.Args[0].Is(shape.Column) || !e.Args[1].Is(shape.Subquery) {
			continue
		}
		for _, to := range lists.Filter(e.Args[1].Givers(), shape.Of(shape.Column)) {
			links = append(links, doubt.Link{Condition: e, From: e.Args[0], To: to})
		}
	}
	return links
}

func isOfTables(l doubt.Link) bool {
	return l.From.Home().Source.Table != nil && l.To.Home().Source.Table != nil
}

// isRelated reports whether a link's columns are one column, or are declared to hold the same values.
func isRelated(p *doubt.Pass, l doubt.Link) bool {
	return isOfTables(l) && referent(p, l.From) == referent(p, l.To)
}

// referent follows declared references from a table's column to the table and column whose values it holds.
func referent(p *doubt.Pass, column *shape.Expr) [2]string {
	home := column.Home()
	at := [2]string{home.Source.Table.Name, home.Name}
	for seen := map[[2]string]bool{}; !seen[at]; {
		seen[at] = true
		if next, refers := p.View.TableShape(p.View.Granted(at[0])).References[at[1]]; refers {
			at = next
		}
	}
	return at
}

// doubtfulLink tests columns that no key relates. matches says that some row is known to have a partner.
func doubtfulLink(p *doubt.Pass, l doubt.Link, matches bool) rule.Verdict {
	if !isOfTables(l) {
		return rule.Clear
	}
	if against := objectionTo(p, l); against != nil {
		return objectedLink(p, l, against)
	}
	if matches {
		return rule.Clear
	}
	from, to := p.HomeOf(l.From), p.HomeOf(l.To)
	if p.IsLarge(to.Source) && p.LargestFirst([]*shape.Source{from.Source, to.Source})[0] == to.Source { // the one to take a sample of
		from, to = to, from
	}
	a := countMatches(p, from, to)
	if a == nil || a.Count(0) > 0 || !hasValue(p, from) || !hasValue(p, to) {
		return rule.Clear
	}
	return rule.Found(rule.Finding{
		At: l.Condition.Span, Probe: a.SQL,
		Message: a.Qualify(rule.Say("%s never matches %s", from.Label(), to.Label())),
		Hint:    rule.Say("Look at the values of both columns with list_tables, and join on the ones that hold the same keys."),
	})
}

// countMatches counts the rows of one column whose values the other has.
func countMatches(p *doubt.Pass, from, to *doubt.Home) *probe.Answer {
	sql := probe.Around("count(*)", from.Select(from.Column+" AS v")) + " WHERE v IN (" + to.Select(to.Column) + ")"
	return p.SeekAt(from, sql, probe.Counts(0))
}

func hasValue(p *doubt.Pass, h *doubt.Home) bool {
	return p.SeekAt(h, h.Select("1", h.Column+" IS NOT NULL")+probe.Limit(1), (*probe.Answer).HasRow).HasRow()
}

// objectedLink adds to an objection how many rows match all the same, where that is cheap to count.
func objectedLink(p *doubt.Pass, l doubt.Link, against *objection) rule.Verdict {
	from, to := p.HomeOf(l.From), p.HomeOf(l.To)
	found := rule.Finding{At: l.Condition.Span, Hint: against.instead, Message: rule.Say("%s is matched with %s, but %s", from.Label(), to.Label(), against.reason)}
	if p.IsLarge(from.Source) || p.IsLarge(to.Source) {
		return rule.Found(found)
	}
	rows, a := p.Ask(from.Select("count("+from.Column+")")).Count(0), countMatches(p, from, to)
	if rows == 0 || a == nil {
		return rule.Clear
	}
	found.Probe, found.Message = a.SQL, rule.Say("%s. In the whole table, %s of %s find a partner this way", found.Message, a.Count(0), rows.Of("row"))
	return rule.Found(found)
}

// objection says how the keys, or else the names, speak against a link, and what to write instead.
type objection struct{ reason, instead rule.Text }

func objectionTo(p *doubt.Pass, l doubt.Link) *objection {
	from, to := l.From.Home(), l.To.Home()
	if better := cmp.Or(betterPartner(p, l), betterPartner(p, l.Reversed())); better != nil {
		return better
	}
	if isNamedAlike := strings.EqualFold(from.Name, to.Name) && catalog.Entity(from.Name) != ""; isNamedAlike {
		return nil
	}
	return cmp.Or(refersElsewhere(from, to), refersElsewhere(to, from), namedForAnother(p, to, from), namedForAnother(p, from, to), twoOwnKeys(from, to))
}

// betterPartner objects where another column of To's table is declared or named to hold the values of From.
func betterPartner(p *doubt.Pass, l doubt.Link) *objection {
	from, to := l.From.Home(), l.To.Home()
	entity := cmp.Or(catalog.Entity(from.Name), doubt.EntityOf(from.Source.Table))
	switch {
	case !doubt.IsIdentity(to) && namedForAnother(p, to, from) == nil:
		return nil
	case from.Source.Table.Name == to.Source.Table.Name, entity == doubt.EntityOf(to.Source.Table), entity == catalog.Entity(to.Name):
		return nil
	}
	for _, column := range to.Source.Table.Columns {
		isNamed := catalog.LooksLikeKey(column.Name) && catalog.Entity(column.Name) == entity
		if column.Name != to.Name && (isNamed || referent(p, to.Source.Column(column.Name)) == referent(p, from)) {
			partner := rule.Name(to.Source.Table.Name + "." + column.Name)
			return &objection{
				rule.Say("it is %s that holds the values of %s", partner, p.HomeOf(from).Label()),
				rule.Say("Match %s with %s.", l.From, partner),
			}
		}
	}
	return nil
}

func refersElsewhere(column, partner *shape.Expr) *objection {
	if partnerIsKeyed := doubt.IsKey(partner) || doubt.Refers(partner); !doubt.Refers(column) || !partnerIsKeyed {
		return nil
	}
	target := column.Source.Table.References[column.Name]
	return &objection{
		rule.Say("%s refers to %s.%s", rule.Name(column.Name), rule.Name(target[0]), rule.Name(target[1])),
		rule.Say("Join through %s, by the foreign_keys that list_tables gives.", rule.Name(target[0])),
	}
}

// namedForAnother objects where a column that is matched with a table's key is named as the key of a third table.
func namedForAnother(p *doubt.Pass, column, key *shape.Expr) *objection {
	entity := catalog.Entity(column.Name)
	if !doubt.IsIdentity(key) || !catalog.LooksLikeKey(column.Name) {
		return nil
	}
	isOfKey := strings.Contains(doubt.EntityOf(key.Source.Table), entity) // as customer_id is of customer_details
	if isOfKey || entity == catalog.Entity(key.Name) || entity == doubt.EntityOf(column.Source.Table) || !p.View.HasEntity(entity) {
		return nil
	}
	return &objection{rule.Say("%s is named after another table", rule.Name(column.Name)), rule.Say("Join through the table that it is named after.")}
}

// twoOwnKeys objects only where references are declared at all. Elsewhere the two may be one to one.
func twoOwnKeys(from, to *shape.Expr) *objection {
	if !doubt.IsKey(from) || !doubt.IsKey(to) || len(from.Source.Table.References)+len(to.Source.Table.References) == 0 {
		return nil
	}
	return &objection{
		rule.Say("each is the key of its own table, and neither refers to the other"),
		rule.Say("Join by the foreign_keys that list_tables gives, through other tables if need be."),
	}
}
