package caller

import (
	"context"
	"slices"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// access is how an artifact stands to the caller. A higher one allows more.
type access uint8

const (
	forbidden access = iota
	// closed is for one that was made under the caller's grant, from rows that a filter may no longer let through.
	closed
	open
)

// accessTo goes by today's grant. A failure, or an artifact that came from no table, belongs to whoever made it.
func (c *Call) accessTo(ctx context.Context, a *evidence.Artifact, patience time.Duration) (access, error) {
	if c.IsOperator() {
		return open, nil
	}
	own := a.Principal == c.Principal
	isOwnAlone := a.Run == c.Name || own && a.Principal != ""
	if a.Kind == api.KindFailure && !own || len(a.Reads) == 0 && !isOwnAlone {
		return forbidden, nil
	}
	least := open
	for _, read := range slices.Concat(a.Reads, a.Consulted) {
		granted, err := c.accessToRead(ctx, a, read, patience)
		if granted == forbidden {
			return forbidden, err
		}
		least = min(least, granted)
	}
	return least, nil
}

// accessToRead tries each source that has the data, since it may be configured under several names.
func (c *Call) accessToRead(ctx context.Context, a *evidence.Artifact, read evidence.Read, patience time.Duration) (best access, err error) {
	for _, source := range c.Sources() {
		if source.ID != read.SourceID || best == open {
			continue
		}
		mine := lookup{source, c.Grantee(), read.Table}
		var granted bool
		granted, err = c.covers(ctx, mine, a, read, patience)
		if granted {
			var standing access
			standing, err = c.standing(ctx, mine, read, patience)
			best = max(best, standing)
		}
	}
	return best, err
}

// standing takes a read whose grant is the caller's.
func (c *Call) standing(ctx context.Context, mine lookup, read evidence.Read, patience time.Duration) (access, error) {
	if read.Table == "" || read.Column != "" || mine.principal == "" {
		return open, nil
	}
	ctx, done := c.waitFor(ctx, patience)
	defer done()
	f := c.lookups[mine]
	if f.standing == nil && f.unknown == nil {
		f.standing, f.unknown = f.view.StandingOf(ctx, f.table)
	}
	covers := false
	if f.unknown == nil {
		covers, f.unknown = f.standing.Covers(ctx, read.Basis)
	}
	c.lookups[mine] = f
	switch {
	case f.unknown != nil:
		return forbidden, f.unknown
	case covers:
		return open, nil
	default:
		return closed, nil
	}
}

// waitFor bounds one wait, and all of a call's together by the timeout.
func (c *Call) waitFor(ctx context.Context, patience time.Duration) (_ context.Context, done func()) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, min(patience, c.Timeout-c.waited))
	return ctx, func() {
		cancel()
		c.waited += time.Since(began)
	}
}

// covers reports whether the caller has the grant on one table that an artifact was made under.
func (c *Call) covers(ctx context.Context, mine lookup, a *evidence.Artifact, read evidence.Read, patience time.Duration) (bool, error) {
	if read.File != "" {
		return c.coversFile(ctx, mine.source, a, read, patience)
	}
	if read.Table == "" {
		return a.Principal == c.Principal || c.Principal == "", nil
	}
	t, err := c.lookUp(ctx, mine, patience)
	switch {
	case err != nil || t == nil || t.Failure != nil:
		return false, err
	case t.Grant.Hash == read.Grant || mine.principal == "":
		return true, nil
	case read.Column != "":
		return t.ShowsWhole(read.Column), nil
	case t.Grant.MayHaveBeen(read.Grant):
		return c.coversOld(ctx, mine, a, read, patience)
	default:
		return false, nil
	}
}

// lookup names a table as a principal has it.
type lookup struct {
	source           *catalog.Source
	principal, table string
}

// lookedUp is the answer to a lookup.
type lookedUp struct {
	view  *catalog.View
	table *catalog.Table
	err   error
	// standing is what the table's filters give now, once that has been asked for, unless it is unknown.
	standing *catalog.Standing
	unknown  error
}

// lookUp asks once in a call for each source and table.
func (c *Call) lookUp(ctx context.Context, wanted lookup, patience time.Duration) (*catalog.Table, error) {
	if f, known := c.lookups[wanted]; known {
		return f.table, f.err
	}
	var f lookedUp
	c.Catalog.LoadedFor(ctx, wanted.source, wanted.principal, "FROM "+sqltext.QuoteName(wanted.table))
	ctx, done := c.waitFor(ctx, patience)
	defer done()
	f.view, f.err = c.Catalog.ViewOf(ctx, wanted.source, wanted.principal, wanted.table)
	if f.err == nil {
		f.table, f.err = f.view.Table(ctx, wanted.table)
	}
	c.lookups[wanted] = f
	return f.table, f.err
}

// MayKnow reports whether the caller may be shown a definition beneath one of a query's metrics. It may not if that cannot be told.
func (c *Call) MayKnow(ctx context.Context, query *evidence.Artifact, d api.Definition) bool {
	return c.IsOperator() || slices.ContainsFunc(c.Sources(), func(source *catalog.Source) bool {
		if source.ID != query.Reads[0].SourceID {
			return false
		}
		mine := lookup{source, c.Grantee(), d.Name}
		t, _ := c.lookUp(ctx, mine, listPatience)
		return t != nil && c.lookups[mine].view.MayKnow(ctx, d)
	})
}
