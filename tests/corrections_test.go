package tests

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/testenv"
	"github.com/xuri/excelize/v2"
)

func publish(t *testing.T, run *rowseal.Run, markdown string) *rowseal.Report {
	t.Helper()
	return must(run.PublishReport(t.Context(), rowseal.ReportRequest{Markdown: markdown}))(t)
}

func TestARetractionMarksTheSameWorkForThoseWhoMayKnow(t *testing.T) {
	t.Parallel()
	folder, ctx := t.TempDir(), t.Context()
	write(t, folder+"/sales.csv", "n\n7\n")
	write(t, folder+"/pay.csv", "n\n1\n")
	service := open(t, rowseal.Config{
		Sources:    map[string]rowseal.Source{"f": {Path: folder}},
		Roles:      map[string]rowseal.Role{"all": {Tables: []string{"*"}}, "sales": {Tables: []string{"sales"}}},
		Principals: map[string]rowseal.Principal{"ann": {Role: "all"}, "bob": {Role: "all"}, "cy": {Role: "sales"}},
	})
	ann, bob, cy := as(service, "ann"), as(service, "bob"), as(service, "cy")
	const sum = "SELECT sum(n) AS n FROM sales"
	cite := func(run *rowseal.Run, sql string) string { return "Sold: {{" + stored(t, run, sql) + "#n}}. " }
	first := publish(t, ann, cite(ann, sum)+cite(ann, "FROM pay"))
	second := must(ann.RefreshReport(ctx, first.Ref))(t)
	colleagues, outsiders, other := publish(t, bob, cite(bob, sum)), publish(t, cy, cite(cy, sum)), publish(t, bob, cite(bob, "SELECT max(n) AS n FROM sales"))
	expect(t, asJSON(must(ann.Retract(ctx, first.Ref, "SECRET tests were counted"))(t)), colleagues.Ref)
	expect(t, asJSON(must(over(t, bob, "FROM a", "a", colleagues.Cites[0]))(t).Warnings), "retracted.*SECRET")
	again := publish(t, bob, cite(bob, sum))
	write(t, folder+"/sales.csv", "n\n8\n")
	third, mended := must(ann.RefreshReport(ctx, second.Ref))(t), publish(t, bob, cite(bob, sum))
	expect(t, asJSON(again)+asJSON(third), `"caution":"SECRET.*"caution":"SECRET`)

	listed := map[string]string{}
	for _, a := range must(bob.ListArtifacts(ctx, rowseal.ListRequest{Reports: true}))(t).Artifacts {
		listed[a.Ref] = a.Caution
	}
	for report, isMarked := range map[*rowseal.Report]bool{second.Report: true, third.Report: true, colleagues: true, again: true, other: false, mended: false} {
		var page bytes.Buffer
		must(bob.ExportArtifact(ctx, report.Ref, "html", &page))(t)
		for _, shown := range []string{listed[report.Ref], page.String(), string(must(os.ReadFile(report.Page))(t)), asJSON(must(bob.ReadReport(ctx, report.Ref))(t))} {
			if leaks(shown) != isMarked {
				t.Errorf("%s should be marked: %v; %.200s", report.Text, isMarked, shown)
			}
		}
	}
	told := asJSON(must(cy.ReadReport(ctx, outsiders.Ref))(t)) + asJSON(must(cy.ListArtifacts(ctx, rowseal.ListRequest{}))(t)) + asJSON(must(cy.RefreshReport(ctx, outsiders.Ref))(t))
	if strings.Contains(told, "retracted") || leaks(told) {
		t.Error("a principal is told of a report that it may not read:", told)
	}
	must(as(service, "").VerifyStore(ctx, ""))(t)
}

func TestARefreshComparesEveryRowWithTheVersionThatItNames(t *testing.T) {
	t.Parallel()
	rows := "shop,n\n" + series(300, "s%[1]d,%[1]d\n", "")
	file := write(t, t.TempDir()+"/t.csv", rows)
	run := onFiles(t, rowseal.Source{Path: file})
	first := publish(t, run, "{{"+stored(t, run, "FROM t")+"}}")
	refresh := func(from, to string) string {
		write(t, file, strings.Replace(rows, from, to, 1))
		next := must(run.RefreshReport(t.Context(), first.Ref))(t)
		return asJSON(next.Moved) + string(must(os.ReadFile(next.Page))(t))
	}
	expect(t, refresh("s252,252", "s252,9"), `(?s)with 1 new or changed.*"labels":\["s252"\],"before":"252","after":"9".*What moved since version 1`)
	expect(t, refresh("s7,7\n", "s7,70\n"), `<del title="Before">7</del> <a class="cited changed"[^>]*>70<`)
	expect(t, refresh("s1,1\ns2,2\n", "s2,2\ns1,1\n"), `(?s)^\[\].*Nothing has moved since version 1`)
}

func TestNumbersAreToldFromNamesAndDates(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "duckdb", "CREATE TABLE Top_Ten AS SELECT 1990 + range AS year, 3e6 + range AS people FROM range(35)")
	run := onFiles(t, source)
	cited := " People: {{" + stored(t, run, "SELECT * FROM Top_Ten WHERE people > 1e6 AND year IN (SELECT max(year) FROM Top_Ten UNION SELECT min(year) + 10 FROM Top_Ten)") + "#0.people}}."
	for sentence, isRefused := range map[string]bool{
		"Sales were CHF4500.": true, "Sales were Rs4500.": true, "Sales were SEK 2024.": true, "We won 37 May customers.": true, "We won 25 May customers.": true,
		"On 25 May customers left.": false, "Q3 was B2B.": false, "From 2000 to 2024 there is data.": false, "These have over one million.": false, "These are the top 10.": false,
		"These have over two million visits.": true, "These are the top 20.": true,
	} {
		_, err := run.PublishReport(t.Context(), rowseal.ReportRequest{Markdown: sentence + "\n\n" + cited})
		if (err != nil) != isRefused {
			t.Error(sentence, err)
		}
	}
}

func TestAChartDrawsOnlyValuesThatItsTableHas(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	run := onFiles(t, rowseal.Source{Path: write(t, t.TempDir()+"/t.csv", "month,mean,shop\nMay,201.5,a\nMay,199.5,b\nJune,203.5,a\n")})
	request := rowseal.ChartRequest{Ref: stored(t, run, "FROM t"), X: "month", Y: "mean"}
	for _, request.Mark = range []string{"bar", "area", "line"} {
		expect(t, asJSON(failure(run.MakeChart(t.Context(), request))), "several rows have the same month.*The column shop tells them apart")
	}
	request.Mark, request.Color = "bar", "shop"
	expect(t, string(must(run.MakeChart(t.Context(), request))(t).Spec), `"xOffset".*"stack":null`)
	request.Stacked = true
	if spec := string(must(run.MakeChart(t.Context(), request))(t).Spec); strings.Contains(spec, "xOffset") || strings.Contains(spec, `"stack"`) {
		t.Error("the bars are not stacked:", spec)
	}
}

func TestAChartAndAWorkbookSayThatTheirTableWasCut(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	config := rowseal.Config{Sources: map[string]rowseal.Source{"f": {Path: write(t, t.TempDir()+"/t.csv", "shop,n\na,1\nb,2\nc,3\n")}}}
	config.SQL.MaxRows = 2
	run := as(open(t, config), "")
	for sql, isCut := range map[string]bool{"FROM t": true, "FROM t LIMIT 2": false} {
		ref := stored(t, run, sql)
		chart := must(run.MakeChart(t.Context(), rowseal.ChartRequest{Ref: ref, Mark: "bar", X: "shop", Y: "n"}))(t)
		painter := must(run.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: chart.Ref}))(t).Code
		var book bytes.Buffer
		must(run.ExportArtifact(t.Context(), publish(t, run, "{{"+ref+"}}").Ref, "xlsx", &book))(t)
		sheets := must(excelize.OpenReader(&book))(t).GetSheetList()
		if strings.Contains(painter, "cut at a cap") != isCut || (sheets[0] == "Report") != isCut {
			t.Error(sql, sheets)
		}
	}
}

func TestOnlyAnEnforcedKeyIsTrusted(t *testing.T) {
	t.Parallel()
	const tables = "CREATE TABLE orders (id INTEGER, buyer INTEGER, total INTEGER); INSERT INTO orders VALUES (1, 1, 10), (2, 1, 20); "
	const sum = "SELECT sum(o.total) FROM orders o JOIN buyers b ON b.id = o.buyer"
	source, _ := database(t, "postgres", tables+`CREATE TABLE buyers (id int PRIMARY KEY); CREATE TABLE old_buyers () INHERITS (buyers);
		INSERT INTO buyers VALUES (1); INSERT INTO old_buyers VALUES (1)`)
	expect(t, read(t, onFiles(t, source), sum), "double_counted")

	source, _ = database(t, "sqlite", tables+"CREATE TABLE buyers (id INTEGER); INSERT INTO buyers VALUES (1); ANALYZE; INSERT INTO buyers VALUES (1)")
	const test = `"%s": {"resource_type": "test", "depends_on": {"nodes": [%s]}, "test_metadata": {"name": "%[1]s", "kwargs": {%[3]s}}}`
	source.DBT = write(t, t.TempDir()+"/manifest.json", `{"metadata": {"dbt_schema_version": "x/manifest/v12"}, "nodes": {
		"model.p.buyers": {"resource_type": "model", "database": "shop", "schema": "main", "alias": "buyers"},
		"model.p.copy": {"resource_type": "model", "database": "archive", "schema": "main", "alias": "orders", "description": "SECRET of another database"},`+
		fmt.Sprintf(test, "unique", `"model.p.buyers"`, `"column_name": "id"`)+","+
		fmt.Sprintf(test, "relationships", `"source.p.raw.orders", "model.p.buyers"`, `"column_name": "buyer", "field": "id", "model": "{{ get_where_subquery(source('raw', 'orders')) }}"`)+
		`}, "sources": {"source.p.raw.orders": {"resource_type": "source", "database": "shop", "schema": "main", "identifier": "orders"}}}`)
	run := onFiles(t, source)
	expect(t, read(t, run, sum), "double_counted")
	all := listed(t, run, "")
	expect(t, all, `"name":"buyers".*"row_count":2,"primary_key":\["id"\].*"name":"orders".*\["buyer"\],"table":"buyers"`)
	if leaks(all) {
		t.Error(all)
	}
}

func TestAChartRefusesANameThatTwoColumnsHave(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "sqlite", "CREATE TABLE t (shop TEXT, a INTEGER, b INTEGER); INSERT INTO t VALUES ('x', 1, 2), ('x', 3, 4)")
	run := open(t, rowseal.Config{Sources: map[string]rowseal.Source{"db": source}, Store: t.TempDir()}).NewRun(rowseal.RunOptions{})
	ref := stored(t, run, "SELECT shop, a AS n, b AS n, a * 0.5 AS half FROM t")
	for y, want := range map[string]string{"n": "several columns called", "half": "several rows have the same shop.*Aggregate"} {
		expect(t, asJSON(failure(run.MakeChart(t.Context(), rowseal.ChartRequest{Ref: ref, Mark: "bar", X: "shop", Y: y}))), want)
	}
}

func TestASuggestedChartCanBeDrawn(t *testing.T) {
	t.Parallel()
	run := start(t, "examples/shop")
	for sql, want := range map[string]string{
		"SELECT category, name, list_price FROM products":                                           "bar name list_price ",
		"SELECT date_trunc('year', joined) AS y, region, count(*) AS n FROM customers GROUP BY ALL": "line y n region",
		"SELECT year(joined) AS year, count(*) AS n FROM customers GROUP BY ALL":                    "bar year n ",
		"SELECT category, list_price FROM products":                                                 "point category list_price ",
		"SELECT customer_id, city FROM customers":                                                   "",
		"SELECT name, NULL::int AS a, 'nan'::double AS b FROM products":                             "",
	} {
		got := ""
		if r := must(run.SuggestChart(t.Context(), stored(t, run, sql)))(t); r != nil {
			got = strings.Join([]string{r.Mark, r.X, r.Y, r.Color}, " ")
			must(run.MakeChart(t.Context(), *r))(t)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}
