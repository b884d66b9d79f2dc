package evidence

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// History gives visit each entry of the log since a time, latest first, with the records that it stored.
// It stops after most entries, and reports whether that was all.
func (s *Store) History(ctx context.Context, since time.Time, most int, visit func(*Entry, []*Record)) (isWhole bool, _ error) {
	const batch = 1000
	for before, seen := int64(math.MaxInt64), 0; seen < most; seen += batch {
		entries, err := s.ReadLog(ctx, "", before, batch)
		if err != nil || len(entries) == 0 {
			return true, err
		}
		records, err := s.recordsOf(ctx, entries)
		if err != nil {
			return false, err
		}
		for i := range entries {
			if !entries[i].Time.Before(since) {
				visit(&entries[i], records[entries[i].Seq])
			}
		}
		// An entry has the time at which its call began, so a long call's lies among later ones.
		if !slices.ContainsFunc(entries[len(entries)/2:], func(e Entry) bool { return !e.Time.Before(since) }) {
			return true, nil
		}
		before = entries[len(entries)-1].Seq
	}
	return false, nil
}

// recordsOf gives those of some entries, by the entry's number.
func (s *Store) recordsOf(ctx context.Context, entries []Entry) (map[int64][]*Record, error) {
	var refs []any
	var places []string
	entryOf, records := map[string]int64{}, map[int64][]*Record{}
	for _, e := range entries {
		for ref := range e.Records {
			refs, entryOf[ref] = append(refs, ref), e.Seq
		}
	}
	for some := range slices.Chunk(refs, 500) {
		for len(places) < len(some) {
			places = append(places, fmt.Sprint("$", len(places)+1))
		}
		stored, err := texts(ctx, s.db, "SELECT record FROM artifacts WHERE ref IN ("+strings.Join(places[:len(some)], ", ")+")", some...)
		if err != nil {
			return nil, err
		}
		for _, text := range stored {
			record := &Record{}
			if json.Unmarshal([]byte(text), record) != nil {
				return nil, corrupt("the store", "a record has been changed")
			}
			records[entryOf[record.Ref]] = append(records[entryOf[record.Ref]], record)
		}
	}
	return records, nil
}
