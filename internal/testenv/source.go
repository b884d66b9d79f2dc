package testenv

import (
	"database/sql"
	_ "embed"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/api"
)

var insertion = regexp.MustCompile(`;INSERT INTO (\w+) VALUES ([^;]*)`)

// Source makes a database on any engine. It has a url if that is a server, and otherwise a path.
// The test must link the driver of an embedded engine, as package rowseal does.
func Source(t testing.TB, engine, setup string) (url, path, schema string) {
	t.Helper()
	switch engine {
	case "duckdb", "sqlite":
		return "", embedded(t, engine, setup), "main"
	case "postgres":
		url, _ = Database(t, engine, setup)
		return url, "", "public"
	case "trino":
		setup = forTrino(setup)
	}
	url, _ = Database(t, engine, setup)
	return url, "", filepath.Base(url)
}

func embedded(t testing.TB, engine, setup string) string {
	path := filepath.Join(t.TempDir(), "shop."+engine)
	db, err := sql.Open(strings.Replace(engine, "sqlite", "sqlite3", 1), path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := db.Exec(setup); err != nil {
		t.Fatal(err)
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	return path
}

// forTrino drops the keys, which it lacks, and joins the rows of each table, since it is slow to take them one at a time.
func forTrino(setup string) string {
	values := map[string][]string{}
	setup = insertion.ReplaceAllStringFunc(strings.ReplaceAll(setup, " PRIMARY KEY", ""), func(insert string) string {
		head, row, _ := strings.Cut(insert, " VALUES ")
		values[head] = append(values[head], row)
		return ""
	})
	for head, rows := range values {
		setup += head + " VALUES " + strings.Join(rows, ", ")
	}
	return setup
}

//go:embed shop.sql
var shop string

// Shop makes a small database in which each of the usual mistakes shows.
func Shop(t testing.TB, engine string) (url, path string) {
	url, path, _ = Source(t, engine, SpelledFor(engine, strings.ReplaceAll(shop, ";\n", ";")))
	return url, path
}

// What an operator says of the [Shop].
var (
	ShopMetrics  = map[string]api.Metric{"revenue": {Version: "1", Table: "orders", Expression: "sum(total)"}}
	ShopDatasets = map[string]api.Dataset{
		"customers":   {Key: []string{"id"}},
		"orders":      {Key: []string{"id"}},
		"payments":    {Key: []string{"id"}, References: map[string]string{"order_id": "orders.id"}},
		"order_lines": {SQL: "SELECT o.status, o.total, i.quantity FROM orders o JOIN items i ON i.order_id = o.id"},
		"kinds":       {SQL: "SELECT kind, avg(price) AS mean_price FROM products GROUP BY kind"},
	}
)

// SpelledFor leaves out the types before literals, which SQLite lacks.
func SpelledFor(engine, sql string) string {
	if engine == "sqlite" {
		return strings.NewReplacer("TIMESTAMP '", "'", "DATE '", "'").Replace(sql)
	}
	return sql
}
