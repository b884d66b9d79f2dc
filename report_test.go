package rowseal_test

import (
	"bytes"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

func TestReports(t *testing.T) {
	t.Parallel()
	config := rowseal.Config{Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}, SQL: rowseal.SQLConfig{MaxRows: 10}}
	run := open(t, config).NewRun(rowseal.RunOptions{})
	refs := strings.NewReplacer(
		"$TOP", stored(t, run, `SELECT 'Store 17' AS store, 2025 AS year, 1234567.891 AS revenue, -0.1234::DOUBLE AS growth, 1987 AS units, NULL AS gap, '<b>*x*</b>' AS odd,
			12345678901234567890123::HUGEINT AS vast FROM orders WHERE ordered_on > DATE '2025-03-01' - INTERVAL 30 DAY AND quarter(ordered_on) < 4 LIMIT 3 -- >= 77`),
		"$CUT", stored(t, run, "FROM orders ORDER BY order_id"),
		"$SAMPLE", stored(t, run, "SELECT count(*) FROM orders USING SAMPLE 7 ROWS"),
		"$DRAWN", stored(t, run, "SELECT name FROM products ORDER BY random() LIMIT 1"),
		"$BARE", stored(t, run, "SELECT 6 * 7"),
	)
	cases, err := os.ReadFile("testdata/reports.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(cases)) {
		markdown, want, ok := strings.Cut(strings.TrimSpace(line), "  ⇒  ")
		if !ok {
			continue
		}
		markdown = strings.ReplaceAll(refs.Replace(strings.ReplaceAll(markdown, "@", "{{$TOP#0.growth|.1%}}")), `\n`, "\n")
		got := ""
		if report, err := run.PublishReport(t.Context(), rowseal.ReportRequest{Markdown: markdown, Question: "Which stores sold over $5,000 in the last 90 days?"}); err != nil {
			got = "refused " + err.Error() + " " + fault.From(err).Hint
		} else {
			got = "passes " + report.Text
		}
		if !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s\t%s", line, got)
		}
	}

	hostile := refs.Replace("<script>alert(1)</script> <img src=x onerror=alert(1)> [a](javascript:alert(1)) ![b](https://example.com/b.png) " +
		"[c]({{$TOP#0.odd}}) [d](x \"{{$TOP#0.odd}}\") `{{$TOP#0.odd}}`\n\n<kbd>kept</kbd>\n\n{{$TOP}}")
	report := must(run.PublishReport(t.Context(), rowseal.ReportRequest{Markdown: hostile, Question: "<script>1</script>"}))(t)
	var page bytes.Buffer
	must(run.ExportArtifact(t.Context(), report.Ref, "html", &page))(t)
	if found := regexp.MustCompile(`<script|<img|<b>\*|"javascript:`).Find(page.Bytes()); found != nil || !strings.Contains(page.String(), "&lt;script&gt;alert") || !strings.Contains(page.String(), "&lt;kbd&gt;kept") {
		t.Errorf("the page has %s", found)
	}
	page.Reset()
	must(run.ExportArtifact(t.Context(), report.Ref, "md", &page))(t)
	if page.String() != report.Text+"\n" || regexp.MustCompile(`<[a-z]|!\[|\]\(j`).MatchString(report.Text) {
		t.Error(page.String())
	}
}

func TestARefreshKeepsToTheRowThatIsMeant(t *testing.T) {
	t.Parallel()
	const header = "region,yr,month,trend,rev\n"
	for markdown, want := range map[string]string{
		"The top region is {{$#0.region}}, with {{$#0.rev}}. East has a new manager.": `^The top region is West, with 900. East has a new manager.$`,
		"Without Eastern Europe, the best made {{$#0.rev}}.":                          `900.\n\n> Note: 900: now from the row of West.*at first from that of East`,
		"EAST made {{$#0.rev}}. The leader is {{$#0.region}}.":                        `^EAST made 100. The leader is West.$`,
		"In 2023 we made {{$#0.rev}}.":                                                `made 100.$`,
		"January made {{$#0.rev}}.":                                                   `made 100.$`,
		"# East\n\nIt made {{$#0.rev}}, and the trend is {{$#0.trend}}.":              `It made 100, and the trend is down.$`,
		"North made {{$#2.rev}}.":                                                     `not_found: the text speaks of North`,
	} {
		file := write(t, t.TempDir()+"/s.csv", header+"East,2023,2025-01-01,up,500\nWest,2024,2025-02-01,up,300\nNorth,2025,2025-03-01,up,200\n")
		run := onFiles(t, rowseal.Source{Path: file})
		ref := must(run.PublishReport(t.Context(), rowseal.ReportRequest{Markdown: strings.ReplaceAll(markdown, "$", stored(t, run, "FROM s ORDER BY rev DESC"))}))(t).Ref
		write(t, file, header+"East,2023,2025-01-01,down,100\nWest,2024,2025-02-01,up,900\nSouth,2025,2025-03-01,up,200\n")
		for range 2 {
			got := ""
			if refresh, err := run.RefreshReport(t.Context(), ref); err != nil {
				got = err.Error()
			} else {
				got, ref = refresh.Text, refresh.Ref
			}
			if !regexp.MustCompile(want).MatchString(got) {
				t.Errorf("%s: %s", markdown, got)
			}
		}
	}
}

func TestADecimalInADictIsAMeasureAndNoLabel(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	run := open(t, rowseal.Config{Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}}).NewRun(rowseal.RunOptions{})
	step := must(run.RunPython(t.Context(), rowseal.PythonRequest{
		Code: `result = dict(execute_sql_query("SELECT 'East' AS region, sum(1.25) AS a, sum(2.5) AS b FROM (FROM products LIMIT 3)", exact=True).iloc[0])`,
	}))(t)
	report := must(run.PublishReport(t.Context(), rowseal.ReportRequest{Markdown: "It is {{" + step.Ref + "#a}}."}))(t)
	stored := must(run.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: report.Ref}))(t)
	if report.Text != "It is 3.75." || !bytes.Contains(stored.Content, []byte(`"labels":["East"]`)) {
		t.Errorf("%s", stored.Content)
	}
}
