package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// anyDoubt stands among the codes of a query that has a doubt.
const anyDoubt = "**any doubt**"

// tally counts queries, and for each code those that got it.
type tally struct {
	queries int
	codes   map[string]int
}

func (t *tally) share(code string) string {
	return fmt.Sprintf("%d (%.1f%%)", t.codes[code], 100*float64(t.codes[code])/float64(t.queries))
}

// add runs a query. It prints each doubt under a label, so that a person can judge it.
func (t *tally) add(ctx context.Context, l *loaded, q query, label string) {
	t.queries++
	result, err := l.run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: q.SQL})
	if err != nil {
		log.Printf("%s %s fails: %v", label, q.ID, err)
		return
	}
	var codes []string
	for _, warning := range result.Warnings {
		if warning.Doubt {
			codes = lists.Union(codes, "`"+warning.Code+"`", anyDoubt)
			log.Printf("%s %s %s: %s", label, q.ID, warning.Code, warning.Message)
		} else {
			codes = lists.Union(codes, "plain `"+warning.Code+"`")
		}
	}
	for _, code := range codes {
		t.codes[code]++
	}
}

func printTallies(labels []string, tallies map[string]*tally) {
	codes := map[string]int{}
	fmt.Print("| Code |")
	for _, label := range labels {
		fmt.Printf(" %s, of %d |", label, tallies[label].queries)
		maps.Copy(codes, tallies[label].codes)
	}
	fmt.Println("\n" + strings.Repeat("|---", len(labels)+1) + "|")
	for _, code := range slices.Sorted(maps.Keys(codes)) {
		fmt.Println("|", code, "|", strings.Join(lists.Map(labels, func(label string) string { return tallies[label].share(code) }), " | "), "|")
	}
	fmt.Println()
}

func setOf(d *database) string { return filepath.Base(filepath.Dir(filepath.Dir(d.script))) }

func doubts(ctx context.Context, databases []*database) error {
	corpus := filepath.Dir(filepath.Dir(filepath.Dir(databases[0].script)))
	if err := doubtsOnAnswers(ctx, corpus+"/spider-answers"); err != nil {
		return err
	}
	tallies := map[string]*tally{}
	for _, dialect := range dialects {
		tallies[dialect] = &tally{codes: map[string]int{}}
	}
	for _, d := range databases {
		if setOf(d) != "defog" {
			continue
		}
		l, err := load(ctx, d, d.dialect)
		if err != nil {
			return err
		}
		for _, q := range d.queries {
			tallies[d.dialect].add(ctx, l, q, d.dialect)
		}
		l.close()
	}
	printTallies(dialects, tallies)
	return nil
}

func doubtsOnAnswers(ctx context.Context, set string) error {
	text, err := os.ReadFile(set + "/answers.jsonl")
	if err != nil {
		return err
	}
	byDatabase := map[string][]query{}
	for line := range bytes.Lines(text) {
		var q query
		if err := json.Unmarshal(line, &q); err != nil {
			return err
		}
		byDatabase[q.DB] = append(byDatabase[q.DB], q)
	}
	tallies := map[string]*tally{"wrong": {codes: map[string]int{}}, "right": {codes: map[string]int{}}}
	for _, name := range slices.Sorted(maps.Keys(byDatabase)) {
		l, err := load(ctx, &database{name: name, dialect: "sqlite", script: set + "/db/" + name + ".sqlite.sql"}, "sqlite")
		if err != nil {
			return err
		}
		for _, q := range byDatabase[name] {
			label := "wrong"
			if q.Right {
				label = "right"
			}
			tallies[label].add(ctx, l, q, label)
		}
		l.close()
	}
	printTallies([]string{"wrong", "right"}, tallies)
	return nil
}

// lookups times a lookup by key with doubts on and off. Each is of another row.
func lookups(ctx context.Context, folder string) error {
	fmt.Println("| A lookup by key, among 100,000 rows | Doubts on | Off | Ratio |\n|---|---|---|---|")
	const numbers = "WITH RECURSIVE r (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r WHERE n < 316)"
	const setup = "CREATE TABLE orders (id INTEGER PRIMARY KEY, amount INTEGER); INSERT INTO orders " + numbers + " SELECT a.n * 317 + b.n, b.n FROM r a, r b"
	if err := os.WriteFile(folder+"/setup.sql", []byte(setup), 0o600); err != nil {
		return err
	}
	for _, engine := range dialects {
		l, err := load(ctx, &database{name: "lookups", dialect: engine, script: folder + "/setup.sql"}, engine)
		if err != nil {
			return err
		}
		defer l.close()
		config := l.service.Config()
		config.SQL.Doubts = new(false)
		off, err := rowseal.Open(config)
		if err != nil {
			return err
		}
		defer off.Close()
		runs := []*rowseal.Run{l.run, off.NewRun(rowseal.RunOptions{})}
		var times [2][]float64
		for turn := range 2000 {
			took, err := timed(func() error {
				_, err := runs[turn%2].ExecuteSQL(ctx, rowseal.SQLRequest{SQL: fmt.Sprint("SELECT id, amount FROM orders WHERE id = ", 37*turn)})
				return err
			})
			if err != nil {
				return err
			}
			times[turn%2] = append(times[turn%2], 1000*took)
		}
		fmt.Printf("| %s | %.2f ms | %.2f ms | %.2f |\n", engine, median(times[0]), median(times[1]), median(times[0])/median(times[1]))
	}
	return nil
}
