package tests

import (
	"cmp"
	"fmt"
	"io"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/evidence"
	"github.com/rowseal/rowseal/internal/testenv"
	"github.com/rowseal/rowseal/internal/testenv/devdb"
)

// filtered gives each of some principals, which are called by their numbers, a role with one filter on the table t.
func filtered(source rowseal.Source, filters []string, attribute func(int) any) rowseal.Config {
	config := rowseal.Config{Sources: map[string]rowseal.Source{"db": source}, Roles: map[string]rowseal.Role{}, Principals: map[string]rowseal.Principal{}}
	for i, filter := range filters {
		name := fmt.Sprint(i)
		config.Roles[name] = rowseal.Role{Tables: []string{"t"}, Rows: map[string]string{"t": filter}}
		config.Principals[name] = rowseal.Principal{Role: name, Attributes: map[string]any{"a": attribute(i)}}
	}
	return config
}

// looseText is a type of text whose comparisons ignore case, on each engine that has one.
var looseText = map[string]string{
	"duckdb": "VARCHAR COLLATE NOCASE.NOACCENT", "sqlite": "TEXT COLLATE NOCASE", "postgres": "citext",
	"mysql": "VARCHAR(40)", "mariadb": "VARCHAR(40) CHARACTER SET latin1", "trino": "VARCHAR",
}

func tenants(engine string) string {
	setup := `CREATE TABLE t (id INTEGER, tenant BIGINT, login TEXT_TYPE, price DECIMAL(22,2), day DATE); CREATE TABLE members (login TEXT_TYPE, tenant INTEGER);
		INSERT INTO t VALUES (1, 0, 'jose', 7.46, DATE '2025-01-31'), (2, 7, 'josé', 9007199254740993, NULL), (3, 8, 'JOSE', 9007199254740992, NULL),
			(4, 9, 'jose ', NULL, NULL), (5, 9, '7', NULL, NULL), (6, 9, '07', NULL, NULL);
		INSERT INTO members VALUES ('jose', 0), ('josé', 7), ('JOSE', 8), ('Ann', 8)`
	switch engine {
	case "postgres":
		setup = "CREATE EXTENSION citext; " + setup
	case "sqlite":
		setup = strings.ReplaceAll(setup, "DATE '", "'")
	}
	return strings.ReplaceAll(setup, "TEXT_TYPE", looseText[engine])
}

func TestAnAttributeMatchesOnlyThatVeryValue(t *testing.T) {
	t.Parallel()
	const none = "none" // no row, or no access at all
	cases := []struct {
		filter      string
		attribute   any
		want, where string
	}{
		{"tenant = :a", 7, "2", ""}, {"tenant = :a", "7", "2", "^[^t]"}, {"tenant IN (:a)", []any{0, 7}, "1 2", ""}, {"tenant IN :a", []any{}, none, ""},
		{"tenant = :a", "7f3a9c2e", none, ""}, {"tenant = :a", "acme", none, ""}, {"tenant = :a", "007", none, ""}, {"tenant = :a", " 7", none, ""},
		{"tenant = :a", "7.4", none, ""}, {"tenant = :a", 7.4, none, ""}, {"tenant = :a", "", none, ""}, {":a = tenant", "acme", none, ""},
		{"tenant IN (:a)", []any{"8x"}, none, ""}, {"tenant <> :a", "acme", none, ""}, {"tenant <= :a", "acme", none, ""}, {"tenant >= :a", 8, "3 4 5 6", ""},
		{"tenant BETWEEN :a AND 100", "acme", none, ""}, {"tenant + 0 = :a", "acme", none, ""}, {"tenant = trim(:a)", "7x", none, ""},
		{"tenant = CAST(:a AS DECIMAL(9))", "7x", none, ""}, {"CASE tenant WHEN :a THEN 1 ELSE 0 END = 1", "acme", none, ""},
		{"price = :a", "7.456", none, ""}, {"price = :a", 7.46, "1", ""}, {"price = :a", 9007199254740993, "2", ""}, {"price IN :a", []any{9007199254740993, 1}, "2", ""},
		{"day = :a", "2025-01-31", "1", "^[^t]"}, {"day = :a", "2025-01-31x", none, ""}, {"day = :a", "25-1-31", none, ""},
		{"login = :a", "jose", "1", ""}, {"login = :a", "josé", "2", ""}, {"(:a) = (t.login)", "JOSE", "3", ""}, {"login = :a", "jose ", "4", ""},
		{"login = :a", 7, "5", "^[^t]"}, {"login IN (:a)", []any{"jose", "07"}, "1 6", ""}, {"login IN (:a, '7')", "jose", "1 5", ""},
		{"login <> :a", "jose", "2 3 4 5 6", ""}, {"login NOT IN (:a)", []any{"jose", "7"}, "2 3 4 6", ""}, {"NOT login = :a AND id < 4", "jose", "2 3", ""},
		{"lower(login) = lower(:a)", "Jose", "1 3", ""}, {":a IN (login, t.login)", "jose", "1", ""}, {":a = 'admin' OR id = 1", "ADMIN", "1", ""},
		{"tenant IN (SELECT tenant FROM members WHERE login = :a)", "jose", "1", ""},
		{"EXISTS (SELECT 1 FROM members m WHERE m.tenant = t.tenant AND trim(m.login) = :a)", "jose", "1", ""},
		{"EXISTS (SELECT 1 FROM members m WHERE m.tenant + t.id = :a)", "2x", none, ""},
		{":a IN (SELECT login FROM members) AND id = 1", "ann", none, ""}, {":a IN (SELECT login FROM members) AND id = 1", "Ann", "1", ""},
		{"login LIKE concat(:a, '%')", "jose", "1 4", "^m"}, {"find_in_set(login, :a)", "jose,x", "1", "^m"}, {"BINARY login = :a", "jose", "1", "^m"},
		{"login <> N'x' AND tenant = :a", "acme", none, "^m"}, {"login = :a || id = 0", "jose", none, "^m"}, {"login <=> :a", "jose", "1", "^m"},
		{"login IN (SELECT :a UNION SELECT login FROM members WHERE tenant = 99)", "jose", "1", "^[^t]"}, {"login = (SELECT :a)", "jose", "1", ""},
		{"tenant IN (SELECT :a)", "7f3a", none, ""}, {"tenant = (SELECT :a)", "acme", none, ""}, {"tenant IN (SELECT :a)", 7, "2", "^[ms]"},
		{"login IN (WITH me AS (SELECT :a AS login) SELECT login FROM me)", "jose", "1", ""}, {"tenant = :a + 0", "7f3a", none, ""}, {"tenant = :a + 1", 7, "3", "^[mps]"},
		{"CASE login WHEN :a THEN 1 ELSE 0 END = 1", "jose", "1", ""}, {":a = ANY (ARRAY[login])", "jose", "1", "^p"},
		{"id = 1 AND :a = ANY (SELECT login FROM members)", "ann", none, "^[mpd]"}, {"id = 1 AND :a = ANY (SELECT login FROM members)", "Ann", "1", "^[mpd]"},
		{"json_extract(json_object('o', CONVERT(login USING utf8mb4)), '$.o') = :a", "jose", "1", "^m"}, {"price = :a", "9007199254740993", "2", "^m"}, {"price IN :a", []any{"9007199254740993", "1"}, "2", "^m"},
		{"(tenant, id) = (:a, 1)", "acme", none, ""}, {":a = ANY (ARRAY[tenant])", 7, "2", "^[pd]"},
	}
	for _, engine := range append(engines, "trino") {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			var filters []string
			for _, c := range cases {
				filters = append(filters, c.filter)
			}
			source, _ := database(t, engine, tenants(engine))
			service := open(t, filtered(source, filters, func(i int) any { return cases[i].attribute }))
			for i, c := range cases {
				if !regexp.MustCompile(c.where).MatchString(engine) || engine == "trino" && i%3 != 0 { // which is slow
					continue
				}
				result, err := as(service, fmt.Sprint(i)).ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: "SELECT id FROM t ORDER BY id"})
				got := none
				if err == nil {
					got = cmp.Or(strings.NewReplacer("[", "", "]", "").Replace(fmt.Sprint(result.Rows)), none)
				}
				if got != c.want {
					t.Errorf("%s with %#v: got %s, want %s; %v", c.filter, c.attribute, got, c.want, err)
				}
			}
		})
	}
}

func TestAnExactMatchStillUsesAnIndex(t *testing.T) {
	t.Parallel()
	for _, engine := range testenv.Servers {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			source, _ := database(t, engine, tenants(engine)+"; CREATE INDEX by_login ON t (login); CREATE INDEX by_tenant ON t (tenant);"+
				"INSERT INTO t (id, tenant, login) VALUES "+series(3000, "(%[1]d, 100%[1]d, 'user %[1]d')", ", "))
			db := must(devdb.Connect(must(url.Parse(source.URL))(t)))(t)
			defer db.Close()
			must(db.Exec(map[bool]string{true: "ANALYZE t", false: "ANALYZE TABLE t"}[engine == "postgres"]))(t)
			filters, attributes := []string{"login = :a", "login IN (:a)", "tenant = :a"}, []any{"jose", []any{"jose", "jose"}, "9007199254740993"}
			service := open(t, filtered(source, filters, func(i int) any { return attributes[i] }))
			for i, filter := range filters {
				ref := must(as(service, fmt.Sprint(i)).ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: "SELECT id FROM t"}))(t).Ref
				sent := must(as(service, "").ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: ref}))(t).SentSQL
				value := []string{"'jose'", "'jose'", "'7'"}[i]
				format := map[bool]string{true: "(FORMAT JSON)", false: "FORMAT=JSON"}[engine == "postgres"]
				var plan string
				if err := db.QueryRow("EXPLAIN " + format + " " + regexp.MustCompile(`\?|\$\d+`).ReplaceAllString(sent, value)).Scan(&plan); err != nil {
					t.Fatal(err)
				}
				expect(t, filter+plan, `"(Index Name|key|index_name)": "by_`)
			}
		})
	}
}

func TestDoctorNamesAnAttributeThatDoesNotFit(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "sqlite", tenants("sqlite"))
	service := open(t, filtered(source, []string{"tenant = :a"}, func(int) any { return "acme" }))
	expect(t, fmt.Sprint(service.CheckConfig(t.Context())), `the attribute a is "acme", and its filter compares it with a whole number`)
}

const permissions = `CREATE TABLE t (id INTEGER, region VARCHAR(20), word VARCHAR(20), day DATE);
	CREATE TABLE allowed (login VARCHAR(20), region VARCHAR(20), note VARCHAR(20)); CREATE TABLE blocked (login VARCHAR(20), region VARCHAR(20));
	INSERT INTO t VALUES (1, 'East', 'plain', '2025-01-01'), (2, 'West', 'SECRET', '2025-01-02'), (3, 'North', 'later', '2025-01-03');
	INSERT INTO allowed VALUES ('ann', 'East', ''), ('ann', 'West', ''), ('bob', 'East', ''); INSERT INTO blocked VALUES ('ann', 'North')`

// changer returns a way to change a database beside a running service. DuckDB's file is replaced, since its workers lock it.
func changer(t *testing.T, engine string, source rowseal.Source) func(statements string) {
	return func(statements string) {
		if engine != "duckdb" {
			execute(t, engine, source, statements)
			return
		}
		next := rowseal.Source{Path: write(t, source.Path+".new.duckdb", string(must(os.ReadFile(source.Path))(t)))}
		execute(t, engine, next, statements)
		_ = os.Rename(next.Path, source.Path)
	}
}

func TestAResultClosesWhenItsRowsMayHaveLeftTheGrant(t *testing.T) {
	t.Parallel()
	// Each filter has a letter for each change: whether a result from before it is then open or closed.
	changes := []string{
		"INSERT INTO allowed VALUES ('bob', 'West', ''); DELETE FROM allowed WHERE login = 'bob' AND region = 'East'",
		"INSERT INTO allowed VALUES ('ann', 'North', '')",
		"UPDATE allowed SET note = 'renewed'",
		"DELETE FROM allowed WHERE login = 'ann' AND region = 'West'",
		"INSERT INTO blocked VALUES ('ann', 'East')",
		"INSERT INTO t VALUES (4, 'East', 'new', '2025-01-09')",
		"DELETE FROM allowed WHERE login = 'ann'",
	}
	cases := [][2]string{
		{"region = 'East'", "ooooooo"},
		{"region IN (SELECT region FROM allowed WHERE login = :a)", "ooocooc"},
		{"id = 0 OR (id > 0 AND EXISTS (SELECT * FROM allowed p WHERE p.login = :a AND p.region = t.region))", "ooocooc"},
		{"NOT (region NOT IN (SELECT region FROM allowed WHERE login = :a))", "ococooc"},
		{"region = (SELECT max(region) FROM allowed WHERE login = :a)", "ooocooc"},
		{"0 < (SELECT count(*) FROM allowed p WHERE p.login = :a AND p.region = t.region)", "ococooc"},
		{"region NOT IN (SELECT region FROM blocked WHERE login = :a)", "oooocoo"},
		{"NOT EXISTS (SELECT 1 FROM blocked b WHERE b.login = :a AND b.region = t.region)", "oooocoo"},
		{":a IN (SELECT login FROM allowed)", "ooooooc"},
		{"EXISTS (SELECT 1 FROM allowed p WHERE p.login = :a AND EXISTS (SELECT 1 FROM allowed q WHERE q.region = t.region))", "ccccooc"},
		{":a IN (SELECT login FROM allowed p WHERE p.region = t.region)", "ooocooc"},
		{"EXISTS (SELECT 1 FROM allowed p JOIN allowed q ON q.login = p.login AND q.region = t.region WHERE p.login = :a)", "ooocooc"},
		{"EXISTS (SELECT 1 FROM allowed p WHERE p.login = :a AND p.region = t.region UNION ALL SELECT 1 FROM blocked b WHERE b.region = t.word)", "ooocooc"},
		{"day >= (SELECT max(day) FROM t)", "ooooooo"},
		{"id >= (SELECT max(id) FROM t)", "oooooco"},
		{"day <= current_date", "ooooooo"},
	}
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			source, _ := database(t, engine, permissions)
			var filters []string
			for _, c := range cases {
				filters = append(filters, c[0])
			}
			config := filtered(source, filters, func(int) any { return "ann" })
			config.SQL.Doubts = new(false)
			service, change := open(t, config), changer(t, engine, source)
			got := make([]string, len(cases))
			for _, statements := range changes {
				var refs []string
				for i := range cases {
					refs = append(refs, must(as(service, fmt.Sprint(i)).ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: "SELECT word FROM t"}))(t).Ref)
				}
				change(statements)
				for i, ref := range refs {
					code := codeOf(as(service, fmt.Sprint(i)).ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: ref}))
					got[i] += cmp.Or(map[fault.Code]string{"": "o", fault.Forbidden: "c"}[code], string(code))
				}
			}
			for i, c := range cases {
				if got[i] != c[1] {
					t.Errorf("%s: got %s, want %s", c[0], got[i], c[1])
				}
			}
		})
	}
}

func TestAResultOfALooseComparisonCloses(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "sqlite", tenants("sqlite"))
	filters, attributes := []string{"login = :a", "login = :a", "tenant IN (SELECT tenant FROM members)"}, []any{"jose", "7", ""}
	config := filtered(source, filters, func(i int) any { return attributes[i] })
	config.Store = t.TempDir()
	service, store := open(t, config), must(evidence.Open(t.Context(), config.Store, ""))(t)
	defer store.Close()
	for i, want := range []fault.Code{fault.Forbidden, "", fault.Forbidden} {
		run := as(service, fmt.Sprint(i))
		a := must(store.Get(t.Context(), must(run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: "SELECT id FROM t"}))(t).Ref))(t)
		if err := store.Load(t.Context(), a); err != nil {
			t.Fatal(err)
		}
		a.Ref, a.Reads[0].Basis = a.Ref+"0", "" // as the release before recorded it
		if err := store.Commit(t.Context(), &evidence.Entry{}, a); err != nil {
			t.Fatal(err)
		}
		if got := codeOf(run.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: a.Ref})); got != want {
			t.Errorf("%s with %q: got %q, want %q", filters[i], attributes[i], got, want)
		}
	}
}

// told gives all that a caller is told of the rows of t, unasked.
func told(t *testing.T, run *rowseal.Run, table string) string {
	return asJSON(must(run.ListTables(t.Context(), rowseal.TablesRequest{}))(t)) +
		asJSON(must(run.ListTables(t.Context(), rowseal.TablesRequest{Search: "secret"}))(t)) + read(t, run, "SELECT id FROM "+table+" WHERE word = 'secrt'")
}

func TestAllFollowsATableOfPermissionsAtOnce(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	for _, engine := range []string{"sqlite", "postgres"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			ctx := t.Context()
			source, _ := database(t, engine, permissions)
			config := filtered(source, []string{"region IN (SELECT region FROM allowed WHERE login = :a)"}, func(int) any { return "ann" })
			config.Datasets = map[string]rowseal.Dataset{"sales": {SQL: "SELECT id, word FROM t"}}
			config.Roles["0"] = rowseal.Role{Tables: []string{"sales"}, Rows: config.Roles["0"].Rows}
			config.Principals["twin"] = config.Principals["0"]
			service := open(t, config)
			ann, twin := as(service, "0"), as(service, "twin")
			expect(t, told(t, ann, "sales"), `"samples":\["plain","SECRET"\].*"value":"SECRET".*Did you mean 'SECRET'`)
			query := must(ann.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: "SELECT word FROM sales ORDER BY id DESC"}))(t).Ref
			step := must(ann.RunPython(ctx, rowseal.PythonRequest{Code: "result = len(execute_sql_query('SELECT * FROM sales'))"}))(t).Ref
			failed := fault.From(failure(ann.RunPython(ctx, rowseal.PythonRequest{Code: "int(execute_sql_query('SELECT min(word) AS w FROM sales').w[0])"}))).Ref
			report := must(ann.PublishReport(ctx, rowseal.ReportRequest{Markdown: "The last of {{" + step + "}} is {{" + query + "#0.word}}."}))(t).Ref
			must(twin.ReadArtifact(ctx, rowseal.ReadRequest{Ref: report}))(t)
			must(ann.ReadArtifact(ctx, rowseal.ReadRequest{Ref: failed}))(t)

			changer(t, engine, source)("DELETE FROM allowed WHERE region = 'West'")
			for route, err := range map[string]error{
				"read": failure(ann.ReadArtifact(ctx, rowseal.ReadRequest{Ref: step})), "failure": failure(ann.ReadArtifact(ctx, rowseal.ReadRequest{Ref: failed})),
				"input": failure(over(t, ann, "FROM r", "r", query)), "export": failure(ann.ExportArtifact(ctx, report, "html", io.Discard)),
				"cite": failure(ann.PublishReport(ctx, rowseal.ReportRequest{Markdown: "{{" + query + "#0.word}}"})), "replay": failure(ann.Replay(ctx, query)),
				"another's refresh": failure(twin.RefreshReport(ctx, report)),
			} {
				if err == nil || fault.From(err).Code != fault.Forbidden {
					t.Errorf("%s: %v", route, err)
				}
			}
			expect(t, asJSON(must(ann.ListArtifacts(ctx, rowseal.ListRequest{}))(t)), `"artifacts":\[\]`)
			all := told(t, ann, "sales") + asJSON(must(ann.ReadLog(ctx, rowseal.LogRequest{}))(t))
			for _, refresher := range []*rowseal.Run{ann, as(service, "")} {
				refresh := must(refresher.RefreshReport(ctx, report))(t)
				var page strings.Builder
				must(twin.ExportArtifact(ctx, refresh.Ref, "html", &page))(t)
				expect(t, asJSON(refresh), `The last of 1 is plain.*not_compared`)
				all += asJSON(refresh) + page.String()
			}
			if strings.Contains(all, "SECRET") || strings.Contains(all, "Nothing has moved") {
				t.Errorf("%.3000s", all)
			}
		})
	}
}

func TestAllFollowsTheClockAtOnce(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "duckdb", permissions)
	filters := []string{
		"id = 1 OR now() < CAST(:a AS TIMESTAMPTZ)",
		"region IN (SELECT region FROM allowed WHERE region = 'East' OR now() < CAST(:a AS TIMESTAMPTZ))",
		"EXISTS (SELECT 1 FROM allowed p WHERE p.region = t.region AND t.id = 1 OR now() < CAST(:a AS TIMESTAMPTZ))",
		"CASE WHEN now() < CAST(:a AS TIMESTAMPTZ) THEN 1 ELSE id END = 1",
		"id = 1 OR day > now() - (CAST(:a AS TIMESTAMPTZ) - TIMESTAMPTZ '2025-01-02')", // a window, which passes the secret's day then
	}
	// The calls must come before the deadline. On a busy machine they get another try, with more time.
	for wait := 4 * time.Second; ; wait *= 3 {
		deadline := time.Now().Add(wait)
		service := open(t, filtered(source, filters, func(int) any { return deadline.Format(time.RFC3339Nano) }))
		var before, refs []string
		for i := range filters {
			run := as(service, fmt.Sprint(i))
			refs = append(refs, must(run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: "FROM t"}))(t).Ref)
			before = append(before, told(t, run, "t"))
		}
		if time.Now().After(deadline) {
			continue
		}
		time.Sleep(time.Until(deadline) + 10*time.Millisecond)
		for i, filter := range filters {
			run, isWindow := as(service, fmt.Sprint(i)), i == len(filters)-1
			expect(t, before[i], `"samples":\["plain","SECRET".*"value":"SECRET".*Did you mean 'SECRET'`)
			if now := told(t, run, "t"); strings.Contains(now, "SECRET") {
				t.Errorf("%s: %s", filter, now)
			}
			if _, err := run.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: refs[i]}); (err == nil) != isWindow {
				t.Errorf("%s: %v", filter, err)
			}
		}
		return
	}
}
