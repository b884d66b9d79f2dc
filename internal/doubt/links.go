package doubt

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// Link is a Condition that a column of one source equals a column of another.
type Link struct {
	Condition *shape.Expr
	From, To  *shape.Expr
}

// Reversed is the same link, from its other end.
func (l Link) Reversed() Link { return Link{l.Condition, l.To, l.From} }

// equalities returns the conditions with = that a block's joins and WHERE require.
func equalities(b *shape.Block) []*shape.Expr {
	conditions := slices.Clone(b.Where.Split("and"))
	for _, s := range b.From {
		conditions = append(conditions, s.On...)
	}
	return lists.Filter(conditions, shape.Of(shape.Operator, "="))
}

// uncast passes over a cast of a VARCHAR column to text, which PostgreSQL writes into the definition of a view.
func uncast(e *shape.Expr) *shape.Expr {
	if e.Is(shape.Cast, "text") && TypeHas(e.Args[0], "VARCHAR", "VARYING") && IsText(e.Args[0]) {
		return e.Args[0]
	}
	return e
}

// LinksOf returns a block's links, those to an outer block included.
func LinksOf(b *shape.Block) (links []Link) {
	for _, e := range equalities(b) {
		if from, to := uncast(e.Args[0]), uncast(e.Args[1]); from.Is(shape.Column) && to.Is(shape.Column) && from.Source != to.Source {
			links = append(links, Link{e, from, to})
		}
	}
	return links
}

// LinksBothWays returns each of a block's links, and each reversed.
func LinksBothWays(b *shape.Block) []Link {
	links := LinksOf(b)
	return append(links, lists.Map(links, Link.Reversed)...)
}

// ConditionsOf returns those of some links.
func ConditionsOf(links []Link) []*shape.Expr {
	return lists.Map(links, func(l Link) *shape.Expr { return l.Condition })
}

// LeadsToChild reports whether a link goes from a row to those that belong to it.
func (l Link) LeadsToChild() bool {
	if Refers(l.From) != Refers(l.To) {
		return Refers(l.To)
	}
	return IsIdentity(l.From) && !IsIdentity(l.To)
}

// Refers reports whether a column is declared to hold the values of another.
func Refers(column *shape.Expr) bool {
	home := column.Home()
	return home.Source.Table != nil && home.Source.Table.References[home.Name] != [2]string{}
}

// IsKey reports whether a column alone is its table's declared key.
func IsKey(column *shape.Expr) bool {
	home := column.Home()
	return home.Source.Table != nil && slices.Equal(home.Source.Table.Key, []string{home.Name})
}

// IsIdentity reports whether a column is its table's key or, where that has none, is named as such.
func IsIdentity(column *shape.Expr) bool {
	home := column.Home()
	if t := home.Source.Table; t == nil || t.Key != nil {
		return IsKey(column)
	}
	entity := catalog.Entity(home.Name)
	return catalog.LooksLikeKey(home.Name) && (entity == "" || entity == EntityOf(home.Source.Table))
}

var identifierEnding = regexp.MustCompile(`(?i)(no|nr|num|number|ref|reference|email|号)$`)

// NamesIdentifier reports whether a column is named as a key, or as a number or a reference that stands for one.
func NamesIdentifier(name string) bool {
	return catalog.LooksLikeKey(name) || identifierEnding.MatchString(name)
}

// EntityOf is [catalog.Entity] of a table's own name.
func EntityOf(t *shape.Table) string {
	return catalog.Entity(t.Name[strings.LastIndexByte(t.Name, '.')+1:])
}
