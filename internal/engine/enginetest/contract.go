package enginetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
)

// Run holds an engine to the contract.
func Run(t *testing.T, s Subject) {
	t.Run("schema", s.schema)
	t.Run("guarded", s.guarded)
	t.Run("columns", s.columns)
	t.Run("values", s.values)
	t.Run("caps", s.caps)
	t.Run("writes", s.writes)
	t.Run("errors", s.errors)
	t.Run("stopping", s.stopping)
	t.Run("concurrency", s.concurrency)
}

func (s Subject) intact(t *testing.T) {
	t.Helper()
	s.Expect(t, "SELECT count(*), min(n), max(n), max(label) FROM numbers", `[[1000,1,1000,"row 999"]]`)
}

func (s Subject) describe(t *testing.T) *engine.Schema {
	schema, err := s.Engine.Schema(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func (s Subject) schema(t *testing.T) {
	schema := s.describe(t)
	i := slices.IndexFunc(schema.Tables, func(t engine.Table) bool { return t.String() == "numbers" })
	if i < 0 || schema.Version == "" || schema.Dialect.Grammar().Name != s.Dialect {
		t.Fatalf("%+v", schema)
	}
	numbers := schema.Tables[i]
	if c := numbers.Columns; len(c) != 2 || c[0].Name != "n" || c[1].Name != "label" ||
		!strings.Contains(strings.ToUpper(c[0].Type), "INT") || numbers.Rows != 1000 {
		t.Errorf("%+v", numbers)
	}
}

func (s Subject) approve(t *testing.T, sql string) *guard.Query {
	g, err := guard.New(s.describe(t).Dialect, guard.Policy{MaxRows: 3, Tables: []guard.Table{{Name: "numbers", Columns: []string{"n", "label"}}}})
	if err != nil {
		t.Fatal(err)
	}
	query, err := g.Check(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return query
}

func (s Subject) guarded(t *testing.T) {
	want := map[string]string{
		"SELECT n FROM numbers ORDER BY n DESC -- all":              "[[1000] [999] [998]] true",
		"SELECT n FROM numbers ORDER BY n LIMIT 3":                  "[[1] [2] [3]] false",
		"SELECT n FROM numbers ORDER BY n LIMIT 4":                  "[[1] [2] [3]] true",
		"SELECT n FROM numbers ORDER BY n LIMIT 500 OFFSET 998":     "[[999] [1000]] false",
		"SELECT 1 AS n UNION SELECT n FROM numbers ORDER BY n DESC": "[[1000] [999] [998]] true",
	}
	if s.Dialect == "trino" {
		delete(want, "SELECT n FROM numbers ORDER BY n LIMIT 500 OFFSET 998")
		want["SELECT n FROM numbers ORDER BY n OFFSET 998 LIMIT 500"] = "[[999] [1000]] false"
		want["SELECT n FROM numbers ORDER BY n OFFSET 1"] = "[[2] [3] [4]] true"
		want["(SELECT n FROM numbers ORDER BY n DESC LIMIT 9)"] = "[[1000] [999] [998]] true"
	} else if s.Dialect != "mysql" {
		want["SELECT n FROM numbers ORDER BY n LIMIT 1 + 1"] = "[[1] [2]] false"
		want["SELECT n FROM numbers ORDER BY n LIMIT (SELECT max(n) FROM numbers)"] = "[[1] [2] [3]] true"
	}
	for sql, want := range want {
		result, err := engine.Run(t.Context(), s.Engine, s.approve(t, sql), Limits)
		if err != nil {
			t.Errorf("%s: %v", sql, err)
		} else if got := fmt.Sprint(result.Table.Page(0, 10, 1000), result.Truncated); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
	if _, err := engine.Run(t.Context(), s.Engine, Forge("another", "SELECT 1", 1), Limits); err == nil {
		t.Error("a query approved for another dialect ran")
	}
}

func (s Subject) columns(t *testing.T) {
	for sql, want := range map[string]string{"n = 7": `[[7,"row 7",7]]`, "n = 0": `[]`} {
		rows := s.Expect(t, "SELECT n, label, n FROM numbers WHERE "+sql, want)
		if c := rows.Columns; len(c) != 3 || c[0].Name != "n" || c[1].Name != "label" || c[2] != c[0] || !strings.Contains(c[0].Type, "INT") {
			t.Errorf("%s: %v", sql, c)
		}
	}
}

func (s Subject) values(t *testing.T) {
	s.Expect(t, "SELECT 9223372036854775807, -9007199254740992, '上海 🦭', '', NULL", `[["9223372036854775807",-9007199254740992,"上海 🦭","",null]]`)
	for expression, want := range s.Values {
		t.Run(expression, func(t *testing.T) {
			s.Expect(t, "SELECT "+expression, "[["+want+"]]")
			s.Expect(t, "SELECT "+expression+" LIMIT 0", "[]")
		})
	}
}

func (s Subject) caps(t *testing.T) {
	if result, err := s.Unguarded(t, "SELECT a.n FROM numbers a, numbers b, numbers c", Limits); err != nil ||
		result.Table.Len() != 10_000 || !result.Truncated {
		t.Errorf("the cursor did not stop at the cap: %v", err)
	}
	result, err := s.Unguarded(t, "SELECT label FROM numbers", engine.Limits{Timeout: time.Minute, MaxBytes: 1000})
	if err != nil || !result.Truncated || result.Table.Len() < 50 || result.Table.Len() > 200 {
		t.Errorf("the cap on bytes did not hold: %v", err)
	}
	if _, err := s.Unguarded(t, "SELECT label FROM numbers", engine.Limits{Timeout: time.Minute, MaxBytes: 2}); err == nil || err.Code != fault.OutputLimit {
		t.Errorf("a row over the cap: %v", err)
	}
	s.intact(t)
}

func (s Subject) writes(t *testing.T) {
	for _, sql := range append([]string{
		"DELETE FROM numbers", "UPDATE numbers SET n = 0", "INSERT INTO numbers VALUES (0, 'new')", "DROP TABLE numbers",
		"DROP VIEW numbers", "TRUNCATE numbers", "CREATE TABLE made AS SELECT 1 AS n", "CREATE TEMPORARY TABLE made (n INT)",
		"ALTER TABLE numbers ADD COLUMN extra INT", "SELECT 1; DELETE FROM numbers", "COMMIT; DELETE FROM numbers; SELECT 1",
		"WITH gone AS (DELETE FROM numbers RETURNING n) SELECT * FROM gone", "SELECT * INTO made FROM numbers",
	}, s.Forbidden...) {
		if _, err := s.Unguarded(t, sql, Limits); err == nil || err.Code == fault.Internal {
			t.Errorf("%s: %v", sql, err)
		}
		s.intact(t)
	}
	if _, err := s.Unguarded(t, "SELECT * FROM made", Limits); err == nil {
		t.Error("a table was made")
	}
}

func (s Subject) errors(t *testing.T) {
	for _, sql := range []string{"SELECT lable FROM numbers", "SELECT x.lable FROM numbers x", "SELECT 1 FROM numbers WHERE lable > 1"} {
		_, err := engine.Run(t.Context(), s.Engine, s.approve(t, sql), Limits)
		e := fault.From(err)
		if e == nil || e.Code != fault.ColumnNotFound || !strings.Contains(e.Hint, "Did you mean label?") || fmt.Sprint(e.AvailableColumns) != "[label n]" {
			t.Errorf("%s: %#v", sql, e)
		}
	}
	// The subquery has one row until n reaches 900, so rows may be on their way when it fails.
	late := "SELECT n, (SELECT b.n FROM numbers b WHERE b.n <= 2 AND (b.n = 1 OR a.n >= 900)) FROM numbers a"
	if s.Dialect == "sqlite" {
		late = "SELECT abs(-9223372036854774908 - n) FROM numbers"
	}
	if _, err := s.Unguarded(t, late, Limits); err == nil || err.Code != fault.QueryFailed {
		t.Errorf("a query that fails part of the way: %v", err)
	}
}

func (s Subject) stopping(t *testing.T) {
	if _, err := s.Unguarded(t, s.Endless, engine.Limits{Timeout: 300 * time.Millisecond, MaxBytes: 1 << 20}); err == nil || err.Code != fault.Timeout {
		t.Errorf("got %v, want timeout", err)
	}
	s.intact(t)
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(300*time.Millisecond, cancel)
	if _, err := engine.Run(ctx, s.Engine, Forge(s.Dialect, s.Endless, 1), Limits); err == nil || fault.From(err).Code != fault.Cancelled {
		t.Errorf("got %v, want cancelled", err)
	}
	s.intact(t)
}

func (s Subject) concurrency(t *testing.T) {
	var queries sync.WaitGroup
	for n := 1; n <= 24; n++ {
		queries.Go(func() {
			result, err := s.Unguarded(t, fmt.Sprint("SELECT n FROM numbers WHERE n = ", n), Limits)
			if err != nil || result.Table.Row(0)[0] != int64(n) {
				t.Errorf("query %d: %v", n, err)
			}
		})
	}
	queries.Wait()
}
