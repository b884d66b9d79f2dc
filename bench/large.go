package main

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/sandbox/pyenv"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// onTPCH makes TPC-H at scale 1, and opens it both through rowseal and with the plain driver.
func onTPCH(ctx context.Context, folder string, work func(*rowseal.Service, *sql.DB) error) error {
	path := folder + "/tpch.duckdb"
	maker, err := sql.Open("duckdb", path)
	if err != nil {
		return err
	}
	_, err = maker.ExecContext(ctx, "CALL dbgen(sf = 1)")
	if err := errors.Join(err, maker.Close()); err != nil {
		return err
	}
	plain, err := sql.Open("duckdb", path+"?access_mode=read_only")
	if err != nil {
		return err
	}
	defer plain.Close()
	service, err := rowseal.Open(rowseal.Config{Sources: map[string]rowseal.Source{"tpch": {Path: path}}, Store: folder})
	if err != nil {
		return err
	}
	defer service.Close()
	return work(service, plain)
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
	return onTPCH(ctx, folder, func(service *rowseal.Service, plain *sql.DB) error {
		queries, err := firstColumn(ctx, plain, "SELECT query FROM tpch_queries()")
		if err != nil {
			return err
		}
		run := service.NewRun(rowseal.RunOptions{})
		var first, usual [2]float64
		for _, query := range queries {
			jobs := []func() error{
				func() error {
					result, err := run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: query.(string)})
					if err == nil && len(result.Warnings) > 0 {
						log.Printf("%.60q: %v", query, result.Warnings[0].Message)
					}
					return err
				},
				func() error {
					_, err := firstColumn(ctx, plain, query.(string))
					return err
				},
			}
			var times [2][]float64
			for turn := range 12 {
				took, err := timed(jobs[turn%2])
				times[turn%2] = append(times[turn%2], took)
				if err != nil {
					return err
				}
			}
			for side := range 2 {
				first[side] += times[side][0]
				usual[side] += median(times[side][1:])
			}
		}
		fmt.Printf(besideAPeer+"| TPC-H at scale 1, %d queries, beside plain DuckDB | %.2f s | %.2f s | %.2fx the time |\n",
			len(queries), usual[0], usual[1], usual[0]/usual[1])
		fmt.Printf("| the first run of each, with its probes | %.2f s | %.2f s | %.2fx the time |\n", first[0], first[1], first[0]/first[1])
		return nil
	})
}

//go:embed parquet_peer.py
var parquetPeer string

// handover times a million rows into a step's DataFrame, beside DuckDB's Parquet export and read_parquet in a warm Python.
func handover(ctx context.Context, folder string) error {
	const query = "SELECT l_orderkey, l_linenumber, l_extendedprice::DOUBLE AS price, l_shipdate, l_shipmode FROM lineitem LIMIT 1000000"
	return onTPCH(ctx, folder, func(service *rowseal.Service, plain *sql.DB) error {
		env, err := pyenv.Ensure(ctx, pyenv.Options{Cache: service.Config().Cache}, func(string) {})
		if err != nil {
			return err
		}
		reader, err := startPython(ctx, env.Executable, append(os.Environ(), "PYTHONPATH="+strings.Join(env.Path, ":")), parquetPeer, folder)
		if err != nil {
			return err
		}
		defer reader.Close()
		service.Warm()
		run := service.NewRun(rowseal.RunOptions{})
		times, err := medians(func() error {
			_, err := run.RunPython(ctx, rowseal.PythonRequest{Code: "result = len(execute_sql_query('" + query + "'))"})
			return err
		}, func() error {
			_, err := plain.ExecContext(ctx, "COPY ("+query+") TO "+sqltext.QuoteString(folder+"/rows.parquet"))
			if err != nil {
				return err
			}
			return reader.ask("rows.parquet", new(int))
		})
		fmt.Printf(besideAPeer+"| a million rows into Python, beside an export and read_parquet | %.0f ms | %.0f ms | %.2fx the time |\n",
			times[0], times[1], times[0]/times[1])
		return err
	})
}
