package tests

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func as(service *rowseal.Service, principal string) *rowseal.Run {
	return service.NewRun(rowseal.RunOptions{Principal: principal})
}

func expect(t *testing.T, got, pattern string) {
	t.Helper()
	if !regexp.MustCompile("(?s)" + pattern).MatchString(got) {
		t.Errorf("got  %.2000s\n\twant %s", got, pattern)
	}
}

func TestAResultStaysWithItsOwnGrant(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "sqlite", "CREATE TABLE sales (store INTEGER, dept INTEGER); INSERT INTO sales VALUES (2, 3), (1, 2)")
	config := rowseal.Config{
		Sources:    map[string]rowseal.Source{"db": source},
		Roles:      map[string]rowseal.Role{"r": {Tables: []string{"sales"}, Rows: map[string]string{"sales": "store IN (:stores) AND dept IN (:depts)"}}},
		Principals: map[string]rowseal.Principal{},
	}
	for name, lists := range map[string][2][]any{"a": {{1, 2}, {3}}, "twin": {{1, 2}, {3}}, "b": {{1}, {2, 3}}, "c": {{7}, {}}, "d": {{}, {7}}} {
		config.Principals[name] = rowseal.Principal{Role: "r", Attributes: map[string]any{"stores": lists[0], "depts": lists[1]}}
	}
	service := open(t, config)
	for _, c := range [][3]string{{"a", "b", "forbidden"}, {"c", "d", "forbidden"}, {"a", "twin", ""}} {
		ref := stored(t, as(service, c[0]), "SELECT * FROM sales")
		if got := codeOf(as(service, c[1]).ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: ref})); got != fault.Code(c[2]) {
			t.Errorf("%q: got %q", c, got)
		}
	}
}

func TestAListShowsNoSecretsAndNoPlatformsTables(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "postgres", `
		CREATE TABLE accounts (id int, city text, password_hash text, "apiKey" text, blob text, settings jsonb);
		INSERT INTO accounts VALUES (1, 'Oslo', 'SECRET', 'SECRET', '$2b$10$SECRET', '{"access_token": "SECRET"}');
		CREATE TABLE options (name text, value text); INSERT INTO options VALUES ('smtp_password', 'SECRET');
		CREATE SCHEMA auth; CREATE TABLE auth.users (id int, email text); INSERT INTO auth.users VALUES (1, 'SECRET');
		CREATE TABLE auth.sessions (id int); CREATE SCHEMA sales; CREATE TABLE sales.users (id int)`)
	config := rowseal.Config{Sources: map[string]rowseal.Source{"db": source}}
	run := as(open(t, config), "")
	list := asJSON(must(run.ListTables(t.Context(), rowseal.TablesRequest{}))(t))
	if strings.Contains(list, "SECRET") || strings.Contains(list, "auth.") {
		t.Error(list)
	}
	expect(t, list, `"samples":\["Oslo"\].*"sales.users"`)
	expect(t, read(t, run, "SELECT * FROM auth.users"), "table_not_allowed")

	config.Roles = map[string]rowseal.Role{"all": {Tables: []string{"*"}}, "named": {Tables: []string{"*", "auth.users"}}}
	config.Principals = map[string]rowseal.Principal{"all": {Role: "all"}, "named": {Role: "named"}}
	service := open(t, config)
	expect(t, read(t, as(service, "all"), "SELECT id FROM auth.users"), "table_not_allowed")
	expect(t, read(t, as(service, "named"), "SELECT id FROM auth.users"), `\[\[1\]\]`)
	expect(t, read(t, as(service, "named"), "SELECT id FROM auth.sessions"), "table_not_allowed")
}

// journal gathers what a service tells of its progress.
type journal struct {
	sync.Mutex
	text string
}

func (j *journal) add(line string) {
	j.Lock()
	defer j.Unlock()
	j.text += line + "\n"
}

func (j *journal) await(t *testing.T, pattern string) {
	t.Helper()
	testenv.Await(t, pattern, func() bool {
		j.Lock()
		defer j.Unlock()
		return regexp.MustCompile(pattern).MatchString(j.text)
	})
}

func TestAMigrationShowsNothingBeyondListedColumnsAndIsReported(t *testing.T) {
	t.Parallel()
	address, admin := testenv.Database(t, "postgres", "CREATE TABLE customers AS SELECT 1 AS id, 'Ann' AS name, 'SECRET' AS tax_id; CREATE TABLE plain (id int)")
	var log journal
	config := rowseal.Config{
		Sources: map[string]rowseal.Source{"db": {URL: address}}, Store: t.TempDir(), Progress: log.add,
		Roles: map[string]rowseal.Role{
			"listed": {Tables: []string{"customers"}, Columns: map[string][]string{"customers": {"id", "name"}}},
			"hiding": {Tables: []string{"*"}, Hide: []string{"customers.tax_id"}},
			"free":   {Tables: []string{"*"}},
		},
		Principals: map[string]rowseal.Principal{"listed": {Role: "listed"}, "hiding": {Role: "hiding"}, "free": {Role: "free"}},
	}
	server := open(t, config)
	if first := asJSON(server.Doctor(t.Context(), false)); strings.Contains(first, "also sees") {
		t.Errorf("the first look is no news: %s", first)
	}
	server.Maintain()
	migrate := func(sql string) *rowseal.Service {
		must(admin.Exec(sql))(t)
		return open(t, config)
	}

	service := migrate("ALTER TABLE customers ADD ssn text DEFAULT 'SECRET'")
	testenv.Await(t, "the server to see the new column", func() bool {
		_ = read(t, as(server, "free"), "SELECT * FROM nosuch") // a refusal has the schema read again
		return strings.Contains(read(t, as(server, "hiding"), "SELECT * FROM customers"), "ssn")
	})
	log.await(t, `role hiding now also sees customers.ssn in the source db`)
	expect(t, read(t, as(service, "listed"), "SELECT * FROM customers"), `^\[\{id \w+\} \{name \w+\}\] \[\[1,"Ann"\]\]`)
	diagnosis := asJSON(service.Doctor(t.Context(), false))
	expect(t, diagnosis, `role hiding","status":"warning","detail":"since [^"]* it also sees customers.ssn"`)
	if strings.Contains(diagnosis, "role listed") {
		t.Error(diagnosis)
	}

	for _, migration := range []string{"ALTER TABLE customers RENAME tax_id TO tax_id_old", "ALTER TABLE customers RENAME TO customers_old"} {
		service = migrate(migration)
		for _, principal := range []string{"listed", "hiding"} {
			list, err := as(service, principal).ListTables(t.Context(), rowseal.TablesRequest{})
			got := fmt.Sprint(asJSON(list), err, read(t, as(service, principal), "SELECT * FROM customers"), read(t, as(service, principal), "SELECT * FROM customers_old"))
			if strings.Contains(got, "SECRET") {
				t.Errorf("after %s, %s sees %s", migration, principal, got)
			}
		}
	}
	expect(t, asJSON(service.Doctor(t.Context(), false)), `role free","status":"warning","detail":"since [^"]* it also sees the table customers_old`)
}

// The role has no rule, so the engine's words reach it, less the names.
// The change stays in the journal, so the file is not opened anew.
func TestNoEnginesWordsNameWhatLayBeneathABrokenView(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "sqlite", "PRAGMA journal_mode = WAL; CREATE TABLE SECRET_pay (id); CREATE VIEW totals AS SELECT id FROM SECRET_pay")
	service := open(t, rowseal.Config{
		Sources:    map[string]rowseal.Source{"db": source},
		Roles:      map[string]rowseal.Role{"r": {Tables: []string{"totals"}}},
		Principals: map[string]rowseal.Principal{"p": {Role: "r"}},
	})
	run := as(service, "p")
	expect(t, read(t, run, "SELECT * FROM totals"), `\[\]`)
	admin := must(sql.Open("sqlite3", source.Path))(t)
	defer admin.Close()
	must(admin.Exec("DROP TABLE SECRET_pay"))(t)
	expect(t, read(t, run, "SELECT * FROM totals"), `no such table: main\.…`)
}

func TestNoEnginesWordsNameWhatIsNotGranted(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"postgres", "mysql"} {
		address, admin := testenv.Database(t, engine, `CREATE TABLE SECRET_pay (id int, SECRET_sum int); CREATE TABLE people (id int, name text, SECRET_name text);
			CREATE VIEW totals AS SELECT id, SECRET_sum AS total FROM SECRET_pay`)
		run := as(open(t, rowseal.Config{
			Sources:    map[string]rowseal.Source{"db": {URL: address}},
			Roles:      map[string]rowseal.Role{"r": {Tables: []string{"people", "totals"}, Columns: map[string][]string{"people": {"id", "name"}}}},
			Principals: map[string]rowseal.Principal{"p": {Role: "r"}},
		}), "p")
		expect(t, read(t, run, "SELECT * FROM totals"), `\[\]`)
		if engine == "mysql" {
			must(admin.Exec("DROP TABLE SECRET_pay"))(t)
		}
		for _, sql := range []string{"SELECT secre_name FROM people", "SELECT * FROM secre_pay", "SELECT * FROM totals", "SELECT total_ FROM totals"} {
			_, err := run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: sql})
			if got := asJSON(fault.From(err)); strings.Contains(strings.ToUpper(got), "SECRET") {
				t.Errorf("%s, %s: %s", engine, sql, got)
			}
		}
	}
}
