package catalog

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Admits reports whether an example's SQL is a query that the principal could send, names no column that it lacks,
// and has no literal that could be a masked value or come from a hidden row.
func (v *View) Admits(ctx context.Context, sql string) bool {
	query, err := v.check(ctx, sql, false)
	if err != nil {
		return false
	}
	written := v.source.namesIn(sql)
	isWritten := func(column string) bool {
		return slices.ContainsFunc(written, func(name string) bool { return strings.EqualFold(name, column) })
	}
	tables, holdsBack := v.Reads(query), false
	for _, t := range tables {
		whole, err := v.operator.define(ctx, v.access.byName[t.String()], nil)
		isHidden := func(column string) bool { return isWritten(column) && t.spelled(column) == "" }
		if err != nil || slices.ContainsFunc(whole.columnNames(), isHidden) {
			return false
		}
		holdsBack = holdsBack || t.filtered || len(t.Masks) > 0
	}
	return !holdsBack || v.showsNoValue(ctx, sql, tables)
}

// plainWords matches the texts that say how to compute: a unit of time, a span of it, the format of a date, or a separator.
var plainWords = regexp.MustCompile(`^(?i:(?:[+-]?\d+ )?(?:second|minute|hour|day|week|month|quarter|year)s?|now|epoch|dow|start of \w+)$` +
	`|^(?:%[a-zA-Z]|YYYY|MM|DD|HH24|MI|SS|Q|[^\pL\pN])*$`)

// longestPlainNumber is in digits. A longer one, where nothing says what it is for, may be a key or an account.
const longestPlainNumber = 4

// showsNoValue reports whether each literal of a query is one that the principal may see.
func (v *View) showsNoValue(ctx context.Context, sql string, tables []*Table) bool {
	statement := v.Shape(sql)
	if statement.Query == nil {
		return false
	}
	var cleared []shape.Span
	for _, b := range statement.Blocks {
		for _, test := range b.Find(comparesWithLiteral) {
			if !v.mayShow(ctx, test, tables) {
				return false
			}
			cleared = append(cleared, test.Span)
		}
	}
	text := v.scan(sql)
	if len(text.Comments) > 0 {
		return false
	}
	for i, token := range text.Tokens {
		word := text.Word(i)
		isText := token.Kind == sqltext.Quoted && (strings.HasSuffix(word, "'") || word[0] == '$' || word[0] == '"' && isQuotedText(text.Name(i), statement))
		isLong := len(word) > longestPlainNumber && strings.Trim(word, "0123456789") == ""
		isCleared := slices.ContainsFunc(cleared, func(s shape.Span) bool { return s.Start <= token.Start && token.End <= s.End })
		if !isCleared && (isLong || isText && !plainWords.MatchString(text.Name(i))) {
			return false
		}
	}
	return true
}

// isQuotedText is true of a text in double quotes, which MySQL and SQLite allow.
func isQuotedText(word string, statement *shape.Statement) bool {
	return slices.ContainsFunc(statement.Blocks, func(b *shape.Block) bool {
		return b.Find(func(e *shape.Expr) bool { return e.LooksLikeName && e.Name == word }) != nil
	})
}

var (
	isRange = shape.Of(shape.Operator, "<", "<=", ">", ">=", "between", "not between")
	isMatch = shape.Of(shape.Operator, "=", "<>", "in", "not in", "like", "not like", "ilike", "not ilike", "is distinct from", "is not distinct from")
)

func isLiteral(e *shape.Expr) bool {
	return e.Columns() == nil && (e.Is(shape.Other) || e.Has(func(part *shape.Expr) bool { return part.Is(shape.Text) || part.Is(shape.Number) }))
}

func comparesWithLiteral(e *shape.Expr) bool {
	return (isRange(e) || isMatch(e)) && e.Columns() != nil && slices.ContainsFunc(e.Args, isLiteral)
}

// bound matches a number or a date.
var bound = regexp.MustCompile(`^[\d.:T -]*$`)

// mayShow takes a test of a column. No literal may be held against a masked one. Against one of a filtered table, it
// must be the bound of a range, or else a value that the principal's own rows have.
func (v *View) mayShow(ctx context.Context, test *shape.Expr, tables []*Table) bool {
	var homes []*shape.Source
	filtered := false
	for _, column := range test.Columns() {
		home := column.Home()
		if home.Source.Table == nil { // a computed column may come from anywhere
			if slices.ContainsFunc(tables, func(t *Table) bool { return len(t.Masks) > 0 }) {
				return false
			}
			filtered = true
			continue
		}
		t := v.Granted(home.Source.Table.Name)
		if t.Masks[home.Name] != "" {
			return false
		}
		filtered, homes = filtered || t.filtered, append(homes, home.Source)
	}
	isOdd := func(e *shape.Expr) bool {
		return e.Is(shape.Text) && !bound.MatchString(e.Name) && !plainWords.MatchString(e.Name)
	}
	isOneValue := len(test.Args) == 3 && test.Args[1].Same(test.Args[2])
	if !filtered || isRange(test) && !test.Has(isOdd) && !isOneValue {
		return true
	}
	subject := test.Args[slices.IndexFunc(test.Args, func(e *shape.Expr) bool { return e.Columns() != nil })]
	if len(homes) != len(test.Columns()) || len(slices.Compact(homes)) != 1 || subject.Has((*shape.Expr).IsAggregate) {
		return false
	}
	t := v.Granted(homes[0].Table.Name)
	written := subject.Rewrite(func(column *shape.Expr) string { return v.Grammar().Quote(column.Home().Name) })
	operator := " = "
	if strings.HasSuffix(test.Name, "like") {
		operator = " " + strings.TrimPrefix(test.Name, "not ") + " "
	}
	return lists.Every(lists.Filter(test.Args, isLiteral), func(literal *shape.Expr) bool {
		found, err := v.answer(ctx, "SELECT 1 FROM "+v.quoted(t)+" WHERE ("+written+")"+operator+"("+literal.SQL()+") LIMIT 1", []*Table{t})
		return err == nil && found.Table.Len() > 0
	})
}
