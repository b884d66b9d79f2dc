package main

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"log"
	"net/url"
	"os"
	"strings"

	"github.com/rowseal/rowseal/internal/testenv/devdb"
)

// warehouseFiles has the warehouse's script and its queries, which are model-written.
//
//go:embed warehouse
var warehouseFiles embed.FS

func warehouseFile(name string) string {
	return string(must(warehouseFiles.ReadFile("warehouse/" + name)))
}

// shopCopies makes 5 million orders of the shop's seven.
const shopCopies = 715_000

// warehouseWords are what the engines spell differently. The first and the last moment are 89,197,200 seconds apart.
var warehouseWords = map[string]struct{ before, instant, moment, after string }{
	"postgres": {
		before:  fmt.Sprintf("CREATE TABLE copies AS SELECT generate_series(1, %d) AS k", shopCopies),
		instant: "TIMESTAMPTZ",
		moment:  "TIMESTAMPTZ '2024-03-01' + floor(k * 89197200.0 / {copies}) * INTERVAL '1 second'",
		after:   "VACUUM ANALYZE",
	},
	"mysql": {
		before: fmt.Sprintf("SET GLOBAL innodb_buffer_pool_size = 3 << 30; SET cte_max_recursion_depth = %d; CREATE TABLE copies (k INTEGER PRIMARY KEY) "+
			"WITH RECURSIVE r (k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM r WHERE k < %[1]d) SELECT k FROM r", shopCopies),
		instant: "TIMESTAMP",
		moment:  "TIMESTAMP '2024-03-01 00:00:00' + INTERVAL floor(k * 89197200.0 / {copies}) SECOND",
		after:   "ANALYZE TABLE customers, orders, items, products, payments, shipments, daily_rates, rates",
	},
}

// openWarehouse returns the URL of the warehouse on a test server, and a plain connection.
// Loading it takes minutes, so it is left there for the next run.
func openWarehouse(ctx context.Context, engine string) (string, *sql.DB) {
	address := must(url.Parse(devdb.Server(engine)))
	address.Path = "/warehouse"
	db := must(devdb.Connect(address))
	if _, err := firstColumn(ctx, db, "SELECT kind FROM kinds"); err == nil {
		return address.String(), db
	}
	check(db.Close())
	log.Printf("loading the warehouse on %s", engine)
	_, db, _, err := devdb.Create(ctx, devdb.Server(engine), "warehouse")
	check(err)
	words := warehouseWords[engine]
	grow := strings.NewReplacer("{instant}", words.instant, "{moment}", words.moment).Replace(warehouseFile("grow.sql"))
	shop := string(must(os.ReadFile("internal/testenv/shop.sql")))
	for _, script := range []string{shop, words.before, strings.ReplaceAll(grow, "{copies}", fmt.Sprint(shopCopies)), words.after} {
		must(db.ExecContext(ctx, script))
	}
	return address.String(), db
}

// cancelledStatements counts those in PostgreSQL's log, or MySQL's KILL statements.
func cancelledStatements(ctx context.Context, engine string, db *sql.DB) (count int) {
	if engine == "postgres" {
		return strings.Count(string(must(os.ReadFile(os.Getenv("ROWSEAL_TEST_SERVERS")+"/postgres/log"))), "canceling statement")
	}
	check(db.QueryRowContext(ctx, "SHOW GLOBAL STATUS LIKE 'Com_kill'").Scan(new(string), &count))
	return count
}
