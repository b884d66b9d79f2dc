package tests

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
)

// scoped gives a query in which CTEs, recursive or not, take the names of the tables.
func scoped(t *rapid.T, depth int) string {
	name := func() string { return rapid.SampledFrom([]string{"t1", "t2", "T1"}).Draw(t, "name") }
	inner := func() string { return scoped(t, depth-1) }
	operand := func() string {
		if q := inner(); strings.HasPrefix(q, "WITH") {
			return "SELECT n FROM (" + q + ") x"
		} else if rapid.Bool().Draw(t, "scalar") {
			return "SELECT (SELECT max(n) FROM (" + q + ") x) AS n"
		}
		return "SELECT n FROM " + name()
	}
	if depth == 0 {
		return rapid.SampledFrom([]string{"SELECT 0 AS n", "SELECT n FROM " + name()}).Draw(t, "leaf")
	}
	with := rapid.SampledFrom([]string{"WITH ", "WITH RECURSIVE "}).Draw(t, "with")
	switch rapid.IntRange(0, 3).Draw(t, "form") {
	case 0:
		return "SELECT 0 AS n UNION " + operand()
	case 1:
		return operand() + " UNION " + operand()
	case 2:
		return fmt.Sprintf("%s%s (n) AS (%s) %s", with, name(), inner(), operand())
	default:
		return fmt.Sprintf("%st1 (n) AS (%s), t2 (n) AS (%s) %s", with, inner(), inner(), operand())
	}
}

// Each table holds its own number, so a result shows which of them the engine really read.
func TestAQueryReadsOnlyTheTablesThatTheGuardReports(t *testing.T) {
	t.Parallel()
	for _, engine := range append(engines, "trino") {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			source, _ := database(t, engine, "CREATE TABLE t1 AS SELECT 1 AS n; CREATE TABLE t2 AS SELECT 2 AS n")
			run := open(t, rowseal.Config{Sources: map[string]rowseal.Source{"db": source}, SQL: rowseal.SQLConfig{Timeout: 10 * time.Second}}).NewRun(rowseal.RunOptions{})
			ran := 0
			rapid.Check(t, func(rt *rapid.T) {
				sql := scoped(rt, rapid.IntRange(1, 4).Draw(rt, "depth"))
				result, err := run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: sql})
				if err != nil {
					if strings.Contains(fault.From(err).Message, "Trino's plan") {
						rt.Fatal(sql, err)
					}
					return
				}
				ran++
				reported := must(run.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: result.Ref, RecordOnly: true}))(t).Tables
				for _, row := range result.Rows {
					if table := fmt.Sprint("t", row[0]); row[0] != nil && table != "t0" && !slices.Contains(reported, table) {
						rt.Fatalf("%s\nread %s, and the guard reported %s", sql, table, reported)
					}
				}
			})
			if ran < 20 {
				t.Errorf("only %d ran", ran)
			}
		})
	}
}
