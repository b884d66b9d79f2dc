package tests

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

func trapsOn(t *testing.T, engine string) rowseal.Config {
	url, path := testenv.Shop(t, engine)
	return rowseal.Config{
		Sources: map[string]rowseal.Source{"shop": {URL: url, Path: path}}, SQL: rowseal.SQLConfig{DoubtBudget: time.Minute, Timeout: 2 * time.Minute},
		Metrics: testenv.ShopMetrics, Datasets: maps.Clone(testenv.ShopDatasets),
	}
}

// said gives each warning on a line, with ! before a doubt.
func said(warnings []fault.Warning) (text string) {
	for _, w := range warnings {
		text += fmt.Sprintf("%s%s: %s => %s\n", map[bool]string{true: "!"}[w.Doubt], w.Code, w.Message, w.Hint)
	}
	return text
}

func warningsOf(t *testing.T, run *rowseal.Run, sql string) []fault.Warning {
	t.Helper()
	result, err := run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: sql})
	if err != nil {
		t.Errorf("%s: %v", sql, err)
		return nil
	}
	return result.Warnings
}

func TestDoubtsOnChinookGiveTheirCounts(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "sqlite", string(must(os.ReadFile(testenv.Corpus(t)+"/chinook/db/chinook.sqlite.sql"))(t)))
	run := onFiles(t, source)
	for sql, want := range map[string]string{
		"SELECT sum(i.Total) FROM Invoice i JOIN InvoiceLine l USING (InvoiceId)":                                           `^!double_counted: sum\(i.Total\) counts each Invoice row 5.4 times on average: 412 rows became 2,240 in the join to InvoiceLine`,
		"SELECT sum(Total) FROM Customer c JOIN Invoice i ON c.CustomerId = i.InvoiceId":                                    `^!doubtful_join: .* => Match c.CustomerId with Invoice.CustomerId`,
		"SELECT count(*) FROM Invoice WHERE BillingCountry = 'UK'":                                                          `^!no_such_value: no Invoice.BillingCountry is 'UK', among its 24 values => Did you mean 'United Kingdom'\?`,
		"SELECT count(*) FROM Employee WHERE EmployeeId NOT IN (SELECT ReportsTo FROM Employee)":                            `^!null_trap: .*ReportsTo is NULL in 1 row`,
		"SELECT count(*) FROM Customer WHERE State <> 'CA'":                                                                 `^!null_trap: State <> 'CA' also leaves out 29 rows`,
		"SELECT count(*) FROM Invoice WHERE InvoiceDate >= '2025'":                                                          `^!compared_as_text: .* 412 rows`,
		"SELECT BillingCountry, sum(Total) FROM Invoice":                                                                    `^!arbitrary_value: .*one of its 24 values`,
		`SELECT sum("Revenue") FROM Invoice`:                                                                                `^!compared_as_text: .* => There is no such column.*Total`,
		"SELECT avg(a) FROM (SELECT avg(UnitPrice) AS a FROM Track GROUP BY GenreId)":                                       `^!average_of_averages: .*25 groups, which have from 1 to 1,297 rows`,
		"SELECT Name FROM Track WHERE GenreId = 1 AND Milliseconds < 0 AND Bytes > 0":                                       `^empty_result: .*none is left after Milliseconds < 0`,
		"SELECT BillingCountry FROM Invoice GROUP BY 1 ORDER BY count(*) LIMIT 1":                                           `^tie_at_limit: `,
		"SELECT strftime('%Y', InvoiceDate), sum(Total) FROM Invoice GROUP BY 1":                                            `^$`,
		"SELECT sum(l.UnitPrice * Quantity) FROM Invoice JOIN InvoiceLine l USING (InvoiceId) JOIN Track t USING (TrackId)": `^$`,
	} {
		expect(t, said(warningsOf(t, run, sql)), want)
	}
}

func TestGroupsThatDifferOnlyInSpellingAreMentioned(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "duckdb", `CREATE TABLE visits AS FROM (VALUES ('North'), ('North'), ('north '), ('South')) v(clinic)`)
	run := onFiles(t, source)
	expect(t, said(warningsOf(t, run, "SELECT clinic, count(*) FROM visits GROUP BY 1 ORDER BY 1")), `^other_spellings: .* 'North' and 'north '`)
	expect(t, said(warningsOf(t, run, "SELECT lower(trim(clinic)), count(*) FROM visits GROUP BY 1")), `^$`)
}

func TestADoubtOverResultsIsOfThoseResults(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "duckdb", "CREATE TABLE kinds AS FROM (VALUES ('a'), ('b')) v(kind)")
	run := onFiles(t, source)
	for _, c := range [][2]string{{"a", "^!no_such_value"}, {"a", "^!no_such_value"}, {"b", "^$"}, {"a", "^!no_such_value"}} {
		stored := must(run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: "FROM kinds WHERE kind = '" + c[0] + "'"}))(t)
		request := rowseal.SQLRequest{SQL: "SELECT count(*) FROM t WHERE kind = 'b'", Inputs: []rowseal.NamedRef{{Name: "t", Ref: stored.Ref}}}
		expect(t, said(must(run.ExecuteSQL(t.Context(), request))(t).Warnings), c[1])
	}
}

func TestAPeriodInWhichTheDataEndsIsSaidToBePartial(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "duckdb", `CREATE TABLE sales AS SELECT DATE '1997-01-01' + range::INT AS day, 5 AS amount FROM range(579);
		CREATE TABLE plan AS SELECT DATE '1997-01-01' + to_months(range::INT) AS month, 5 AS amount FROM range(24);
		CREATE TABLE visits AS SELECT TIMESTAMP '2025-02-03' + to_hours(range) AS seen FROM range(4 * 7 * 24 + 9);
		CREATE TABLE weeks AS SELECT DATE '2025-02-03' + 7 * (range // 50)::INT AS monday, 5 AS amount FROM range(500)`)
	run := onFiles(t, source)
	const year, month = "^partial_period: sales.day ends on 1998-08-02, so its last year", "^partial_period: .*its last month"
	for sql, want := range map[string]string{
		"SELECT year(day), sum(amount) FROM sales GROUP BY ALL":                                                     year,
		"WITH s AS (SELECT extract(year FROM day) AS y, amount FROM sales) SELECT y, sum(amount) FROM s GROUP BY y": year,
		"SELECT sum(amount) FILTER (year(day) = 1998) / sum(amount) FILTER (year(day) = 1997) - 1 FROM sales":       year,
		"SELECT sum(amount) FROM sales WHERE day >= '1998-01-01' AND day < '1999-01-01'":                            year,
		"SELECT date_trunc('month', day), sum(amount) FROM sales GROUP BY 1":                                        month,
		"SELECT date_trunc('week', seen), count(*) FROM visits GROUP BY 1":                                          "^partial_period: visits.seen ends on 2025-03-03, so its last week",
		"SELECT yearweek(seen), count(*) FROM visits GROUP BY 1":                                                    "^partial_period: .*its last week",
		"SELECT date_trunc('week', seen), count(*) FROM visits WHERE seen < '2025-03-03' GROUP BY 1":                "^$",
		"SELECT date_trunc('week', day), sum(amount) FROM sales GROUP BY 1":                                         "^$",
		"SELECT date_trunc('week', monday), sum(amount) FROM weeks GROUP BY 1":                                      "^$",
		"SELECT year(day), sum(amount) FROM sales WHERE day < '1998-01-01' GROUP BY 1":                              "^$",
		"SELECT date_trunc('month', month), sum(amount) FROM plan GROUP BY 1":                                       "^$",
	} {
		expect(t, said(warningsOf(t, run, sql)), want)
	}
}

func TestWhatIsNotCheckedIsSaid(t *testing.T) {
	t.Parallel()
	const trap = "SELECT sum(o.total) FROM orders o JOIN items i ON i.order_id = o.id"
	config := trapsOn(t, "sqlite")
	config.SQL.DoubtBudget = time.Nanosecond
	expect(t, said(warningsOf(t, as(open(t, config), ""), trap)), "^unchecked: .*rows counted twice")
	config.SQL.DoubtBudget = time.Minute
	expect(t, said(warningsOf(t, as(open(t, config), ""), "SELECT DISTINCT 1 FROM ("+trap+" WINDOW w AS ())")), "^unchecked: .*cannot follow a named window")
	config.SQL.Doubts = new(false)
	expect(t, said(warningsOf(t, as(open(t, config), ""), trap)), "^$")

	run := as(open(t, trapsOn(t, "duckdb")), "")
	for sql, want := range map[string]string{
		trap + " GROUP BY ROLLUP (o.status)":                                                                                                   "^unchecked: .*rows counted twice, since rowseal cannot follow ROLLUP => Run it once without",
		strings.Replace(trap, "o.total", "COLUMNS(lambda c: c = 'total')", 1):                                                                  `^unchecked: .*cannot follow sum\(COLUMNS`,
		"PIVOT (FROM orders o JOIN items i ON i.order_id = o.id) ON status IN ('paid') USING sum(total) GROUP BY channel":                      "^unchecked: .*cannot follow PIVOT",
		"FROM (SELECT status, total FROM orders o JOIN items i ON i.order_id = o.id) PIVOT (sum(total) FOR status IN ('paid'))":                "^unchecked: .*rows counted twice.*cannot follow PIVOT",
		"FROM (SELECT id AS order_id, status, total FROM orders) JOIN items USING (order_id) PIVOT (sum(total) FOR status IN ('paid'))":        "unchecked: .*rows counted twice.*cannot follow PIVOT",
		"FROM (SELECT status, total FROM orders) PIVOT (sum(total) FOR status IN ('paid'))":                                                    "^$",
		"WITH j AS (SELECT o.* REPLACE (total * 2 AS total) FROM orders o JOIN items i ON i.order_id = o.id) SELECT sum(total) FROM j":         `^unchecked: .*cannot follow \* REPLACE`,
		"WITH j AS (SELECT o.* REPLACE (total * 2 AS total) FROM orders o JOIN items i ON i.order_id = o.id) SELECT sum(total) OVER () FROM j": `^unchecked: .*cannot follow \* REPLACE`,
	} {
		expect(t, said(warningsOf(t, run, sql)), want)
	}

	t.Run("postgres", func(t *testing.T) { // whose probe would never end
		source, _ := database(t, "postgres", "CREATE VIEW endless AS WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT (n * 0)::text AS word FROM r")
		expect(t, said(warningsOf(t, onFiles(t, source), "SELECT word FROM endless WHERE word = '0' LIMIT 1")), "^unchecked: .*the values in filters")
	})
}

func TestRowSecurityIsSaidEverywhere(t *testing.T) {
	t.Parallel()
	account := "reader_" + strings.ToLower(rand.Text()[:8])
	address, db := testenv.Database(t, "postgres", fmt.Sprintf(`CREATE TABLE notes AS SELECT generate_series(1, 5000) AS n, 'x' AS secret; ANALYZE;
		ALTER TABLE notes ENABLE ROW LEVEL SECURITY; CREATE ROLE %s LOGIN PASSWORD 'word'; GRANT SELECT ON notes TO %[1]s`, account))
	t.Cleanup(func() { _, _ = db.Exec("DROP OWNED BY " + account + "; DROP ROLE " + account) })
	expect(t, said(warningsOf(t, onFiles(t, rowseal.Source{URL: address}), "SELECT count(*) FROM notes")), "^$")

	limited := must(url.Parse(address))(t)
	limited.User = url.UserPassword(account, "word")
	service := open(t, rowseal.Config{
		Sources:    map[string]rowseal.Source{"db": {URL: limited.String()}},
		Roles:      map[string]rowseal.Role{"r": {Tables: []string{"notes"}, Hide: []string{"notes.secret"}}},
		Principals: map[string]rowseal.Principal{"p": {Role: "r"}},
	})
	for _, who := range []string{"", "p"} {
		expect(t, said(warningsOf(t, as(service, who), "SELECT count(*) FROM notes")), "^row_security: .*notes")
		if list := listed(t, as(service, who), ""); !strings.Contains(list, "row_security") || strings.Contains(list, "5000") {
			t.Error(list)
		}
	}
	expect(t, asJSON(service.Doctor(t.Context(), false)), `"status":"warning","detail":"the database's row security is active on notes`)
}

func TestADoubtFollowsItsResultIntoAReport(t *testing.T) {
	t.Parallel()
	run, ctx := as(open(t, trapsOn(t, "duckdb")), ""), t.Context()
	doubted := stored(t, run, "SELECT sum(o.total) AS revenue FROM orders o JOIN items i ON i.order_id = o.id")
	half := must(over(t, run, "SELECT revenue / 2 AS half FROM r", "r", doubted))(t)
	expect(t, asJSON(half), `"warnings":\[\{"code":"double_counted".*"from":"`+doubted+`".*"rows":`)

	sales, rates := stored(t, run, "SELECT currency, sum(amount) AS paid FROM payments GROUP BY 1"), stored(t, run, "FROM rates")
	joined := must(over(t, run, "SELECT currency, paid * rate FROM s JOIN r USING (currency)", "s", sales, "r", rates))(t)
	expect(t, said(joined.Warnings), "^!rows_dropped: the join to r loses 1 of 3 rows")

	lines := stored(t, run, "SELECT o.id, total, quantity FROM orders o JOIN items ON order_id = o.id")
	expect(t, said(must(over(t, run, "SELECT sum(total) FROM l", "l", lines))(t).Warnings), "^!double_counted: .*turned 7 rows into 10")
	expect(t, said(must(over(t, run, "SELECT sum(quantity) FROM l", "l", lines))(t).Warnings), "^$")

	request := rowseal.ReportRequest{Markdown: "It is {{" + half.Ref + "#half}}.\n\nThat is all.", HoldDoubted: true}
	if code := codeOf(run.PublishReport(ctx, request)); code != fault.Doubted {
		t.Error(code)
	}
	request.Explanations = []rowseal.Explanation{{Ref: half.Ref, Code: "null_trap", Reason: "No."}}
	if code := codeOf(run.PublishReport(ctx, request)); code != fault.InvalidArgument {
		t.Error(code)
	}
	request.Explanations = []rowseal.Explanation{{Ref: doubted, Code: "double_counted", Reason: "Each <item> is billed the whole."}}
	first := must(run.PublishReport(ctx, request))(t)
	for _, report := range []*rowseal.Report{first, must(run.RefreshReport(ctx, first.Ref))(t).Report} {
		expect(t, answerIn(report), `(?s)^It is 302.5.\n\n> In doubt \(302.5\): sum\(o.total\) counts.*The author says: Each.*That is all.$`)
		expect(t, asJSON(report.Warnings), `"doubt":true.*"explanation":"Each`)
		page := must(run.RenderReport(ctx, report.Ref, rowseal.Rendering{}))(t)
		expect(t, string(page), `(?s)cited doubtful.*302.5</a>.</p><p class="notice doubt">.*Each &lt;item&gt;.*That is all`)
	}
}

func TestDoubtsInScripts(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	run := as(open(t, trapsOn(t, "duckdb")), "")
	const load = "orders, items, products = (execute_sql_query('FROM ' + t) for t in ['orders', 'items', 'products'])\n"
	const lines, priced = "m = orders.merge(items, left_on='id', right_on='order_id')\n", "m = items.merge(products, left_on='product_id', right_on='id')\n"
	const joined = "j = execute_sql_query('SELECT o.id, total, quantity FROM orders o JOIN items ON order_id = o.id')\n"
	for code, want := range map[string]string{
		lines + "result = m.total.sum()":                                                                                                            "^!double_counted: the join or merge on line 2 made 7 rows into 10",
		lines + "result = m[m.total > 0].groupby('status').agg(t=('total', 'sum'))":                                                                 "^!double_counted: ",
		lines + "result = m.pivot_table('total', 'status', aggfunc='sum')":                                                                          "^!double_counted: ",
		lines + "result = m.merge(products, how='left', left_on='product_id', right_on='id').total.sum()":                                           "^!double_counted: the join or merge on line 2",
		lines + "m['net'] = m.total * 0.8\nresult = m.groupby('status').net.sum()":                                                                  "^!double_counted: ",
		"result = orders.set_index('id')[['total']].join(items.set_index('order_id')).total.sum()":                                                  "^!double_counted: ",
		"food = execute_sql_query('FROM products WHERE price < 3')\nresult = items.merge(food, left_on='product_id', right_on='id').quantity.sum()": "^$",
		lines + "m['worth'] = m.total * 0.5 * m.quantity\nresult = m.worth.sum()":                                                                   "^$",
		"result = f'Total {orders.total.sum()}, up 7% on last year'":                                                                                "^!not_from_data: ",
		"result = {'vat_rate': 0.19, 'vat': orders.total.sum() * 0.19}":                                                                             "^$",
		"result = orders.groupby(pd.cut(orders.total, [0, 27.5, 72.5, 150]), observed=False).size().rename(str)":                                    "^$",
		lines + "result = m.quantity.sum() + orders.total.sum()":                                                                                    "^$",
		lines + "result = m.drop_duplicates('order_id').total.sum()":                                                                                "^$",
		lines + "result = m.groupby('product_id').total.sum()":                                                                                      "^$",
		priced + "result = m.groupby('kind').quantity.sum()":                                                                                        "^!rows_dropped: the merge on line 2 lost 2 of 10 rows",
		priced + "m['value'] = m.quantity * m.price\nresult = m.value.sum()":                                                                        "^!rows_dropped: ",
		"result = items.merge(products, how='left', left_on='product_id', right_on='id').quantity.sum()":                                            "^$",
		"result = items.merge(products[products.price > 3], left_on='product_id', right_on='id').quantity.sum()":                                    "^$",
		"result = execute_sql_query(\"FROM orders WHERE status = 'payed'\").total.sum()":                                                            "^!no_such_value: ",

		joined + "result = j.total.sum()":                                          "^!double_counted: the join or merge on line 2 made 7 rows into 10",
		joined + "result = j.quantity.sum() + j.drop_duplicates('id').total.sum()": "^$",

		"result = 532.06 / 2328.6":                                                                                                                 "^!not_from_data: line 2 gives a number without the data: 1 of the result's 1 ",
		"result = 'Revenue grew 45%'":                                                                                                              "^!not_from_data: ",
		"a, b = 45, 100\nresult = 0 * len(orders) + 21":                                                                                            "^!not_from_data: ",
		"result = {'total': orders.total.sum(), 'growth': 0.453}":                                                                                  "^!not_from_data: .*1 of the result's 2 ",
		"result = pd.DataFrame({'year': [2023, 2024], 'sales': [4173, 5281]})":                                                                     "^!not_from_data: .*2 of",
		"keep('share', 0.731)\nresult = len(orders)":                                                                                               "^!not_from_data: ",
		"result = {'total': orders.total.sum() * 1.175, 'alpha': 0.05, 'top': 3}":                                                                  "^$",
		"result = f'Top 3 of 2023 brought {orders.total.sum() / 1234.5:.1%}, at 95% confidence'":                                                   "^$",
		"result = orders[orders.total < 1234].status.nunique()":                                                                                    "^$",
		"typed = pd.DataFrame({'sales': [4173, 5281]})\nresult = {'orders': len(orders), 'sales': typed.sales.sum()}":                              "^!not_from_data: line 3",
		"orders['margin'] = 17.35\nresult = orders[['total', 'margin']]":                                                                           "^!not_from_data: line 2",
		"rows = []\nrows.append({'n': len(orders), 'churn': 0.137})\nresult = pd.DataFrame(rows)":                                                  "^!not_from_data: line 3",
		"result = f'{len(orders)} orders, and a share of {532.06 / 2328.6}'":                                                                       "^!not_from_data: ",
		"result = 'We had ' + str(len(orders)) + ' orders, up 7% on ' + 'last year'":                                                               "^!not_from_data: ",
		"d = orders.rename(columns={'total': 'amount_paid'})\nresult = d['amount_paid'].max() * 1.19":                                              "^$",
		"result = len(execute_sql_query('FROM range(2000) LIMIT 1500'))":                                                                           "^$",
		"result = pd.DataFrame([{'level': q, 'total': orders.total.quantile(q)} for q in [0.33, 0.66]])":                                           "^$",
		"totals = [0.125]\nsame = totals\ntotals.extend(orders.total)\nresult = sum(totals)":                                                       "^$",
		"n = 0\nfor total in orders.total:\n    if total > 37.5:\n        n += 1.25\nresult = n":                                                   "^$",
		"result = orders.total.clip(upper=62.5).max()":                                                                                             "^$",
		"try:\n    total = orders['revenue'].sum()\nexcept KeyError:\n    total = 4821\nresult = {'total': round(total, 2)}":                       "^!not_from_data: line 5",
		"total = 4821\nprint(len(orders), total)\nresult = {'total': total, 'n': len(orders)}":                                                     "^!not_from_data: ",
		"def main():\n    n = len(orders)\n    total = 4821\n    return {'n': n, 'total': float(total)}\nresult = main()":                          "^!not_from_data: ",
		"def main():\n    rate = 0.19\n    return {'rate': rate, 'vat': orders.total.sum() * rate}\nresult = main()":                               "^$",
		"result = {'total': orders.get('revenue', 4821)}":                                                                                          "^!not_from_data: ",
		"import matplotlib.pyplot as plt\nsales = [1234.5, 2345.6]\nplt.bar(orders.status[:2], sales)\nresult = {'a': sales[0], 'n': len(orders)}": "^!not_from_data: ",
		"total = 48213.77\nresult = {'total': total, 'mean': total / len(orders)}":                                                                 "^!not_from_data: ",
		"rows = []\nfor q in [0.33, 0.66]:\n    rows.append({'level': q, 'total': orders.total.quantile(q)})\nresult = pd.DataFrame(rows)":         "^$",
		"result = len(orders.head(3))":                                                                                                             "^$",
	} {
		step, err := run.RunPython(t.Context(), rowseal.PythonRequest{Code: load + code})
		if err != nil {
			t.Errorf("%s: %v", code, err)
		} else if got := said(step.Warnings); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s\ngot %q, want %s", code, got, want)
		}
	}
}

func TestADatasetIsLookedIntoOnlyWithinTheGrant(t *testing.T) {
	t.Parallel()
	config := trapsOn(t, "sqlite")
	config.Datasets["logins"] = rowseal.Dataset{SQL: "SELECT 'SECRET' AS api_key"}
	config.Roles = map[string]rowseal.Role{"all": {Tables: []string{"*"}}, "lines": {Tables: []string{"order_lines"}}}
	config.Principals = map[string]rowseal.Principal{"wide": {Role: "all"}, "narrow": {Role: "lines"}}
	service := open(t, config)
	const sql = "SELECT sum(total) FROM order_lines"
	if got := warningsOf(t, as(service, "wide"), sql); len(got) != 1 || got[0].Code != fault.DoubleCounted || got[0].Probe != "" {
		t.Errorf("%+v", got)
	}
	expect(t, said(warningsOf(t, as(service, "narrow"), sql)), "^$")
	expect(t, said(warningsOf(t, as(service, "wide"), "SELECT count(*) FROM logins WHERE api_key = 'secret'")), "^!no_such_value: .* => Check the spelling")
}
