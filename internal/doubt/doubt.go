// Package doubt tests a query that has run against its data. Start with [Raise].
//
// A query's shape raises a suspicion. Keys, profiles and the result itself clear most, and a probe
// settles the rest: a guarded query under the caller's own grant. Each file has one family of doubts.
package doubt

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/shape"
	"github.com/rowseal/rowseal/internal/table"
)

// Subject is a query as its caller wrote it, with its approval and its result.
type Subject struct {
	View  *catalog.View
	SQL   string
	Query *guard.Query
	Rows  *table.Table
	// RepeatedBy is set if its tables are stored results. It has that of each, by its name.
	RepeatedBy map[string]map[string]string
}

// kinds are tried on each block, in this order, which puts first what is most often wrong.
var kinds = []struct {
	// about names the kind in the warning that it went unchecked.
	about string
	test  func(*check, *shape.Block)
}{
	{"numbers in the code", (*check).constants},
	{"the values in filters", (*check).values},
	{"the columns of joins", (*check).joins},
	{"rows counted twice", (*check).doubleCounting},
	{"repeated rows", (*check).repeatedRows},
	{"NULLs", (*check).nulls},
	{"divisions", (*check).divisions},
	{"the ends of days", (*check).days},
	{"time zones", (*check).zones},
	{"text that is used as numbers", (*check).texts},
	{"columns that are not grouped", (*check).arbitraryValues},
	{"groups", (*check).groups},
	{"rows lost in joins", (*check).droppedRows},
	{"the reach of filters", (*check).looseFilters},
	{"partial periods", (*check).periods},
	{"why the result is empty", (*check).emptiness},
	{"ties at the limit", (*check).ties},
}

// mostFound keeps a reply short. The rest show once these are mended.
const mostFound = 8

// check is the test of one query.
type check struct {
	Subject
	*shape.Statement
	driver *engine.Driver
	// ctx ends with the budget.
	ctx context.Context
	// hasRows has the blocks whose joins and filters the result shows to leave a row.
	hasRows map[*shape.Block]bool
	asked   map[string]*answer
	tables  map[string]*shape.Table

	found []fault.Warning
	// about is that of the kind being tried, and unchecked has those that lacked an answer.
	about     string
	unchecked []string
}

// Raise returns the doubts, and then the plain warnings. Its probes take at most budget together.
// It sets the RepeatedBy of the subject's rows. The caller holds a place in the source's queue.
func Raise(ctx context.Context, subject Subject, budget time.Duration) []fault.Warning {
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	c := &check{Subject: subject, driver: subject.View.Source.Driver, ctx: ctx, asked: map[string]*answer{}, tables: map[string]*shape.Table{}}
	c.attempt("the query's shape", c.read)
	if c.Statement != nil {
		c.attempt("repeated rows", func() { c.Rows.RepeatedBy = c.repeatedColumns() })
		for _, kind := range kinds {
			for _, b := range c.Blocks {
				c.attempt(kind.about, func() { kind.test(c, b) })
			}
		}
	}
	if c.unchecked != nil {
		c.found = append(c.found, uncheckedWarning(c.unchecked, budget))
	}
	return c.found
}

func (c *check) read() {
	c.Statement = shape.Reader{Grammar: c.View.Grammar(), Table: c.tableAt, Metric: c.View.MetricSQL}.Read(c.SQL)
	if c.Statement != nil {
		c.hasRows = blocksWithRows(c.Statement.Query, c.Rows)
	}
}

// attempt keeps a fault of the lenient reader's from failing a query that has run.
func (c *check) attempt(about string, work func()) {
	defer func() {
		if recover() != nil {
			c.unchecked = lists.Union(c.unchecked, about)
		}
	}()
	c.about = about
	if len(c.found) < mostFound {
		work()
	}
}

func uncheckedWarning(kinds []string, budget time.Duration) fault.Warning {
	hint := "Its probes did not run, or did not finish in time. The operator can raise sql.doubt_budget."
	if budget == 0 {
		hint = "No probe is sent to this source until the operator sets sql.doubt_budget."
	}
	return fault.Warning{Code: "unchecked", Message: "the query was not checked for: " + strings.Join(kinds, "; "), Hint: hint}
}

// finding is a warning on its way to the list.
type finding struct {
	code string
	at   shape.Span
	// by is the probe that measured it, or nil.
	by            *answer
	message, hint string
}

// doubt adds a finding that makes the result probably wrong. Its message must quote no stored value.
func (c *check) doubt(f finding) { c.add(f, true) }

// warn adds one that is often right, and worth knowing.
func (c *check) warn(f finding) { c.add(f, false) }

func (c *check) add(f finding, isDoubt bool) {
	w := fault.Warning{Code: f.code, Message: f.message, Hint: f.hint, Doubt: isDoubt}
	if f.at != (shape.Span{}) {
		w = w.At(c.SQL, f.at.Start, f.at.End)
	}
	if f.by != nil && !f.by.quotesDataset {
		w.Probe = f.by.sql
	}
	if len(c.found) < mostFound && !slices.ContainsFunc(c.found, w.Repeats) {
		c.found = append(c.found, w)
	}
}

func (c *check) hasFound(codes ...string) bool {
	return slices.ContainsFunc(c.found, func(w fault.Warning) bool { return slices.Contains(codes, w.Code) })
}

// isRoot reports whether a block alone gives the result.
func (c *check) isRoot(b *shape.Block) bool {
	return b.Query == c.Statement.Query && len(b.Query.Blocks) == 1
}
