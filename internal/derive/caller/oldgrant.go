package caller

import (
	"context"
	"slices"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// coversOld is [Call.covers] for a record of the first release. Several grants shared a hash then, so the caller
// must also have the very grant of whoever read the table.
func (c *Call) coversOld(ctx context.Context, mine lookup, a *evidence.Artifact, read evidence.Read, patience time.Duration) (bool, error) {
	own := c.lookups[mine]
	lineage, err := c.Store.Ancestry(ctx, a)
	if err != nil {
		return false, err
	}
	queries := lists.Filter(lineage, func(q *evidence.Artifact) bool {
		return q.Kind == api.KindQuery && !q.Sealed && slices.Contains(q.Reads, read)
	})
	for _, q := range queries {
		theirs, err := c.lookUp(ctx, lookup{mine.source, q.Principal, mine.table}, patience)
		if err != nil && fault.From(err).Code != fault.Unauthenticated {
			return false, err
		}
		if theirs == nil || theirs.Grant.Hash != own.table.Grant.Hash || !own.view.MayHaveSent(own.table, q.SentSQL, q.Principal == mine.principal) {
			return false, nil
		}
	}
	return len(queries) > 0 || a.Principal == mine.principal, nil
}
