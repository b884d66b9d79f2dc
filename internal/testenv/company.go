package testenv

import (
	_ "embed"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/api"
)

//go:embed company.sql
var company string

// Company makes a small database with test accounts, soft deletes and a stale table.
func Company(t testing.TB, engine string) (url, path string) {
	url, path, _ = Source(t, engine, SpelledFor(engine, strings.ReplaceAll(company, ";\n", ";")))
	return url, path
}

// What the [Company] has agreed.
var (
	CompanyConventions = map[string]api.Convention{
		"real_accounts":    {Table: "accounts", Require: "NOT is_test", Reason: "Test accounts are no customers"},
		"no_test_accounts": {Table: "payments", Require: "NOT is_test", Reason: "Test accounts are not revenue"},
		"real_invoices":    {Table: "invoices", Require: "account_id NOT IN (SELECT id FROM accounts WHERE is_test)", Reason: "Test accounts are not billed"},
		"not_deleted":      {Table: "tickets", Require: "deleted_at IS NULL -- set by the app", Reason: "Deleted tickets are spam"},
		"not_void":         {Table: "orders", Require: "orders.status <> 'void'", Reason: "A void order never happened"},
		"old_payments":     {Table: "payments_2019", Avoid: true, Reason: "Use payments"},
	}
	CompanyMetrics = map[string]api.Metric{
		"net_revenue":  {Version: "1", Table: "payments", Expression: "sum(gross - refund)", Description: "After refunds", Synonyms: []string{"net sales", "净收入"}},
		"payers":       {Version: "1", Table: "payments", Expression: "count(DISTINCT account_id)"},
		"card_takings": {Version: "1", Table: "card_payments", Expression: "sum(gross) / 100.0"},
		"ticket_count": {Version: "1", Table: "tickets", Expression: "count(*)"},
	}
	CompanyDatasets = map[string]api.Dataset{
		"takings":       {Table: "payments"},
		"card_payments": {SQL: "SELECT id, gross, is_test FROM payments WHERE method = 'card'"},
		"live_tickets":  {SQL: "WITH tickets_now AS (SELECT * FROM tickets) SELECT topic, hours FROM tickets_now WHERE deleted_at IS NULL"},
	}
)
