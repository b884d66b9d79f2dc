package doubt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// joins finds columns that are matched with each other, and that the keys do not relate or that never match.
func (c *check) joins(b *shape.Block) {
	links := linksOf(b)
	for _, l := range links {
		isFilter := slices.ContainsFunc(bothWays(links), func(other link) bool {
			return other.from.Source == l.from.Source && other.to.Source == l.to.Source && c.isRelated(other)
		})
		if !isFilter {
			c.testLink(l, c.wasMet(b, l.condition))
		}
	}
	for _, e := range b.Find(shape.Of(shape.Operator, "in", "not in")) {
		if len(e.Args) == 2 && e.Args[0].Is(shape.Column) && e.Args[1].Is(shape.Subquery) {
			for _, inner := range e.Args[1].Query.Blocks {
				if l := (link{e, e.Args[0], onlyOutput(inner)}); l.to.Is(shape.Column) && !c.isRelated(l) {
					c.testLink(l, e.Name == "in" && c.wasMet(b, e))
				}
			}
		}
	}
	if i := slices.Index(b.Query.Blocks, b); i > 0 && b.Query.Operators[i-1] != "union" {
		from, to := onlyOutput(b.Query.Blocks[i-1]), onlyOutput(b)
		if l := (link{to, from, to}); from.Is(shape.Column) && to.Is(shape.Column) && !c.isRelated(l) {
			c.testLink(l, false)
		}
	}
}

func onlyOutput(b *shape.Block) *shape.Expr {
	if len(b.Outputs) != 1 {
		return nil
	}
	return b.Outputs[0].Expr
}

// isRelated reports whether a link's columns are one column, or are declared to hold the same values.
func (c *check) isRelated(l link) bool {
	return l.isOfTables() && c.referent(l.from) == c.referent(l.to)
}

func (l link) isOfTables() bool {
	return l.from.Home().Source.Table != nil && l.to.Home().Source.Table != nil
}

// testLink tests columns that no key relates. matches says that some row is known to have a partner.
func (c *check) testLink(l link, matches bool) {
	from, to := c.homeOf(l.from), c.homeOf(l.to)
	if from == nil || to == nil {
		return
	}
	with := max(from.with, to.with) // the one may only go on from the other
	left, right := "(SELECT "+from.column+" AS v FROM "+from.from+") a", "(SELECT DISTINCT "+to.column+" AS v FROM "+to.from+") b"
	objection, instead := c.objectionTo(l)
	if objection == "" {
		anyMatch := "SELECT 1 FROM " + left + " JOIN " + strings.Replace(right, "DISTINCT ", "", 1) + " ON a.v = b.v LIMIT 1"
		if matches || from.Source.Table == nil || to.Source.Table == nil || !c.ask(anyMatch).isEmpty() {
			return
		}
	}
	a := c.ask(with + "SELECT count(a.v), count(b.v) FROM " + left + " LEFT JOIN " + right + " ON a.v = b.v")
	switch {
	case a.count(0) == 0:
	case objection != "":
		message := fmt.Sprintf("%s is matched with %s, but %s. In the whole table, %s of %s find a partner this way",
			from, to, objection, a.count(1), a.count(0).of("row"))
		c.doubt(finding{fault.DoubtfulJoin, l.condition.Span, a, message, instead})
	case a.count(1) == 0 && c.ask(to.query("1", to.column+" IS NOT NULL")+" LIMIT 1").hasRow():
		message := fmt.Sprintf("%s never matches %s, in any of its %s", from, to, a.count(0).of("row"))
		const hint = "Look at the values of both columns with list_tables, and join on the ones that hold the same keys."
		c.doubt(finding{fault.DoubtfulJoin, l.condition.Span, a, message, hint})
	}
}

// objectionTo says how the keys, or else the names, speak against a link, and what to write instead.
func (c *check) objectionTo(l link) (objection, instead string) {
	if !l.isOfTables() {
		return "", ""
	}
	for _, l := range bothWays([]link{l}) {
		from, to := l.from.Home(), l.to.Home()
		if better := c.betterPartner(from, to); better != "" && (isIdentity(to) || isIdentity(from) && c.namesAnotherTable(to, from)) {
			partner := to.Source.Table.Name + "." + better
			return fmt.Sprintf("it is %s that holds the values of %s.%s", partner, from.Source.Table.Name, from.Name),
				fmt.Sprintf("Match %s with %s.", l.from, partner)
		}
	}
	from, to := l.from.Home(), l.to.Home()
	if strings.EqualFold(from.Name, to.Name) && catalog.Entity(from.Name) != "" {
		return "", ""
	}
	for _, column := range []*shape.Expr{from, to} {
		if target := column.Source.Table.References[column.Name]; refers(column) && (isKeyPart(from) && isKeyPart(to)) {
			return fmt.Sprintf("%s refers to %s.%s", column.Name, target[0], target[1]),
				fmt.Sprintf("Join through %s, by the foreign_keys that list_tables gives.", target[0])
		}
	}
	for _, l := range bothWays([]link{l}) {
		if from, to := l.from.Home(), l.to.Home(); isIdentity(from) && c.namesAnotherTable(to, from) {
			return to.Name + " is named after another table", "Join through the table that it is named after."
		}
	}
	if isKey(from) && isKey(to) && (len(from.Source.Table.References) > 0 || len(to.Source.Table.References) > 0) {
		return "each is the key of its own table, and neither refers to the other",
			"Join by the foreign_keys that list_tables gives, through other tables if need be."
	}
	return "", ""
}

// namesAnotherTable reports whether a column is named as the key of a table that is neither its own nor its partner's.
func (c *check) namesAnotherTable(column, partner *shape.Expr) bool {
	entity := catalog.Entity(column.Name)
	if !catalog.LooksLikeKey(column.Name) || entity == "" ||
		slices.Contains([]string{entityOf(column.Source.Table), entityOf(partner.Source.Table), catalog.Entity(partner.Name)}, entity) {
		return false
	}
	isVariant := strings.Contains(entityOf(partner.Source.Table), entity) // customer_id, with customer_details
	return !isVariant && c.View.HasEntity(entity)
}

func isKeyPart(column *shape.Expr) bool { return isKey(column) || refers(column) }

// betterPartner returns another column of to's table that is declared or named to hold the values of from.
func (c *check) betterPartner(from, to *shape.Expr) string {
	if from.Source.Table == to.Source.Table || !catalog.LooksLikeKey(from.Name) && !isKeyPart(from) {
		return ""
	}
	entity := catalog.Entity(from.Name)
	if entity == "" {
		entity = entityOf(from.Source.Table)
	}
	if entity == entityOf(to.Source.Table) || entity == catalog.Entity(to.Name) {
		return ""
	}
	for _, column := range to.Source.Table.Columns {
		other := to.Source.Column(column.Name)
		isNamed := catalog.LooksLikeKey(column.Name) && catalog.Entity(column.Name) == entity
		if column.Name != to.Name && (isNamed || c.referent(other) == c.referent(from)) {
			return column.Name
		}
	}
	return ""
}
