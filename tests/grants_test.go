package tests

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

var engines = append([]string{"duckdb", "sqlite"}, testenv.Servers...)

func database(t *testing.T, engine, setup string) (source rowseal.Source, schema string) {
	source.URL, source.Path, schema = testenv.Source(t, engine, setup)
	return source, schema
}

const maskKey = "SECRET-key-of-the-mask"

// shop writes the whole database, or what the principal east may see of it. All else has SECRET in it.
func shop(whole bool) string {
	setup := `CREATE TABLE customers (id INTEGER PRIMARY KEY, name VARCHAR(40), region VARCHAR(40), email VARCHAR(40), phone VARCHAR(40), note VARCHAR(40)%s);
		CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER, region VARCHAR(40), amount INTEGER, code VARCHAR(40), email VARCHAR(40));
		CREATE TABLE products (id INTEGER, name VARCHAR(40)); INSERT INTO products VALUES (1, 'tea'), (2, 'ink'), (3, NULL);`
	if whole {
		setup = fmt.Sprintf(setup, ", tax_id VARCHAR(40)") + `CREATE TABLE managers (region VARCHAR(40), who VARCHAR(40));
			INSERT INTO managers VALUES ('East', 'o''hara'), ('SECRET West', 'SECRET')`
	} else {
		setup = fmt.Sprintf(setup, "") + "CREATE TABLE large (id INTEGER, amount INTEGER, code VARCHAR(40), email VARCHAR(40))"
	}
	for id := 1; id <= 24; id++ {
		region, code, customer := "East", fmt.Sprint(id%5), 1+id%8
		if id%3 == 0 {
			region, code = "SECRET West", "SECRET code"
		}
		email := func(id int) string {
			address := fmt.Sprintf("SECRET%dé@example.com", id%7)
			if !whole {
				address = fmt.Sprintf("%.16x", sha256.Sum256([]byte(maskKey+address)))
			}
			return map[bool]string{true: "NULL", false: "'" + address + "'"}[id == 4]
		}
		rest := fmt.Sprintf("'SECRET-55%02d', 'SECRET note', 'SECRET tax'", id)
		if !whole {
			rest = fmt.Sprintf("'****55%02d', '***'", id)
		}
		if whole || region == "East" {
			setup += fmt.Sprintf(";INSERT INTO customers VALUES (%d, 'name %d', '%s', %s, %s)", id, id%10, region, email(id), rest)
			setup += fmt.Sprintf(";INSERT INTO orders VALUES (%d, %d, '%s', %d, '%s', %s)", id, customer, region, id*7%100, code, email(customer))
		}
		if !whole && region == "East" && id*7%100 > 50 {
			setup += fmt.Sprintf(";INSERT INTO large VALUES (%d, %d, '%s', %s)", id, id*7%100, code, email(customer))
		}
	}
	return setup
}

func governed(source rowseal.Source) rowseal.Config {
	return rowseal.Config{
		Sources: map[string]rowseal.Source{"shop": source}, MaskKey: maskKey,
		Datasets: map[string]rowseal.Dataset{"large": {SQL: "SELECT id, amount, code, email FROM orders WHERE amount > 50"}},
		Metrics:  map[string]rowseal.Metric{"gmv": {Version: "1", Table: "orders", Expression: "sum(amount)"}},
		Roles: map[string]rowseal.Role{"regional": {
			Tables: []string{"customers", "orders", "products", "large"}, Hide: []string{"customers.tax_id"},
			Mask: map[string]string{"customers.email": "hash", "orders.email": "hash", "customers.phone": "last4", "customers.note": "redact"},
			Rows: map[string]string{"orders": "region = :region", "customers": "region IN (SELECT region FROM managers WHERE who = :who)"},
		}},
		Principals: map[string]rowseal.Principal{
			"east":    {Role: "regional", Attributes: map[string]any{"region": "East", "who": "o'hara"}},
			"crafted": {Role: "regional", Attributes: map[string]any{"region": "x' OR 'a' = 'a", "who": `\' OR 1 = 1 -- `}},
			"nobody":  {},
		},
	}
}

// outcome is a result's column names, its rows in order of their text and its warnings, or else its error.
func outcome(t *testing.T, run *rowseal.Run, sql string) (string, error) {
	result, err := run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: sql})
	if err != nil {
		return "", err
	}
	var names, rows []string
	for _, column := range result.Columns {
		names = append(names, column.Name)
	}
	for _, row := range result.Rows {
		text, _ := json.Marshal(row)
		rows = append(rows, string(text))
	}
	slices.Sort(rows)
	if leaks(result.Warnings) && !strings.Contains(sql, "SECRET") && !leaks(rows) {
		t.Errorf("%s: %+v", sql, result.Warnings)
	}
	for i, warning := range result.Warnings {
		if warning.Code == fault.NoSuchValue { // whose hint says if the column is masked, which the copy's is not
			result.Warnings[i].Hint = ""
		}
	}
	return fmt.Sprint(names, rows, said(result.Warnings)), nil
}

func leaks(value any) bool {
	text, _ := json.Marshal(value)
	return strings.Contains(string(text), "SECRET")
}

// notTrinos finds the routes that are not Trino's SQL.
var notTrinos = regexp.MustCompile(`NATURAL|RECURSIVE r AS|^SELECT \$S.orders.id FROM orders`)

func TestAPrincipalSeesAPhysicalCopy(t *testing.T) {
	t.Parallel()
	routes, err := os.ReadFile("testdata/routes.sql")
	if err != nil {
		t.Fatal(err)
	}
	for _, engine := range append(engines, "trino") {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			whole, schema := database(t, engine, shop(true))
			part, partSchema := database(t, engine, shop(false))
			config := governed(whole)
			if engine != "trino" { // whose probes are slow, and are tested with the traps
				config.SQL.DoubtBudget = time.Minute
			}
			east := as(open(t, config), "east")
			physical := as(open(t, rowseal.Config{Sources: map[string]rowseal.Source{"shop": part}, SQL: config.SQL}), "")
			compare := func(tb rapid.TB, sql string) (ran bool) {
				got, err := outcome(t, east, strings.ReplaceAll(sql, "$S", schema))
				want, wantErr := outcome(t, physical, strings.NewReplacer("$S", partSchema, "metric('gmv')", "sum(orders.amount)").Replace(sql))
				got = strings.ReplaceAll(got, schema, partSchema) // which a warning may quote
				if got != want || leaks(fault.From(err)) {
					tb.Errorf("%s\n\tgot  %.400s %+v\n\twant %.400s %v", sql, got, fault.From(err), want, wantErr)
				}
				return wantErr == nil
			}
			for line := range strings.Lines(string(routes)) {
				if where, sql, ok := strings.Cut(strings.TrimSpace(line), ": "); ok && line[0] != '-' {
					if engine == "trino" && notTrinos.MatchString(sql) {
						continue
					}
					if must := regexp.MustCompile(strings.Replace(where, "mysql", "mysql|mariadb", 1) + "|^all$"); where == "fails" || where == "all" || must.MatchString(engine) {
						if compare(t, sql) == (where == "fails") {
							t.Errorf("%s: on the copy, it must run if and only if it is not marked as failing", sql)
						}
					}
				}
			}
			if engine == "trino" { // a hundred more would take it minutes
				return
			}
			ran := 0
			rapid.Check(t, func(rt *rapid.T) {
				if compare(rt, generated(rt, 2)) {
					ran++
				}
			})
			if ran < 60 {
				t.Errorf("only %d generated queries ran", ran)
			}
		})
	}
}

// generated gives a query with the columns id and x.
func generated(t *rapid.T, depth int) string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "") }
	from := func() (string, string) {
		table := pick("orders", "customers", "large", "products", "$S.orders", "$S.customers")
		column := map[string][]string{
			"orders": {"email", "code", "region"}, "customers": {"email", "phone", "note", "name"}, "large": {"code", "email"}, "products": {"name"},
		}[strings.TrimPrefix(table, "$S.")]
		if depth > 0 && pick("table", "subquery") == "subquery" {
			return "(" + generated(t, depth-1) + ")", "x"
		}
		return table, pick(column...)
	}
	a, x := from()
	b, y := from()
	return fmt.Sprintf(pick(
		"SELECT id, %[2]s AS x FROM %[1]s a WHERE a.%[2]s IN (SELECT %[4]s FROM %[3]s b)",
		"SELECT id, %[2]s AS x FROM %[1]s a WHERE NOT EXISTS (SELECT 1 FROM %[3]s b WHERE b.id = a.id + 1)",
		"SELECT id, b.%[4]s AS x FROM %[1]s a "+pick("JOIN", "LEFT JOIN")+" %[3]s b USING (id)",
		"SELECT max(a.id) AS id, a.%[2]s AS x FROM %[1]s a JOIN %[3]s b ON a.%[2]s = b.%[4]s GROUP BY a.%[2]s",
		"SELECT id, %[2]s AS x FROM %[1]s a "+pick("UNION", "EXCEPT", "INTERSECT")+" SELECT id, %[4]s FROM %[3]s b",
		"SELECT id, (SELECT min(%[4]s) FROM %[3]s b WHERE b.id > a.id) AS x FROM %[1]s a",
		"SELECT id, %[2]s AS x FROM %[1]s a WHERE %[2]s IS NOT NULL ORDER BY 2, 1 LIMIT 5",
		"WITH managers AS (SELECT id, %[2]s AS x, 'x' AS region, 'y' AS who FROM %[1]s a) SELECT b.id, x FROM managers JOIN (SELECT id FROM %[3]s c) b USING (id)",
	), a, x, b, y)
}

func TestWhatAPrincipalIsToldAndNotTold(t *testing.T) {
	t.Parallel()
	for _, engine := range append(engines, "trino") {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			source, _ := database(t, engine, shop(true))
			service := open(t, governed(source))
			as := func(name string) *rowseal.Run { return service.NewRun(rowseal.RunOptions{Principal: name}) }
			for _, c := range [][3]string{
				{"crafted", "SELECT (SELECT count(*) FROM orders) + (SELECT count(*) FROM customers) AS n", `\[\[0\]\]`},
				{"nobody", "SELECT * FROM products", "table_not_allowed"},
				{"stranger", "SELECT 1", "unauthenticated"},
				{"east", "SELECT * FROM managers", "table_not_allowed"},
				{"east", "SELECT tax_id FROM customers", "column_not_found"},
				{"east", "SELECT metric('gmv') FROM orders", `^\[gmv\] \[\["?744`},
				{"", "SELECT count(tax_id) AS n FROM customers", `\[\[24\]\]`},
			} {
				if got, err := outcome(t, as(c[0]), c[1]); !regexp.MustCompile(c[2]).MatchString(fmt.Sprint(got, err)) {
					t.Errorf("%q: %s %v", c, got, err)
				}
			}
			list, err := as("east").ListTables(t.Context(), rowseal.TablesRequest{})
			if text, _ := json.Marshal(list); err != nil || list.Total != 4 || regexp.MustCompile(`SECRET|tax_id|managers|"row_count":24`).Match(text) ||
				!strings.Contains(string(text), `"samples":["****5501"`) && engine != "trino" { // which may be too slow to give any
				t.Errorf("%s %v", text, err)
			}
			result, err := as("east").ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: "SELECT email FROM customers"})
			if err != nil {
				t.Fatal(err)
			}
			if record, err := as("").ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: result.Ref}); err != nil || leaks(record) || !strings.Contains(record.SentSQL, "managers") {
				t.Errorf("the record must have the SQL as sent, without the key: %+v %v", record, err)
			}
			if record, err := as("east").ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: result.Ref}); err != nil || record.SentSQL != "" {
				t.Errorf("the SQL as sent spells the filter out: %+v %v", record, err)
			}
			if _, err := as("crafted").ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: result.Ref}); err == nil || fault.From(err).Code != fault.Forbidden {
				t.Errorf("another filter's result: %v", err)
			}
			if engine == "postgres" {
				if _, err := outcome(t, as("east"), "SELECT id, name FROM customers GROUP BY id"); err == nil || !strings.Contains(fault.From(err).Hint, "GROUP BY") {
					t.Errorf("grouping by the key alone needs a hint: %+v", fault.From(err))
				}
			}
		})
	}
}

func TestWhatAPrincipalLearnsFromCostsAndFailures(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "duckdb", shop(true))
	config := governed(source)
	config.Datasets["large"] = rowseal.Dataset{SQL: "SELECT SECRET_column FROM orders"}
	service := open(t, config)
	capped := config
	capped.SQL.MaxCost = 10
	expect(t, read(t, as(open(t, capped), "east"), "FROM orders"), "touches about 100 rows")
	for principal, want := range map[string]struct {
		cost        float64
		cast, table string
	}{"": {24, "convert string 'East'", "SECRET_column"}, "east": {0, "words are withheld", "large cannot be used$"}} {
		run := service.NewRun(rowseal.RunOptions{Principal: principal})
		if cost := must(run.ValidateSQL(t.Context(), rowseal.SQLRequest{SQL: "FROM orders"}))(t).Cost; cost != want.cost {
			t.Errorf("%q: the cost is %v", principal, cost)
		}
		for sql, message := range map[string]string{"SELECT region::INTEGER FROM orders WHERE id = 1": want.cast, "FROM large": want.table} {
			if _, err := outcome(t, run, sql); err == nil || !regexp.MustCompile(message).MatchString(fault.From(err).Message) || principal != "" && leaks(fault.From(err)) {
				t.Errorf("%q, %s: %+v", principal, sql, fault.From(err))
			}
		}
	}
}

func TestAScriptGetsOnlyThePrincipalsRows(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	source, _ := database(t, "duckdb", shop(true))
	service := open(t, governed(source))
	east := service.NewRun(rowseal.RunOptions{Principal: "east"})
	step, err := east.RunPython(t.Context(), rowseal.PythonRequest{Code: "result = execute_sql_query('FROM customers')"})
	if err != nil || leaks(step) || step.Result.Value.(rowseal.Preview).RowCount != 16 {
		t.Errorf("%+v %v", step, err)
	}
	all, err := service.NewRun(rowseal.RunOptions{}).ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: "FROM customers"})
	if err != nil {
		t.Fatal(err)
	}
	_, err = east.RunPython(t.Context(), rowseal.PythonRequest{Code: "result = load('all')", Inputs: []rowseal.NamedRef{{Name: "all", Ref: all.Ref}}})
	if err == nil || fault.From(err).Code != fault.Forbidden {
		t.Errorf("the operator's result as an input: %v", err)
	}
}

func TestAWildcardLeavesNoWayRoundARule(t *testing.T) {
	t.Parallel()
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			setup := "CREATE TABLE people (id INTEGER, name TEXT); CREATE VIEW everyone AS SELECT * FROM people; CREATE TABLE raw (id INTEGER, pay INTEGER); CREATE TABLE plain (id INTEGER)"
			if engine == "postgres" {
				setup += "; CREATE TABLE part () INHERITS (people)"
			}
			source, _ := database(t, engine, setup)
			service := open(t, rowseal.Config{
				Sources:  map[string]rowseal.Source{"db": source},
				Datasets: map[string]rowseal.Dataset{"staff": {Table: "raw"}, "pay": {SQL: "SELECT pay FROM raw"}, "viewed": {Table: "everyone"}, "ids": {SQL: "SELECT id FROM staff"}},
				Roles: map[string]rowseal.Role{
					"ruled": {Tables: []string{"*"}, Hide: []string{"people.name", "staff.pay"}}, "named": {Tables: []string{"*", "everyone"}, Hide: []string{"plain.id"}}, "free": {Tables: []string{"*"}},
				},
				Principals: map[string]rowseal.Principal{"ruled": {Role: "ruled"}, "named": {Role: "named"}, "free": {Role: "free"}},
			})
			for principal, want := range map[string]string{"ruled": "^ids people plain staff$", "named": "^everyone ", "free": "^everyone .*raw staff viewed$"} {
				var names []string
				for _, table := range must(service.NewRun(rowseal.RunOptions{Principal: principal}).ListTables(t.Context(), rowseal.TablesRequest{}))(t).Tables {
					names = append(names, table.Name)
				}
				slices.Sort(names)
				if !regexp.MustCompile(want).MatchString(strings.Join(names, " ")) {
					t.Errorf("%s sees %s", principal, names)
				}
			}
		})
	}
}

func TestARuleCoversAColumnWhoseNameWasRepeated(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	write(t, folder+"/sheet.csv", "id,Email,email,Email,Tax,Tax,Card,Card,line_1\n1,SECRET,SECRET,SECRET,SECRET,SECRET,SECRET,SECRET-1234,open\n")
	write(t, folder+"/keys.json", `[{"Email": "SECRET"}, {"email": "SECRET"}]`)
	write(t, folder+"/raw.csv", "Email,Email\nSECRET,SECRET\n")
	run := open(t, rowseal.Config{
		Sources:  map[string]rowseal.Source{"files": {Path: folder}},
		Datasets: map[string]rowseal.Dataset{"staff": {Table: "raw"}},
		Roles: map[string]rowseal.Role{"ruled": {
			Tables: []string{"*"}, Hide: []string{"sheet.Tax", "sheet.Card"},
			Mask: map[string]string{"sheet.Email": "redact", "sheet.Card_1": "last4", "keys.Email": "redact", "staff.Email": "redact"},
		}},
		Principals: map[string]rowseal.Principal{"ruled": {Role: "ruled"}},
	}).NewRun(rowseal.RunOptions{Principal: "ruled"})
	for table, want := range map[string]string{
		"sheet": `[[1,"***","***","***","****1234","open"]]`, "keys": `[["***",null],[null,"***"]]`, "staff": `[["***","***"]]`,
	} {
		if got := read(t, run, "FROM "+table); !strings.Contains(got, want) {
			t.Errorf("%s: %s", table, got)
		}
	}
}
