package starter

import (
	"maps"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/api"
)

func columns(names ...string) []rowseal.TableColumn {
	all := make([]rowseal.TableColumn, len(names))
	for i, name := range names {
		all[i].Name, all[i].Type = name, "INTEGER"
	}
	return all
}

func TestMaskedKeysStillJoin(t *testing.T) {
	orders := rowseal.Table{Name: "orders", Columns: columns("address_id", "payer", "tax_id")}
	orders.ForeignKeys = []api.ForeignKey{
		{Columns: []string{"address_id"}, Table: "places", References: []string{"id"}},
		{Columns: []string{"payer"}, Table: "accounts", References: []string{"account_number"}},
		{Columns: []string{"tax_id"}, Table: "firms", References: []string{"id"}},
	}
	refunds := rowseal.Table{Name: "refunds", Columns: columns("payee")}
	refunds.ForeignKeys = []api.ForeignKey{{Columns: []string{"payee"}, Table: "orders", References: []string{"payer"}}}
	got := masksFor([]rowseal.Table{
		refunds, orders,
		{Name: "places", Columns: columns("id", "street")},
		{Name: "accounts", Columns: columns("account_number")},
	})
	want := map[string]string{
		"refunds.payee": "hash", "orders.payer": "hash", "accounts.account_number": "hash", "orders.tax_id": "hash", "firms.id": "hash", "places.street": "redact",
	}
	if !maps.Equal(got, want) {
		t.Error(got)
	}
}
