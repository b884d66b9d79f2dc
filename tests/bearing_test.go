package tests

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

// bearingOf gives the columns and rows of each doubt.
func bearingOf(warnings []fault.Warning) string {
	var all []string
	for _, w := range warnings {
		if w.Doubt {
			all = append(all, fmt.Sprint(w.Columns, w.Rows))
		}
	}
	return strings.Join(all, " ")
}

const (
	onAll       = "[] map[]"
	orderLines  = " FROM orders o JOIN items i ON i.order_id = o.id"
	sideBySide  = "SELECT status, sum(total) AS revenue, sum(quantity) AS units" + orderLines + " GROUP BY status"
	twoBranches = "SELECT 'revenue' AS what, sum(total) AS n" + orderLines + " UNION ALL SELECT 'orders', count(*) FROM orders"
)

func TestADoubtBearsOnTheValuesThatDependOnIt(t *testing.T) {
	t.Parallel()
	run := as(open(t, trapsOn(t, "duckdb")), "")
	for sql, want := range map[string]string{
		sideBySide:                            "[revenue] map[]",
		sideBySide + " ORDER BY revenue":      onAll,
		sideBySide + " HAVING sum(total) > 9": onAll,
		"WITH s AS (" + sideBySide + ") SELECT units, revenue / units AS each FROM s":           "[each] map[]",
		"WITH s AS (" + sideBySide + ") SELECT units FROM s":                                    "",
		"WITH s AS (" + sideBySide + ") SELECT units FROM s WHERE revenue > 9":                  onAll,
		"SELECT (SELECT sum(total)" + orderLines + ") AS a, (SELECT count(*) FROM orders) AS b": "[a] map[]",
		"SELECT count(*) AS n, count(*) FILTER (status = 'payed') AS paid FROM orders":          "[paid] map[]",
		"SELECT status, count(*) AS n FROM orders WHERE channel = 'web' GROUP BY 1":             onAll,
		"SELECT sum(total) AS x, max(total) AS x" + orderLines:                                  onAll,
		"SELECT count(*) AS n, 1234.5 AS a, 6789.5 AS b FROM orders":                            "[a b] map[]",
		twoBranches: "[n] map[what:[revenue]]",
		"SELECT n * 2 AS twice, what AS kind FROM (" + twoBranches + ")":                                      "[twice] map[kind:[revenue]]",
		"SELECT sum(n) AS n, count(*) AS c FROM (" + twoBranches + ")":                                        "[n] map[]",
		"SELECT what, n / sum(n) OVER () AS part FROM (" + twoBranches + ")":                                  "[part] map[]",
		"SELECT n FROM (" + twoBranches + ") WHERE what = 'orders'":                                           "",
		twoBranches + " ORDER BY n":                                                                           onAll,
		twoBranches + " ORDER BY what":                                                                        "[n] map[what:[revenue]]",
		"SELECT what, n FROM (" + twoBranches + ") ORDER BY n":                                                onAll,
		"SELECT count(*) AS c FROM (SELECT sum(total)" + orderLines + " UNION SELECT sum(total) FROM orders)": onAll,
		"SELECT (SELECT sum(amount * rate) FROM payments JOIN rates USING (currency)) AS a, " +
			"(SELECT count(*) FROM customers c JOIN orders o ON c.id = o.id) AS b": "[b] map[] [a] map[]",
		twoBranches + " ORDER BY n LIMIT 1":                      onAll,
		strings.Replace(twoBranches, "'orders'", "'revenue'", 1): "[n] map[]",
	} {
		if got := bearingOf(warningsOf(t, run, sql)); got != want {
			t.Errorf("%s\ngot %s, want %s", sql, got, want)
		}
	}

	columns, branches := stored(t, run, sideBySide), stored(t, run, twoBranches)
	for sql, want := range map[string]string{
		"SELECT sum(revenue) AS a, sum(units) AS b FROM c": "[a] map[]",
		"SELECT status, units FROM c":                      "",
		"SELECT units FROM c ORDER BY revenue LIMIT 1":     onAll,
		"SELECT * EXCLUDE (revenue) FROM c":                onAll,
		"SELECT c FROM c":                                  onAll,
		"SELECT #2 AS a, #3 AS b FROM c":                   onAll,
		"SELECT b, d FROM c AS t(a, b, d)":                 onAll,
	} {
		if got := bearingOf(must(over(t, run, sql, "c", columns))(t).Warnings); got != want {
			t.Errorf("%s\ngot %s, want %s", sql, got, want)
		}
	}
	if got := bearingOf(must(over(t, run, "SELECT what, n + 1 AS more FROM b", "b", branches))(t).Warnings); got != "[more] map[what:[revenue]]" {
		t.Error(got)
	}

	for citation, isMarked := range map[string]bool{
		columns + "#status=paid.revenue": true, columns + "#status=paid.units": false, columns + "#row_count": false,
		columns + "#revenue=10.status": true,
		columns:                        true, columns + "|status; units": false,
		branches + "#what=revenue.n": true, branches + "#what=orders.n": false,
	} {
		report := must(run.PublishReport(t.Context(), rowseal.ReportRequest{Markdown: "{{" + citation + "}}"}))(t)
		if strings.Contains(report.Text, "In doubt") != isMarked || (len(report.Warnings) > 0) != isMarked {
			t.Errorf("%s gives %s %v", citation, report.Text, report.Warnings)
		}
	}
	if code := codeOf(run.PublishReport(t.Context(), rowseal.ReportRequest{Markdown: "{{" + columns + "|no such column}}"})); code != fault.InvalidArgument {
		t.Error(code)
	}
}

func TestADoubtBearsOnAllOfAScriptsValues(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	run := as(open(t, trapsOn(t, "duckdb")), "")
	step := must(run.RunPython(t.Context(), rowseal.PythonRequest{Code: `result = execute_sql_query("` + sideBySide + `")[["status", "units"]]`}))(t)
	if got := bearingOf(step.Warnings); got != onAll {
		t.Error(got)
	}
}

func TestLostRowsAreNamedUnlessTheirTimeHasNotCome(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "duckdb", `CREATE TABLE budget AS SELECT DATE '2025-01-01' + to_months(range::INT) AS month, 100 AS amount FROM range(12);
		CREATE TABLE actuals AS SELECT month, 90 AS spent FROM budget WHERE month < '2025-08-01';
		CREATE TABLE gappy AS FROM actuals WHERE month <> '2025-03-01';
		CREATE TABLE sales AS SELECT *, 'gold' AS plan, 7 AS target FROM budget; CREATE TABLE rates AS SELECT month, 1.1 AS rate FROM actuals;
		CREATE TABLE bookings AS SELECT month + INTERVAL 100 YEAR AS month, amount FROM budget WHERE month >= '2025-08-01' UNION ALL FROM budget WHERE month < '2025-08-01'`)
	run := onFiles(t, source)
	for sql, want := range map[string]string{
		"SELECT sum(amount) - sum(spent) FROM budget JOIN actuals USING (month)":                                        "^$",
		"SELECT sum(amount) - sum(spent) FROM bookings JOIN actuals USING (month)":                                      "^$",
		"SELECT sum(amount * rate) FROM sales s JOIN rates USING (month) WHERE s.month IN ('2025-01-01', '2025-02-01')": "^$",
		"SELECT sum(amount * rate) FROM sales s JOIN rates USING (month) WHERE s.month IN ('2025-01-01', '2025-09-01')": "^!rows_dropped: .*loses 1 of 2 rows",
		"SELECT sum(amount) FROM budget JOIN gappy USING (month)":                                                       "^!rows_dropped: .*loses 1 of 7 rows .* => Among the lost keys: '2025-03-01[^,]*'\\.",
		"SELECT sum(amount * rate) FROM sales JOIN rates USING (month)":                                                 "^!rows_dropped: .*loses 5 of 12 rows .*'2025-08-01.*'2025-10-01[^,]*'\\.",
	} {
		expect(t, said(warningsOf(t, run, sql)), want)
	}
	plan, spent := stored(t, run, "SELECT strftime(month, '%Y-%m') AS month, amount AS planned FROM budget"), stored(t, run, "SELECT strftime(month, '%Y-%m') AS month, spent FROM actuals")
	expect(t, said(must(over(t, run, "SELECT month, planned - spent FROM a JOIN b USING (month)", "a", plan, "b", spent))(t).Warnings), "^$")
}

func TestAnAverageOfStoredAveragesIsFollowed(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "duckdb", mart(60)+`; CREATE TABLE summary AS SELECT status, avg(total) AS avg_total, count(*) AS order_count FROM orders GROUP BY 1;
		CREATE TABLE weather AS SELECT range AS day, range / 2 AS avg_temperature FROM range(9)`)
	run := onFiles(t, source)
	for first, want := range map[string]string{
		"SELECT status, avg(total) AS x, count(*) AS orders FROM orders GROUP BY 1": "^!average_of_averages: .*2 groups, which have from 20 to 40 rows",
		"SELECT status, round(avg(total), 3) AS x FROM orders GROUP BY 1":           "^!average_of_averages: .*whatever the sizes",
		"SELECT region, avg(total) AS x, count(*) AS orders FROM orders GROUP BY 1": "^$",
		"SELECT status, sum(total) AS x FROM orders GROUP BY 1":                     "^$",
	} {
		expect(t, said(must(over(t, run, "SELECT avg(x) FROM r", "r", stored(t, run, first)))(t).Warnings), want)
	}
	expect(t, said(warningsOf(t, run, "SELECT avg(avg_total) FROM summary")), "^!average_of_averages: ")
	expect(t, said(warningsOf(t, run, "SELECT avg(avg_temperature) FROM weather")), "^$")
}

func TestAJoinIsFollowedWhereACTEHasATablesName(t *testing.T) {
	t.Parallel()
	run := as(open(t, trapsOn(t, "duckdb")), "")
	const staged = "WITH orders AS (SELECT * FROM orders), lines AS (SELECT total, quantity FROM orders o JOIN items i ON i.order_id = o.id) "
	expect(t, said(warningsOf(t, run, staged+"SELECT sum(total) FROM lines")), "^!double_counted: .*7 rows became 10")
	expect(t, said(warningsOf(t, run, staged+"SELECT sum(quantity) FROM lines")), "^$")
}
