package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/suggest"
	"github.com/rowseal/rowseal/internal/table"
)

// Profile describes a table's columns as one grant sees them. It is never changed once it is shared.
type Profile struct {
	// Rows counts those that it is of. Unless it is Whole, they are only the first that the table gave.
	Rows  int64
	Whole bool
	// Columns has them by name.
	Columns map[string]*ColumnProfile

	taken time.Time
}

// LacksTexts reports whether the table is large, and a column may have texts that are not among its Values.
func (p *Profile) LacksTexts() bool {
	for _, c := range p.Columns {
		if c.hasTexts() && (!p.Whole || p.Rows > smallTable && int(c.Distinct) > len(c.Values)) {
			return true
		}
	}
	return false
}

// ColumnProfile describes one column. Of one that looks like a secret, it has only the counts.
type ColumnProfile struct {
	Nulls, Distinct int64
	Min, Max        any
	// Values are distinct ones that are short, in the order met. They are all that the column has if there are Distinct of them.
	Values []any
	// Folded has each of Values that is a text after [suggest.Fold], and an empty one for the others.
	Folded []string
	// Samples are the first few values, cut to a length.
	Samples []any

	// cut has the whole of each sample that was cut, until it has been judged.
	cut []any
}

const (
	// A table of up to smallTable rows is read whole. Of another, or one of unknown size on a server, sampledRows are read.
	smallTable, sampledRows = 10_000, 1000
	// largestCounted is the most rows of a file that are counted in SQL, beyond the sample.
	largestCounted = 10_000_000
	// longestValue is in characters. keptBytes bounds the values that are kept of one column.
	longestValue, keptBytes = 60, 64 << 10
	// fewValues is how many numbers or dates are kept of a column, and mostSamples how many samples.
	fewValues, mostSamples = 30, 20
)

// Profile reads a table as the principal would, so it shows nothing that a query could not. It may be
// as old as maxAge, unless the data cannot change. It is nil if the database does not answer soon.
func (v *View) Profile(ctx context.Context, listed *Table, maxAge time.Duration) *Profile {
	e := v.access.byName[listed.String()]
	t := v.known(e)
	if t.pending && v.Try(ctx, t) == nil {
		t = v.known(e)
	}
	if t.pending || t.Failure != nil {
		return nil
	}
	key := profileKey(t)
	if known, ok := v.profiles.Load(key); ok && (v.source.Driver.Immutable || time.Since(known.(*Profile).taken) < maxAge) {
		return known.(*Profile)
	}
	p := &prober{View: v}
	profile := p.profile(ctx, t)
	if profile != nil && !p.fleeting {
		v.profiles.Store(key, profile)
	}
	return profile
}

// profileKey is the same for all who have one grant.
func profileKey(t *Table) string { return t.String() + "\x00" + t.Grant.Hash }

func (p *prober) profile(ctx context.Context, t *Table) *Profile {
	isLocal := !p.source.IsServer()
	limit := sampledRows
	if t.Rows <= smallTable && (t.Rows >= 0 || isLocal) {
		limit = smallTable
	}
	first := p.ask(ctx, "SELECT * FROM "+p.quoted(t), limit+1, t)
	if first == nil {
		return nil
	}
	rows := first.Table.Head(limit)
	profile := &Profile{Rows: int64(rows.Len()), Whole: first.Table.Len() <= limit && !first.Truncated, Columns: map[string]*ColumnProfile{}, taken: time.Now()}
	secret := secretColumns(rows.Head(100), t.Masks)
	for c, summary := range rows.Summarize() {
		profile.Columns[summary.Name] = columnProfile(rows.Data.Column(c), summary, secret[c])
	}
	if !profile.Whole && isLocal && t.Rows <= largestCounted { // a server's table is never scanned for this
		p.countWhole(ctx, t, profile)
	}
	for name, c := range profile.Columns {
		if t.Masks[name] == "" && c.showsSecret() { // what a mask gives is judged by name alone
			profile.Columns[name] = &ColumnProfile{Nulls: c.Nulls, Distinct: c.Distinct}
		}
		c.cut = nil
	}
	return profile
}

func (c *ColumnProfile) hasTexts() bool { return lists.Without(c.Folded, "") != nil }

// showsSecret judges every value that could be shown, from whichever row it came.
func (c *ColumnProfile) showsSecret() bool {
	return slices.ContainsFunc(slices.Concat(c.cut, c.Values, c.Samples, []any{c.Min, c.Max}), func(value any) bool { return HoldsSecret(table.Text(value)) })
}

func columnProfile(values arrow.Array, summary api.ColumnSummary, secret bool) *ColumnProfile {
	c := &ColumnProfile{Nulls: int64(summary.Nulls)}
	seen, kept := map[string]bool{}, 0
	for i := range values.Len() {
		value := table.Value(values, i)
		text := table.Text(value)
		if value == nil || seen[text] {
			continue
		}
		seen[text] = true
		c.Distinct++
		if secret {
			continue
		}
		isLong := utf8.RuneCountInString(text) > longestValue
		if len(c.Samples) < mostSamples && isLong {
			c.Samples = lists.Union(c.Samples, any(string([]rune(text)[:longestValue])+"…"))
			c.cut = append(c.cut, text)
		} else if len(c.Samples) < mostSamples {
			c.Samples = append(c.Samples, value)
		}
		isText := values.DataType().ID() == arrow.STRING
		if !isLong && kept < keptBytes && (isText || len(c.Values) < fewValues) {
			c.keep(value, isText)
			kept += len(text)
		}
	}
	if !secret && utf8.RuneCountInString(table.Text(summary.Min)+table.Text(summary.Max)) <= longestValue {
		c.Min, c.Max = summary.Min, summary.Max
	}
	return c
}

func (c *ColumnProfile) keep(value any, isText bool) {
	folded := ""
	if isText {
		folded = suggest.Fold(table.Text(value))
	}
	c.Values, c.Folded = append(c.Values, value), append(c.Folded, folded)
}

// countWhole puts the counts and ranges of the whole table in the place of the sample's, if that is quick.
func (p *prober) countWhole(ctx context.Context, t *Table, profile *Profile) {
	items := []string{"count(*)"}
	for _, name := range t.columnNames() {
		items = append(items, fmt.Sprintf("count(%[1]s), count(DISTINCT %[1]s), min(%[1]s), max(%[1]s)", p.Grammar().Quote(name)))
	}
	counts := p.ask(ctx, "SELECT "+strings.Join(items, ", ")+" FROM "+p.quoted(t), 1, t)
	if counts == nil {
		return
	}
	row := counts.Table.Row(0)
	profile.Rows, profile.Whole = row[0].(int64), true
	for i, name := range t.columnNames() {
		c, figures := profile.Columns[name], row[1+4*i:]
		c.Nulls, c.Distinct = profile.Rows-figures[0].(int64), figures[1].(int64)
		if c.Min != nil && utf8.RuneCountInString(table.Text(figures[2])+table.Text(figures[3])) <= longestValue {
			c.Min, c.Max = figures[2], figures[3]
		} else {
			c.Min, c.Max = nil, nil
		}
		if c.Samples != nil && c.hasTexts() && c.Distinct <= sampledRows && int(c.Distinct) > len(c.Values) {
			p.completeValues(ctx, t, name, c)
		}
	}
}

// completeValues finds the texts of a column that has few, and that the sample lacks.
func (p *prober) completeValues(ctx context.Context, t *Table, column string, c *ColumnProfile) {
	all := p.ask(ctx, "SELECT DISTINCT "+p.Grammar().Quote(column)+" FROM "+p.quoted(t), sampledRows+1, t)
	if all != nil {
		whole := columnProfile(all.Table.Data.Column(0), api.ColumnSummary{}, false)
		c.Values, c.Folded = whole.Values, whole.Folded
	}
}
