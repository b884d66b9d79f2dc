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
		all[i].Name = name
	}
	return all
}

func TestMaskedKeysStillJoin(t *testing.T) {
	orders := rowseal.Table{Name: "orders", Columns: columns("address_id", "payer")}
	orders.ForeignKeys = []api.ForeignKey{
		{Columns: []string{"address_id"}, Table: "places", References: []string{"id"}},
		{Columns: []string{"payer"}, Table: "accounts", References: []string{"account_number"}},
	}
	got := masksFor([]rowseal.Table{
		orders,
		{Name: "places", Columns: columns("id", "street")},
		{Name: "accounts", Columns: columns("account_number")},
	})
	if want := map[string]string{"orders.payer": "hash", "accounts.account_number": "hash", "places.street": "redact"}; !maps.Equal(got, want) {
		t.Error(got)
	}
}
