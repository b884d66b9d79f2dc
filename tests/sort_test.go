package tests

import (
	"fmt"
	"testing"

	"github.com/rowseal/rowseal"
)

func TestAStoredResultIsReadInTheOrderOfAColumn(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "duckdb", "CREATE TABLE t AS FROM (VALUES (10), (NULL), (9), (11)) v(n)")
	run := open(t, rowseal.Config{Sources: map[string]rowseal.Source{"db": source}, Store: t.TempDir()}).NewRun(rowseal.RunOptions{})
	ref := stored(t, run, `SELECT n, n::DECIMAL(9, 2), n::HUGEINT, n / 4, DATE '2026-01-01' + n, TIMESTAMPTZ '2026-01-01' + to_hours(n), chr(n + 60),
		[n] AS list, {a: n}, to_days(n), n > 9 FROM t`)
	order := func(by int) (got string) {
		for _, row := range must(run.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: ref, SortBy: by}))(t).Rows {
			got += fmt.Sprint(row[0], " ")
		}
		return got
	}
	for column := 1; column <= 7; column++ {
		expect(t, order(column), "^9 10 11 <nil> $")
		expect(t, order(-column), "^11 10 9 <nil> $")
	}
	for _, column := range []int{8, 12} {
		expect(t, string(codeOf(run.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: ref, SortBy: column}))), "invalid_argument")
	}
}
