package metrics

import (
	"context"
	"slices"
	"time"

	"github.com/rowseal/rowseal/internal/evidence"
)

// Period is what the log says of a stretch of time, whichever servers and commands wrote it.
type Period struct {
	Counts
	// Parts are equal stretches of it, the earliest first.
	Parts []Counts
	// Partial says that it has more calls than are read, so that the earliest are left out.
	Partial bool
}

const mostEntries = 200_000

// FromLog counts the calls that had a source that counts, in the time up to now.
func FromLog(ctx context.Context, store *evidence.Store, isCounted func(sourceID string) bool, length time.Duration, parts int) (*Period, error) {
	since, each := time.Now().UTC().Add(-length), length/time.Duration(parts)
	p := &Period{Counts: newCounts(since)}
	for i := range parts {
		p.Parts = append(p.Parts, newCounts(since.Add(time.Duration(i)*each)))
	}
	isWhole, err := store.History(ctx, since, mostEntries, func(e *evidence.Entry, records []*evidence.Record) {
		if !slices.ContainsFunc(e.Sources, isCounted) {
			return
		}
		for _, counts := range []*Counts{&p.Counts, &p.Parts[min(int(e.Time.Sub(since)/each), parts-1)]} {
			counts.addCall(e.Tool, e.Code)
			for _, r := range records {
				counts.addRecord(e.Code, e.Message, &r.Record)
			}
		}
	})
	p.Partial = !isWhole
	return p, err
}
