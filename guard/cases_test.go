package guard_test

import (
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/guard/duckdb"
	"github.com/rowseal/rowseal/guard/mysql"
	"github.com/rowseal/rowseal/guard/postgres"
	"github.com/rowseal/rowseal/guard/sqlite"
	"github.com/rowseal/rowseal/guard/trino"
)

var dialects = map[string]guard.Dialect{
	"duckdb": duckdb.Dialect(), "postgres": postgres.Dialect(), "mysql": mysql.Dialect(), "sqlite": sqlite.Dialect(), "trino": trino.Dialect(),
}

func shop(dialect string) guard.Policy {
	schema := map[string]string{"mysql": "shop", "trino": "public"}[dialect]
	return guard.Policy{Database: "shop", MaxRows: 100, MaxJoins: 6, Tables: []guard.Table{
		{Schema: schema, Name: "orders", Rows: 1e6, Columns: []string{"id", "customer_id", "amount", "note", "open", "user"}},
		{Schema: schema, Name: "customers", Rows: 1e5, Columns: []string{"id", "name"}},
		{Schema: schema, Name: "items", Rows: 5e6, Columns: []string{"order_id", "quantity"}},
		{Schema: schema, Name: "regions", Rows: 10, Columns: []string{"id"}},
		{Schema: schema, Name: "huge", Rows: 6e9, Columns: []string{"id"}},
	}}
}

func newGuard(t testing.TB, dialect string, policy guard.Policy) *guard.Guard {
	t.Helper()
	g, err := guard.New(dialects[dialect], policy)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func eachDialect(t *testing.T, test func(t *testing.T, dialect string, g *guard.Guard)) {
	for dialect := range dialects {
		t.Run(dialect, func(t *testing.T) { test(t, dialect, newGuard(t, dialect, shop(dialect))) })
	}
}

type verdict struct{ want, sql string }

func cases(t testing.TB, dialect string) (all []verdict) {
	for _, name := range []string{"common", dialect} {
		data, err := os.ReadFile("testdata/" + name + ".cases")
		if err != nil {
			t.Fatal(err)
		}
		want := ""
		for line := range strings.Lines(string(data)) {
			line = strings.TrimSpace(line)
			switch {
			case line == "", strings.HasPrefix(line, "# "):
			case strings.HasPrefix(line, "["):
				want = strings.Trim(line, "[]")
			default:
				all = append(all, verdict{want, strings.ReplaceAll(line, "⏎", "\n")})
			}
		}
	}
	return all
}

func codeOf(err error) string {
	if err == nil {
		return "ok"
	}
	return string(fault.From(err).Code)
}

func TestCases(t *testing.T) {
	eachDialect(t, func(t *testing.T, dialect string, g *guard.Guard) {
		refused := 0
		for _, c := range cases(t, dialect) {
			query, err := g.Check(c.sql)
			switch {
			case codeOf(err) != c.want:
				t.Errorf("%s\n\tgot %v, want %s", c.sql, cmp.Or[any](err, "ok"), c.want)
			case err == nil:
				if again, err := g.Check(query.SQL()); err != nil || again.SQL() != query.SQL() {
					t.Errorf("checking %q again changed it: %v", query.SQL(), err)
				}
			default:
				refused++
				if fault.From(err).Hint == "" {
					t.Errorf("%s\n\t%v has no hint", c.sql, err)
				}
			}
		}
		t.Logf("%d cases refused", refused)
		if refused < 100 {
			t.Error("a dialect needs at least 100")
		}
	})
}
