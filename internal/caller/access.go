package caller

import (
	"context"
	"slices"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/sqltext"
)

// mayRead goes by today's grant. A failure, or an artifact that came from no table, belongs to whoever made it.
func (c *Call) mayRead(ctx context.Context, a *evidence.Artifact, patience time.Duration) (bool, error) {
	if c.IsOperator() {
		return true, nil
	}
	own := a.Principal == c.Principal
	if a.Kind == evidence.KindFailure && !own {
		return false, nil
	}
	for _, read := range a.Reads {
		if granted, err := c.hasGrant(ctx, a, read, patience); !granted {
			return false, err
		}
	}
	return len(a.Reads) > 0 || a.Run == c.Name || own && a.Principal != "", nil
}

// hasGrant tries each source that has the data, since it may be configured under several names.
func (c *Call) hasGrant(ctx context.Context, a *evidence.Artifact, read evidence.Read, patience time.Duration) (granted bool, err error) {
	for _, source := range c.Sources() {
		if source.ID == read.SourceID && !granted {
			granted, err = c.covers(ctx, lookup{source, c.Grantee(), read.Table}, a, read, patience)
		}
	}
	return granted, err
}

// covers reports whether the caller has the grant on one table that an artifact was made under.
func (c *Call) covers(ctx context.Context, mine lookup, a *evidence.Artifact, read evidence.Read, patience time.Duration) (bool, error) {
	if read.Table == "" {
		return a.Principal == c.Principal || c.Principal == "", nil
	}
	view, t, err := c.lookUp(ctx, mine, patience)
	switch {
	case err != nil || t == nil || t.Failure != nil:
		return false, err
	case t.Grant.Hash == read.Grant || mine.principal == "":
		return true, nil
	case t.Grant.Coarse != read.Grant:
		return false, nil
	}
	// Several grants share a coarse hash, so the caller must also have the very grant of whoever read the table.
	lineage, err := c.Store.Ancestry(ctx, a)
	if err != nil {
		return false, err
	}
	queries := slices.DeleteFunc(lineage, func(q *evidence.Artifact) bool {
		return q.Kind != evidence.KindQuery || q.Sealed || !slices.Contains(q.Reads, read)
	})
	for _, q := range queries {
		_, theirs, err := c.lookUp(ctx, lookup{mine.source, q.Principal, mine.table}, patience)
		if err != nil && fault.From(err).Code != fault.Unauthenticated {
			return false, err
		}
		if theirs == nil || theirs.Grant != t.Grant || !view.MayHaveSent(t, q.SentSQL) || t.Grant.HasEmptyList && q.Principal != mine.principal {
			return false, nil
		}
	}
	return len(queries) > 0 || a.Principal == mine.principal, nil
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
}

// lookUp asks once in a call for each source and table, and all its waiting together is within the timeout.
func (c *Call) lookUp(ctx context.Context, wanted lookup, patience time.Duration) (*catalog.View, *catalog.Table, error) {
	if f, known := c.lookups[wanted]; known {
		return f.view, f.table, f.err
	}
	var f lookedUp
	c.Catalog.LoadedFor(ctx, wanted.source, wanted.principal, "FROM "+sqltext.QuoteName(wanted.table))
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, min(patience, c.Timeout-c.waited))
	defer cancel()
	f.view, f.err = c.Catalog.ViewOf(ctx, wanted.source, wanted.principal, wanted.table)
	if f.err == nil {
		f.table, f.err = f.view.Table(ctx, wanted.table)
	}
	c.waited += time.Since(began)
	c.lookups[wanted] = f
	return f.view, f.table, f.err
}
