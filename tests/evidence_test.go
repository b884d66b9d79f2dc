package tests

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatalf("%+v", *fault.From(err))
		}
		return value
	}
}

func codeOf[T any](_ T, err error) fault.Code {
	if err == nil {
		return ""
	}
	return fault.From(err).Code
}

func stored(t *testing.T, run *rowseal.Run, sql string) string {
	t.Helper()
	return must(run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: sql}))(t).Ref
}

func TestEveryUseGoesByThePresentGrant(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	source, _ := database(t, "duckdb", shop(true))
	ctx, store := t.Context(), t.TempDir()
	as := func(principal string, change func(role *rowseal.Role, attributes map[string]any)) *rowseal.Run {
		config := governed(source)
		role := config.Roles["regional"]
		change(&role, config.Principals["east"].Attributes)
		config.Store, config.Roles["regional"] = store, role
		return open(t, config).NewRun(rowseal.RunOptions{Principal: principal})
	}
	unchanged := func(*rowseal.Role, map[string]any) {}
	east := as("east", unchanged)
	query := stored(t, east, "SELECT email, amount FROM orders")
	step := must(east.RunPython(ctx, rowseal.PythonRequest{Code: "result = load('o').head(2)", Inputs: []rowseal.NamedRef{{Name: "o", Ref: query}}}))(t).Ref
	report := must(east.PublishReport(ctx, rowseal.ReportRequest{Markdown: "{{" + step + "#0.amount}}"}))(t).Ref

	for name, c := range map[string]struct {
		run  *rowseal.Run
		want fault.Code
	}{
		"the same grant":       {east, ""},
		"another table's rule": {as("east", func(r *rowseal.Role, _ map[string]any) { r.Hide = nil }), ""},
		"the operator":         {as("", func(r *rowseal.Role, _ map[string]any) { r.Tables = []string{"products"} }), ""},
		"a lost table":         {as("east", func(r *rowseal.Role, _ map[string]any) { r.Tables = []string{"products"} }), fault.Forbidden},
		"another mask":         {as("east", func(r *rowseal.Role, _ map[string]any) { r.Mask["orders.email"] = "redact" }), fault.Forbidden},
		"another filter":       {as("east", func(r *rowseal.Role, _ map[string]any) { r.Rows["orders"] += " AND id > 3" }), fault.Forbidden},
		"another attribute":    {as("east", func(_ *rowseal.Role, a map[string]any) { a["region"] = "North" }), fault.Forbidden},
	} {
		for use, got := range map[string]fault.Code{
			"show":    codeOf(c.run.ReadArtifact(ctx, rowseal.ReadRequest{Ref: step})),
			"export":  codeOf(c.run.ExportArtifact(ctx, report, "html", io.Discard)),
			"lineage": codeOf(c.run.Lineage(ctx, step)),
			"replay":  codeOf(c.run.Replay(ctx, query)),
			"cite":    codeOf(c.run.PublishReport(ctx, rowseal.ReportRequest{Markdown: "{{" + step + "}}"})),
			"input":   codeOf(c.run.RunPython(ctx, rowseal.PythonRequest{Code: "result = load('s')", Inputs: []rowseal.NamedRef{{Name: "s", Ref: step}}})),
			"chart":   codeOf(c.run.MakeChart(ctx, rowseal.ChartRequest{Ref: step, Mark: "bar", X: "email", Y: "amount"})),
			"report":  codeOf(c.run.ReadReport(ctx, report)),
			"refresh": codeOf(c.run.RefreshReport(ctx, report)),
		} {
			if got != c.want && (name != "the operator" || use != "replay" && use != "refresh") { // those run under the maker's grant
				t.Errorf("%s, %s: %q", name, use, got)
			}
		}
		if listed := fmt.Sprint(must(c.run.ListArtifacts(ctx, rowseal.ListRequest{}))(t)); strings.Contains(listed, step) != (c.want == "") {
			t.Errorf("%s: the list is %s", name, listed)
		}
	}

	operator := as("", unchanged)
	if replay := must(operator.Replay(ctx, query))(t); !replay.Same {
		t.Errorf("the operator must replay under the maker's grant: %+v", replay)
	}
	mine := must(operator.PublishReport(ctx, rowseal.ReportRequest{Markdown: "{{" + query + "}}"}))(t).Ref
	if refresh := must(operator.RefreshReport(ctx, mine))(t); leaks(refresh) || len(refresh.Moved) > 0 {
		t.Errorf("a refresh widened the grant: %+v", refresh.Report)
	}
	wider := must(operator.PublishReport(ctx, rowseal.ReportRequest{Markdown: "SECRET {{" + query + "#0.amount}} {{" + stored(t, operator, "FROM managers") + "}}"}))(t).Ref
	if tree := must(east.Lineage(ctx, query))(t); leaks(tree) {
		t.Error("the tree has a report that east may not read")
	}
	for use, got := range map[string]fault.Code{
		"report": codeOf(east.ReadReport(ctx, wider)), "retire": codeOf(east.RetireReport(ctx, mine)), "retract": codeOf(east.Retract(ctx, mine, "why")),
		"gc": codeOf(east.CollectExpired(ctx, time.Now())), "fsck": codeOf(east.VerifyStore(ctx, "")),
		"promote": codeOf(east.PromotePlaybook(ctx, step, "a", "1")), "end": codeOf(east.RetirePlaybook(ctx, "anomalies", "")),
	} {
		if got != fault.Forbidden {
			t.Errorf("%s: %q", use, got)
		}
	}
	if leaks(must(east.Retract(ctx, query, "wrong"))(t)) || must(operator.ReadReport(ctx, wider))(t).State != "retracted" {
		t.Error("a retraction must mark all, and list only what may be read")
	}
}

func TestReplayOfAQuery(t *testing.T) {
	t.Parallel()
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			source, _ := database(t, engine, "CREATE TABLE t (k INTEGER, x DOUBLE PRECISION); INSERT INTO t VALUES (1, 0.1), (2, 0.2), (3, 0.3), (4, 0.4), (5, 0.5), (6, 0.6), (7, 0.7)")
			run := open(t, rowseal.Config{Sources: map[string]rowseal.Source{"db": source}}).NewRun(rowseal.RunOptions{})
			random := map[bool]string{true: "rand()", false: "random()"}[engine == "mysql" || engine == "mariadb"]
			for sql, want := range map[string]string{
				"SELECT k, x FROM t ORDER BY " + random:                        `^&\{true \[\] \[the query uses randomness`,
				"SELECT " + random + " FROM t":                                 `^&\{false .*uses randomness \(rand`,
				"SELECT count(*) FROM t WHERE CURRENT_DATE IS NOT NULL":        `^&\{true .*reads the clock \(current_date\)`,
				"SELECT sum(x), 'now() random()' AS word FROM t /* rand() */ ": `^&\{true \[\] \[\]`,
			} {
				if got := fmt.Sprint(must(run.Replay(t.Context(), stored(t, run, sql)))(t)); !regexp.MustCompile(want).MatchString(got) {
					t.Errorf("%s: %s", sql, got)
				}
			}
		})
	}
}

func TestReplayOfAStep(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	skills := t.TempDir()
	config := rowseal.Config{Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}, Store: t.TempDir(), Python: rowseal.PythonConfig{Skills: skills}}
	withSkill := func(factor string) *rowseal.Run {
		if err := os.WriteFile(filepath.Join(skills, "tax.py"), []byte("def tax(x):\n    return x * "+factor+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		return open(t, config).NewRun(rowseal.RunOptions{})
	}
	run := withSkill("2")
	config.Sources = nil // a step needs none
	later := withSkill("3")
	for code, want := range map[string]string{
		"result = execute_sql_query('SELECT *, random() r, now() n, 1.5::DECIMAL(30,20) d, [1] l, 2::HUGEINT h, INTERVAL 1 DAY i FROM orders').sample(9)":   `^&\{true \[\] \[\]`,
		"try:\n  execute_sql_query('SELECT ' + 'nope FROM orders')\nexcept Exception as e:\n  result = str(e) + str(len(execute_sql_query('FROM orders')))": `^&\{true`,
		"import datetime\nexecute_sql_query('SELECT 1')\nresult = str(datetime.datetime.now())":                                                             `^&\{false .*reads the clock.*\(now\)`,
		"keep('tax', tax(len(execute_sql_query('FROM orders'))))\nresult = 1":                                                                               `^&\{false \[the output tax is not the same\] \[the skill file tax.py has changed`,
	} {
		step := must(run.RunPython(t.Context(), rowseal.PythonRequest{Code: code, Seed: 7}))(t)
		if got := fmt.Sprint(must(later.Replay(t.Context(), step.Ref))(t)); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s: %s", code, got)
		}
	}
}

func TestCollectingBesideRunningSteps(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	service := open(t, rowseal.Config{Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}})
	run, ctx := as(service, ""), t.Context()
	input := stored(t, run, "SELECT hash(range) AS h FROM range(50000)")
	var stepping sync.WaitGroup
	var step *rowseal.StepResult
	var err error
	stepping.Go(func() {
		step, err = run.RunPython(ctx, rowseal.PythonRequest{Code: "import time\ntime.sleep(2)\nresult = len(load('h'))", Inputs: []rowseal.NamedRef{{Name: "h", Ref: input}}})
	})
	cutoff := time.Now()
	records := must(sql.Open("sqlite3", service.Config().Store+"/records.sqlite"))(t)
	defer records.Close()
	testenv.Await(t, "the step to lease its input", func() bool { return len(rowsOf(t, records, "SELECT 1 FROM leases")) > 0 })
	for range 20 {
		must(run.CollectExpired(ctx, cutoff))(t)
	}
	stepping.Wait()
	must(run.CollectExpired(ctx, cutoff))(t)
	if !must(run.Replay(ctx, must(step, err)(t).Ref))(t).Same {
		t.Error("the step lost its input")
	}
	if freed := must(run.CollectExpired(ctx, time.Now()))(t); freed.Artifacts != 2 || freed.Bytes < 400_000 {
		t.Errorf("%+v", freed)
	}
	must(run.VerifyStore(ctx, ""))(t)
}

func TestWhatHasExpiredCannotBeCited(t *testing.T) {
	t.Parallel()
	config := rowseal.Config{Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}, Retention: rowseal.RetentionConfig{Interactive: time.Millisecond}}
	run := open(t, config).NewRun(rowseal.RunOptions{})
	ref := stored(t, run, "SELECT 1")
	time.Sleep(5 * time.Millisecond)
	if code := codeOf(run.PublishReport(t.Context(), rowseal.ReportRequest{Markdown: "{{" + ref + "#value}}"})); code != fault.Expired {
		t.Errorf("%q", code)
	}
}

func TestAPasswordStaysOutOfTheLog(t *testing.T) {
	t.Parallel()
	run := open(t, rowseal.Config{Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}}).NewRun(rowseal.RunOptions{})
	// Each address is malformed, so nothing is dialled.
	addresses := []string{
		"postgres://me:SECRET@db:x/a", "postgres://me:SECRET@db:x/a?b=1&c=2", "postgres://db:x/a?b=1&password=SECRET",
		`postgres://me:SECRET "word"@db:x/a`, "port=x password=SECRET", "postgres://me:SECRET" + strings.Repeat("x", 20_000) + "@db:x/a",
	}
	calls := []func(address string) fault.Code{
		func(a string) fault.Code {
			return codeOf(run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: "SELECT 1", Source: a}))
		},
		func(a string) fault.Code { return codeOf(run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: a})) },
		func(a string) fault.Code {
			return codeOf(run.RunPlaybook(t.Context(), rowseal.PlaybookRequest{Name: "none", Parameters: map[string]json.RawMessage{"code": must(json.Marshal([]string{a}))(t)}}))
		},
		func(a string) fault.Code {
			return codeOf(run.CopyStore(t.Context(), "postgres://me:SECRET@db:x/a", a))
		},
		func(a string) fault.Code {
			return codeOf(0, run.LogRefusal(t.Context(), "execute_sql", fmt.Sprintf(`{"url": %q}`, a), fault.New(fault.InvalidArgument, "no %s", a)))
		},
	}
	for _, address := range addresses {
		for i, call := range calls {
			if call(address) == "" {
				t.Errorf("call %d took %.50s", i, address)
			}
		}
	}
	log := must(run.ReadLog(t.Context(), rowseal.LogRequest{}))(t)
	if len(log.Entries) != len(addresses)*len(calls) {
		t.Errorf("%d entries", len(log.Entries))
	}
	for _, entry := range log.Entries {
		if leaks(entry) {
			t.Errorf("%s %.100s: %.100s", entry.Tool, entry.Arguments, entry.Message)
		}
	}
}

func TestWhatLooksLikeAPasswordHidesNoStatementFromTheLog(t *testing.T) {
	t.Parallel()
	run := open(t, rowseal.Config{Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}}).NewRun(rowseal.RunOptions{})
	for _, sql := range []string{
		"/*a://b:*/DROP/**/TABLE/**/orders/*@*/", "UPDATE users SET password = 'x'",
		"SELECT+1=1 /*a://b:*/ FROM secret /*@*/", " select.5::int /*a://b:*/ FROM secret /*@*/",
	} {
		_, _ = run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: sql})
		entry := must(run.ReadLog(t.Context(), rowseal.LogRequest{Refusals: true}))(t).Entries[0]
		if !strings.Contains(string(entry.Arguments), sql) {
			t.Errorf("%s is logged as %s", sql, entry.Arguments)
		}
	}
}

func TestArgumentsThatAreNotUTF8AreLoggedInASharedStore(t *testing.T) {
	store, blobs := testenv.SharedStore(t)
	run := open(t, rowseal.Config{Store: store, Blobs: blobs}).NewRun(rowseal.RunOptions{})
	request := rowseal.PlaybookRequest{Name: "none", Parameters: map[string]json.RawMessage{"city": []byte("\"M\xfcnchen\"")}}
	if code := codeOf(run.RunPlaybook(t.Context(), request)); code != fault.InvalidArgument { // and not internal
		t.Error(code)
	}
}
