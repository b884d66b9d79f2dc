package tests

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/testenv"
)

// numbered counts from 0 to just under rows, on every engine.
func numbered(rows int) string {
	const digits = "(SELECT 0 AS d UNION ALL SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3 UNION ALL SELECT 4 " +
		"UNION ALL SELECT 5 UNION ALL SELECT 6 UNION ALL SELECT 7 UNION ALL SELECT 8 UNION ALL SELECT 9)"
	sum, from := "0", []string{}
	for unit := 1; unit < rows; unit *= 10 {
		sum, from = sum+fmt.Sprintf(" + %d * d%[1]d.d", unit), append(from, fmt.Sprintf("%s d%d", digits, unit))
	}
	return fmt.Sprintf("(SELECT n FROM (SELECT %s AS n FROM %s) every WHERE n < %d) numbers", sum, strings.Join(from, " CROSS JOIN "), rows)
}

// mart has three items to an order, and views of them.
func mart(orders int) string {
	return `CREATE TABLE orders (id INTEGER, customer_id INTEGER, total INTEGER, status VARCHAR(20), region VARCHAR(20));
		CREATE TABLE items (order_id INTEGER, quantity INTEGER);
		INSERT INTO orders SELECT n, n % 50000, 10 + n % 7, CASE WHEN n % 3 = 0 THEN 'open' ELSE 'paid' END,
			CASE WHEN n % 2 = 0 THEN 'east' ELSE 'west' END FROM ` + numbered(orders) + ` ORDER BY n;
		INSERT INTO items SELECT id, q FROM orders CROSS JOIN (SELECT 1 AS q UNION ALL SELECT 2 UNION ALL SELECT 4) three ORDER BY id;
		CREATE VIEW order_lines AS SELECT o.id AS order_id, o.customer_id, o.total, o.status, i.quantity FROM orders o JOIN items i ON i.order_id = o.id;
		CREATE VIEW paid_lines AS SELECT order_id, total, quantity FROM order_lines WHERE status = 'paid';
		CREATE VIEW by_status AS SELECT o.status, sum(o.total) AS revenue, sum(i.quantity) AS units FROM orders o JOIN items i ON i.order_id = o.id GROUP BY o.status;
		CREATE VIEW both_ways AS SELECT total AS amount FROM order_lines UNION ALL SELECT quantity FROM items;
		CREATE TABLE regions (region VARCHAR(20), boss VARCHAR(20)); INSERT INTO regions VALUES ('east', 'a');
		CREATE VIEW managed AS SELECT o.id, o.total, r.boss FROM orders o JOIN regions r ON r.region = o.region;
		CREATE VIEW invoiced AS SELECT order_id AS invoice_no, total FROM order_lines;
		CREATE VIEW means AS SELECT status, avg(total) AS mean FROM orders GROUP BY status`
}

func TestAViewIsLookedIntoWithinTheGrantAndElseByItsOwnRows(t *testing.T) {
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			source, _ := database(t, engine, mart(60))
			service := open(t, rowseal.Config{
				Sources: map[string]rowseal.Source{"db": source}, SQL: rowseal.SQLConfig{DoubtBudget: time.Minute},
				Roles: map[string]rowseal.Role{
					"views": {Tables: []string{"order_lines", "by_status", "invoiced"}},
					"east":  {Tables: []string{"order_lines", "orders", "items"}, Rows: map[string]string{"orders": "region = 'east'"}},
				},
				Principals: map[string]rowseal.Principal{"views": {Role: "views"}, "east": {Role: "east"}},
			})
			for sql, want := range map[string]string{
				"SELECT sum(total) FROM order_lines":                    "^!double_counted: .*3.0 times on average: 60 rows became 180 in the join to a table within order_lines",
				"SELECT sum(total) FROM paid_lines":                     "^!double_counted: .*40 rows became 120",
				"SELECT revenue FROM by_status":                         "^!double_counted: by_status.revenue counts some rows more than once",
				"SELECT avg(mean) FROM means":                           "^!average_of_averages: .*from 20 to 40 rows",
				"SELECT sum(quantity) FROM paid_lines":                  "^$",
				"SELECT sum(total) FROM managed":                        "^!rows_dropped: a join within managed loses rows",
				"SELECT sum(total) FROM managed WHERE id IN (2, 4)":     "^$",
				"SELECT sum(total) FROM managed WHERE boss = 'a'":       "^$",
				"SELECT sum(amount) FROM both_ways":                     "^unchecked: .*a join within a UNION",
				"SELECT units FROM by_status":                           "^$",
				"SELECT sum(total) FROM order_lines WHERE quantity = 1": "^$",
			} {
				warnings := warningsOf(t, as(service, ""), sql)
				expect(t, said(warnings), want)
				if told := asJSON(warnings); strings.Contains(told, "items") || strings.Contains(told, "probe") { // others may read the result
					t.Error(told)
				}
			}
			expect(t, said(warningsOf(t, as(service, "views"), "SELECT sum(total) FROM invoiced")), "^!double_counted: .*each invoice_no")
			for _, who := range []string{"views", "east"} {
				for sql, want := range map[string]string{
					"SELECT sum(total) FROM order_lines":                    "^!double_counted: .*each order_id more than once: .*60 rows became 180",
					"SELECT sum(quantity) FROM order_lines":                 "^$",
					"SELECT sum(total) FROM order_lines WHERE quantity = 1": "^$",
				} {
					expect(t, said(warningsOf(t, as(service, who), sql)), want)
				}
			}
		})
	}
}

// largeMart is too large for a probe to read without thought. Its last orders alone have the status Paid.
func largeMart(t *testing.T, engine string) (rowseal.Source, *sql.DB) {
	testenv.Slow(t)
	analyse := map[string]string{"postgres": "ANALYZE", "mysql": "ANALYZE TABLE orders, items", "mariadb": "ANALYZE TABLE orders, items"}
	url, db := testenv.Database(t, engine, mart(300_000)+`; UPDATE orders SET status = 'Paid ' WHERE id >= 280000 AND status = 'paid';
		CREATE INDEX by_id ON orders (id); CREATE INDEX by_customer ON orders (customer_id); CREATE INDEX by_order ON items (order_id); `+analyse[engine])
	return rowseal.Source{URL: url}, db
}

func TestALookupByAnIndexCausesNoScan(t *testing.T) {
	for engine, rowsRead := range map[string]string{
		"postgres": "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_user_tables",
		"mysql":    "SELECT sum(count_fetch) FROM performance_schema.table_io_waits_summary_by_table WHERE object_schema = database()",
	} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			source, db := largeMart(t, engine)
			db.SetMaxIdleConns(0) // PostgreSQL counts a connection's reads when it ends
			read := func() (rows int) {
				testenv.Await(t, "other connections to end", func() bool {
					others := 0
					_ = db.QueryRow("SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database()").Scan(&others) // MySQL counts at once
					return others == 0
				})
				if err := db.QueryRow(rowsRead).Scan(&rows); err != nil {
					t.Fatal(err)
				}
				return rows
			}
			before := read()
			service := open(t, rowseal.Config{Sources: map[string]rowseal.Source{"db": source}})
			for sql, want := range map[string]string{
				"SELECT sum(total) FROM orders WHERE (id = 1 OR id = 2) AND status = 'paid'":  "^$",
				"SELECT sum(total) FROM orders WHERE id IN (1, 2) AND status <> 'void'":       "^unchecked: [^!]*$",
				"SELECT * FROM orders WHERE id = 77":                                          "^$",
				"SELECT sum(total) FROM orders WHERE customer_id = 7 AND status = 'paid'":     "^$",
				"SELECT sum(total) FROM orders WHERE customer_id = 8 AND region <> 'west'":    "^$",
				"SELECT sum(quantity) FROM order_lines WHERE customer_id = 9":                 "^$",
				"SELECT sum(total) FROM order_lines WHERE customer_id = 9":                    "^!double_counted: .*6 rows became 18",
				"SELECT sum(total) FROM orders WHERE customer_id = 49996 AND status = 'paid'": "^!other_spellings: .*misses 1 row",
			} {
				expect(t, said(warningsOf(t, as(service, ""), sql)), want)
			}
			if err := service.Close(); err != nil {
				t.Fatal(err)
			}
			if rows := read() - before; rows == 0 || rows > 100_000 {
				t.Errorf("the server read %d rows", rows)
			}
		})
	}
}

func TestALookFindsAWitnessAndStatisticsNeedTheWholeTable(t *testing.T) {
	t.Parallel()
	source, _ := largeMart(t, "postgres")
	service := open(t, rowseal.Config{
		Sources: map[string]rowseal.Source{"db": source},
		Roles:   map[string]rowseal.Role{"early": {Tables: []string{"orders"}, Rows: map[string]string{"orders": "id < :last"}}},
		Principals: map[string]rowseal.Principal{
			"early": {Role: "early", Attributes: map[string]any{"last": 200_000}}, "all": {Role: "early", Attributes: map[string]any{"last": 300_000}},
		},
	})
	run := as(service, "")
	expect(t, said(warningsOf(t, run, "SELECT sum(total) FROM order_lines")), "^!double_counted: .*10,000 rows became 30,000 .*, in a look at 10,000 rows")

	const lookup = "SELECT total FROM orders WHERE status = 'paid' AND id = 1 UNION ALL SELECT total FROM (SELECT total FROM orders WHERE status = 'paid' LIMIT 1) one"
	expect(t, said(warningsOf(t, run, lookup)), "!other_spellings: by the server's statistics.*'Paid '")

	for _, c := range [][2]string{{"all", "Paid "}, {"early", ""}} { // so what one has learnt is there for the other to be told
		result := must(as(service, c[0]).ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: lookup}))(t)
		report := must(as(service, c[0]).PublishReport(t.Context(), rowseal.ReportRequest{Markdown: "{{" + result.Ref + "}}"}))(t)
		again := warningsOf(t, as(service, c[0]), lookup)
		if told := asJSON([]any{result.Warnings, report.Warnings, again}); strings.Contains(told, "Paid ") != (c[1] != "") || strings.Contains(told, "statistics") {
			t.Errorf("%s is told %s", c[0], told)
		}
	}
	expect(t, listed(t, run, "refunded orders"), `"code":"unchecked","message":"the search has seen only part of the values of .*orders`)
}

func TestTrinoGetsTheTestsThatNeedNoScan(t *testing.T) {
	t.Parallel()
	small := trapsOn(t, "trino")
	small.SQL.DoubtBudget = 0
	const trap = "SELECT sum(o.total) FROM orders o JOIN items i ON i.order_id = o.id"
	expect(t, said(warningsOf(t, as(open(t, small), ""), trap)), "^!double_counted: .*7 rows became 10 in the join to items =>")

	run := onFiles(t, rowseal.Source{URL: strings.TrimSuffix(testenv.Server(t, "trino"), "memory") + "tpch/tiny"})
	const lines = " FROM orders JOIN lineitem ON l_orderkey = o_orderkey"
	expect(t, said(warningsOf(t, run, "SELECT sum(o_totalprice)"+lines)), "^!double_counted: .*in a look at 10,000 rows")
	expect(t, said(warningsOf(t, run, "SELECT sum(l_linenumber) / count(*) FROM lineitem")), "^!integer_division: .*drops any fraction")
	sound := stored(t, run, "SELECT sum(l_quantity) AS n"+lines)
	report := must(run.PublishReport(t.Context(), rowseal.ReportRequest{Markdown: "It is {{" + sound + "#n}}."}))(t)
	expect(t, said(report.Warnings), "^unchecked: .*rows counted twice, since a scan of this source may be costly")
}

func TestAnIndexDoesNotHideOtherSpellingsNorAViewItsDivision(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "postgres", `CREATE TABLE sales (channel TEXT, amount INTEGER); CREATE INDEX ON sales (channel);
		INSERT INTO sales VALUES ('web', 10), ('Web', 500), ('shop', 3); CREATE VIEW summary AS SELECT sum(amount) / count(*) AS mean, count(*) AS n FROM sales`)
	run := onFiles(t, source)
	expect(t, said(warningsOf(t, run, "SELECT sum(amount) FROM sales WHERE channel = 'web'")), "^!other_spellings: ")
	expect(t, said(warningsOf(t, run, "SELECT mean FROM summary")), "^!integer_division: summary.mean divides integers")
	expect(t, said(warningsOf(t, run, "SELECT n FROM summary")), "^$")
}

func TestPublishingDoesNotTrustARememberedFact(t *testing.T) {
	t.Parallel()
	source, db := largeMart(t, "postgres")
	config := rowseal.Config{Sources: map[string]rowseal.Source{"db": source}, SQL: rowseal.SQLConfig{DoubtBudget: time.Minute}}
	run := as(open(t, config), "")
	expect(t, said(warningsOf(t, run, soundJoin)), "^$")
	must(db.Exec("INSERT INTO orders TABLE orders"))(t)
	twice := must(run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: soundJoin}))(t)
	expect(t, said(twice.Warnings), "^$") // which shows that the key is remembered
	derived := must(over(t, run, "SELECT units + 1 AS more FROM r", "r", twice.Ref))(t)
	expect(t, said(citing(t, run, derived.Ref, "more").Warnings), "^!double_counted: .*2.0 times")
}
