package evidence

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/api"
)

func TestInspectionFindsEveryKindOfDamage(t *testing.T) {
	for damage, want := range map[string]string{
		"SELECT 1": "[]",
		"UPDATE artifacts SET content = 'y' WHERE id = 1":                 "run/a is damaged",
		"UPDATE artifacts SET content = NULL WHERE id = 1":                "run/a is damaged",
		"UPDATE artifacts SET record = replace(record, 'false', 'true')":  "record of artifact://run/a has been changed",
		"UPDATE artifacts SET expires = 1":                                "record of artifact://run/a has been changed",
		"DELETE FROM artifacts WHERE id = 2":                              "record of artifact://run/b is missing",
		"DELETE FROM edges":                                               "lineage of artifact://run/b",
		"DELETE FROM marks":                                               "lost its mark",
		"INSERT INTO marks VALUES ('artifact://run/a', 'expired', '', 1)": "the log does not say so",
		"UPDATE log SET entry = replace(entry, 'first', 'other')":         "entry 1 has been changed",
		"DELETE FROM log WHERE seq = 2":                                   "lacks entries 2 to 2",
		"DELETE FROM log WHERE seq = 4":                                   "end of the log is missing",
		"DELETE FROM log WHERE seq = 4; UPDATE head SET (seq, hash) = (SELECT seq, hash FROM log WHERE seq = 3)": "shortened or rewritten",
		"blob": "run/b is damaged",
	} {
		store, ctx, child := open(t, fresh(t)), t.Context(), file("b", inlineBytes+1)
		child.Step = "artifact://run/a"
		if store.Commit(ctx, &Entry{LogEntry: api.LogEntry{Tool: "first"}}, file("a", 1), child) != nil || store.Log(ctx, &Entry{}) != nil ||
			store.Set(ctx, &Entry{}, api.Mark{Subject: child.Ref, Kind: Retracted, Value: "why"}) != nil || store.Log(ctx, &Entry{}) != nil {
			t.Fatal("cannot fill the store")
		}
		sound, err := store.Inspect(ctx, "")
		if damage == "blob" {
			_, err = store.keepOnly(ctx, nil, ctx.Err)
		} else if err == nil {
			err = tamper(store, damage)
		}
		if err != nil {
			t.Fatal(err)
		}
		if found, err := store.Inspect(ctx, sound.Head); err != nil || !strings.Contains(fmt.Sprint(found.Problems), want) {
			t.Errorf("%s: %v %v", damage, found, err)
		}
	}
}
