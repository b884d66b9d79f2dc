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
	service := must(rowseal.Open(rowseal.Config{
		Sources: exampleShop(), Store: folder, Cache: folder, SQL: rowseal.SQLConfig{MaxRows: 1_000_000},
	}))
	defer service.Close()
	plain := must(sql.Open("duckdb", ""))
	defer plain.Close()
	run := service.NewRun(rowseal.RunOptions{})
	request := rowseal.SQLRequest{SQL: "SELECT region, sum(amount) FROM sales JOIN customers USING (customer) GROUP BY region"}
	for name, query := range map[string]string{
		"sales":     "SELECT 'C' || hash(range) % 1000000 AS customer, range % 997 * 1.5::DOUBLE AS amount FROM range(1000000)",
		"customers": "SELECT 'C' || range AS customer, 'region ' || range % 20 AS region FROM range(1000000)",
	} {
		result := must(run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: query}))
		request.Inputs = append(request.Inputs, rowseal.NamedRef{Name: name, Ref: result.Ref})
		stored := must(run.ReadArtifact(ctx, rowseal.ReadRequest{Ref: result.Ref}))
		path := folder + "/" + name + ".parquet"
		check(os.WriteFile(path, stored.Content, 0o600))
		must(plain.ExecContext(ctx, "CREATE VIEW "+name+" AS FROM "+sqltext.QuoteString(path)))
	}
	var joined *rowseal.QueryResult
	ours := func() (err error) {
		joined, err = run.ExecuteSQL(ctx, request)
		return err
	}
	first := must(timed(ours))
	times := must(medians(ours, queryingPlain(ctx, plain, request.SQL)))
	fmt.Print(besideAPeer)
	printTimes("joining two results of a million rows, beside plain DuckDB", "%.0f ms", times[0], times[1])
	printTimes("the first query over those two", "%.0f ms", 1000*first, times[1])
	printTimes("a report on it, which settles its doubts", "%.0f ms", 1000*settling(ctx, run, "{{"+joined.Ref+"}}"), times[1])
	return nil
}
