package main

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// partitions queries a folder of 1,000 Parquet parts, beside plain DuckDB on the same folder.
func partitions(ctx context.Context, folder string) error {
	plain := must(sql.Open("duckdb", ""))
	defer plain.Close()
	data := folder + "/events"
	must(plain.ExecContext(ctx, fmt.Sprintf(`COPY (SELECT range // 5000 AS day, range %% 997 * 1.5::DOUBLE AS amount FROM range(5000000)) TO %s
		(FORMAT parquet, PARTITION_BY day); CREATE VIEW events AS FROM read_parquet(%s)`,
		sqltext.QuoteString(data), sqltext.QuoteString(data+"/*/*.parquet"))))
	service := must(rowseal.Open(rowseal.Config{Sources: map[string]rowseal.Source{"lake": {Path: data}}, Store: folder + "/store", Cache: folder + "/cache"}))
	defer service.Close()
	run := service.NewRun(rowseal.RunOptions{})
	fmt.Print(besideAPeer)
	for _, c := range [][2]string{{"one partition of 1,000", " WHERE day = 500"}, {"all 1,000", ""}} {
		query := "SELECT sum(amount) FROM events" + c[1]
		times := must(medians(querying(ctx, run, query), queryingPlain(ctx, plain, query)))
		printTimes("a sum over "+c[0]+", beside plain DuckDB", "%.0f ms", times[0], times[1])
	}
	return nil
}
