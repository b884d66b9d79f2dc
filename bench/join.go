package main

import (
	"context"
	"database/sql"
	"fmt"
	"os"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// joinResults joins two stored results of a million rows, beside plain DuckDB on the same Parquet.
func joinResults(ctx context.Context, folder string) error {
	service, err := rowseal.Open(rowseal.Config{
		Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}, Store: folder, Cache: folder, SQL: rowseal.SQLConfig{MaxRows: 1_000_000},
	})
	if err != nil {
		return err
	}
	defer service.Close()
	plain, err := sql.Open("duckdb", "")
	if err != nil {
		return err
	}
	defer plain.Close()
	run := service.NewRun(rowseal.RunOptions{})
	var inputs []rowseal.NamedRef
	request := rowseal.SQLRequest{Inputs: inputs, SQL: "SELECT region, sum(amount) FROM sales JOIN customers USING (customer) GROUP BY region"}
	for name, query := range map[string]string{
		"sales":     "SELECT 'C' || hash(range) % 1000000 AS customer, range % 997 * 1.5::DOUBLE AS amount FROM range(1000000)",
		"customers": "SELECT 'C' || range AS customer, 'region ' || range % 20 AS region FROM range(1000000)",
	} {
		result, err := run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: query})
		if err != nil {
			return err
		}
		inputs = append(inputs, rowseal.NamedRef{Name: name, Ref: result.Ref})
		stored, err := run.ReadArtifact(ctx, rowseal.ReadRequest{Ref: result.Ref})
		if err != nil {
			return err
		}
		path := folder + "/" + name + ".parquet"
		if err := os.WriteFile(path, stored.Content, 0o600); err != nil {
			return err
		}
		if _, err := plain.ExecContext(ctx, "CREATE VIEW "+name+" AS FROM "+sqltext.QuoteString(path)); err != nil {
			return err
		}
	}
	ours := func() error {
		_, err := run.ExecuteSQL(ctx, request)
		return err
	}
	first, err := timed(ours)
	if err != nil {
		return err
	}
	times, err := medians(ours, func() error {
		_, err := firstColumn(ctx, plain, request.SQL)
		return err
	})
	if err != nil {
		return err
	}
	fmt.Printf(besideAPeer+"| joining two results of a million rows, beside plain DuckDB | %.0f ms | %.0f ms | %.2fx the time |\n",
		times[0], times[1], times[0]/times[1])
	fmt.Printf("| the first query over those two | %.0f ms | %.0f ms | %.2fx the time |\n", 1000*first, times[1], 1000*first/times[1])
	return nil
}
