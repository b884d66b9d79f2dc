package tests

import (
	"strings"
	"testing"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/testenv"
)

const (
	fannedOut = "SELECT sum(o.total) AS revenue, max(o.total) AS largest FROM orders o JOIN items i ON i.order_id = o.id"
	soundJoin = "SELECT sum(i.quantity) AS units FROM orders o JOIN items i ON i.order_id = o.id"
)

// hurried leaves a query no time for its probes.
func hurried(source rowseal.Source) rowseal.Config {
	return rowseal.Config{Sources: map[string]rowseal.Source{"db": source}, SQL: rowseal.SQLConfig{DoubtBudget: time.Nanosecond}}
}

func citing(t *testing.T, run *rowseal.Run, ref, path string) *rowseal.Report {
	t.Helper()
	return must(run.PublishReport(t.Context(), rowseal.ReportRequest{Markdown: "It is {{" + ref + "#" + path + "}}."}))(t)
}

func TestPublishingSettlesWhatIsOpen(t *testing.T) {
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			source, _ := database(t, engine, mart(60))
			service := open(t, hurried(source))
			run, ctx := as(service, ""), t.Context()
			trap, sound := must(run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: fannedOut}))(t), stored(t, run, soundJoin)
			expect(t, asJSON(trap.Warnings), `"code":"unchecked".*"columns":\["revenue"\],"about":"double_counted"`)
			derived := must(over(t, run, "SELECT revenue / 2 AS half, largest FROM r", "r", trap.Ref))(t).Ref

			expect(t, answerIn(citing(t, run, derived, "half")), `^It is 1161.\n\n> In doubt \(1161\): sum\(o.total\) counts each orders row 3.0 times[^>]*$`)
			expect(t, answerIn(citing(t, run, derived, "largest")), `^It is 16.$`)
			report := citing(t, run, sound, "units")
			expect(t, answerIn(report)+said(report.Warnings), `^It is 420.$`)
			expect(t, string(must(run.RenderReport(ctx, report.Ref, rowseal.Rendering{}))(t)), "Checks finished")
			expect(t, said(must(run.RefreshReport(ctx, report.Ref))(t).Warnings), "^$")

			settlings := strings.Count(asJSON(must(run.ReadLog(ctx, rowseal.LogRequest{}))(t)), "settle_doubts")
			expect(t, citing(t, run, trap.Ref, "revenue").Text, "In doubt")
			if after := strings.Count(asJSON(must(run.ReadLog(ctx, rowseal.LogRequest{}))(t)), "settle_doubts"); settlings == 0 || after != settlings {
				t.Errorf("it was settled %d times, and then %d", settlings, after)
			}
			read := must(run.ReadArtifact(ctx, rowseal.ReadRequest{Ref: trap.Ref}))(t)
			expect(t, said(read.Warnings), "^!double_counted: [^\n]*\n$")
			if time.Since(read.Settled) > time.Hour {
				t.Error("it was settled at", read.Settled)
			}
			expect(t, said(must(over(t, run, "SELECT revenue + 1 FROM r", "r", trap.Ref))(t).Warnings), "^!double_counted: ")
			must(run.VerifyStore(ctx, ""))(t)
		})
	}
}

func TestNothingIsClearedOnOtherDataOrWithoutTheSource(t *testing.T) {
	t.Parallel()
	url, db := testenv.Database(t, "postgres", mart(60))
	run := as(open(t, hurried(rowseal.Source{URL: url})), "")
	trap := stored(t, run, fannedOut)

	must(db.Exec("CREATE TABLE kept AS TABLE items; DELETE FROM items WHERE quantity > 1"))(t) // so that no row is repeated now
	report := citing(t, run, trap, "revenue")
	expect(t, report.Text, `^It is 2322.\n\n> Not checked \(2322\): .*rows counted twice, since the source no longer gives this result`)
	expect(t, asJSON(report.Warnings), `"code":"unchecked".*"hint":"Run the query again.*"about":"double_counted"`)
	expect(t, string(must(run.RenderReport(t.Context(), report.Ref, rowseal.Rendering{}))(t)), `cited doubtful.*<b>Not checked:</b>`)

	must(db.Exec("DELETE FROM items; INSERT INTO items TABLE kept"))(t)
	expect(t, citing(t, run, trap, "revenue").Text, `^It is 2322.\n\n> In doubt[^>]*$`)

	sound := stored(t, run, soundJoin)
	must(db.Exec("DROP TABLE items CASCADE"))(t)
	expect(t, citing(t, run, sound, "units").Text, `^It is 420.\n\n> Not checked`)
}

func TestSettlingKeepsToTheTimeOfAQuery(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "postgres", "CREATE VIEW endless AS WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT (n * 0)::text AS word FROM r")
	config := hurried(source)
	config.SQL.Timeout = 3 * time.Second
	run := as(open(t, config), "")
	ref := stored(t, run, "SELECT word FROM endless WHERE word = '0' LIMIT 1")
	expect(t, said(citing(t, run, ref, "word").Warnings), "unchecked: .*did not finish within the time limit")
}

func TestAScriptsQueriesAreSettledAndTheLogTellsAnAuditorNoValue(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	source, _ := database(t, "sqlite", mart(60))
	config := hurried(source)
	config.Roles = map[string]rowseal.Role{"items": {Tables: []string{"items"}}}
	config.Principals = map[string]rowseal.Principal{"auditor": {Role: "items", Auditor: true}}
	service := open(t, config)
	run := as(service, "")
	step := must(run.RunPython(t.Context(), rowseal.PythonRequest{Code: `result = len(execute_sql_query("SELECT id FROM orders WHERE region IN ('east', 'wast')"))`}))(t)
	expect(t, said(step.Warnings), "^unchecked: ")
	expect(t, said(citing(t, run, step.Ref, "value").Warnings), "^!no_such_value: .*Did you mean 'west'")
	for who, want := range map[string]bool{"": true, "auditor": false} {
		if log := asJSON(must(as(service, who).ReadLog(t.Context(), rowseal.LogRequest{}))(t)); strings.Contains(log, "west") != want || !strings.Contains(log, "settle_doubts") {
			t.Errorf("%q reads %s", who, log)
		}
	}
}
