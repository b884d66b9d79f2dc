// Package exposure remembers which columns each role has seen, so that a migration which shows it
// another is noticed. Start with [Record].
package exposure

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rowseal/rowseal/internal/evidence"
)

// Sight gives the columns of each table that a role sees. A table with none cannot be described just now.
type Sight map[string][]string

// Masked follows the name of a column that has a mask.
const Masked = " (masked)"

// change is one pin in the store.
type change struct {
	Time time.Time `json:"time"`
	// Tables has the whole of each table that differs from before. One that is no longer seen has no columns.
	Tables Sight `json:"tables"`
}

// History is what a role has seen of a source. The first change is what it saw when it was first looked at.
type History []change

// Record adds what a role sees now to its history, if that differs from before.
func Record(ctx context.Context, store *evidence.Store, sourceID, role string, now Sight) (history History, _ error) {
	key := func() string { return fmt.Sprintf("sight %s %s %d", sourceID, role, len(history)) }
	for {
		text, found, err := store.Marked(ctx, key(), evidence.Pinned)
		if err != nil {
			return nil, err
		}
		if !found {
			break
		}
		if err := history.add(text); err != nil {
			return nil, err
		}
	}
	differences := history.differencesFrom(now)
	if len(differences) == 0 && len(history) > 0 {
		return history, nil
	}
	own, _ := json.Marshal(change{evidence.Now(), differences}) // plain values cannot fail
	kept, err := store.Pin(ctx, key(), string(own))
	if err != nil {
		return nil, err
	}
	err = history.add(kept) // which is another process's, if that was first
	return history, err
}

func (h *History) add(pin string) error {
	var next change
	err := json.Unmarshal([]byte(pin), &next)
	*h = append(*h, next)
	return err
}

func (h History) latest() Sight {
	sight := Sight{}
	for _, c := range h {
		maps.Copy(sight, c.Tables)
	}
	return sight
}

func (h History) differencesFrom(now Sight) Sight {
	before, differences := h.latest(), Sight{}
	for table, columns := range now {
		if len(columns) > 0 && !slices.Equal(columns, before[table]) {
			differences[table] = columns
		}
	}
	for table, columns := range before {
		if _, seen := now[table]; !seen && len(columns) > 0 {
			differences[table] = nil
		}
	}
	return differences
}

// News is what a role came to see at a time.
type News struct {
	Time time.Time
	What string
}

// mostNamed bounds the tables and columns that one piece of news names.
const mostNamed = 50

// News lists what the role has come to see after a time, and sees still.
func (h History) News(after time.Time) (all []News) {
	latest, before := h.latest(), Sight{}
	for i, c := range h {
		var names []string
		for _, table := range slices.Sorted(maps.Keys(c.Tables)) {
			names = append(names, newIn(table, before[table], c.Tables[table], latest[table])...)
		}
		maps.Copy(before, c.Tables)
		if len(names) > mostNamed {
			names = append(names[:mostNamed], fmt.Sprintf("and %d more", len(names)-mostNamed))
		}
		if i > 0 && c.Time.After(after) && names != nil {
			all = append(all, News{c.Time, strings.Join(names, ", ")})
		}
	}
	return all
}

func newIn(table string, before, after, latest []string) (names []string) {
	for _, column := range after {
		wasSeen := slices.Contains(before, column) || slices.Contains(before, strings.TrimSuffix(column, Masked))
		if !wasSeen && slices.Contains(latest, column) {
			names = append(names, table+"."+column)
		}
	}
	if len(before) == 0 && names != nil {
		return []string{"the table " + table}
	}
	return names
}
