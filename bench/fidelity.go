package main

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

// The outcomes of a query, in the order of the table's columns.
const (
	invalid   = "fail raw too"
	refused   = "refused"
	identical = "identical"
	varying   = "vary raw too"
	reordered = "reordered"
	different = "different"
)

func fidelity(ctx context.Context, databases []*database) error {
	outcomes := []string{invalid, refused, identical, varying, reordered, different}
	report := "| Engine | Queries | " + strings.Join(outcomes, " | ") + " |\n" + strings.Repeat("|---", len(outcomes)+2) + "|\n"
	for _, engine := range append(dialects, "mariadb") {
		counts, total := map[string]int{}, 0
		for _, d := range databases {
			if d.dialect != strings.Replace(engine, "mariadb", "mysql", 1) {
				continue
			}
			l := must(load(ctx, d, engine))
			for _, q := range d.queries {
				outcome, detail := l.judge(ctx, q.SQL)
				counts[outcome]++
				if outcome != identical {
					log.Printf("%s %s: %s: %.300s", engine, q.ID, outcome, strings.Join(strings.Fields(detail), " "))
				}
			}
			total += len(d.queries)
			l.close()
		}
		report += fmt.Sprintf("| %s | %d |", engine, total)
		for _, outcome := range outcomes {
			report += fmt.Sprintf(" %d |", counts[outcome])
		}
		report += "\n"
	}
	fmt.Print(report)
	return nil
}

// repeats is how often a raw query is run again to see whether it agrees with itself.
const repeats = 20

func (l *loaded) judge(ctx context.Context, sql string) (outcome, detail string) {
	want, err := l.rawAnswer(ctx, sql)
	if err != nil {
		return invalid, err.Error()
	}
	if _, err := l.run.ValidateSQL(ctx, rowseal.SQLRequest{SQL: sql}); err != nil {
		return refused, err.Error() + " in " + sql
	}
	got, err := l.storedAnswer(ctx, sql)
	if err != nil {
		return different, err.Error()
	}
	detail = want.differs(got)
	if detail == "" {
		return identical, ""
	}
	sameRows := want.sorted().differs(got.sorted()) == ""
	sameShape := len(got.rows) == len(want.rows) && fmt.Sprint(got.names) == fmt.Sprint(want.names)
	// Only a query whose raw answer changes from run to run is excused, and only in what changes.
	for range repeats {
		again, err := l.rawAnswer(ctx, sql)
		if err != nil || want.differs(again) == "" {
			continue
		}
		rowsVary := want.sorted().differs(again.sorted()) != ""
		if sameShape && (rowsVary || sameRows) {
			return varying, detail + " in " + sql
		}
	}
	if sameRows {
		return reordered, sql
	}
	return different, detail + " in " + sql
}

// storedAnswer reads the result back from the evidence, so that the way through Parquet counts too.
func (l *loaded) storedAnswer(ctx context.Context, sql string) (*answer, error) {
	result, err := l.run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: sql})
	if err != nil {
		return nil, err
	}
	artifact, err := l.run.ReadArtifact(ctx, rowseal.ReadRequest{Ref: result.Ref})
	if err != nil {
		return nil, err
	}
	stored, err := table.FromParquet(ctx, artifact.Columns, artifact.Content)
	if err != nil {
		return nil, err
	}
	a := &answer{truncated: result.Truncated, names: lists.Map(stored.Columns, func(c table.Column) string { return c.Name })}
	for i := range stored.Len() {
		a.add(stored.Row(i))
	}
	return a, nil
}
