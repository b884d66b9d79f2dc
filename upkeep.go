package rowseal

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
)

// Retract marks an artifact as wrong, with all that was derived from it, and lists those that the
// run may read. They can still be looked at, and can no longer be used or cited.
func (r *Run) Retract(ctx context.Context, ref, reason string) (*ArtifactList, error) {
	return logged(ctx, r, "retract_artifact", map[string]string{"ref": ref, "reason": reason}, func(c *call) (*ArtifactList, error) {
		if strings.TrimSpace(reason) == "" || len(reason) > 2000 || !utf8.ValidString(reason) || strings.ContainsRune(reason, 0) {
			return nil, fault.New(fault.InvalidArgument, "a retraction needs a reason, of up to 2,000 bytes of text")
		}
		stored, err := c.artifact(ctx, ref)
		if err == nil {
			err = r.mayChange(stored)
		}
		if err != nil {
			return nil, err
		}
		refs, err := c.store.Retract(ctx, &c.entry, ref, reason)
		if err := c.commit(err); err != nil {
			return nil, err
		}
		marked, err := c.records(ctx, refs)
		if err == nil {
			marked, err = c.readable(ctx, marked)
		}
		list := &ArtifactList{}
		for _, a := range marked {
			list.Artifacts = append(list.Artifacts, summarize(a))
		}
		return list, err
	})
}

type (
	// Collection is how many Artifacts lost their content, and the Bytes that this freed.
	Collection = evidence.Collection
	// Inspection counts the Artifacts and log Entries of a sound store. Head is the hash of the last entry.
	Inspection = evidence.Inspection
)

// CollectExpired removes the content of what has expired, and keeps the records. If cutoff is not
// zero, what was made before it counts as expired too. It is for the operator.
func (r *Run) CollectExpired(ctx context.Context, cutoff time.Time) (*Collection, error) {
	if r.isOperator() {
		evidence.MakeRoom(r.service.config.Store) // even opening the store takes some
	}
	return logged(ctx, r, "collect_expired", struct {
		Cutoff time.Time `json:"cutoff,omitzero"`
	}{cutoff}, func(c *call) (*Collection, error) {
		if err := r.mayChange(nil); err != nil {
			return nil, err
		}
		collection, err := c.store.Collect(ctx, &c.entry, cutoff)
		if err := c.commit(err); err != nil {
			return nil, err
		}
		r.service.sweepCache()
		return collection, nil
	})
}

// VerifyStore checks every log entry, record and blob, and returns the code corrupt with what is
// wrong. head, if it is set, is an earlier Head that the log must still have. It is for the operator,
// and is the one call that is not logged, since it must not write to a damaged store.
func (r *Run) VerifyStore(ctx context.Context, head string) (_ *Inspection, err error) {
	defer settle(&err)
	if err := r.mayChange(nil); err != nil {
		return nil, r.LogRefusal(ctx, "verify_store", head, err)
	}
	store, err := r.service.evidence(ctx)
	if err != nil {
		return nil, err
	}
	return inspect(ctx, store, head)
}

func inspect(ctx context.Context, store *evidence.Store, head string) (*Inspection, error) {
	inspection, err := store.Inspect(ctx, head)
	if err == nil && len(inspection.Problems) > 0 {
		return nil, fault.New(fault.Corrupt, "the store is damaged:\n  %s", strings.Join(inspection.Problems, "\n  ")).
			WithHint("Restore it from a backup. What is not named here is sound.")
	}
	return inspection, err
}

// CopyStore checks the store, copies it into an empty one, and checks that. store and blobs are as in a [Config]. It is for the operator.
func (r *Run) CopyStore(ctx context.Context, store, blobs string) (_ *Inspection, err error) {
	defer settle(&err)
	before, err := r.VerifyStore(ctx, "")
	if err != nil {
		return nil, err
	}
	if before.Entries == 0 {
		return nil, fault.New(fault.InvalidArgument, "the store is empty").WithHint("Name the one to copy with --store.")
	}
	// The entry comes first, so that the copy has it too.
	if _, err := logged(ctx, r, "copy_store", map[string]string{"store": store, "blobs": blobs}, func(*call) (any, error) { return nil, nil }); err != nil {
		return nil, err
	}
	target, err := evidence.Open(ctx, store, blobs)
	if err != nil {
		return nil, err
	}
	defer target.Close()
	own, err := r.service.evidence(ctx)
	if err != nil {
		return nil, err
	}
	if err := own.CopyTo(ctx, target); err != nil {
		return nil, err
	}
	return inspect(ctx, target, before.Head)
}
