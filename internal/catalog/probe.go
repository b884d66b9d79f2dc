package catalog

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/table"
)

// slowProbe is one that did not finish in the time that it had. It is not sent again with as little, until a later time.
type slowProbe struct {
	had   time.Duration
	until time.Time
}

// A probe counts as slow if it has had fairTry, and stays so for slowFor.
const fairTry, slowFor = 200 * time.Millisecond, time.Minute

// Remembered returns what a probe under the same grant has given since a time, or nil. See [View.Learn].
func (v *View) Remembered(sql string, since time.Time) *table.Table {
	rows, _ := recall[*table.Table](v, "probe", sql, since)
	return rows
}

// Probe runs a query of rowseal's own as if the principal had sent it, in a turn that the caller holds.
// It returns as soon as ctx ends, while the database is still being told to stop.
// The answer is remembered only if the data cannot change.
func (v *View) Probe(ctx context.Context, sql string) (*table.Table, error) {
	return v.probe(ctx, sql, v.source.Driver.Immutable)
}

// Learn is [View.Probe] for an answer that is worth remembering in any case.
func (v *View) Learn(ctx context.Context, sql string) (*table.Table, error) {
	return v.probe(ctx, sql, true)
}

func (v *View) probe(ctx context.Context, sql string, keep bool) (*table.Table, error) {
	began := time.Now()
	if known := v.Remembered(sql, began); known != nil {
		return known, nil
	}
	if ctx.Err() != nil || v.wouldBeSlow(ctx, sql) {
		return nil, context.DeadlineExceeded
	}
	query, err := v.check(ctx, sql, true)
	if err != nil {
		return nil, err
	}
	result, err := engine.Within(ctx, 0, func() (*engine.Result, error) {
		return v.Run(ctx, query, engine.Limits{Timeout: v.source.options.Timeout, MaxBytes: probeBytes})
	})
	if err != nil {
		if had := time.Since(began); ctx.Err() != nil && had > fairTry {
			v.remember("slow", sql, memo{value: slowProbe{had, time.Now().Add(slowFor)}})
		}
		return nil, err
	}
	text := v.scan(sql)
	mayDiffer := facts.ReadsClock(text) || facts.Called(text, facts.IsRandom.Of) != nil || anyMoves(v.Reads(query))
	if keep && !mayDiffer {
		v.remember("probe", sql, memo{result.Table, began, bytesOf(result.Table)})
	}
	return result.Table, nil
}

// Repeat is [View.Probe] for a whole query, whose result may be as large as one that it has given. Nothing is remembered.
func (v *View) Repeat(ctx context.Context, sql string, like *table.Table) (*engine.Result, error) {
	query, err := v.check(ctx, sql, true)
	if err != nil {
		return nil, err
	}
	return engine.Within(ctx, 0, func() (*engine.Result, error) {
		return v.Run(ctx, query, engine.Limits{Timeout: v.source.options.Timeout, MaxBytes: 2*bytesOf(like) + probeBytes})
	})
}

func (v *View) wouldBeSlow(ctx context.Context, sql string) bool {
	slow, isKnown := recall[slowProbe](v, "slow", sql, time.Time{})
	deadline, hasDeadline := ctx.Deadline()
	return isKnown && hasDeadline && time.Now().Before(slow.until) && time.Until(deadline) < 2*slow.had
}

func bytesOf(rows *table.Table) (bytes int64) {
	for c := range rows.Columns {
		bytes += table.Bytes(rows.Data.Column(c), 0, rows.Len())
	}
	return bytes
}

func anyMoves(tables []*Table) bool {
	return slices.ContainsFunc(tables, func(t *Table) bool { return t.moves })
}

// KnownProfile returns one that is at hand and still true, or nil.
func (v *View) KnownProfile(t *Table) *Profile {
	if known, ok := v.profiles.Load(profileKey(t)); ok && v.source.Driver.Immutable {
		return known.(*Profile)
	}
	return nil
}

// Grammar returns that of the source's dialect.
func (v *View) Grammar() *facts.Grammar { return v.schema.Dialect.Grammar() }

// Quoted returns a table's name in quotes.
func (v *View) Quoted(t *Table) string { return v.quoted(t) }

// Named returns the granted tables that have a bare name, in any case.
func (v *View) Named(name string) (tables []*Table) {
	for _, e := range v.byWord[strings.ToLower(name)] {
		if v.access.outlined[e] != nil {
			tables = append(tables, v.known(e))
		}
	}
	return tables
}

// Granted returns the table that [engine.Table.String] calls name, as far as it has been worked out, or nil.
func (v *View) Granted(name string) *Table {
	if e := v.access.byName[name]; e != nil {
		return v.known(e)
	}
	return nil
}

// HasEntity reports whether a granted table has a name that [Entity] gives a word for.
func (v *View) HasEntity(entity string) bool {
	return slices.ContainsFunc(v.access.granted, func(e *entry) bool { return Entity(e.Name) == entity })
}
