package tests

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/testenv"
)

// affected gives each result with its reports and its three figures, and then the rest.
func affected(t *testing.T, run *rowseal.Run, request rowseal.AffectedRequest) (text string) {
	t.Helper()
	found := must(run.Affected(t.Context(), request))(t)
	for _, result := range found.Affected {
		text += fmt.Sprint(result.Ref, " ", result.Reports)
		for _, c := range result.Changes {
			text += fmt.Sprintf(" %s: %s %s %s", c.Value, cmp.Or(c.Published, "-"), cmp.Or(c.Today, "-"), cmp.Or(c.Corrected, "-"))
		}
		text += "; "
	}
	return fmt.Sprint(text, "unaffected ", found.Unaffected, "; ", found.Unchecked)
}

const sales = `CREATE TABLE sales (id INTEGER, buyer VARCHAR(9), amount INTEGER, is_test BOOLEAN); CREATE TABLE other (n INTEGER);
	INSERT INTO sales VALUES (1, 'a', 10, false), (2, 'b', 20, false), (3, 'qa', 500, true); INSERT INTO other VALUES (1);
	CREATE VIEW all_sales AS SELECT buyer, amount FROM sales`

func withSales(t *testing.T, engine string) rowseal.Config {
	source, _ := database(t, engine, sales)
	return rowseal.Config{
		Sources: map[string]rowseal.Source{"db": source}, Store: t.TempDir(),
		Metrics: map[string]rowseal.Metric{"revenue": {Version: "1", Table: "sales", Expression: "sum(amount)"}},
	}
}

func agreed(config rowseal.Config) rowseal.Config {
	config.Conventions = map[string]rowseal.Convention{
		"real": {Table: "sales", Require: "NOT is_test", Reason: "Tests are no sales"}, "stale": {Table: "other", Avoid: true, Reason: "It is stale"},
	}
	return config
}

func TestAffectedGivesThreeFiguresAndRetractsWhatDiffers(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"sqlite", "duckdb", "postgres", "mysql"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			config := withSales(t, engine)
			earlier := open(t, config)
			run := as(earlier, "")
			total, buyers := stored(t, run, "SELECT metric('revenue') AS total FROM sales"), stored(t, run, "SELECT buyer, sum(amount) AS paid FROM all_sales GROUP BY buyer ORDER BY 2 DESC")
			doubled := must(over(t, run, "SELECT 2 * total AS twice FROM a", "a", total))(t).Ref
			report := publish(t, run, "It is {{"+total+"#0.total}}, and twice that is {{"+doubled+"#0.twice}}.").Ref
			top := publish(t, run, "The first is {{"+buyers+"#0.buyer}}.\n\n{{"+buyers+"}}").Ref
			right := publish(t, run, "It is {{"+stored(t, run, "SELECT sum(amount) FROM sales WHERE buyer <> 'qa'")+"#value}}.").Ref
			stored(t, run, "SELECT sum(amount) FROM sales WHERE is_test")
			stored(t, run, "SELECT min(amount) FROM sales")
			other := stored(t, run, "SELECT n FROM other")
			must(0, earlier.Close())(t)
			changer(t, engine, config.Sources["db"])("INSERT INTO sales VALUES (4, 'a', 5, false)")

			run = as(open(t, agreed(config)), "")
			count := func() int { return len(must(run.ListArtifacts(t.Context(), rowseal.ListRequest{}))(t).Artifacts) }
			before := count()
			expect(t, affected(t, run, rowseal.AffectedRequest{Convention: "real"}), "^"+regexp.QuoteMeta(fmt.Sprintf(
				"%s [%s] total: 530 535 35 twice: 1060 1070 70; %s [%s] buyer: qa qa b qa, paid: 500 500 -; unaffected 3; []", total, report, buyers, top))+"$")
			expect(t, affected(t, run, rowseal.AffectedRequest{Convention: "real", Since: time.Now().AddDate(0, 0, 2).Format(time.DateOnly)}), `^unaffected 0`)
			expect(t, affected(t, run, rowseal.AffectedRequest{Convention: "stale"}), "^"+other+` \[\]; unaffected 0`)
			if listed := must(run.Affected(t.Context(), rowseal.AffectedRequest{Table: "sales"}))(t); len(listed.Affected) != 5 || count() != before {
				t.Error(listed, count(), before)
			}
			for _, wrong := range []rowseal.AffectedRequest{{}, {Table: "sales", Retract: "x"}, {Convention: "stale", Retract: "x"}, {Convention: "real", Since: "May"}} {
				expect(t, string(codeOf(run.Affected(t.Context(), wrong))), "invalid_argument")
			}
			for _, wrong := range []rowseal.AffectedRequest{{Table: "sale"}, {Convention: "x"}, {Metric: "x"}, {Proposal: "x"}} {
				expect(t, string(codeOf(run.Affected(t.Context(), wrong))), "not_found")
			}

			ctx, stop := context.WithCancel(t.Context())
			stopped := must(run.Affected(ctx, rowseal.AffectedRequest{Convention: "real", Retract: "No", Progress: func(done, _ int) {
				if done == 1 {
					stop()
				}
			}}))(t)
			stop()
			if !stopped.Stopped || stopped.Retracted != nil || len(stopped.Affected) != 1 || len(stopped.Unchecked) < 4 {
				t.Error(asJSON(stopped))
			}

			must(run.Affected(t.Context(), rowseal.AffectedRequest{Convention: "real", Retract: "It counts tests"}))(t)
			for ref, want := range map[string]string{report: "retracted", top: "retracted", right: ""} {
				expect(t, must(run.ReadReport(t.Context(), ref))(t).State, "^"+want+"$")
			}
			expect(t, affected(t, run, rowseal.AffectedRequest{Convention: "real"}), `^unaffected 3`)
		})
	}
}

func TestAffectedFindsAChangeOfOrderAlone(t *testing.T) {
	t.Parallel()
	config := withSales(t, "sqlite")
	execute(t, "sqlite", config.Sources["db"], "UPDATE sales SET buyer = 'a' WHERE is_test")
	run := as(open(t, config), "")
	publish(t, run, "The best is {{"+stored(t, run, "SELECT buyer FROM sales GROUP BY 1 ORDER BY sum(amount) DESC")+"#0.buyer}}.")
	expect(t, affected(t, as(open(t, agreed(config)), ""), rowseal.AffectedRequest{Convention: "real"}), `buyer: a a b; unaffected 0`)
}

func TestAffectedRunsOnlyThoseThatReadTheTable(t *testing.T) {
	t.Parallel()
	testenv.Slow(t)
	config := withSales(t, "sqlite")
	run := as(open(t, config), "")
	var want []string
	for i := range 50 {
		ref := stored(t, run, fmt.Sprint("SELECT sum(amount) FROM sales WHERE amount < ", 20*i))
		if 20*i > 500 {
			want = append(want, ref)
		}
	}
	store := must(evidence.Open(t.Context(), config.Store, ""))(t)
	defer store.Close()
	one := must(store.Get(t.Context(), stored(t, run, "SELECT n FROM other")))(t)
	must(0, store.Load(t.Context(), one))(t)
	var copies []*evidence.Artifact
	for i := range 9949 {
		copies = append(copies, new(*one))
		copies[i].Ref, copies[i].SQL = fmt.Sprint(one.Ref, "x", i), "SELECT it would fail"
	}
	must(0, store.Commit(t.Context(), &evidence.Entry{}, copies...))(t)

	ran := 0
	found := must(as(open(t, agreed(config)), "").Affected(t.Context(), rowseal.AffectedRequest{Convention: "real", Progress: func(_, total int) { ran = total }}))(t)
	if got := lists.Map(found.Affected, func(r rowseal.AffectedResult) string { return r.Ref }); !slices.Equal(got, want) || ran != 50 || found.Unaffected != 50-len(want) {
		t.Error(ran, asJSON(found))
	}
}

func TestAffectedComparesAMetricWithWhatItMeant(t *testing.T) {
	t.Parallel()
	config := withSales(t, "sqlite")
	config.Datasets = map[string]rowseal.Dataset{"booked": {SQL: "SELECT * FROM sales"}}
	config.Metrics["buyers"] = rowseal.Metric{Version: "1", Table: "booked", Expression: "count(*)"}
	run := as(open(t, config), "")
	total, buyers := stored(t, run, "SELECT metric('revenue') AS r FROM sales"), stored(t, run, "SELECT metric('buyers') AS b FROM booked")
	stored(t, run, "SELECT metric('revenue') FROM sales WHERE id = 1")
	expect(t, affected(t, run, rowseal.AffectedRequest{Metric: "revenue"}), `^unaffected 2; \[\]`)

	config.Datasets = map[string]rowseal.Dataset{"booked": {SQL: "SELECT * FROM sales WHERE NOT is_test"}}
	config.Metrics = map[string]rowseal.Metric{
		"revenue": {Version: "2", Table: "sales", Expression: "sum(CASE WHEN NOT is_test THEN amount END)"}, "buyers": {Version: "2", Table: "booked", Expression: "count(*)"},
	}
	execute(t, "sqlite", config.Sources["db"], "INSERT INTO sales VALUES (4, 'a', 5, false)")
	run = as(open(t, config), "")
	expect(t, affected(t, run, rowseal.AffectedRequest{Metric: "revenue"}), "^"+total+` \[\] r: 530 535 35; unaffected 1; \[\]`)
	expect(t, affected(t, run, rowseal.AffectedRequest{Metric: "buyers"}), "^"+buyers+` \[\] b: 3 4 3; unaffected 0; \[\]`)
}

func TestAffectedWorksAScriptsFiguresOutAgain(t *testing.T) {
	t.Parallel()
	config := withSales(t, "sqlite")
	testenv.Python(t)
	run := as(open(t, config), "")
	step := must(run.RunPython(t.Context(), rowseal.PythonRequest{Code: "result = {'most': int(execute_sql_query('SELECT amount FROM sales').amount.max())}"}))(t)
	report := publish(t, run, "It is {{"+step.Ref+"#most}}.").Ref
	expect(t, affected(t, as(open(t, agreed(config)), ""), rowseal.AffectedRequest{Convention: "real"}), report+`\] most: 500 500 20; unaffected 0; \[\]`)
}

func TestAffectedKeepsToWhatItsCallerMayRead(t *testing.T) {
	t.Parallel()
	config := withSales(t, "sqlite")
	config.Roles = map[string]rowseal.Role{"all": {Tables: []string{"*"}}, "some": {Tables: []string{"sales"}, Rows: map[string]string{"sales": "id >= :least"}}}
	config.Principals = map[string]rowseal.Principal{"ann": {Role: "all"}, "bob": {Role: "all"}, "gone": {Role: "some", Attributes: rowseal.Attributes{"least": 3}}}
	visiting := rowseal.RunOptions{Principal: "sso:v", Visitor: &rowseal.Principal{Role: "some", Attributes: rowseal.Attributes{"least": int64(2)}}}
	service := open(t, config)
	const sql = "SELECT sum(amount) AS s FROM sales"
	anns, gones, visitors := stored(t, as(service, "ann"), sql), stored(t, as(service, "gone"), sql), stored(t, service.NewRun(visiting), sql)

	config.Principals = map[string]rowseal.Principal{"ann": {Role: "all"}, "bob": {Role: "all"}}
	service = open(t, agreed(config))
	request := rowseal.AffectedRequest{Convention: "real"}
	expect(t, affected(t, as(service, ""), request), "^"+anns+`.*; `+visitors+` \[\] s: 520 520 20; unaffected 0; \[{`+gones+" gone has no grant")
	expect(t, affected(t, service.NewRun(visiting), request), "^"+visitors+`[^;]*; unaffected 0; \[\]`)
	request.Retract = "Wrong"
	expect(t, asJSON(must(as(service, "bob").Affected(t.Context(), request))(t)), `"unchecked":\[\],"kept":\["`+anns+`"\],"note":"Only the results that you may read`)
}

func TestTheOperatorChecksAConventionThatAMakerCouldNot(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"sqlite", "postgres"} {
		config := withSales(t, engine)
		config.Roles = map[string]rowseal.Role{"some": {Tables: []string{"sales"}, Rows: map[string]string{"sales": "id <> :id"}}}
		config.Principals = map[string]rowseal.Principal{"ann": {Role: "some", Attributes: rowseal.Attributes{"id": 2}}}
		ann := as(open(t, config), "ann")
		wrong, clocked := stored(t, ann, "SELECT sum(amount) AS s FROM sales"), stored(t, ann, "SELECT max(amount), current_date FROM sales")
		stored(t, ann, "SELECT max(amount) FROM sales")
		stored(t, ann, "SELECT sum(amount) FROM sales WHERE id = 1") // which asks for the failing row

		config.Conventions = map[string]rowseal.Convention{"real": {Table: "sales", Require: "id NOT IN (SELECT n FROM other)", Reason: "No others"}}
		service, request := open(t, config), rowseal.AffectedRequest{Convention: "real"}
		expect(t, affected(t, as(service, ""), request), "^"+wrong+` \[\] s: 510 510 500; unaffected 2; \[{`+clocked+" it reads the clock")
		expect(t, string(codeOf(as(service, "ann").Affected(t.Context(), request))), "not_found")
	}
}

func TestAffectedSaysThatAResultWasCut(t *testing.T) {
	t.Parallel()
	config := withSales(t, "sqlite")
	config.SQL.MaxRows = 2
	stored(t, as(open(t, config), ""), "SELECT buyer, amount FROM sales ORDER BY amount DESC")
	expect(t, asJSON(must(as(open(t, agreed(config)), "").Affected(t.Context(), rowseal.AffectedRequest{Convention: "real"}))(t)), `"truncated":true`)
}

func TestWhoeverCouldReadAReportLearnsWhatBecameOfIt(t *testing.T) {
	t.Parallel()
	config := withSales(t, "sqlite")
	config.Datasets = map[string]rowseal.Dataset{"booked": {SQL: "SELECT * FROM sales"}}
	config.Roles = map[string]rowseal.Role{"all": {Tables: []string{"booked"}}, "few": {Tables: []string{"booked"}, Rows: map[string]string{"booked": "id = 1"}}}
	config.Principals = map[string]rowseal.Principal{"maker": {Role: "all"}, "peer": {Role: "all"}, "moved": {Role: "all"}, "stranger": {Role: "few"}}
	service := open(t, config)
	maker := as(service, "maker")
	text := "It is {{" + stored(t, maker, "SELECT sum(amount) FROM booked") + "#value}}."
	report := must(maker.PublishReport(t.Context(), rowseal.ReportRequest{Markdown: text, Question: "How much?"}))(t).Ref
	must(as(service, "moved").ReadReport(t.Context(), report))(t)

	config.Datasets = map[string]rowseal.Dataset{"booked": {SQL: "SELECT * FROM sales WHERE NOT is_test"}}
	config.Principals = maps.Clone(config.Principals)
	config.Principals["moved"] = rowseal.Principal{Role: "few"}
	service = open(t, config)
	hears := func(name, want string) {
		t.Helper()
		got := asJSON(fault.From(failure(as(service, name).ReadReport(t.Context(), report))))
		expect(t, got, want)
		if strings.Contains(strings.ReplaceAll(got, report, ""), " 530") {
			t.Error(name, got)
		}
	}
	expect(t, affected(t, as(service, "maker"), rowseal.AffectedRequest{Table: "booked"}), "only the operator can check it")
	expect(t, string(codeOf(as(service, "peer").RefreshReport(t.Context(), report))), "forbidden")
	next := must(as(service, "maker").RefreshReport(t.Context(), report))(t)
	if !strings.HasPrefix(next.Text, "It is 30.") || strings.Contains(next.Text+fmt.Sprint(next.Moved), "530") {
		t.Error(next.Text)
	}
	hears("peer", `"forbidden".*replaced by a newer version.*"latest":"`+next.Ref)
	must(as(service, "").Retract(t.Context(), report, "It says 530"))(t)
	hears("peer", `"code":"retracted".*"latest":"`+next.Ref)
	hears("maker", `"code":"retracted".*"latest":"`+next.Ref)
	hears("moved", `"code":"retracted".*"retryable":false}`)
	hears("stranger", `"forbidden".*made from data that you may not query.*"retryable":false}`)

	again := must(as(service, "maker").RefreshReport(t.Context(), report))(t)
	if told := asJSON(again) + asJSON(recordOf(t, as(service, "peer"), again.Cites[0])); strings.Contains(told, "It says") {
		t.Error(told)
	}

	own := func(name string) string {
		return asJSON(must(as(service, name).ListArtifacts(t.Context(), rowseal.ListRequest{OwnRetracted: true}))(t))
	}
	expect(t, own("maker"), `"about":"","content_hash":"",.*"question":"How much\?","version":1,"series":"[^"]+","status":"retracted"}`)
	expect(t, own("peer"), `"artifacts":\[\]`)
}
