package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/testenv"
)

// onSQLite returns the options for a source called db, which setup makes.
func onSQLite(t testing.TB, setup string) Options {
	path := filepath.Join(t.TempDir(), "db.sqlite")
	db, err := sql.Open("sqlite3", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec("BEGIN; " + setup + "; COMMIT"); err != nil {
		t.Fatal(err)
	}
	return Options{
		Sources: map[string]Spec{"db": {Paths: []string{path}}}, Policy: guard.Policy{}.Effective(), ScriptRows: 1000,
		Timeout: time.Minute, MaxMemory: 256 << 20, Concurrent: 2, Cache: t.TempDir(), Progress: func(string) {},
		MaskKey: func(context.Context) (string, error) { return "the key of the hash mask", nil },
		Pin:     func(_ context.Context, _, value string) (string, error) { return value, nil },
	}
}

func opened(t testing.TB, options Options) *Catalog {
	c, err := New(options, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// someGrant draws from so few parts that two draws often differ in one detail alone.
func someGrant(t *rapid.T) (api.Role, map[string]any) {
	scalar := rapid.SampledFrom([]any{int64(1), int64(2), "1", "2", 1.0, true, "true", "", "NULL", "<nil>", "1, 2", "1 2", `1" "2`})
	value := rapid.OneOf(scalar, rapid.Map(rapid.SliceOfN(scalar, 0, 2), func(list []any) any { return list }))
	role := api.Role{Tables: []string{"t"}, Rows: map[string]string{"t": rapid.SampledFrom([]string{
		"a IN (:x) AND b IN (:y)", "b IN (:x) AND a IN (:y)", "a IN (:x) AND b IN (:y) AND c = 'p q'", "a IN (:x) AND b IN (:y) AND c = 'p  q'",
	}).Draw(t, "filter")}}
	switch column := rapid.SampledFrom([]string{"c", "d"}).Draw(t, "column"); rapid.IntRange(0, 7).Draw(t, "rule") {
	case 0:
		role.Hide = []string{"t." + column}
	case 1:
		role.Mask = map[string]string{"t." + column: rapid.SampledFrom([]string{"hash", "redact"}).Draw(t, "mask")}
	case 2:
		role.Columns = map[string][]string{"t": {"a", column}}
	}
	return role, map[string]any{"x": value.Draw(t, "x"), "y": value.Draw(t, "y")}
}

func TestGrantsThatDifferNeverShareAHash(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	options := onSQLite(t, "CREATE TABLE t (a, b, c, d)")
	first := opened(t, options)
	owners := map[string]string{}
	check := func(tb rapid.TB, role api.Role, attributes map[string]any) {
		options.Roles, options.Principals = map[string]api.Role{"r": role}, map[string]api.Principal{"p": {Role: "r", Attributes: attributes}}
		c, err := New(options, first)
		if err != nil {
			tb.Fatal(err)
		}
		defer c.Close()
		view, err := c.View(t.Context(), c.Sources["db"], "p")
		if err != nil {
			tb.Fatal(err)
		}
		table, err := view.Table(t.Context(), "t")
		if err != nil || table.Failure != nil {
			tb.Fatal(err, table.Reason())
		}
		grant := fmt.Sprintf("%#v", role)
		for _, name := range sorted(attributes) {
			list, isList := attributes[name].([]any)
			grant += fmt.Sprintf(" %s: %T %#[2]v", name, attributes[name])
			for i := 0; isList && i < len(list); i++ {
				grant += fmt.Sprintf(" %T", list[i])
			}
		}
		if owner, taken := owners[table.Grant.Hash]; taken && owner != grant {
			tb.Fatalf("one hash for\n%s\n%s", owner, grant)
		}
		owners[table.Grant.Hash] = grant
	}
	role := api.Role{Tables: []string{"t"}, Rows: map[string]string{"t": "a IN (:x) AND b IN (:y)"}}
	for _, lists := range [][2][]any{{{1, 2}, {3}}, {{1}, {2, 3}}, {{7}, {}}, {{}, {7}}} {
		check(t, role, map[string]any{"x": lists[0], "y": lists[1]})
	}
	rapid.Check(t, func(rt *rapid.T) {
		role, _ := someGrant(rt)
		for range 10 {
			_, attributes := someGrant(rt)
			check(rt, role, attributes)
		}
		other, attributes := someGrant(rt)
		check(rt, role, attributes)
		check(rt, other, attributes)
	})
	if len(owners) < 500 {
		t.Errorf("only %d grants were tried", len(owners))
	}
}
