package tests

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
)

func exported(t *testing.T, run *rowseal.Run, ref string) map[string]string {
	t.Helper()
	all := map[string]string{"xlsx": fmt.Sprint(sheetsOf(t, run, ref))}
	for _, format := range []string{"html", "md", "json"} {
		var out bytes.Buffer
		must(run.ExportArtifact(t.Context(), ref, format, &out))(t)
		all[format] = out.String()
	}
	return all
}

func TestTheGuideTheTermsAndTheCalendarComeUnasked(t *testing.T) {
	t.Parallel()
	folder := folderOf(t, map[string]string{
		"sales.csv": "amount\n1\n", "guide/a.md": "# Ours\nAmounts are in cents. <!-- ask Finance -->\n", "guide/more/b.MD": "## Dates\r\nWeeks start on Sunday.\r\n", "board.md": "The merger is in May.",
	})
	service := configured(t, folder, `{"sources": {"f": {"path": "."}}, "guide": "guide", "timezone": "Pacific/Kiritimati", "fiscal_year_start": 2, "terms": {"whale": "A large account"},
		"roles": {"board": {"tables": ["*"], "guide": "board.md"}, "staff": {"files": ["**"]}}}`)
	list := must(as(service, "staff").ListTables(t.Context(), rowseal.TablesRequest{Search: "merger in May"}))(t)
	today := time.Now().In(must(time.LoadLocation("Pacific/Kiritimati"))(t)).Format(time.DateOnly)
	if list.Guide != "# Ours\nAmounts are in cents.\n\n## Dates\nWeeks start on Sunday." || list.Terms["whale"] == "" || list.Calendar.Today < today || strings.Contains(asJSON(list), "board.md") {
		t.Error(asJSON(list))
	}
	expect(t, asJSON(list.Calendar), `"timezone":"Pacific/Kiritimati".*"this_year":\{"from":"20..-02-01","to":"20..-01-31"`)
	if got := reach(t, as(service, "staff"), "board.md"); got != "" {
		t.Error("another role's guide is read as a file:", got)
	}
	write(t, folder+"/board.md", "The merger is off.")
	expect(t, must(as(service, "board").ListTables(t.Context(), rowseal.TablesRequest{}))(t).Guide, "(?s)^# Ours.*Sunday.\n\nThe merger is off.$")
	if err := os.Remove(folder + "/board.md"); err != nil {
		t.Fatal(err)
	}
	expect(t, said(must(as(service, "board").ListTables(t.Context(), rowseal.TablesRequest{}))(t).Warnings), "^invalid_config: the company's guide[^/]*$")
	for _, config := range []rowseal.Config{{Guide: folder + "/board.md"}, {FiscalYearStart: 13}} {
		if code := codeOf(rowseal.Open(config)); code != fault.InvalidConfig {
			t.Error(config, code)
		}
	}
}

func TestWhatWasCountedIsSaidInWords(t *testing.T) {
	t.Parallel()
	run := as(open(t, company(t, "duckdb")), "")
	const met = "\n- Convention met: Test accounts are not revenue (no_test_accounts)."
	for sql, want := range map[string]string{
		"SELECT sum(gross) FROM payments WHERE NOT is_test AND paid >= '2025-07-01' AND paid < DATE '2025-10-01'":                                               "payments: paid from 2025-07-01 to 2025-09-30; is_test is false." + met,
		"SELECT sum(gross) FROM payments WHERE year(paid) = 2025 AND 8 > account_id AND method IN ('card', 'wire')":                                             `payments: paid from 2025-01-01 to 2025-12-31; account_id is below 8; method is one of "card", "wire".` + met,
		"SELECT sum(gross) FROM payments WHERE strftime(paid, '%Y-%m') = '2025-10' AND (refund = 0 OR method LIKE 'ca%')":                                       `payments: paid from 2025-10-01 to 2025-10-31; (refund is 0 or method starts with "ca").` + met,
		"WITH p AS (SELECT gross, refund AS is_real, is_test AS t FROM payments) SELECT sum(gross) FROM p WHERE is_real > 0 AND NOT t":                          "payments: refund is above 0; is_test is false." + met,
		"SELECT sum(gross) FROM payments WHERE gross % 7 = 1 AND NOT is_test":                                                                                   "payments: a condition holds that cannot be put into words; is_test is false." + met,
		"SELECT sum(gross) FILTER (WHERE NOT is_test) AS s FROM payments":                                                                                       `payments: for "s", only where is_test is false.` + met,
		"SELECT sum(amount) FROM invoices WHERE account_id NOT IN (SELECT id FROM accounts WHERE is_test)":                                                      "invoices: account_id is none of the values of accounts.id where is_test is true.\n- Convention met: Test accounts are not billed (real_invoices).",
		"SELECT count(CASE WHEN id = 1 THEN 1 END) / count(*) AS share FROM history":                                                                            `history: for a part of "share", only where id is 1.`,
		"SELECT sum(gross) FROM real_payments":                                                                                                                  "real_payments: no filter in the query." + met + "\n- Convention met: Test accounts are no customers (real_accounts).",
		"WITH p AS (SELECT * FROM payments WHERE account_id NOT IN (SELECT id FROM accounts WHERE is_test)) SELECT sum((paid < '2025-08-01')::INT) AS n FROM p": `payments: account_id is none of the values of accounts.id where is_test is true; for "n", only where paid is before 2025-08-01.` + met,
		"SELECT max(s) FROM (SELECT sum(hours) AS s FROM tickets WHERE deleted_at IS NULL GROUP BY topic ORDER BY 1 LIMIT 2) WHERE s > 1":                       "tickets: deleted_at is empty; at most 2 rows of the result. Of that result: a condition holds that cannot be put into words.\n- Convention met: Deleted tickets are spam (not_deleted).",
		"WITH x AS (SELECT CASE WHEN id = 1 THEN id END AS one FROM history) SELECT sum(one) AS n FROM x":                                                       `history: for "n", only where id is 1.`,
		"WITH x AS (SELECT max(id) AS last FROM history) SELECT count(*) FROM history JOIN x ON id = x.last":                                                    "history: no filter in the query. history: a condition holds that cannot be put into words.",
		"SELECT count(nullif(id, 1)) AS n FROM history":                                                                                                         `history: "n" depends on a condition that cannot be put into words.`,
		"SELECT count(*) FROM history a JOIN history b ON a.id = b.id WHERE a.id > 1":                                                                           "history: a condition holds that cannot be put into words.",
		"SELECT (SELECT count(*) FROM history WHERE id = 1) + (SELECT count(*) FROM history WHERE id <> 1)":                                                     "history: id is 1. history: id is not 1.",
		"SELECT count(*) FROM (SELECT id FROM history EXCEPT SELECT 1)":                                                                                         "history. a part of the query cannot be put into words, and may choose rows too.",
	} {
		_, got, _ := strings.Cut(citing(t, run, stored(t, run, sql), "value").Text, "**What was counted**\n\n- ")
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", sql, got, want)
		}
	}
}

func TestWhatWasCountedHasTheZoneAndNeverARolesFilter(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "postgres", "CREATE TABLE sales (region TEXT, at TIMESTAMPTZ, amount INTEGER); INSERT INTO sales VALUES ('North', '2025-07-02Z', 17), ('South', '2025-07-02Z', 5)")
	run := as(open(t, withRoles(rowseal.Config{Sources: map[string]rowseal.Source{"db": source}, Timezone: "Europe/Berlin"},
		map[string]rowseal.Role{"r": {Tables: []string{"sales"}, Rows: map[string]string{"sales": "region = :region"}}})), "r")
	ref := stored(t, run, "SELECT sum(amount) FROM sales WHERE at BETWEEN '2025-07-01' AND '2025-09-30' AND amount % 2 = 1")
	expect(t, citing(t, run, ref, "value").Text, `sales: at from 2025-07-01 on \(Europe/Berlin time\); at is no later than 2025-09-30 00:00;`)
	report := publish(t, run, "销售额为 {{"+ref+"#value}} 元。")
	expect(t, report.Text, `统计口径\*\*\n\n- sales：at 自 2025-07-01 起（Europe/Berlin 时间）；.*有一个条件无法用文字说明。$`)
	for format, text := range exported(t, run, report.Ref) {
		if strings.Contains(text, "North") || strings.Contains(text, "region") || !strings.Contains(text, "Europe/Berlin") {
			t.Error(format, text)
		}
	}
	page := string(must(run.RenderReport(t.Context(), report.Ref, rowseal.Rendering{Language: "en"}))(t))
	expect(t, page, `(?s)<aside.*What was counted.*<dt>Period<dd>at from 2025-07-01.*<pre>amount % 2 = 1</pre>.*How it was made`)
}

func TestAReportShowsItsMetricsAndWhatItsReaderMaySeeBeneath(t *testing.T) {
	t.Parallel()
	config := company(t, "duckdb")
	config.Conventions["real_cards"] = rowseal.Convention{Table: "card_payments", Require: "is_test = false", Reason: "As for payments"}
	service := open(t, withRoles(config, map[string]rowseal.Role{"all": {Tables: []string{"*"}}, "cards": {Tables: []string{"card_payments"}}}))
	run := as(service, "all")
	ref := stored(t, run, "WITH m AS (SELECT metric('card_takings') AS t, count(*) AS n FROM card_payments WHERE NOT is_test) SELECT round(t, 2) AS takings, n, t * 2 AS twice FROM m")
	passed := must(over(t, run, "SELECT takings AS card_takings FROM r", "r", ref))(t)
	report := publish(t, run, fmt.Sprintf("Cards took {{%[1]s#takings}} in {{%[1]s#n}}, or {{%[1]s#twice}} doubled.\n\n{{%s}}", ref, passed.Ref))
	expect(t, said(passed.Warnings)+report.Text, `(?s)^Cards.*\n- Agreed metric card_takings, version 1: 5.05; the column "card_takings".\n`)
	expect(t, said(must(over(t, run, "SELECT twice AS card_takings FROM r", "r", ref))(t).Warnings), `^!not_the_metric: .*metric\('card_takings'\)`)
	if marks := strings.Count(string(must(os.ReadFile(report.Page))(t)), `class="agreed"`); marks != 2 {
		t.Error("values marked as agreed:", marks)
	}
	for role, maySee := range map[string]bool{"": true, "all": true, "cards": false} {
		for format, text := range exported(t, as(service, role), report.Ref) {
			if !strings.Contains(text, "sum(gross) / 100.0") || strings.Contains(text, "FROM payments WHERE method") != maySee {
				t.Errorf("%q, %s: %s", role, format, text)
			}
		}
	}
	expect(t, said(warningsOf(t, as(service, "cards"), "SELECT sum(gross) AS net_revenue FROM card_payments WHERE NOT is_test")), "^$") // it may not know of that metric
}

func TestAChangeOfAViewBeneathAMetricIsSaid(t *testing.T) {
	for _, engine := range []string{"postgres", "sqlite"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			source, _ := database(t, engine, "CREATE TABLE t (n INTEGER); INSERT INTO t VALUES (20), (300); CREATE VIEW low AS SELECT n FROM t; CREATE VIEW high AS SELECT n FROM low")
			config := rowseal.Config{Sources: map[string]rowseal.Source{"db": source}, Store: t.TempDir(), Metrics: map[string]rowseal.Metric{"m": {Version: "1", Table: "high", Expression: "sum(n)"}}}
			service := open(t, config)
			const sql = "SELECT metric('m') FROM high"
			first := stored(t, as(service, ""), sql)
			expect(t, said(recordOf(t, as(service, ""), first).Warnings), "^$")
			if engine == "postgres" {
				execute(t, engine, source, "CREATE OR REPLACE VIEW low AS SELECT n FROM t WHERE n > 50")
			} else {
				execute(t, engine, source, "DROP VIEW low; CREATE VIEW low AS SELECT n FROM t WHERE n > 50")
				service = open(t, config)
			}
			run := as(service, "")
			expect(t, citing(t, run, stored(t, run, sql), "value").Text, "It is 300.\n\n> Note: a view beneath the metric m has changed since its version 1")
			expect(t, asJSON(must(run.Replay(t.Context(), first))(t)), "beneath the metric m is not defined as it was")
			expect(t, asJSON(service.Doctor(t.Context(), false)), "the view low has changed beneath the metric m")
			config.Metrics = map[string]rowseal.Metric{"m": {Version: "2", Table: "high", Expression: "sum(n)"}}
			expect(t, said(warningsOf(t, as(open(t, config), ""), sql)), "^$")
		})
	}
}

func TestReadingsAreCheckedShownAndRefreshed(t *testing.T) {
	t.Parallel()
	folder := folderOf(t, map[string]string{"sales.csv": "ordered,shipped\n120,80\n"})
	run, ctx := onFiles(t, rowseal.Source{Path: folder}), t.Context()
	ordered, shipped := stored(t, run, "SELECT sum(ordered) FROM sales"), stored(t, run, "SELECT sum(shipped) FROM sales")
	with := func(answer, otherwise string) rowseal.ReportRequest {
		return rowseal.ReportRequest{Markdown: answer, Readings: []rowseal.Reading{{Taken: "As ordered.", Otherwise: otherwise}}}
	}
	answer := "We sold {{" + ordered + "#value}}."
	report := must(run.PublishReport(ctx, with(answer+"\n\n```", "As <b>shipped</b>, it is {{"+shipped+"#value}}.")))(t)
	expect(t, report.Text, `(?s)^We sold 120.*How the question was read\*\*\n\nTaken: As ordered.\n\nOtherwise: As .*, it is 80.\n\n\*\*What was counted`)
	page := string(must(run.RenderReport(ctx, report.Ref, rowseal.Rendering{FollowUp: "/c/1", Prefix: "q0"}))(t))
	expect(t, page, `(?s)</pre>.*<section class="readings">.*As &lt;b&gt;shipped.*href="#q0c2">80</a>.*action="/c/1".*value="Answer with the other reading: As &lt;b&gt;shipped&lt;/b&gt;, it is …."`)
	for format, text := range exported(t, run, report.Ref) {
		if !strings.Contains(text, "As ordered.") || strings.Contains(text, "<form") {
			t.Error(format, text)
		}
	}
	write(t, folder+"/sales.csv", "ordered,shipped\n1200,95\n")
	expect(t, must(run.RefreshReport(ctx, report.Ref))(t).Text, `(?s)^We sold 1200.*Taken: As ordered.\n\nOtherwise: As .*, it is 95.`)
	for otherwise, want := range map[string]fault.Code{
		"As shipped, it is 81.": fault.UnsupportedNumber, " ": fault.InvalidArgument, strings.Repeat("a", 2001): fault.InvalidArgument, "It is {{artifact://no/q1#value}}": fault.NotFound,
	} {
		if got := codeOf(run.PublishReport(ctx, with(answer, otherwise))); got != want {
			t.Errorf("%.30q: %s", otherwise, got)
		}
	}
}

// answerIn is a report's text up to what was counted.
func answerIn(report *rowseal.Report) string {
	answer, _, _ := strings.Cut(report.Text, "\n\n**What was counted**")
	return answer
}
