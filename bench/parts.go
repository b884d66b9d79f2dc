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
	plain, err := sql.Open("duckdb", "")
	if err != nil {
		return err
	}
	defer plain.Close()
	data := folder + "/events"
	if _, err := plain.ExecContext(ctx, fmt.Sprintf(`COPY (SELECT range // 5000 AS day, range %% 997 * 1.5::DOUBLE AS amount FROM range(5000000)) TO %s
		(FORMAT parquet, PARTITION_BY day); CREATE VIEW events AS FROM read_parquet(%s)`,
		sqltext.QuoteString(data), sqltext.QuoteString(data+"/*/*.parquet"))); err != nil {
		return err
	}
	service, err := rowseal.Open(rowseal.Config{Sources: map[string]rowseal.Source{"lake": {Path: data}}, Store: folder + "/store", Cache: folder + "/cache"})
	if err != nil {
		return err
	}
	defer service.Close()
	run := service.NewRun(rowseal.RunOptions{})
	fmt.Print(besideAPeer)
	for _, c := range [][2]string{{"one partition of 1,000", " WHERE day = 500"}, {"all 1,000", ""}} {
		query := "SELECT sum(amount) FROM events" + c[1]
		times, err := medians(func() error {
			_, err := run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: query})
			return err
		}, func() error {
			_, err := firstColumn(ctx, plain, query)
			return err
		})
		if err != nil {
			return err
		}
		fmt.Printf("| a sum over %s, beside plain DuckDB | %.0f ms | %.0f ms | %.2fx the time |\n", c[0], times[0], times[1], times[0]/times[1])
	}
	return nil
}
