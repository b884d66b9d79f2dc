package main

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/sandbox/pyenv"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// openTPCH makes TPC-H at scale 1, and opens it both through rowseal and with the plain driver.
func openTPCH(ctx context.Context, folder string) (*rowseal.Service, *sql.DB) {
	path := folder + "/tpch.duckdb"
	maker := must(sql.Open("duckdb", path))
	_, err := maker.ExecContext(ctx, "CALL dbgen(sf = 1)")
	check(errors.Join(err, maker.Close()))
	plain := must(sql.Open("duckdb", path+"?access_mode=read_only"))
	service := must(rowseal.Open(rowseal.Config{Sources: map[string]rowseal.Source{"tpch": {Path: path}}, Store: folder}))
	return service, plain
}

// firstColumn reads every cell of a result, as a caller of the driver would.
func firstColumn(ctx context.Context, db *sql.DB, query string) (values []any, _ error) {
	rows, err := db.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	cells := make([]any, len(names))
	for i := range cells {
		cells[i] = new(any)
	}
	for err == nil && rows.Next() {
		err = rows.Scan(cells...)
		values = append(values, *cells[0].(*any))
	}
	if err != nil {
		return nil, err
	}
	return values, rows.Err()
}

// tpch sums each query's median, through the guard and with its evidence written, beside plain DuckDB's.
// Only a first run has probes to make, so those are summed too.
func tpch(ctx context.Context, folder string) error {
	service, plain := openTPCH(ctx, folder)
	defer plain.Close()
	defer service.Close()
	queries := must(firstColumn(ctx, plain, "SELECT query FROM tpch_queries()"))
	run := service.NewRun(rowseal.RunOptions{})
	var first, usual struct{ ours, theirs float64 }
	var open []string
	for _, query := range queries {
		var result *rowseal.QueryResult
		ours, theirs := inTurn(6, func() (err error) {
			result, err = run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: query.(string)})
			return err
		}, queryingPlain(ctx, plain, query.(string)))
		if slices.ContainsFunc(result.Warnings, isUnchecked) {
			open = append(open, "{{"+result.Ref+"}}")
		}
		first.ours += ours[0]
		first.theirs += theirs[0]
		usual.ours += median(ours[1:])
		usual.theirs += median(theirs[1:])
	}
	fmt.Print(besideAPeer)
	printTimes(fmt.Sprintf("TPC-H at scale 1, %d queries, beside plain DuckDB", len(queries)), "%.2f s", usual.ours, usual.theirs)
	printTimes("the first run of each, with its probes", "%.2f s", first.ours, first.theirs)
	printTimes(fmt.Sprintf("a report on the %d that were left unchecked, beside all 22 in plain DuckDB", len(open)), "%.2f s",
		settling(ctx, run, strings.Join(open, "\n\n")), usual.theirs)
	return nil
}

// settling times the publishing of a report, which must leave no doubt open.
func settling(ctx context.Context, run *rowseal.Run, markdown string) float64 {
	return must(timed(func() error {
		report, err := run.PublishReport(ctx, rowseal.ReportRequest{Markdown: "Results:\n\n" + markdown})
		if err == nil && slices.ContainsFunc(report.Warnings, isUnchecked) {
			return fmt.Errorf("the report is not settled: %v", report.Warnings)
		}
		return err
	}))
}

//go:embed parquet_peer.py
var parquetPeer string

// handover times a million rows into a step's DataFrame, beside DuckDB's Parquet export and read_parquet in a warm Python.
func handover(ctx context.Context, folder string) error {
	const query = "SELECT l_orderkey, l_linenumber, l_extendedprice::DOUBLE AS price, l_shipdate, l_shipmode FROM lineitem LIMIT 1000000"
	service, plain := openTPCH(ctx, folder)
	defer plain.Close()
	defer service.Close()
	env := must(pyenv.Ensure(ctx, pyenv.Options{Cache: service.Config().Cache}, func(string) {}))
	reader := must(startPython(ctx, env.Executable, append(os.Environ(), "PYTHONPATH="+strings.Join(env.Path, ":")), parquetPeer, folder))
	defer reader.Close()
	service.Warm()
	run := service.NewRun(rowseal.RunOptions{})
	times := must(medians(func() error {
		_, err := run.RunPython(ctx, rowseal.PythonRequest{Code: "result = len(execute_sql_query('" + query + "'))"})
		return err
	}, func() error {
		must(plain.ExecContext(ctx, "COPY ("+query+") TO "+sqltext.QuoteString(folder+"/rows.parquet")))
		return reader.ask("rows.parquet", new(int))
	}))
	fmt.Print(besideAPeer)
	printTimes("a million rows into Python, beside an export and read_parquet", "%.0f ms", times[0], times[1])
	return nil
}
