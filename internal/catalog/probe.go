package catalog

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/table"
)

// answers keeps what probes have found in data that cannot change, and which probes were too slow.
type answers struct {
	mu    sync.Mutex
	bySQL *simplelru.LRU[string, answer]
	bytes int64
}

type answer struct {
	rows *table.Table
	// slowUntil is when a probe that ran out of time is worth another try.
	slowUntil time.Time
	bytes     int64
}

const (
	// A view drops the answers that it has not used for longest, to keep them within answersBytes.
	answersBytes = 16 << 20
	// overhead is about what an answer takes beside its SQL and its cells.
	overhead = 2048
	// A probe that has had fairTry and not finished is not sent again for slowFor.
	fairTry, slowFor = 200 * time.Millisecond, time.Minute
)

func newAnswers() *answers {
	a := &answers{}
	a.bySQL, _ = simplelru.NewLRU(answersBytes/overhead, func(_ string, dropped answer) { a.bytes -= dropped.bytes }) // its size is positive
	return a
}

func (a *answers) get(sql string) answer {
	a.mu.Lock()
	defer a.mu.Unlock()
	known, _ := a.bySQL.Get(sql)
	return known
}

func (a *answers) put(sql string, known answer) {
	known.bytes = int64(len(sql)) + overhead
	for c := 0; known.rows != nil && c < len(known.rows.Columns); c++ {
		known.bytes += table.Bytes(known.rows.Data.Column(c), 0, known.rows.Len())
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.bySQL.Remove(sql)
	a.bySQL.Add(sql, known)
	a.bytes += known.bytes
	for a.bytes > answersBytes {
		a.bySQL.RemoveOldest()
	}
}

// Probe runs a query of rowseal's own as if the principal had sent it, in a turn that the caller holds.
// It returns as soon as ctx ends, while the database is still being told to stop.
func (v *View) Probe(ctx context.Context, sql string) (*table.Table, error) {
	switch known := v.answers.get(sql); {
	case known.rows != nil:
		return known.rows, nil
	case ctx.Err() != nil || time.Now().Before(known.slowUntil):
		return nil, context.DeadlineExceeded
	}
	query, err := v.check(ctx, sql, true)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	result, err := engine.Within(ctx, 0, func() (*engine.Result, error) {
		return v.Run(ctx, query, engine.Limits{Timeout: v.source.options.Timeout, MaxBytes: probeBytes})
	})
	if err != nil {
		if ctx.Err() != nil && time.Since(began) > fairTry {
			v.answers.put(sql, answer{slowUntil: time.Now().Add(slowFor)})
		}
		return nil, err
	}
	text := v.scan(sql)
	mayDiffer := facts.ReadsClock(text) || facts.Called(text, facts.IsRandom.Of) != nil || anyMoves(v.Reads(query))
	if v.source.Driver.Immutable && !mayDiffer {
		v.answers.put(sql, answer{rows: result.Table})
	}
	return result.Table, nil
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
