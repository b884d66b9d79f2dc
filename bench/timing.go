package main

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/rowseal/rowseal"
)

func timed(job func() error) (float64, error) {
	began := time.Now()
	err := job()
	return time.Since(began).Seconds(), err
}

// inTurn runs two jobs by turns, with no pause, and gives the seconds of each run.
func inTurn(turns int, one, other func() error) (ofOne, ofOther []float64) {
	for range turns {
		ofOne = append(ofOne, must(timed(one)))
		ofOther = append(ofOther, must(timed(other)))
	}
	return ofOne, ofOther
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// querying is the job of one query through rowseal.
func querying(ctx context.Context, run *rowseal.Run, query string) func() error {
	return func() error {
		_, err := run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: query})
		return err
	}
}

// queryingPlain is the job of one query through a plain driver.
func queryingPlain(ctx context.Context, db *sql.DB, query string) func() error {
	return func() error {
		_, err := firstColumn(ctx, db, query)
		return err
	}
}

// printTimes prints a row under [besideAPeer]. format is that of one time, with its unit.
func printTimes(measure, format string, ours, theirs float64) {
	fmt.Printf("| %s | "+format+" | "+format+" | %.2fx the time |\n", measure, ours, theirs, ours/theirs)
}
