package tests

import (
	"archive/zip"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

func on(service *rowseal.Service, principal, date string) *rowseal.Run {
	return service.NewRun(rowseal.RunOptions{Principal: principal, AsOf: date})
}

const days = `CREATE TABLE sales (day DATE, amount INTEGER, note VARCHAR(20));
	INSERT INTO sales VALUES (DATE '2026-01-04', 1, 'as_of()'), (DATE '2026-01-11', 2, 'b'), (DATE '2026-01-18', 4, 'c')`

func TestAsOfIsRecordedOnEveryEngine(t *testing.T) {
	t.Parallel()
	for engine, weekAgo := range map[string]string{
		"sqlite": "date(as_of(), '-7 days')", "duckdb": "as_of() - 7", "postgres": "AS_OF ( ) - 7", "mysql": "as_of() - INTERVAL 7 DAY",
		"mariadb": "as_of() - INTERVAL 7 DAY", "trino": "as_of() - INTERVAL '7' DAY",
	} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			source, _ := database(t, engine, testenv.SpelledFor(engine, days))
			service := open(t, rowseal.Config{Sources: map[string]rowseal.Source{"db": source}, Timezone: "-11:00"})
			sql := "SELECT sum(amount) AS total FROM sales WHERE day >= " + weekAgo + " AND day < as_of() AND note <> 'as_of()'"
			ref := stored(t, on(service, "", "2026-01-12"), sql)
			run := as(service, "")
			if a := recordOf(t, run, ref); a.SQL != sql || a.AsOf != "2026-01-12" || !must(run.Replay(t.Context(), ref))(t).Same {
				t.Error(asJSON(a))
			}
			first := publish(t, run, "It is {{"+ref+"#value}}.")
			expect(t, first.Text, "^It is 2.*day from 2026-01-05 to 2026-01-11")
			expect(t, must(run.RefreshReport(t.Context(), first.Ref))(t).Text, "^It is 2.")
			next := must(run.PublishEdition(t.Context(), first.Ref, "2026-01-19"))(t)
			expect(t, next.Text, "^It is 4.\n\nThis is the edition for 2026-01-19. The one before: artifact.*day from 2026-01-12 to 2026-01-18")
			if next.Moved != nil || next.Version != 1 || must(run.PublishEdition(t.Context(), first.Ref, "2026-01-19"))(t).Ref != next.Ref {
				t.Error(asJSON(next))
			}
			expect(t, must(run.RefreshReport(t.Context(), next.Ref))(t).Text, "^It is 4.\n\nThis is the edition for 2026-01-19")
			if folded := must(run.ListArtifacts(t.Context(), rowseal.ListRequest{Reports: true}))(t).Folded(); len(folded) != 1 || len(folded[0].Others) != 3 {
				t.Error(folded)
			}
			today := recordOf(t, run, stored(t, run, "SELECT as_of() AS d")).AsOf
			if zone := time.FixedZone("", -11*3600); today != time.Now().In(zone).Format(time.DateOnly) && time.Now().In(zone).Hour() != 0 {
				t.Error(today)
			}
			expect(t, string(codeOf(on(service, "", "2026-01-01' OR '1").ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: sql}))), "invalid_argument")
		})
	}
}

func TestAnEditionNeedsAsOfAndNoClock(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	source, _ := database(t, "duckdb", days)
	config := rowseal.Config{Sources: map[string]rowseal.Source{"db": source}, Datasets: map[string]rowseal.Dataset{"past": {SQL: "SELECT * FROM sales WHERE day < current_date"}}}
	run := on(open(t, config), "", "2026-01-12")
	edition := func(ref string) string {
		next, err := run.PublishEdition(t.Context(), publish(t, run, "It is {{"+ref+"#value}}.").Ref, "2026-01-19")
		if err != nil {
			return err.Error()
		}
		return next.Text
	}
	for sql, want := range map[string]string{
		"SELECT sum(amount) FROM sales":                                                 "no query behind .* uses as_of",
		"SELECT sum(amount) FROM sales WHERE day < as_of() AND day < now()":             "reads the clock",
		"SELECT sum(amount) FROM past WHERE day < as_of()":                              "reads the clock",
		"SELECT sum(amount) FROM sales WHERE day < as_of() AND day > DATE '2026-01-05'": "^It is 6",
	} {
		expect(t, edition(stored(t, run, sql)), want)
	}
	step := must(run.RunPython(t.Context(), rowseal.PythonRequest{Code: "result = int(execute_sql_query('SELECT amount FROM sales WHERE day < as_of()').amount.sum())"}))(t)
	expect(t, edition(step.Ref), "^It is 7")
	expect(t, edition(must(over(t, run, "SELECT sum(amount) FROM a WHERE day < as_of()", "a", stored(t, run, "FROM sales")))(t).Ref), "^It is 7")

	weeks := stored(t, run, "SELECT day, amount FROM sales WHERE day < as_of() ORDER BY 1")
	for text, want := range map[string]string{
		"It is {{Q#day=2026-01-11.amount}}.": "picks a row by the date 2026-01-11", "On 2026-01-11 it was {{Q#-1.amount}}.": "picks a row by the date",
		"# Week of 5 January\n\nIt is {{Q#-1.amount}}.": `It is 4.*The date "5 January" was typed`,
	} {
		expect(t, fmt.Sprint(run.PublishEdition(t.Context(), publish(t, run, strings.ReplaceAll(text, "Q", weeks)).Ref, "2026-01-19")), want)
	}

	config.Roles = map[string]rowseal.Role{"late": {Tables: []string{"sales"}, Rows: map[string]string{"sales": "day < as_of() - 30"}}}
	expect(t, fmt.Sprint(failure(rowseal.Open(config))), "row filter of the role late has as_of")
	config.Roles, config.Datasets = nil, map[string]rowseal.Dataset{"old": {SQL: "SELECT * FROM sales WHERE day < as_of() - 30"}}
	expect(t, fmt.Sprint(failure(rowseal.Open(config))), "dataset old has as_of")
}

// routesTo gives all that a caller is shown of a report.
func routesTo(t *testing.T, run *rowseal.Run, ref string) map[string]string {
	routes := map[string]string{
		"report":   asJSON(must(run.ReadReport(t.Context(), ref))(t)),
		"artifact": asJSON(must(run.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: ref}))(t)),
		"list":     asJSON(must(run.ListArtifacts(t.Context(), rowseal.ListRequest{Reports: true}))(t)),
		"page":     string(must(run.RenderReport(t.Context(), ref, rowseal.Rendering{}))(t)),
	}
	for _, format := range []string{"html", "md"} {
		var out strings.Builder
		must(run.ExportArtifact(t.Context(), ref, format, &out))(t)
		routes[format] = out.String()
	}
	return routes
}

func TestASharedReportGivesItsPageAndNoMore(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "duckdb", days)
	config := withRoles(rowseal.Config{Sources: map[string]rowseal.Source{"db": source}, Store: t.TempDir()}, map[string]rowseal.Role{
		"lead": {Tables: []string{"*"}, MayShare: true}, "peer": {Tables: []string{"*"}}, "store": {Tables: []string{}}, "other": {Tables: []string{}},
	})
	service := open(t, config)
	lead, store := on(service, "lead", "2026-01-12"), as(service, "store")
	query := stored(t, lead, "SELECT sum(amount) AS total, 700 + max(amount) * 11 AS uncited, upper(max(note)) || 'X' AS label FROM sales WHERE day < as_of()")
	report := publish(t, lead, "It is {{"+query+"#0.total}}.").Ref
	reads := func(run *rowseal.Run, ref string) string {
		return string(codeOf(run.ReadReport(t.Context(), ref))) + "."
	}
	share := func(run *rowseal.Run, request rowseal.ShareRequest) fault.Code {
		request.Ref, request.Role = cmp.Or(request.Ref, report), cmp.Or(request.Role, "store")
		return codeOf(run.ShareReport(t.Context(), request))
	}
	expect(t, fmt.Sprint(share(as(service, "peer"), rowseal.ShareRequest{}), " ", share(lead, rowseal.ShareRequest{Ref: query}), " ", reads(store, report)), "^forbidden invalid_argument forbidden")
	expect(t, string(share(lead, rowseal.ShareRequest{}))+reads(store, report)+reads(as(service, "other"), report), `^\.forbidden`)

	page := string(must(store.RenderReport(t.Context(), report, rowseal.Rendering{Link: func(string) string { return "/link" }}))(t))
	if !strings.Contains(page, "max(amount)") || !strings.Contains(page, "What was counted") || strings.Contains(page, "/link") || strings.Contains(page, ">722") || strings.Contains(page, "BX") {
		t.Error(page)
	}
	for format, want := range map[string]fault.Code{"html": "", "md": "", "xlsx": fault.Forbidden, "zip": fault.Forbidden, "json": fault.Forbidden} {
		if code := codeOf(store.ExportArtifact(t.Context(), report, format, io.Discard)); code != want {
			t.Error(format, code)
		}
	}
	for _, code := range []fault.Code{
		codeOf(store.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: query})), codeOf(store.Lineage(t.Context(), report)), codeOf(store.Replay(t.Context(), report)),
		codeOf(store.PublishEdition(t.Context(), report, "2026-01-19")), codeOf(store.BundleContents(t.Context(), report)), codeOf(store.RefreshReport(t.Context(), report)),
		codeOf(store.RetireReport(t.Context(), report)), codeOf(store.Retract(t.Context(), report, "No")),
	} {
		expect(t, string(code), "forbidden")
	}

	second := must(lead.PublishEdition(t.Context(), report, "2026-01-19"))(t).Ref
	share(lead, rowseal.ShareRequest{Editions: true})
	third := must(lead.PublishEdition(t.Context(), report, "2026-01-26"))(t).Ref
	earlier := must(lead.PublishEdition(t.Context(), report, "2026-01-05"))(t).Ref
	expect(t, reads(store, second)+reads(store, third)+reads(store, earlier), `^forbidden\.\.forbidden`)
	if listed := must(store.ListArtifacts(t.Context(), rowseal.ListRequest{Reports: true}))(t); len(listed.Artifacts) != 2 {
		t.Error(listed)
	}
	must(lead.Retract(t.Context(), must(lead.ReadReport(t.Context(), third))(t).Cites[0], "Hal earns 4711"))(t)
	expect(t, must(store.ReadReport(t.Context(), third))(t).State, "retracted")
	remade := must(lead.RefreshReport(t.Context(), third))(t).Ref
	share(lead, rowseal.ShareRequest{Ref: remade})
	for _, ref := range []string{third, remade} {
		for run, isTold := range map[*rowseal.Run]bool{lead: true, store: false} {
			for route, shown := range routesTo(t, run, ref) {
				if !strings.Contains(strings.ToLower(shown), "retracted") || strings.Contains(shown, "Hal earns") != isTold {
					t.Error(ref, isTold, route, shown)
				}
			}
		}
	}

	for _, role := range []rowseal.Role{{Tables: []string{"*"}}, {Tables: []string{}, MayShare: true}} {
		changed := config
		changed.Roles = maps.Clone(config.Roles)
		changed.Roles["lead"] = role
		store := as(open(t, changed), "store")
		expect(t, reads(store, report)+reads(store, third), `^forbidden\.retracted`)
	}
	expect(t, string(share(lead, rowseal.ShareRequest{Ref: third, Revoke: true}))+reads(store, report)+reads(store, third), `^forbidden\.retracted`)
	expect(t, asJSON(must(lead.ReadLog(t.Context(), rowseal.LogRequest{}))(t)), `"share_report".*"revoke":true`)
}

func TestABundleIsCheckedWithNothingButAKey(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	source, _ := database(t, "duckdb", days)
	config := withRoles(rowseal.Config{Sources: map[string]rowseal.Source{"db": source}}, map[string]rowseal.Role{
		"some": {Tables: []string{"sales"}, Rows: map[string]string{"sales": "note <> 'hidden' AND note <> :region"}},
	})
	service := open(t, config)
	run := on(service, "some", "2026-01-19")
	rows := stored(t, run, "SELECT day, amount FROM sales WHERE day < as_of()")
	total := must(over(t, run, "SELECT sum(amount) AS total FROM a", "a", rows))(t).Ref
	step := must(run.RunPython(t.Context(), rowseal.PythonRequest{Code: "result = int(load('a').amount.max())", Inputs: []rowseal.NamedRef{{Name: "a", Ref: rows}}}))(t).Ref
	report := publish(t, run, "It is {{"+total+"#value|,.1f}}, and at most {{"+step+"#value}}.\n\n{{"+rows+"}}").Ref
	expect(t, asJSON(must(run.BundleContents(t.Context(), report))(t)), `"row_count":3,"columns":\["day","amount"\]`)
	key := must(service.PublicKey(t.Context()))(t)

	var packed bytes.Buffer
	for _, maker := range []*rowseal.Run{as(service, ""), run} {
		packed.Reset()
		must(maker.ExportArtifact(t.Context(), report, "zip", &packed))(t)
		if secret := regexp.MustCompile(`sent_sql|'hidden'|North`).Find(packed.Bytes()); secret != nil {
			t.Errorf("it has %s", secret)
		}
	}
	options := rowseal.VerifyOptions{Replay: true, Cache: service.Config().Cache}
	expect(t, asJSON(must(rowseal.Verify(t.Context(), packed.Bytes(), key, options))(t)), `"citations":3,"replayed":2,"warnings":\[\],"not_shown":\["that the source held those rows","that no retraction`)
	expect(t, fmt.Sprint(failure(rowseal.Verify(t.Context(), packed.Bytes(), must(open(t, config).PublicKey(t.Context()))(t), options))), "signature is not that of this key")

	folder := t.TempDir()
	write(t, folder+"/key.pem", key)
	if err := os.CopyFS(folder, must(zip.NewReader(bytes.NewReader(packed.Bytes()), int64(packed.Len())))(t)); err != nil {
		t.Fatal(err)
	}
	check := exec.Command("sh", "-c", "openssl pkeyutl -verify -pubin -inkey key.pem -rawin -in SHA256SUMS -sigfile SHA256SUMS.sig && sha256sum -c SHA256SUMS")
	check.Dir = folder
	if out, err := check.CombinedOutput(); err != nil {
		t.Errorf("%s", out)
	}
}

func TestAPlaceAfterAsOfIsInTheSQLThatWasAsked(t *testing.T) {
	t.Parallel()
	run := start(t, "examples/shop")
	const head = "SELECT count(*)\nFROM orders WHERE ordered_on < as_of() AND as_of() > date '2001-01-01' AND "
	const excerpt = `,"excerpt":\{"before":"[^"]*as_of\(\)`
	expect(t, asJSON(must(run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: head + "status = 'lost'"}))(t).Warnings), `"line":2,"column":85`+excerpt)
	for _, mistake := range []string{"my_function(status)", "statsu = 'paid'"} {
		expect(t, asJSON(failure(run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: head + mistake}))), `"line":2,"column":76`+excerpt)
	}
}

func TestABundleTellsOfAResultThatWasCut(t *testing.T) {
	t.Parallel()
	config := rowseal.Config{Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}, SQL: rowseal.SQLConfig{MaxRows: 5}}
	service := open(t, config)
	run := as(service, "")
	report := publish(t, run, "Rows: {{"+stored(t, run, "FROM orders")+"#row_count}}").Ref
	var packed bytes.Buffer
	must(run.ExportArtifact(t.Context(), report, "zip", &packed))(t)
	expect(t, asJSON(must(rowseal.Verify(t.Context(), packed.Bytes(), must(service.PublicKey(t.Context()))(t), rowseal.VerifyOptions{}))(t)), `"warnings":\[\{"code":"truncated"`)
}
