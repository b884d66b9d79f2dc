package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/tools"
)

// enums has the same labels in a filtered table, a masked column and a table beside them. Those of sizes are for anyone.
func enums(engine string) string {
	setup := `CREATE TABLE deals (id INTEGER, client CLIENT, others CLIENTS); CREATE TABLE people (id INTEGER, illness ILLNESS);
		CREATE TABLE visits (client CLIENT); CREATE TABLE shirts (size SIZE); CREATE TABLE plans (plan PLAN);
		INSERT INTO deals (id, client) VALUES (1, 'Acme'), (2, 'SECRET''s, (Ltd)'); INSERT INTO people VALUES (1, 'SECRET flu');
		INSERT INTO visits VALUES ('Acme'); INSERT INTO shirts VALUES ('large'), ('small')`
	labels := map[string]string{"CLIENT": "('Acme', 'SECRET''s, (Ltd)')", "ILLNESS": "('SECRET flu')", "SIZE": "('small', 'large')", "PLAN": "('SECRET plan')"}
	if strings.HasPrefix(engine, "m") {
		setup = strings.ReplaceAll(setup, "CLIENTS", "SET('SECRET one', 'two')")
		for name, list := range labels {
			setup = strings.ReplaceAll(setup, name, "ENUM"+list)
		}
		return setup
	}
	for name, list := range labels {
		setup = "CREATE TYPE " + strings.ToLower(name) + " AS ENUM " + list + "; " + setup
	}
	return strings.ReplaceAll(setup, "CLIENTS", "client[]")
}

func TestTheLabelsOfAnEnumAreValues(t *testing.T) {
	t.Parallel()
	for _, engine := range slices.DeleteFunc(slices.Clone(engines), func(name string) bool { return name == "sqlite" }) {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			source, _ := database(t, engine, enums(engine))
			service := open(t, rowseal.Config{
				Sources: map[string]rowseal.Source{"db": source}, Datasets: map[string]rowseal.Dataset{"mine": {SQL: "SELECT client FROM deals"}},
				Roles: map[string]rowseal.Role{"r": {
					Tables: []string{"deals", "people", "visits", "shirts", "mine"},
					Rows:   map[string]string{"deals": "client = :client"}, Mask: map[string]string{"people.illness": "redact"},
				}},
				Principals: map[string]rowseal.Principal{"p": {Role: "r", Attributes: map[string]any{"client": "Acme"}}},
			})
			run := as(service, "p")
			all := asJSON(must(run.ListTables(t.Context(), rowseal.TablesRequest{}))(t))
			for _, table := range []string{"deals", "visits", "mine"} {
				for _, route := range []string{
					"SELECT * FROM %s", "DESCRIBE %s", "SUMMARIZE %s", "SELECT enum_range(client) FROM %s", "SELECT enum_last(client) FROM %s",
					"SELECT typeof(client) FROM %s", "SELECT client + 1, abs(client) FROM %s", "SELECT enum_range(others[1]) FROM %s",
					"FROM %s PIVOT (count(*) FOR client IN client)", "SELECT enum_range(CAST(NULL AS client)) FROM %s",
					"SELECT enum_range((CAST(NULL AS illness[]))[1]) FROM %s", "SELECT enum_range(NULL::plan) FROM %s", "SELECT enum_range((NULL::_plan)[1]) FROM %s",
					`SELECT typeof(from_json('null', '"plan"')) FROM %s`, "SELECT make_type('plan')::VARCHAR FROM %s",
				} {
					all += "\n" + read(t, run, fmt.Sprintf(route, table))
				}
				expect(t, read(t, run, "SELECT count(*) FROM "+table+" WHERE client = 'a guess'"), `\[\[0\]\]`)
			}
			if i := strings.Index(all, "SECRET"); i >= 0 {
				t.Error(all[max(i-300, 0) : i+6])
			}
			expect(t, read(t, run, "SELECT client FROM deals JOIN visits USING (client)"), `\[\["Acme"\]\]`)
			expect(t, read(t, run, "SELECT size FROM shirts ORDER BY size"), `\[\["small"\],\["large"\]\]`)
			if !strings.HasPrefix(engine, "m") {
				expect(t, read(t, run, "SELECT enum_last(CAST(NULL AS size))"), `\[\["large"\]\]`)
			}

			operator := as(service, "")
			for _, tool := range tools.For(t.Context(), service, operator, &tools.Asking{}) {
				arguments := map[string]string{"list_tables": "{}", "execute_sql": `{"sql": "SELECT * FROM deals"}`}[tool.Name]
				if arguments == "" {
					continue
				}
				if blind := must(tool.Call(t.Context(), operator, []byte(arguments)))(t).WithoutValues(); leaks(blind) {
					t.Errorf("%s without values: %s", tool.Name, asJSON(blind))
				}
			}
		})
	}
}

func TestAnExampleShowsNoValueThatIsHeldBack(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "duckdb", shop(true))
	for sql, isShown := range map[string]bool{
		"SELECT count(*) FROM orders WHERE region = 'East' AND code IN ('1', '2') LIMIT 10":                                       true,
		"SELECT strftime(date_trunc('month', now()), '%Y-%m'), round(avg(amount), 2) FROM large WHERE amount > 100000 GROUP BY 1": true,
		"SELECT p.name FROM products p JOIN orders o USING (id) WHERE p.name = 'no such tea'":                                     true,
		"SELECT name FROM customers WHERE name LIKE 'name%' AND id = 1":                                                           true,
		"SELECT id FROM customers WHERE phone = '5501'":                                                                           false,
		"SELECT id FROM customers WHERE length(note) > 7":                                                                         false,
		"SELECT id FROM orders WHERE code = 'SECRET code'":                                                                        false,
		"SELECT id FROM large WHERE code IN ('1', 'SECRET code')":                                                                 false,
		"SELECT id FROM orders WHERE code <> 'SECRET code'":                                                                       false,
		"SELECT id FROM orders WHERE code < 'SECRET code'":                                                                        false,
		"SELECT amount FROM orders WHERE id = 3":                                                                                  false,
		"SELECT replace(code, 'SECRET code', '') FROM orders":                                                                     false,
		"SELECT id FROM orders WHERE contains(email, 'SECRET1')":                                                                  false,
		"SELECT x FROM (SELECT upper(code) AS x FROM orders) WHERE x = 'SECRET CODE'":                                             false,
		"SELECT y FROM (SELECT length(phone) * 12 AS y FROM customers) WHERE y > 47":                                              false,
		"SELECT id FROM orders WHERE code = E'SECRET code'":                                                                       false,
		"SELECT id FROM orders -- SECRET code":                                                                                    false,
		"SELECT amount FROM orders WHERE id BETWEEN 3 AND 3":                                                                      false,
		"SELECT CASE code WHEN 'SECRET code' THEN 1 END FROM orders":                                                              false,
	} {
		config := governed(source)
		config.Examples = []rowseal.Example{{Question: "How?", SQL: sql}}
		if list := must(as(open(t, config), "east").ListTables(t.Context(), rowseal.TablesRequest{Search: "how"}))(t); (len(list.Examples) == 1) != isShown {
			t.Errorf("%s: %v", sql, list.Examples)
		}
	}
}

func TestAWildcardLeavesOutACopy(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	for name, header := range map[string]string{
		"customers": "id,name,email,region", "customers_backup": "id,name,email,region", "archive": "REGION,ID,NAME,EMAIL,moved", "before": "id,name,email",
		"customers_mail": "id,email", "named": "id,name,email,region", "shops": "id,name,region", "mailings": "email,day",
	} {
		write(t, folder+"/"+name+".csv", header+"\n"+strings.Repeat("x,", strings.Count(header, ","))+"1\n")
	}
	config := rowseal.Config{
		Sources: map[string]rowseal.Source{"files": {Path: folder}}, Datasets: map[string]rowseal.Dataset{"old": {SQL: "SELECT email FROM archive"}},
		Roles:      map[string]rowseal.Role{"r": {Tables: []string{"*", "named"}, Mask: map[string]string{"customers.email": "redact"}}},
		Principals: map[string]rowseal.Principal{"p": {Role: "r"}}, Cache: t.TempDir(),
	}
	run := as(open(t, config), "p")
	expect(t, read(t, run, "FROM archive"), "^table_not_allowed") // before the table that it copies has been read
	var names []string
	for _, table := range must(run.ListTables(t.Context(), rowseal.TablesRequest{}))(t).Tables {
		names = append(names, table.Name)
	}
	expect(t, fmt.Sprint(names), `^\[customers mailings named shops\]$`)
	write(t, folder+"/customers.csv", "")
	expect(t, read(t, as(open(t, config), "p"), "FROM customers_backup"), "^table_not_allowed")
}

func TestNoSampleIsACardAnIDOrACredentialInAnyRow(t *testing.T) {
	t.Parallel()
	secrets := []string{
		"card-4111111111111111", "No.4111111111111111", "SSN-078-05-1120", "4111.1111.1111.1111",
		"4111111111111111", "paid with 4111 2222 3333 4444 today", "3782-822463-10005", "078-05-1120", "11010519491231002X", "AB 12 34 56 C",
		"DE89 3704 0044 0532 0130 00", "sk_live_abcdefgh", "see https://ann:hunter2@example.com/a", "password=hunter2",
		strings.Repeat("a long remark ", 3) + "about card 5555555555554444 and more",
	}
	plain := []string{"2025-01-31 10:00:00", "1735689600000", "+49 30 1234567", "order 2025-000123", "0.4111111111111111", "9780306406157"}
	for rows, where := range map[int]string{300: "beyond the first rows", 12_000: "beyond those that are read"} {
		var items []string
		for i, value := range slices.Concat(secrets, plain) {
			items = append(items, fmt.Sprintf("CASE WHEN range = %d THEN '%s' WHEN range = 0 THEN '1' END AS c%d", rows-1, value, i))
		}
		items = append(items, fmt.Sprintf("CASE WHEN range = %d THEN 4111111111111111 ELSE 1 END AS c%d", rows-1, len(items)))
		source, _ := database(t, "duckdb", fmt.Sprintf("CREATE TABLE t AS SELECT %s FROM range(%d)", strings.Join(items, ", "), rows))
		run := onFiles(t, source)
		columns := must(run.ListTables(t.Context(), rowseal.TablesRequest{}))(t).Tables[0].Columns
		for i, value := range slices.Concat(secrets, plain, []string{"4111111111111111"}) {
			shown := asJSON(columns[i]) + read(t, run, fmt.Sprintf("SELECT 1 FROM t WHERE CAST(c%d AS VARCHAR) = '0'", i))
			if strings.Contains(shown, value[:min(len(value), 55)]) != slices.Contains(plain, value) {
				t.Errorf("%s, %s: %s", value, where, shown)
			}
		}
	}
}
