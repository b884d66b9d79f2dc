package tests

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

const noTests = `{"table": "payments", "require": "NOT is_test"}`

func proposing(t *testing.T, run *rowseal.Run, kind, name, value string) (*rowseal.Proposal, error) {
	return run.Propose(t.Context(), rowseal.ProposalRequest{Kind: kind, Name: name, Value: json.RawMessage(value), Reason: "It was agreed"})
}

func approve(t *testing.T, run *rowseal.Run, id string, roles ...string) *rowseal.Proposal {
	t.Helper()
	return must(run.Decide(t.Context(), rowseal.Decision{Proposal: id, Status: rowseal.ProposalApproved, Roles: roles}))(t)
}

// unagreed is the company before it has any convention, with curators of several grants.
func unagreed(t *testing.T, engine string) rowseal.Config {
	config := company(t, engine)
	config.Store, config.Conventions = t.TempDir(), nil
	config.Roles = map[string]rowseal.Role{
		"all":    {Tables: []string{"*"}, Files: []string{"**"}},
		"method": {Tables: []string{"payments"}, Rows: map[string]string{"payments": "method = :method"}},
		"blind":  {Tables: []string{"payments", "tickets"}, Hide: []string{"payments.is_test"}, Mask: map[string]string{"tickets.topic": "hash"}},
	}
	card, wire := rowseal.Attributes{"method": "card"}, rowseal.Attributes{"method": "wire"}
	config.Principals = map[string]rowseal.Principal{
		"ann": {Role: "all"}, "bob": {Role: "all", Auditor: true}, "lead": {Role: "all", Curator: true}, "blind": {Role: "blind", Curator: true},
		"card": {Role: "method", Attributes: card}, "card2": {Role: "method", Attributes: card}, "card lead": {Role: "method", Attributes: card, Curator: true},
		"wire lead": {Role: "method", Attributes: wire, Curator: true},
	}
	return config
}

func TestAProposalReachesOnlyThoseWhomACuratorHasLetHaveIt(t *testing.T) {
	t.Parallel()
	config := unagreed(t, "sqlite")
	service, replica := open(t, config), open(t, config)
	p := must(proposing(t, as(service, "card"), "term", "whale", `"One who pays SECRET by card"`))(t)
	who := func(has func(*rowseal.Run) bool) string {
		return strings.Join(lists.Filter(slices.Sorted(maps.Keys(config.Principals)), func(name string) bool { return has(as(replica, name)) }), ",")
	}
	isTold := func(run *rowseal.Run) bool { return strings.Contains(listed(t, run, "whale"), "SECRET") }
	expect(t, who(isTold), "^$")
	expect(t, who(func(run *rowseal.Run) bool {
		return strings.Contains(asJSON(must(run.ListProposals(t.Context()))(t)), "SECRET")
	}), "^card,card lead,lead$")
	for name, want := range map[string]fault.Code{"card": fault.Forbidden, "ann": fault.Forbidden, "wire lead": fault.NotFound, "blind": fault.NotFound} {
		if code := codeOf(as(service, name).Decide(t.Context(), rowseal.Decision{Proposal: p.ID, Status: rowseal.ProposalApproved})); code != want {
			t.Error(name, code)
		}
	}

	expect(t, asJSON(approve(t, as(service, "lead"), p.ID).Audience), `^{"role":"method","attributes":{"method":"card"}}`)
	expect(t, who(isTold), "^card,card lead,card2$")
	approve(t, as(service, "lead"), p.ID, "all")
	expect(t, who(isTold), "^ann,bob,card,card lead,card2,lead$")
	withdrawn := must(as(replica, "card lead").Decide(t.Context(), rowseal.Decision{Proposal: p.ID, Status: rowseal.ProposalWithdrawn, Reason: "Outdated"}))(t)
	expect(t, who(isTold), "^$")
	expect(t, asJSON(withdrawn.History), `"pending","by":"card".*It was agreed.*"approved","by":"lead".*"withdrawn","by":"card lead".*Outdated`)

	log := asJSON(must(as(service, "bob").ReadLog(t.Context(), rowseal.LogRequest{Page: rowseal.Page{Limit: 1000}}))(t))
	if !strings.Contains(log, `"propose"`) || strings.Contains(log, "SECRET") {
		t.Error("an auditor reads", log)
	}
	must(as(service, "").VerifyStore(t.Context(), ""))(t)

	// A role that has been narrowed no longer covers what it proposed.
	config.Roles = maps.Clone(config.Roles)
	config.Roles["method"] = rowseal.Role{Tables: []string{"payments"}, Rows: map[string]string{"payments": "method = :method AND gross < 50"}}
	expect(t, string(codeOf(as(open(t, config), "card lead").ReadProposal(t.Context(), p.ID))), "not_found")
}

func TestAProposalIsTriedUnderItsProposersGrant(t *testing.T) {
	t.Setenv("ROWSEAL_TEST_SECRET", "hush")
	service := open(t, unagreed(t, "duckdb"))
	for _, c := range [][5]string{
		{"ann", "convention", "c", noTests, `^\d+ of the \d+ rows of payments fail it\.$`},
		{"ann", "convention", "c", `"table: payments\nrequire: NOT is_test -- as typed"`, `fail it`},
		{"ann", "convention", "c", `{"table": "payments", "require": "method <> 'Card'"}`, `^0 of .* In doubt: .*Card`},
		{"ann", "convention", "c", `{"table": "payments", "require": "gross < 0"}`, `no row meets it`},
		{"ann", "convention", "c", `{"table": "payments", "require": "1 = 1 GROUP BY method"}`, `^invalid_argument: the condition cannot be checked`},
		{"ann", "convention", "c", `{"table": "payments", "require": "true; DROP TABLE payments"}`, `^multiple_statements`},
		{"ann", "convention", "a b", noTests, `^invalid_argument: "a b" cannot be`},
		{"ann", "convention", "c", `{"table": "payments", "requires": "x"}`, `^invalid_argument: .*unknown field "requires"`},
		{"ann", "convention", "c", `"table: payments\nrequire: \"method <> '\\x24{ROWSEAL_TEST_SECRET}'\""`, `^invalid_argument: the value has \$\{`},
		{"blind", "convention", "c", noTests, `^column_not_found`},
		{"blind", "convention", "c", `{"table": "tickets", "require": "topic <> 'x'"}`, `^invalid_argument: the condition cannot be checked`},
		{"card", "convention", "c", `{"table": "accounts", "avoid": true}`, `^table_not_allowed`},
		{"card", "convention", "c", `{"table": "payments", "require": "account_id IN (SELECT id FROM accounts)"}`, `^table_not_allowed`},
		{"card", "example", "Wires?", `{"sql": "SELECT count(*) FROM payments WHERE method <> 'card'", "value": 0}`, `^It runs`},
		{"ann", "example", "Wires?", `{"sql": "SELECT count(*) FROM payments WHERE method <> 'card'", "value": 0}`, `^check_failed: the example pins the value 0`},
		{"ann", "example", "q", `{"sql": "DELETE FROM payments"}`, `^(not_select|write_in_query)`},
		{"ann", "term", "t", `"` + strings.Repeat("x", 9000) + `"`, `^input_too_large`},
		{"ann", "term", "t", `{}`, `^invalid_argument: the value is not that of a term`},
		{"ann", "role", "t", `"x"`, `^invalid_argument: there is no kind`},
	} {
		p, err := proposing(t, as(service, c[0]), c[1], c[2], c[3])
		got := fmt.Sprint(err)
		if err == nil {
			got = p.Trial
		}
		expect(t, got, c[4])
	}
	first := must(proposing(t, as(service, "bob"), "term", "t", `"again"`))(t)
	expect(t, must(proposing(t, as(service, "bob"), "term", "t", `"again"`))(t).ID, first.ID)
}

func TestWhatIsApprovedCanBeEditedAndExportedAndTheConfigurationWins(t *testing.T) {
	t.Parallel()
	config := unagreed(t, "sqlite")
	service := open(t, config)
	ann, lead := as(service, "ann"), as(service, "lead")
	p := must(proposing(t, ann, "convention", "real", `{"table": "payments", "require": "account_id <> 8"}`))(t)
	const sql = "SELECT sum(gross) FROM payments WHERE account_id <> 8"
	expect(t, outcomes(t, ann, "SELECT sum(gross) FROM payments"), "^$")
	must(lead.Decide(t.Context(), rowseal.Decision{Proposal: p.ID, Status: rowseal.ProposalApproved, Value: json.RawMessage(noTests)}))(t)
	expect(t, outcomes(t, ann, sql), "^!against_convention: .*real \\(It was agreed\\)")
	approve(t, lead, must(proposing(t, ann, "example", "How many payments?", `{"sql": "SELECT count(*) FROM payments WHERE id < 3", "value": "2"}`))(t).ID)
	expect(t, listed(t, ann, "how many payments"), `"question":"How many payments\?","sql":"[^"]*","source":"db"}`)

	rival := must(proposing(t, as(service, "card"), "convention", "real", `{"table": "payments", "require": "gross > 0"}`))(t)
	expect(t, string(codeOf(as(service, "card lead").Decide(t.Context(), rowseal.Decision{Proposal: rival.ID, Status: rowseal.ProposalApproved, ForAll: true}))), "forbidden")

	yaml := must(lead.ExportProposals(t.Context()))(t)
	expect(t, yaml, `^# The convention "real" was approved only for "the role all`)
	parsed := must(rowseal.ParseConfig("rowseal.yaml", []byte(yaml)))(t)
	if parsed.Conventions["real"].Require != "NOT is_test" || parsed.Examples[0].Value != "2" {
		t.Error(yaml)
	}

	config.Conventions = map[string]rowseal.Convention{"real": {Table: "payments", Require: "account_id <> 8", Reason: "Configured"}}
	ann = as(open(t, config), "ann")
	expect(t, outcomes(t, ann, sql), "^real met;$")
	expect(t, must(ann.ReadProposal(t.Context(), p.ID))(t).Note, "The configuration has one")

	other := company(t, "duckdb") // another project's data, in the same store
	other.Store, other.Conventions = config.Store, nil
	expect(t, outcomes(t, as(open(t, other), ""), "SELECT sum(gross) FROM payments"), "^$")
}

func TestAWayToReadAFileWidensNoGrant(t *testing.T) {
	t.Parallel()
	folder := folderOf(t, map[string]string{
		"stock.csv": "item,n\nold,1\nolder,2\nitem,n\nbolt,30\nnut,40\n", "staff.csv": "name,pay\nA,1\n", "copy.csv": "name,pay\nA,1\n", "notes.md": "a,b\n1,2\n",
		"day_2025_01.csv": "k\n1\n", "day_2025_02.csv": "k\n2\n", "day_2025_03.csv": "k\n3\n", "led.csv": "id;amount\n1;1.234\n",
	})
	config := withRoles(rowseal.Config{Sources: map[string]rowseal.Source{"f": {Path: folder}}, Store: t.TempDir()}, map[string]rowseal.Role{
		"all": {Files: []string{"**"}}, "table": {Tables: []string{"stock"}}, "hr": {Tables: []string{"*"}, Hide: []string{"staff.pay"}},
	})
	service := open(t, config)
	all, table, operator := as(service, "all"), as(service, "table"), as(service, "")
	for name, want := range map[string]fault.Code{"staff.csv": fault.Forbidden, "copy.csv": fault.Forbidden, "notes.md": fault.InvalidArgument, "s*.csv": fault.InvalidArgument, "day_2025_02.csv": fault.InvalidArgument} {
		if code := codeOf(proposing(t, all, "file", name, `{"header_row": 0}`)); code != want {
			t.Error(name, code)
		}
	}
	expect(t, string(codeOf(proposing(t, table, "file", "stock.csv", `{"header_row": 0}`))), "not_found")

	const sql = "SELECT count(*) AS items FROM stock"
	before, asItWas := stored(t, all, sql), read(t, table, sql)
	p := must(proposing(t, all, "file", "stock.csv", `{"range": "A4:B6"}`))(t)
	expect(t, p.Trial, "stock then has 2 rows of item, n")
	expect(t, affected(t, operator, rowseal.AffectedRequest{Proposal: p.ID}), before+` \[\] items: (\d) \d 2; unaffected 0; .*not the whole file`)
	must(operator.Decide(t.Context(), rowseal.Decision{Proposal: p.ID, Status: rowseal.ProposalApproved, ForAll: true}))(t)
	expect(t, read(t, all, "SELECT sum(n) FROM stock"), `\[\["?70"?\]\]`)
	expect(t, read(t, table, sql), regexp.QuoteMeta(asItWas))
	expect(t, string(codeOf(table.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: stored(t, all, sql)}))), "forbidden")

	approve(t, operator, must(proposing(t, all, "file", "led.csv", `{"decimal": "comma"}`))(t).ID)
	approve(t, operator, must(proposing(t, all, "file", "led.csv", `{"types": {"id": "text"}}`))(t).ID)
	expect(t, read(t, all, "FROM led"), `\[\["1",1234\]\]`)

	exported := must(rowseal.ParseConfig("rowseal.yaml", []byte(must(operator.ExportProposals(t.Context()))(t))))(t)
	expect(t, read(t, onFiles(t, rowseal.Source{Path: folder, Files: exported.Sources["f"].Files}), "SELECT sum(n) FROM stock"), `\[\["?70"?\]\]`)

	config.Roles = maps.Clone(config.Roles)
	config.Roles["table"] = rowseal.Role{Tables: []string{"stock"}, Hide: []string{"stock.n"}}
	all = as(open(t, config), "all")
	expect(t, read(t, all, sql), regexp.QuoteMeta(asItWas))
	expect(t, must(all.ReadProposal(t.Context(), p.ID))(t).Note, "A rule or a dataset now rests on this file")
}

func TestKnowledgeThatNoLongerFitsIsListed(t *testing.T) {
	t.Parallel()
	config := unagreed(t, "sqlite")
	config.Conventions = map[string]rowseal.Convention{"not_void": {Table: "orders", Require: "status <> 'void'", Reason: "Void"}}
	config.Examples = []rowseal.Example{{Question: "How many orders?", SQL: "SELECT count(*) FROM orders WHERE id < 3", Value: "2"}}
	service := open(t, config)
	approve(t, as(service, "lead"), must(proposing(t, as(service, "card"), "example", "Any wires?", `{"sql": "SELECT count(*) FROM payments WHERE refund < 0", "value": 0}`))(t).ID)
	expect(t, asJSON(must(service.TestKnowledge(t.Context()))(t)), `^(null|\[\])`)

	execute(t, "sqlite", config.Sources["db"], `UPDATE orders SET status = 'Void' WHERE status = 'void'; DELETE FROM orders WHERE id = 1;
		UPDATE payments SET refund = -1, gross = NULL`)
	service = open(t, config)
	expect(t, asJSON(must(service.TestKnowledge(t.Context()))(t)), `^(null|\[\])`) // it has been tested today
	expect(t, asJSON(service.Doctor(t.Context(), false)), `convention \\"not_void\\"","status":"warning".*metric \\"net_revenue\\"","status":"warning".*pins the value 2, and its query gives 1.*Any wires`)
	misfits := func(name string) string { return asJSON(must(as(service, name).Misfits(t.Context()))(t).Misfits) }
	expect(t, misfits("lead"), `not_void.*among its 4 values.*has no value.*How many orders.*gives 1.*Any wires.*pins the value 0`)
	if got := misfits("wire lead"); !strings.Contains(got, "not_void") || regexp.MustCompile(`among its|How many|wires`).MatchString(got) {
		t.Error(got)
	}
	expect(t, string(codeOf(as(service, "ann").Misfits(t.Context()))), "forbidden")
}
