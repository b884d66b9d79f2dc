package rowseal

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/catalog"
	"github.com/rowseal/rowseal/internal/evidence"
)

// artifact is the one way to a stored record by its ref. The content is not loaded.
func (c *call) artifact(ctx context.Context, ref string) (*evidence.Artifact, error) {
	stored, err := c.store.Get(ctx, ref)
	if err != nil {
		return nil, err
	}
	if allowed, err := c.mayRead(ctx, stored, c.service.config.SQL.Timeout); err != nil || !allowed {
		return nil, cmp.Or[error](err, fault.New(fault.Forbidden, "%s was made from data that you may not query, or under another grant than yours", ref).
			WithHint("Run the query again yourself."))
	}
	if c.options.Principal != "" {
		stored.SentSQL = "" // it spells out filters, and names tables that may not be granted
	}
	return stored, nil
}

// whole returns an artifact with its content, to be looked at. A retraction is among its warnings.
func (c *call) whole(ctx context.Context, ref string) (*evidence.Artifact, error) {
	stored, err := c.artifact(ctx, ref)
	if err != nil {
		return nil, err
	}
	if stored.State == evidence.Retracted {
		stored.Warnings = slices.Insert(stored.Warnings, 0, fault.Warning{Code: string(fault.Retracted), Message: "this has been retracted: " + stored.Reason})
	}
	return stored, c.store.Load(ctx, stored)
}

// usable returns the record of an artifact that something new may be made from.
func (c *call) usable(ctx context.Context, ref string) (*evidence.Artifact, error) {
	stored, err := c.artifact(ctx, ref)
	if err != nil {
		return nil, err
	}
	return stored, cmp.Or(hasResult(stored), evidence.Refusal(ref, stored.Status))
}

func hasResult(stored *evidence.Artifact) error {
	if stored.Kind == evidence.KindFailure {
		return fault.New(fault.InvalidArgument, "%s is a step that failed, and has no result", stored.Ref).WithHint("Repair it first.")
	}
	return nil
}

// readable leaves out the artifacts that the run may not know of, and those of which that cannot be
// told just now. One source that is down must not take the others' artifacts from a list.
func (c *call) readable(ctx context.Context, all []*evidence.Artifact) (kept []*evidence.Artifact, _ error) {
	for _, a := range all {
		allowed, err := c.mayRead(ctx, a, listPatience)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err != nil {
			failure := fault.From(err)
			c.unchecked = union(c.unchecked, []fault.Warning{{Code: string(failure.Code), Message: "some results may be left out: " + failure.Message}})
		}
		if allowed {
			kept = append(kept, a)
		}
	}
	return kept, nil
}

// listPatience is how long a list waits for one source or table.
const listPatience = 2 * time.Second

func (r *Run) isOperator() bool { return r.options.Principal == "" && !r.options.OwnSourcesOnly }

// mayChange admits the operator, and the principal that made an artifact. Without one, only the operator.
func (r *Run) mayChange(stored *evidence.Artifact) error {
	switch {
	case r.isOperator(), stored != nil && stored.Principal == r.options.Principal:
		return nil
	case stored == nil:
		return fault.New(fault.Forbidden, "only the operator may do this")
	default:
		return fault.New(fault.Forbidden, "only the operator, or whoever made %s, may do this", stored.Ref)
	}
}

// mayRead goes by today's grant. A failure, or an artifact that came from no table, belongs to whoever made it.
func (c *call) mayRead(ctx context.Context, a *evidence.Artifact, patience time.Duration) (bool, error) {
	own := a.Principal == c.options.Principal
	if c.isOperator() || a.Kind == evidence.KindFailure && !own {
		return c.isOperator(), nil
	}
	for _, read := range a.Reads {
		var granted bool
		var failure error
		for _, name := range c.sourceNames() {
			if source := c.service.catalog.Sources[name]; source.ID == read.SourceID && !granted {
				granted, failure = c.covers(ctx, lookup{source, c.options.Principal, read.Table}, a, read, patience)
			}
		}
		if !granted {
			return false, failure
		}
	}
	return len(a.Reads) > 0 || a.Run == c.name || own && a.Principal != "", nil
}

// covers reports whether the caller has the grant on one table that an artifact was made under.
func (c *call) covers(ctx context.Context, mine lookup, a *evidence.Artifact, read evidence.Read, patience time.Duration) (bool, error) {
	if read.Table == "" {
		return a.Principal == mine.principal || mine.principal == "", nil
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
	lineage, err := c.ancestry(ctx, a)
	if err != nil {
		return false, err
	}
	queries := slices.DeleteFunc(lineage, func(q *evidence.Artifact) bool {
		return q.Kind != evidence.KindQuery || !slices.Contains(q.Reads, read)
	})
	for _, q := range queries {
		_, theirs, err := c.lookUp(ctx, lookup{mine.source, q.Principal, mine.table}, patience)
		if err != nil && fault.From(err).Code != fault.Unauthenticated {
			return false, err
		}
		if theirs == nil || theirs.Grant != t.Grant || !view.MayHaveSent(t, q.SentSQL) {
			return false, nil
		}
	}
	return len(queries) > 0 || a.Principal == mine.principal, nil
}

// lookup names a table as a principal has it or, with no table, the principal's view.
type lookup struct {
	source           *catalog.Source
	principal, table string
}

// found is the answer to a lookup.
type found struct {
	view  *catalog.View
	table *catalog.Table
	err   error
}

// lookUp asks once in a call for each source and table, and all its waiting together is within the timeout.
func (c *call) lookUp(ctx context.Context, wanted lookup, patience time.Duration) (*catalog.View, *catalog.Table, error) {
	if f, known := c.found[wanted]; known {
		return f.view, f.table, f.err
	}
	var f found
	if wanted.table != "" {
		f.view, _, f.err = c.lookUp(ctx, lookup{wanted.source, wanted.principal, ""}, patience)
	} else {
		c.service.catalog.Loaded(ctx, wanted.source)
	}
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, min(patience, c.service.config.SQL.Timeout-c.waited))
	defer cancel()
	if wanted.table == "" {
		f.view, f.err = c.service.catalog.View(ctx, wanted.source, wanted.principal)
	} else if f.err == nil {
		f.table, f.err = f.view.Table(ctx, wanted.table)
	}
	c.waited += time.Since(began)
	c.found[wanted] = f
	return f.view, f.table, f.err
}
