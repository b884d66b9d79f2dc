package tests

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

func company(t *testing.T, engine string) rowseal.Config {
	url, path := testenv.Company(t, engine)
	return rowseal.Config{
		Sources: map[string]rowseal.Source{"db": {URL: url, Path: path}}, SQL: rowseal.SQLConfig{DoubtBudget: time.Minute},
		Conventions: maps.Clone(testenv.CompanyConventions), Metrics: maps.Clone(testenv.CompanyMetrics), Datasets: maps.Clone(testenv.CompanyDatasets),
	}
}

func withRoles(config rowseal.Config, roles map[string]rowseal.Role) rowseal.Config {
	config.Roles, config.Principals = roles, map[string]rowseal.Principal{}
	for role := range roles {
		config.Principals[role] = rowseal.Principal{Role: role, Attributes: rowseal.Attributes{"region": "North"}}
	}
	return config
}

func recordOf(t *testing.T, run *rowseal.Run, ref string) *rowseal.Artifact {
	t.Helper()
	return must(run.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: ref}))(t)
}

// outcomes gives a query's warnings, and then what became of each convention.
func outcomes(t *testing.T, run *rowseal.Run, sql string) string {
	t.Helper()
	record := recordOf(t, run, stored(t, run, sql))
	text := said(record.Warnings)
	for _, c := range record.Counted.Conventions {
		text += c.Name + " " + c.Outcome + ";"
	}
	return text
}

func TestADoubtGivesTheReasonTheRowsAndTheCondition(t *testing.T) {
	t.Parallel()
	run := as(open(t, company(t, "sqlite")), "")
	for sql, want := range map[string]string{
		"SELECT sum(gross) FROM payments":                                                                 `^!against_convention: .* of payments .* no_test_accounts \(Test accounts are not revenue\): the query reads 3 such rows => .*: NOT is_test\nno_test_accounts broken;$`,
		"SELECT sum(gross) FROM all_payments WHERE gross > 99":                                            `reads 2 such rows => all_payments reads payments, whose rows need this condition: NOT is_test`,
		"SELECT count(*) FROM accounts a JOIN payments p ON p.account_id = a.id":                          `(?s)of payments .* 3 such rows =>.*of accounts .* 2 such rows =>`,
		"SELECT sum(total) FROM orders":                                                                   `reads 2 such rows`, // one has no status
		"SELECT sum(gross) FROM payments WHERE NOT is_test":                                               `^no_test_accounts met;$`,
		"SELECT sum(gross) FROM payments WHERE is_test":                                                   `^no_test_accounts set_aside;$`,
		"SELECT sum(gross) FROM payments WHERE account_id NOT IN (SELECT id FROM accounts WHERE is_test)": `^no_test_accounts met;$`,
		"SELECT count(*) FROM payments_2019":                                                              `^!against_convention: payments_2019 should not be used, by the convention old_payments \(Use payments\)`,
		"WITH RECURSIVE r AS (SELECT id FROM accounts WHERE id = 1 UNION SELECT a.id FROM accounts a JOIN r ON a.id = r.id + 7) SELECT count(*) FROM r": `unchecked: .*a recursive CTE.*\nreal_accounts unchecked;$`,
	} {
		expect(t, outcomes(t, run, sql), want)
	}
	both := warningsOf(t, run, "SELECT sum(gross) AS everything, sum(gross) FILTER (WHERE NOT is_test) AS kept FROM payments")
	expect(t, asJSON(both), `"columns":\["everything"\]`)
	expect(t, asJSON(must(run.ListTables(t.Context(), rowseal.TablesRequest{Search: "payments"}))(t)),
		`"conventions":\[\{"name":"no_test_accounts","require":"NOT is_test","reason":"Test accounts are not revenue"\}\].*"avoid":true`)
}

func TestWhatHasNoShapeDoesNotPassForChecked(t *testing.T) {
	t.Parallel()
	run := as(open(t, company(t, "duckdb")), "")
	for _, sql := range []string{"TABLE payments", "SELECT * FROM (TABLE payments)", "SELECT sum(c) FROM payments p(a, b, c)", "SUMMARIZE all_payments",
		"SELECT * FROM payments PIVOT (sum(gross) FOR method IN ('card'))", "(SELECT gross FROM payments ORDER BY 1 DESC LIMIT 1) UNION ALL (SELECT 1)"} {
		expect(t, said(warningsOf(t, run, sql)), "unchecked|against_convention")
	}
	expect(t, said(warningsOf(t, run, "DESCRIBE payments")), "^$")
}

func TestAConventionOverWhatIsHeldBackIsNeverEvaluated(t *testing.T) {
	for _, engine := range []string{"duckdb", "postgres"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			tables := []string{"payments", "invoices", "accounts", "card_payments"}
			service := open(t, withRoles(company(t, engine), map[string]rowseal.Role{
				"whole":    {Tables: tables, Mask: map[string]string{"accounts.email": "hash"}},
				"hidden":   {Tables: tables, Hide: []string{"payments.is_test", "accounts.is_test"}},
				"masked":   {Tables: tables, Mask: map[string]string{"payments.is_test": "redact", "accounts.is_test": "hash"}},
				"regional": {Tables: tables, Rows: map[string]string{"accounts": "region = :region", "payments": "method = 'card'"}},
				"billing":  {Tables: []string{"invoices", "all_payments", "real_method_totals"}},
			}))
			const only = `^unchecked: [^\n]*, since an agreed check could not run => [^\n]*doctor[^\n]*\n$`
			for _, c := range [][3]string{
				{"hidden", "payments", only}, {"hidden", "invoices", only}, {"masked", "payments", only}, {"masked", "invoices", only}, {"masked", "card_payments", only},
				{"regional", "invoices", only}, {"billing", "invoices", only}, {"billing", "all_payments", only},
				{"billing", "real_method_totals", "^$"}, {"regional", "payments", "reads 2 such rows"}, {"whole", "invoices", "reads 2 such rows"},
			} {
				t.Run(c[0]+" "+c[1], func(t *testing.T) { expect(t, outcomes(t, as(service, c[0]), "SELECT count(*) FROM "+c[1]), c[2]) })
			}
			for _, role := range []string{"hidden", "masked", "billing"} {
				if list := asJSON(must(as(service, role).ListTables(t.Context(), rowseal.TablesRequest{}))(t)); strings.Contains(list, "conventions") {
					t.Error(role, list)
				}
			}
			findings := asJSON(service.Doctor(t.Context(), false))
			expect(t, findings, "no_test_accounts cannot be checked on all_payments for the role billing")
			expect(t, findings, "real_invoices cannot be checked on invoices for the role regional")
			if strings.Contains(findings, "the role whole") {
				t.Error(findings)
			}

			// A count of the test accounts' invoices tells of the table of accounts.
			doubted := stored(t, as(service, ""), "SELECT count(*) FROM invoices WHERE account_id IN (1, 8)")
			report := citing(t, as(service, ""), must(over(t, as(service, ""), "SELECT * FROM r", "r", doubted))(t).Ref, "value").Ref
			for role, want := range map[string]fault.Code{"whole": "", "billing": fault.Forbidden, "hidden": fault.Forbidden, "regional": fault.Forbidden} {
				for _, ref := range []string{doubted, report} {
					if got := codeOf(as(service, role).ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: ref})); got != want {
						t.Errorf("%s reads %s: %q", role, ref, got)
					}
				}
			}
		})
	}
}

func TestAConventionThatDoesNotFitIsSaid(t *testing.T) {
	t.Parallel()
	config := company(t, "sqlite")
	for require, want := range map[string]string{"NOT is_tset": "is_tset", `NOT "is_tset"`: "is_tset|spelling", "1 = 1 GROUP BY id": "cannot be used", "1) OR (1": "cannot be used"} {
		config.Conventions = map[string]rowseal.Convention{"c": {Table: "payments", Require: require, Reason: "r"}}
		service := open(t, config)
		expect(t, outcomes(t, as(service, ""), "SELECT count(*) FROM payments"), "^unchecked: .*an agreed check could not run[^;]*$")
		expect(t, asJSON(service.Doctor(t.Context(), false)), `"failed","detail":"the convention c .*(`+want+`)`)
	}
	config.Conventions = map[string]rowseal.Convention{"c": {Table: "paymnets", Avoid: true, Reason: "r"}}
	expect(t, asJSON(open(t, config).Doctor(t.Context(), false)), `the table paymnets, which does not exist.*payments`)
	for _, c := range []rowseal.Convention{{Table: "t", Reason: "r"}, {Table: "t", Require: "a", Avoid: true, Reason: "r"}, {Table: "t", Avoid: true}, {Source: "x", Table: "t", Avoid: true, Reason: "r"}} {
		config.Conventions = map[string]rowseal.Convention{"c": c}
		if code := codeOf(rowseal.Open(config)); code != fault.InvalidConfig {
			t.Error(c, code)
		}
	}
}

func TestConventionsHoldForScriptsAndFiles(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	folder := folderOf(t, map[string]string{
		"Staff.csv": "id\n2\n", "sales/sales_2024.csv": "buyer,amount\n1,10\n2,20\n", "sales/sales_2025.csv": "buyer,amount\n1,40\n3,80\n", "sales/sales_2026.csv": "buyer,amount\n1,1\n",
	})
	plain := open(t, rowseal.Config{Sources: map[string]rowseal.Source{"f": {Path: folder}}})
	names := strings.Fields(tableNames(t, as(plain, "")))
	family := names[len(names)-1]
	run := as(open(t, rowseal.Config{
		Sources: map[string]rowseal.Source{"f": {Path: folder}}, Cache: t.TempDir(), SQL: rowseal.SQLConfig{MaxConcurrent: 1},
		Conventions: map[string]rowseal.Convention{"outside": {Table: family, Require: "buyer NOT IN (SELECT id FROM Staff)", Reason: "Staff pay nothing"}},
	}), "")
	member := strings.TrimSuffix(family, "all")
	expect(t, outcomes(t, run, "SELECT sum(amount) FROM "+member+"2024"), "reads 1 such row ")
	expect(t, outcomes(t, run, "SELECT sum(amount) FROM "+member+"2025"), "^outside met;$")
	expect(t, outcomes(t, run, "SELECT sum(amount) FROM "+family+" WHERE buyer IN (SELECT id FROM Staff)"), "^outside set_aside;$")
	write(t, folder+"/Staff.csv", "id\n2\n3\n")
	expect(t, outcomes(t, run, "SELECT sum(amount) FROM "+member+"2025"), "reads 1 such row ")

	run = as(open(t, company(t, "duckdb")), "")
	for code, want := range map[string]string{
		"result = int(execute_sql_query('FROM payments').gross.sum())":                                                                         "^!against_convention: .*3 such rows",
		"result = int(execute_sql_query('FROM payments WHERE NOT is_test').gross.sum())":                                                       "^$",
		"result = {'Net sales': int(execute_sql_query('FROM payments WHERE NOT is_test').gross.sum())}":                                        "^!not_the_metric: Net sales .* metric\\('net_revenue'\\)",
		`result = execute_sql_query("SELECT metric('net_revenue') AS n FROM payments WHERE NOT is_test").rename(columns={'n': 'net_revenue'})`: "^$",
	} {
		expect(t, said(must(run.RunPython(t.Context(), rowseal.PythonRequest{Code: code}))(t).Warnings), want)
	}
}

func TestPublishingSettlesAConvention(t *testing.T) {
	t.Parallel()
	config := company(t, "postgres")
	config.SQL.DoubtBudget = time.Nanosecond
	run := as(open(t, config), "")
	trap, sound := stored(t, run, "SELECT sum(gross) FROM payments"), stored(t, run, "SELECT sum(gross) FROM payments WHERE account_id < 8")
	expect(t, asJSON(recordOf(t, run, sound).Record), `"about":"against_convention".*"outcome":"unchecked"`)
	expect(t, citing(t, run, trap, "value").Text, `(?s)In doubt.*3 such rows.*Convention not met: Test accounts`)
	expect(t, citing(t, run, sound, "value").Text, `^It is 1105.\n\n\*\*What was counted.*\n\n.*\n- Convention met: Test accounts are not revenue \(no_test_accounts\).$`)
	expect(t, asJSON(recordOf(t, run, sound).Counted), `"outcome":"met"`)
}

func TestAConventionOnALargeTableKeepsToTheCostOfDoubts(t *testing.T) {
	for _, engine := range []string{"postgres", "mysql"} {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			source, _ := largeMart(t, engine)
			run := as(open(t, rowseal.Config{
				Sources:     map[string]rowseal.Source{"db": source},
				Conventions: map[string]rowseal.Convention{"real": {Table: "orders", Require: "customer_id >= 100", Reason: "The first are ours"}},
			}), "")
			for sql, want := range map[string]string{
				"SELECT sum(total) FROM orders WHERE customer_id >= 100": "^real met;$",
				"SELECT sum(total) FROM orders WHERE id IN (7, 700)":     "^!against_convention: .*reads 1 such row ",
				"SELECT sum(total) FROM orders WHERE id = 700":           "^real met;$",
				"SELECT region, sum(total) FROM orders GROUP BY region":  "^!against_convention: ",
			} {
				expect(t, outcomes(t, run, sql), want)
			}
			late := stored(t, run, "SELECT sum(total) FROM orders WHERE id > 249990 AND id < 250010")
			expect(t, citing(t, run, late, "value").Text, "In doubt.*reads 10 such rows")
		})
	}
}

func TestAFilterOnOnePartOfAConventionDoesNotAskForTheRowsThatFailAnother(t *testing.T) {
	t.Parallel()
	config := company(t, "duckdb")
	config.Conventions = map[string]rowseal.Convention{"sane": {Table: "payments", Require: "NOT is_test AND gross >= 0", Reason: "Agreed"}}
	run := as(open(t, config), "")
	expect(t, outcomes(t, run, "SELECT gross, count(*) FROM payments GROUP BY gross"), "^!against_convention")
	expect(t, outcomes(t, run, "SELECT is_test, count(*) FROM payments GROUP BY is_test"), "^sane set_aside;$")
}

func TestDoctorNamesTheRoleThatAProposedConventionCannotCheck(t *testing.T) {
	t.Parallel()
	service := open(t, withRoles(rowseal.Config{Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}}, map[string]rowseal.Role{"narrow": {Tables: []string{"orders"}}}))
	operator := as(service, "")
	value := json.RawMessage(`{"table": "orders", "require": "customer_id IN (SELECT customer_id FROM customers)"}`)
	p := must(operator.Propose(t.Context(), rowseal.ProposalRequest{Kind: "convention", Name: "known", Value: value, Reason: "Known customers"}))(t)
	must(operator.Decide(t.Context(), rowseal.Decision{Proposal: p.ID, Status: rowseal.ProposalApproved, Roles: []string{"narrow"}}))(t)
	expect(t, asJSON(service.Doctor(t.Context(), false)), "the convention known cannot be checked on orders for the role narrow")
}

func TestAFileThatIsReadAsItIsDoesNotPassForChecked(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	folder := folderOf(t, map[string]string{"orders.csv": "status,amount\npaid,10\ntest,500\n", "rates.csv": "rate\n2\n"})
	run, ctx := as(open(t, rowseal.Config{
		Sources:     map[string]rowseal.Source{"f": {Path: folder}},
		Conventions: map[string]rowseal.Convention{"real": {Table: "orders", Require: "status <> 'test'", Reason: "Tests are no orders"}},
	}), ""), t.Context()
	for path, want := range map[string]string{"orders.csv": "^unchecked: .*conventions of its table[^;]*$", "rates.csv": "^$"} {
		table := must(run.ReadFile(ctx, rowseal.FileRequest{Path: path, AsTable: &rowseal.TableSettings{}}))(t)
		counted := must(over(t, run, "SELECT count(*) FROM f", "f", table.Ref))(t)
		step := must(run.RunPython(ctx, rowseal.PythonRequest{Code: "result = len(files)", Files: []string{path}}))(t)
		for _, ref := range []string{counted.Ref, step.Ref} {
			expect(t, said(publish(t, run, "It is {{"+ref+"#value}}.").Warnings), want)
		}
	}
	const asItIs = ` it read the table's file as it is[^}]*\}`
	expect(t, affected(t, run, rowseal.AffectedRequest{Convention: "real"}), `^unaffected 0; \[(\{\S+`+asItIs+` ?){2}\]$`)
	expect(t, affected(t, run, rowseal.AffectedRequest{Table: "orders"}), `^(\S+ \[\S+report\d\]; ){2}unaffected`)
}
