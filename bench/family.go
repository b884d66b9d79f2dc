package main

import (
	"context"
	"database/sql"
	"fmt"
	"os"

	"github.com/rowseal/rowseal"
)

// family measures the first answers from a folder of 5,000 like CSVs, each with an empty cache, beside DuckDB's sum over them all.
func family(ctx context.Context, folder string) error {
	content := "id,name,amount\n" + series(50, "%[1]d,name %[1]d,%[1]d.25", "\n") + "\n"
	check(os.Mkdir(folder+"/data", 0o700))
	for i := range 5000 {
		check(os.WriteFile(fmt.Sprintf("%s/data/day_%d.csv", folder, i), []byte(content), 0o600))
	}
	peer := must(sql.Open("duckdb", ""))
	defer peer.Close()
	theirs := must(timed(func() error {
		_, err := peer.ExecContext(ctx, "SELECT sum(amount) FROM read_csv('"+folder+"/data/*.csv', filename = true, union_by_name = true)")
		return err
	}))
	fmt.Print(besideAPeer)
	for i, measure := range []struct{ name, sql string }{
		{"a first query of one of 5,000 CSVs", "SELECT sum(amount) FROM day_7"},
		{"a first query of their family", "SELECT sum(amount) FROM day_all"},
		{"a first list of their tables", ""},
	} {
		own := fmt.Sprint(folder, "/", i)
		service := must(rowseal.Open(rowseal.Config{Sources: map[string]rowseal.Source{"files": {Path: folder + "/data"}}, Store: own + "/store", Cache: own + "/cache"}))
		defer service.Close()
		run := service.NewRun(rowseal.RunOptions{})
		job := querying(ctx, run, measure.sql)
		if measure.sql == "" {
			job = func() error {
				_, err := run.ListTables(ctx, rowseal.TablesRequest{})
				return err
			}
		}
		printTimes(measure.name+", beside DuckDB's sum over them all", "%.2f s", must(timed(job)), theirs)
	}
	return nil
}
