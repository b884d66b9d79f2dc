package guard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/guard/postgres"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

func TestTheRowCapCannotBeRaised(t *testing.T) {
	const all = "duckdb postgres mysql sqlite"
	edits := []struct{ dialects, sql, want string }{
		{all, "SELECT id FROM orders", "SELECT id FROM orders LIMIT 101"},
		{all, "SELECT id FROM orders; -- all", "SELECT id FROM orders LIMIT 101"},
		{all, "SELECT id/**/FROM orders -- LIMIT 1", "SELECT id FROM orders LIMIT 101"},
		{all, "SELECT id FROM orders LIMIT 5", "SELECT id FROM orders LIMIT 5"},
		{all, "SELECT id FROM orders LIMIT 0", "SELECT id FROM orders LIMIT 0"},
		{all, "SELECT id FROM orders limit 102", "SELECT id FROM orders limit 101"},
		{all, "SELECT id FROM orders LIMIT 99999999999999999999", "SELECT id FROM orders LIMIT 101"},
		{all, "SELECT id FROM orders ORDER BY 1 LIMIT 500 OFFSET 900", "SELECT id FROM orders ORDER BY 1 LIMIT 101 OFFSET 900"},
		{all, "SELECT * FROM (SELECT id FROM orders LIMIT 500) s", "SELECT * FROM (SELECT id FROM orders LIMIT 500) s LIMIT 101"},
		{all, "SELECT 'LIMIT 1' UNION SELECT note FROM orders", "SELECT 'LIMIT 1' UNION SELECT note FROM orders LIMIT 101"},
		{"duckdb postgres mysql", "SELECT o.limit FROM orders o", "SELECT o.limit FROM orders o LIMIT 101"},
		{"duckdb postgres mysql", "SELECT id FROM orders FETCH FIRST 500 ROWS ONLY", "SELECT id FROM orders FETCH FIRST 101 ROWS ONLY"},
		{"duckdb postgres mysql", "SELECT id FROM orders FETCH NEXT ROW ONLY", "SELECT id FROM orders FETCH NEXT ROW ONLY"},
		{"duckdb postgres mysql", "((SELECT id FROM orders LIMIT 500))", "((SELECT id FROM orders LIMIT 101))"},
		{"duckdb postgres mysql", "(SELECT 1 LIMIT 500) UNION (SELECT 2 LIMIT 500)", "(SELECT 1 LIMIT 500) UNION (SELECT 2 LIMIT 500) LIMIT 101"},
		{"duckdb postgres", "WITH a AS (SELECT 1 LIMIT 1) (SELECT * FROM a LIMIT 500)", "WITH a AS (SELECT 1 LIMIT 1) (SELECT * FROM a LIMIT 101)"},
		{"duckdb postgres", "SELECT id FROM orders LIMIT ALL", "SELECT id FROM orders LIMIT 101"},
		{"duckdb postgres", "SELECT id FROM orders ORDER BY 1 OFFSET 5", "SELECT id FROM orders ORDER BY 1 OFFSET 5 LIMIT 101"},
		{"duckdb mysql", "(SELECT id FROM orders LIMIT 500) ORDER BY 1", "(SELECT id FROM orders LIMIT 500) ORDER BY 1 LIMIT 101"},
		{"postgres", "(SELECT id FROM orders LIMIT 500) ORDER BY 1", "(SELECT id FROM orders LIMIT 101) ORDER BY 1"},
		{"mysql sqlite", "SELECT id FROM orders ORDER BY 1 LIMIT 900, 500", "SELECT id FROM orders ORDER BY 1 LIMIT 900, 101"},
		{"duckdb", "FROM orders LIMIT 10 * 100", "(FROM orders LIMIT 10 * 100) LIMIT 101"},
		{"duckdb", "FROM orders LIMIT 50%", "(FROM orders LIMIT 50%) LIMIT 101"},
		{"duckdb", "FROM orders LIMIT\u00a0500", "FROM orders LIMIT\u00a0101"},
		{"duckdb", "DESCRIBE orders;", "DESCRIBE orders"},
		{"postgres", "TABLE orders LIMIT 10 * 100", "TABLE orders LIMIT (LEAST(10 * 100, 101))"},
		{"postgres", "TABLE orders FETCH FIRST (10 * 100) ROWS ONLY", "TABLE orders FETCH FIRST (LEAST((10 * 100), 101)) ROWS ONLY"},
		{"sqlite", "SELECT id FROM orders LIMIT -1", "SELECT id FROM orders LIMIT ifnull(nullif(max(min(CAST(-1 AS NUMERIC), 101), -1), -1), 101)"},
		{"sqlite", "VALUES (1), (2)", "VALUES (1), (2)"},
	}
	eachDialect(t, func(t *testing.T, dialect string, g *guard.Guard) {
		for _, edit := range edits {
			if !strings.Contains(edit.dialects, dialect) {
				continue
			}
			for _, sql := range []string{edit.sql, edit.want} {
				if query, err := g.Check(sql); err != nil {
					t.Errorf("%s: %v", sql, err)
				} else if query.SQL() != edit.want || query.MaxRows() != 100 {
					t.Errorf("%s\n\tgot  %s\n\twant %s", sql, query.SQL(), edit.want)
				}
			}
		}
	})
}

func TestARefusalPointsAtItsCause(t *testing.T) {
	eachDialect(t, func(t *testing.T, dialect string, g *guard.Guard) {
		for _, c := range []struct {
			sql, at, hint string
			line, column  int
		}{
			{"-- 订单\nSELECT '上海' /* x */ FROM ordrs", "ordrs", "Did you mean orders?", 2, 26},
			{"SELECT id,\n  lowr(note) FROM orders", "lowr", "lower", 2, 3},
			{"SELECT id FROM orders WHERE > 1", ">", "that of " + dialect, 1, 29},
			{"WITH monthly AS (SELECT 1)\nSELECT * FROM montly", "montly", "Did you mean monthly?", 2, 15},
			{"SELECT 1;\nDROP TABLE orders", "DROP", "alone", 2, 1},
		} {
			_, err := g.Check(c.sql)
			e := fault.From(err)
			if e == nil || e.Excerpt == nil || !strings.HasPrefix(e.Excerpt.At, c.at) || e.Line != c.line || e.Column != c.column || !strings.Contains(e.Hint, c.hint) {
				t.Errorf("%s: %#v", c.sql, e)
			}
		}
	})
}

func TestWhatAnApprovalReports(t *testing.T) {
	eachDialect(t, func(t *testing.T, _ string, g *guard.Guard) {
		query, err := g.Check(`WITH items AS (SELECT abs(id) AS id FROM orders)
			SELECT 1 FROM items a JOIN items b ON a.id = b.id JOIN customers c ON c.id = a.id`)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(query.Tables(), query.Cost(), query.Warnings()); got != "[customers orders] 1.1e+06 []" {
			t.Error(got)
		}
		query, err = g.Check("SELECT 1 FROM orders, regions")
		if err != nil || query.Cost() != 1e7 {
			t.Errorf("an unconnected join must multiply: %v %v", query, err)
		}
	})
}

func TestAnUnconnectedJoinOfUnknownSizeIsAWarning(t *testing.T) {
	for dialect := range dialects {
		g := newGuard(t, dialect, guard.Policy{Tables: []guard.Table{{Name: "a"}, {Name: "b"}}})
		for sql, warnings := range map[string]int{"SELECT * FROM a, b": 1, "SELECT * FROM a, b WHERE x = y": 0, "SELECT * FROM a, (SELECT count(*) FROM b) n": 0} {
			if query, err := g.Check(sql); err != nil || len(query.Warnings()) != warnings {
				t.Errorf("%s: %s: %v %v", dialect, sql, query, err)
			}
		}
	}
}

func TestStrictJudgesBySpelling(t *testing.T) {
	for dialect := range dialects {
		g := newGuard(t, dialect, guard.Policy{Strict: true, Tables: shop(dialect).Tables})
		for sql, want := range map[string]string{
			"SELECT 1 FROM orders o JOIN customers c ON c.id = o.id JOIN regions r USING (id)": "ok",
			"SELECT 1 FROM regions a CROSS JOIN regions b":                                     "cartesian_join",
			"SELECT 1 FROM regions a, regions b WHERE a.id = b.id":                             "cartesian_join",
			"SELECT 1 FROM regions a NATURAL JOIN regions b":                                   "cartesian_join",
			"SELECT (SELECT 1 FROM regions a, regions b)":                                      "cartesian_join",
			"SELECT 1 FROM regions a" + strings.Repeat(" JOIN regions USING (id)", 3):          "ok",
			"SELECT 1 FROM regions a" + strings.Repeat(" JOIN regions USING (id)", 4):          "too_many_joins",
		} {
			query, err := g.Check(sql)
			if codeOf(err) != want || err == nil && !strings.HasSuffix(query.SQL(), " LIMIT 201") {
				t.Errorf("%s: %s: got %v, want %s", dialect, sql, err, want)
			}
		}
	}
}

func TestLimitsOnTheText(t *testing.T) {
	nested := func(n int, left, right string) string {
		return "SELECT " + strings.Repeat(left, n) + "1" + strings.Repeat(right, n)
	}
	padded := func(n int) string { return "SELECT 1" + strings.Repeat(" ", n-8) }
	eachDialect(t, func(t *testing.T, _ string, g *guard.Guard) {
		for sql, want := range map[string]string{
			padded(256 << 10): "ok", padded(256<<10 + 1): "input_too_large",
			nested(200, "(", ")"): "ok", nested(201, "(", ")"): "input_too_large",
			nested(201, "CASE WHEN ", " THEN 1 END"):                                    "input_too_large",
			nested(50_000, "(", ""):                                                     "input_too_large",
			"SELECT 1" + strings.Repeat(" UNION SELECT 1", 2000):                        "ok",
			"SELECT 1" + strings.Repeat(" UNION SELECT 1", 2001):                        "input_too_large",
			"SELECT 1 FROM regions" + strings.Repeat(", regions", 20_000):               "input_too_large",
			"SELECT 1 FROM orders WHERE id IN (0" + strings.Repeat(", 1", 20_000) + ")": "ok",
			"SELECT '" + strings.Repeat("(", 999) + "'":                                 "ok",
			"SELECT 1\x00; DROP TABLE orders":                                           "parse_error", "SELECT '\xff'": "parse_error", "": "parse_error",
		} {
			if _, err := g.Check(sql); codeOf(err) != want {
				t.Errorf("%.40q (%d bytes): got %v, want %s", sql, len(sql), err, want)
			}
		}
	})
}

func TestAnOperatorCanAddAFunctionButNotADangerousOne(t *testing.T) {
	dangerous := map[string]string{"duckdb": "read_csv", "postgres": "pg_catalog.pg_read_file", "mysql": "LOAD_FILE", "sqlite": "load_extension", "trino": "hive.system.query"}
	for name, dialect := range dialects {
		if _, err := newGuard(t, name, guard.Policy{AllowFunctions: []string{"Made_Up"}}).Check("SELECT made_up(1)"); err != nil {
			t.Error(name, err)
		}
		if _, err := guard.New(dialect, guard.Policy{AllowFunctions: []string{dangerous[name]}}); codeOf(err) != "invalid_config" {
			t.Error(name, err)
		}
	}
}

// The edits rest on a scanner and on places that could be wrong. Here they are made so.
func TestAnEditThatGoesWrongIsRefused(t *testing.T) {
	blind := *postgres.Dialect().Grammar()
	blind.Lexis.Postgres = false
	misplaced := *postgres.Dialect().Grammar()
	misplaced.Place = func(text *sqltext.Text, found *facts.Facts) {
		found.Tables[0].Span = facts.Span{Start: text.Tokens[1].Start, End: text.Tokens[1].End}
	}
	definition, err := newGuard(t, "postgres", shop("postgres")).Define("SELECT id FROM orders WHERE id > 1", nil)
	if err != nil {
		t.Fatal(err)
	}
	policy := guard.Policy{Tables: []guard.Table{{Name: "orders", Definition: definition}}}
	for sql, faulty := range map[string]guard.Dialect{"SELECT $$ LIMIT 5 OFFSET $$": &blind, "SELECT id FROM orders": &misplaced} {
		for dialect, want := range map[guard.Dialect]string{postgres.Dialect(): "ok", faulty: "unsupported_syntax"} {
			g, err := guard.New(dialect, policy)
			if err == nil {
				_, err = g.Check(sql)
			}
			if codeOf(err) != want {
				t.Errorf("%s: got %v, want %s", sql, err, want)
			}
		}
	}
}

func TestAStatementThatOnlyLooksMayBeTriedAgain(t *testing.T) {
	eachDialect(t, func(t *testing.T, _ string, g *guard.Guard) {
		for sql, hint := range map[string]string{"SHOW TABLES": "list_tables", "EXPLAIN SELECT 1": "validate_sql", "PRAGMA table_info(orders)": "list_tables"} {
			_, err := g.Check(sql)
			if e := fault.From(err); e == nil || !e.Retryable || e.Code == fault.NotSelect && !strings.Contains(e.Hint, hint) {
				t.Errorf("%s: %#v", sql, e)
			}
		}
		for _, sql := range []string{"EXPLAIN DELETE FROM orders", "DROP TABLE orders"} {
			_, err := g.Check(sql)
			if e := fault.From(err); e == nil || e.Retryable {
				t.Errorf("%s: %#v", sql, e)
			}
		}
	})
}
