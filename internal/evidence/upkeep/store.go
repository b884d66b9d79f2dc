// Package upkeep looks after the store and the cache: retractions, collection, checks and copies, and
// the [Chores] of a program that runs for long.
package upkeep

import (
	"context"
	"strings"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/derive/caller"
	"github.com/rowseal/rowseal/internal/evidence"
)

var (
	collectExpired = caller.NewAction("collect_expired", caller.Acts)
	verifyStore    = caller.NewAction("verify_store", caller.Acts)
	copyStore      = caller.NewAction("copy_store", caller.Acts)
)

// Collect removes the content of what has expired, or was made before cutoff.
func Collect(ctx context.Context, run *caller.Run, cutoff time.Time) (*api.Collection, error) {
	arguments := struct {
		Cutoff time.Time `json:"cutoff,omitzero"`
	}{cutoff}
	if run.IsOperator() {
		evidence.MakeRoom(run.Store.Place) // even opening the store takes some
		entry, _ := run.NewEntry(collectExpired, arguments)
		if collection, err := evidence.CollectElsewhere(ctx, run.Store.Place, &entry, cutoff); collection != nil || err != nil {
			return collection, err
		}
	}
	collection, err := caller.Logged(ctx, run, collectExpired, arguments, func(c *caller.Call) (collection *api.Collection, _ error) {
		if err := run.RequireOperator(); err != nil {
			return nil, err
		}
		err := c.Write(func(entry *evidence.Entry) (err error) {
			collection, err = c.Store.Collect(ctx, entry, cutoff)
			return err
		})
		return collection, err
	})
	if err != nil && fault.From(err).Code == fault.DiskLimit {
		return nil, fault.New(fault.DiskLimit, "the store's disk is so full that nothing could be collected").
			WithHint("Give a shorter --older-than, set TMPDIR to a folder on another disk, or free 1 MB on this one.")
	}
	return collection, err
}

// Verify checks the whole store. It is not logged, since it must not write to a damaged one.
func Verify(ctx context.Context, run *caller.Run, head string) (_ *api.Inspection, err error) {
	defer caller.Settle(&err)
	if err := run.RequireOperator(); err != nil {
		return nil, caller.LogRefusal(ctx, run, verifyStore, head, err)
	}
	store, err := run.Store.Get(ctx)
	if err != nil {
		return nil, err
	}
	return inspect(ctx, store, head)
}

func inspect(ctx context.Context, store *evidence.Store, head string) (*api.Inspection, error) {
	inspection, err := store.Inspect(ctx, head)
	if err != nil {
		return nil, err
	}
	if len(inspection.Problems) > 0 {
		return nil, fault.New(fault.Corrupt, "the store is damaged:\n  %s", strings.Join(inspection.Problems, "\n  ")).
			WithHint("Restore it from a backup. What is not named here is sound.")
	}
	return inspection, nil
}

// Copy checks the store, copies it into an empty one, and checks that.
func Copy(ctx context.Context, run *caller.Run, place, blobs string) (_ *api.Inspection, err error) {
	defer caller.Settle(&err)
	before, err := Verify(ctx, run, "")
	if err != nil {
		return nil, err
	}
	if before.Entries == 0 {
		return nil, fault.New(fault.InvalidArgument, "the store is empty").WithHint("Name the one to copy with --store.")
	}
	// The entry comes first, so that the copy has it too.
	arguments := map[string]string{"store": place, "blobs": blobs}
	own, err := caller.Logged(ctx, run, copyStore, arguments, func(c *caller.Call) (*evidence.Store, error) { return c.Store, nil })
	if err != nil {
		return nil, err
	}
	target, err := evidence.Open(ctx, place, blobs)
	if err != nil {
		return nil, err
	}
	defer target.Close()
	if err := own.CopyTo(ctx, target); err != nil {
		return nil, err
	}
	return inspect(ctx, target, before.Head)
}
