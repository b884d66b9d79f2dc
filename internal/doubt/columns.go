package doubt

import (
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/doubt/probe"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/rule"
	"github.com/rowseal/rowseal/internal/sql/shape"
)

// Home is where a column's values are stored or first computed, as a probe writes it.
type Home struct {
	*shape.Expr
	With, From, Column string
	IsMasked           bool
}

// HomeOf returns nil for what is no column, or cannot be read by itself.
func (p *Pass) HomeOf(column *shape.Expr) *Home {
	if !column.Is(shape.Column) {
		return nil
	}
	return p.homeAt(column.Home())
}

// BaseOf is [Pass.HomeOf], but goes on through views and datasets to a table. That has all of the column's values,
// and maybe more. So what is known of it may clear a suspicion, and is never told.
func (p *Pass) BaseOf(column *shape.Expr) *Home {
	if !column.Is(shape.Column) || column.Stored().Source.Table == nil {
		return p.HomeOf(column)
	}
	return p.homeAt(column.Stored())
}

func (p *Pass) homeAt(e *shape.Expr) *Home {
	switch s := e.Source; {
	case s.Table != nil:
		isMasked := p.View.Granted(s.Table.Name).Masks[e.Name] != ""
		return &Home{Expr: e, From: s.Table.SQLName, Column: p.View.Grammar().Quote(e.Name), IsMasked: isMasked}
	case s.Query != nil && !s.Query.Correlated():
		return &Home{Expr: e, With: s.Block.Query.With(), From: s.SQL, Column: e.SQL()}
	default:
		return nil
	}
}

// Label is what a message calls the column.
func (h *Home) Label() rule.Name { return rule.Name(h.Source.Label() + "." + h.Name) }

// Select takes items from the home's rows that meet some conditions.
func (h *Home) Select(items string, conditions ...string) string {
	return h.With + "SELECT " + items + " FROM " + h.From + probe.Where(conditions...)
}

// FirstNull is the probe for a row where the column has no value.
func (h *Home) FirstNull() string { return h.Select("1", h.Column+" IS NULL") + probe.Limit(1) }

// Profile returns one that is of the whole column, if it is at hand.
func (p *Pass) Profile(h *Home) *catalog.ColumnProfile {
	if h == nil || h.Source.Table == nil {
		return nil
	}
	if known := p.View.KnownProfile(p.View.Granted(h.Source.Table.Name)); known != nil && known.Whole {
		return known.Columns[h.Name]
	}
	return nil
}

// Statistics returns the server's for a table's column, or nil. They may raise a doubt, and never clear one.
func (p *Pass) Statistics(h *Home) *engine.Statistics {
	if h == nil || h.Source.Table == nil {
		return nil
	}
	return p.View.Statistics(p.prober.ctx, p.View.Granted(h.Source.Table.Name), h.Name)
}

// IsNeverNull goes by a constraint, a profile, or a fact of the column's table.
func (p *Pass) IsNeverNull(e *shape.Expr) bool {
	if !e.Is(shape.Column) || e.IsPadded() || e.Stored().Source.Table == nil {
		return false
	}
	base := p.BaseOf(e)
	if profile := p.Profile(base); profile != nil {
		return profile.Nulls == 0
	}
	return slices.Contains(base.Source.Table.NotNull, base.Name) || p.Holds(base.From, base.FirstNull())
}

// LabelOf is what a message calls a source.
func LabelOf(s *shape.Source) rule.Name { return rule.Name(s.Label()) }

// SourcesOf returns those of some columns, each once.
func SourcesOf(columns []*shape.Expr) []*shape.Source {
	return lists.Union(nil, lists.Map(columns, func(e *shape.Expr) *shape.Source { return e.Source })...)
}

// MayRead reports whether an expression may depend on one of some sources.
func MayRead(e *shape.Expr, sources []*shape.Source) bool {
	return e.Has(func(part *shape.Expr) bool {
		if part.Is(shape.Subquery) {
			return part.Query.Correlated()
		}
		return part.Is(shape.Column) && slices.Contains(sources, part.Source)
	})
}

// IsBeyondRow reports whether an expression may depend on other rows than its own.
func IsBeyondRow(e *shape.Expr) bool { return e.Window || e.Is(shape.Subquery) }

// TypeHas reports whether a column's declared type has one of some words in it.
func TypeHas(column *shape.Expr, words ...string) bool {
	declared := column.Type()
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(declared, word) })
}

// IsText reports whether a column is declared to hold texts.
func IsText(column *shape.Expr) bool {
	return TypeHas(column, "CHAR", "TEXT", "CLOB", "STRING") && !TypeHas(column, "[", "ARRAY", "MAP", "STRUCT", "ROW")
}

// Excluded returns the column whose values a condition leaves out by name, or nil.
func Excluded(condition *shape.Expr) *shape.Expr {
	e := condition
	if e.Is(shape.Operator, "not") && e.Args[0].Is(shape.Operator, "=", "in", "like", "ilike") {
		e = e.Args[0]
	} else if !e.Is(shape.Operator, "<>", "not in", "not like", "not ilike") {
		return nil
	}
	// Whoever leaves out '' or 0 wants only the rows that have a value.
	namesValue := func(v *shape.Expr) bool { return v.Literal() == v && v.Name != "" && v.Name != "0" }
	if columns := e.Args[0].Columns(); len(columns) == 1 && slices.ContainsFunc(e.Args[1:], namesValue) {
		return columns[0]
	}
	return nil
}

// ColumnsHint is for a word in double quotes that the engine has taken for a text.
func (p *Pass) ColumnsHint(b *shape.Block, written string) rule.Text {
	if p.View.Grammar().Lexis.MySQL {
		return rule.Say("Here double quotes make a text. Write a column's name bare, or in backticks.")
	}
	const mostNamed = 30
	var names []string
	for _, s := range b.From {
		for _, column := range s.Columns {
			names = append(names, column.Name)
		}
	}
	question, all := suggest.Question(suggest.Nearest(written, names)), strings.Join(names[:min(len(names), mostNamed)], ", ")
	return rule.Say("%sThere is no such column. These are: %s.", rule.Name(question), rule.Name(all))
}
