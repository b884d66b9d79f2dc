package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/testenv"
)

func listed(t *testing.T, run *rowseal.Run, search string) string {
	t.Helper()
	return asJSON(must(run.ListTables(t.Context(), rowseal.TablesRequest{Search: search}))(t))
}

func TestProfilesAreOfWhatTheCallerMaySee(t *testing.T) {
	for _, engine := range append(engines, "trino") {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			source, _ := database(t, engine, shop(true))
			service := open(t, governed(source))
			var list string
			testenv.Await(t, "a profile", func() bool { // Trino is slow to give its first
				list = listed(t, as(service, "east"), "orders of East or of SECRET West")
				return strings.Contains(list, `"column":"region"`)
			})
			if strings.Contains(list, "SECRET") {
				t.Error(list)
			}
			expect(t, list, `"name":"region"[^}]*"profile":\{"nulls":0,"distinct":1,"values":\["East"\]\}`)
			expect(t, list, `"name":"amount"[^}]*"profile":\{"nulls":0,"distinct":16,"min":7,"max":98\}`)
			expect(t, list, `"values":\[.*\{"table":"orders","column":"region","value":"East"\}`)
			testenv.Await(t, "the operator's profile", func() bool {
				return strings.Contains(listed(t, as(service, ""), "secret west"), `"value":"SECRET West"`)
			})
		})
	}
}

func TestALargeTableIsSampledOnAServerAndCountedInAFile(t *testing.T) {
	t.Parallel()
	const setup = "CREATE TABLE big AS SELECT n, CASE WHEN n > 19990 THEN 'late' WHEN n % 4 > 0 THEN 'early' END AS kind FROM generate_series(1, 20000) t(n); ANALYZE"
	for engine, want := range map[string]string{
		"duckdb":   `"distinct":20000,"min":1,"max":20000\}.*"nulls":4997,"distinct":2,"values":\["(early","late|late","early)"\]\}`,
		"postgres": `"distinct":1000,"min":1,"max":1000,"sample":1000\}.*"nulls":250,"distinct":1,"sample":1000\}`,
	} {
		t.Run(engine, func(t *testing.T) {
			source, _ := database(t, engine, setup)
			expect(t, listed(t, onFiles(t, source), ""), want)
		})
	}
}

const library = `CREATE TABLE Invoice (InvoiceId INTEGER, buyer INTEGER, BillingCountry TEXT); INSERT INTO Invoice VALUES (1, 1, 'United Kingdom');
	CREATE TABLE people (id INTEGER, town TEXT, tax_id TEXT); INSERT INTO people VALUES (1, 'São Paulo', 'x');
	CREATE TABLE categories (category_id INTEGER); CREATE TABLE 退货记录 (原因 TEXT); INSERT INTO 退货记录 VALUES ('尺寸不合');
	CREATE TABLE t_42 (n INTEGER); CREATE TABLE weather (degrees REAL)`

func TestASearchFindsTablesValuesTermsAndExamples(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "sqlite", library)
	config := rowseal.Config{
		Sources: map[string]rowseal.Source{"db": source},
		Datasets: map[string]rowseal.Dataset{
			"Invoice": {Key: []string{"InvoiceId"}, References: map[string]string{"buyer": "people.id"}},
			"t_42":    {Synonyms: []string{"shipments", "发货"}, Description: "One row for each parcel"},
		},
		Terms: map[string]string{"active customer": "One with an invoice this year", "dry day": "One without rain"},
		Examples: []rowseal.Example{
			{Question: "Invoices by country", SQL: "SELECT BillingCountry, count(*) FROM Invoice GROUP BY 1"},
			{Question: "Tax numbers by country", SQL: "SELECT tax_id FROM people"}, {Question: "Mistyped", SQL: "SELECT nope FROM weather"},
		},
		Roles:      map[string]rowseal.Role{"r": {Tables: []string{"*"}, Hide: []string{"people.tax_id"}}},
		Principals: map[string]rowseal.Principal{"p": {Role: "r"}},
	}
	service := open(t, config)
	for search, want := range map[string]string{
		"revenue sales": "Invoice people", "category": "categories", "catgeories": "categories", "sao paulo": "people Invoice",
		"Unted Kingdom": "Invoice people", "上个月有多少退货": "退货记录", "尺寸": "退货记录", "shipment": "t_42", "发货情况": "t_42", "parcels": "t_42", "peple": "people Invoice", "zebra": "",
	} {
		list := must(as(service, "").ListTables(t.Context(), rowseal.TablesRequest{Search: search}))(t)
		if got := strings.Join(lists.Map(list.Tables, func(t rowseal.Table) string { return t.Name }), " "); got != want {
			t.Errorf("%s: got %q, want %q", search, got, want)
		}
	}
	const question = "How many invoices do active customers have, by country, and what are their tax numbers?"
	expect(t, listed(t, as(service, ""), question), `"primary_key":\["InvoiceId"\],"foreign_keys":\[\{"columns":\["buyer"\],"table":"people".*`+
		`"terms":\{"active customer":"[^"]*","dry day":"[^"]*"\},"examples":\[\{"question":"Invoices by country"[^}]*"source":"db"\},\{"question":"Tax numbers[^}]*\}\]`)
	if theirs := listed(t, as(service, "p"), question); strings.Contains(theirs, "tax_id") || !strings.Contains(theirs, "Invoices by country") {
		t.Error(theirs)
	}
	expect(t, asJSON(service.Doctor(t.Context(), false)), `Invoices by country\\"","status":"ok".*Mistyped\\"","status":"failed","detail":"no such column: nope`)

	for want, d := range map[string]rowseal.Dataset{
		"invalid_config.*InvoiceID is not one of its columns.*Did you mean InvoiceId": {Key: []string{"InvoiceID"}},
		"invalid_config.*refers to people.idd, which does not exist":                  {References: map[string]string{"buyer": "people.idd"}},
	} {
		config.Datasets = map[string]rowseal.Dataset{"Invoice": d}
		expect(t, read(t, as(open(t, config), ""), "SELECT * FROM Invoice"), want)
	}
	config.Datasets = map[string]rowseal.Dataset{"two": {SQL: "SELECT 1 AS n UNION ALL SELECT 1", Key: []string{"n"}}, "Invoice": {References: map[string]string{"buyer": "two.nope"}}}
	expect(t, asJSON(open(t, config).Doctor(t.Context(), false)), "Invoice.buyer refers to two.nope, which does not exist.*the key of two, n, is the same in several rows")
	config.SQL.Samples = new(0)
	if list := listed(t, as(open(t, config), ""), "people in Sao Paulo"); strings.Contains(list, "Paulo") {
		t.Error(list)
	}
}

func TestAManifestThatDBTWrites(t *testing.T) {
	t.Parallel()
	program := os.Getenv("ROWSEAL_TEST_DBT")
	if program == "" {
		testenv.Skip(t, "ROWSEAL_TEST_DBT does not name dbt with its DuckDB adapter")
	}
	project := t.TempDir()
	for name, text := range map[string]string{
		"dbt_project.yml":      "{name: shop, profile: shop, flags: {send_anonymous_usage_stats: false}}",
		"profiles.yml":         "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}",
		"models/buyers.sql":    "{{ config(alias='customers', materialized='table') }} SELECT 1 AS Customer_ID, 1 AS referrer",
		"models/purchases.sql": "SELECT 7 AS purchase_id, Customer_ID AS bought_by, 'x' AS code FROM {{ ref('buyers') }}",
		"models/schema.yml": `
models:
  - name: buyers
    description: One row for each person who has paid
    columns:
      - {name: customer_id, description: Never used again, data_tests: [unique]}
      - {name: referrer, data_tests: [{relationships: {arguments: {to: ref('buyers'), field: customer_id}}}]}
  - name: purchases
    columns:
      - {name: purchase_id, data_tests: [unique]}
      - {name: code, data_tests: [{unique: {config: {where: purchase_id > 5}}}]}
      - {name: bought_by, data_tests: [{relationships: {arguments: {to: ref('buyers'), field: customer_id}}}]}`,
	} {
		write(t, filepath.Join(project, name), text)
	}
	dbt := exec.Command(program, "run", "--no-version-check")
	dbt.Dir, dbt.Env = project, append(os.Environ(), "DO_NOT_TRACK=1")
	if out, err := dbt.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	source := rowseal.Source{Path: project + "/shop.duckdb", DBT: project + "/target/manifest.json"}
	const refers = `"table":"customers","references":\["Customer_ID"\]`
	expect(t, listed(t, onFiles(t, source), ""), `"name":"customers".*who has paid.*"Never used again".*"primary_key":\["Customer_ID"\].*\["referrer"\],`+refers+
		`.*"primary_key":\["purchase_id"\].*\["bought_by"\],`+refers)
	for _, wrong := range []string{"/target/manifst.json", "/target/run_results.json", "/profiles.yml"} {
		source.DBT = project + wrong
		expect(t, read(t, onFiles(t, source), "SELECT 1"), "^invalid_config: the dbt manifest .*"+wrong)
	}
}

func TestEarlierWorkIsFoundByItsWordsWithinTheGrant(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "sqlite", shop(true))
	service := open(t, governed(source))
	east := as(service, "east")
	stored(t, as(service, ""), "SELECT max(amount) AS SECRET_largest FROM orders")
	total := stored(t, east, "SELECT sum(amount) FROM orders")
	must(east.PublishReport(t.Context(), rowseal.ReportRequest{Markdown: "# Takings\n\n{{" + total + "#value}}", Question: "What did the cities bring? 收入多少"}))(t)
	for search, want := range map[string]string{"order amounts": "[SELECT sum(amount) FROM orders]", "takings": "[Takings]", "city": "[Takings]", "what were the takings last time we looked?": "[Takings]", "收入": "[Takings]", "secret": "[]"} {
		found := must(east.SearchArtifacts(t.Context(), rowseal.SearchRequest{Search: search}))(t)
		if got := fmt.Sprint(lists.Map(found.Artifacts, func(a rowseal.ArtifactSummary) string { return a.About })); got != want {
			t.Errorf("%s: got %s, want %s", search, got, want)
		}
	}
}
