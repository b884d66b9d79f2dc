package main

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/cli/eval"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// accuracy grades the published answers to Spider whose gold query is in the corpus.
func accuracy(ctx context.Context, databases []*database) error {
	right, graded := map[string]int{}, map[string]int{}
	var tasks []eval.Task
	for _, d := range databases {
		if setOf(d) != "spider" {
			continue
		}
		if tasks == nil {
			tasks = spiderTasks(filepath.Dir(filepath.Dir(d.script)))
		}
		l := must(load(ctx, d, d.dialect))
		evaluation := eval.Evaluation{Service: l.service, Parallel: 1, Progress: func(*eval.Score) {}}
		score, err := evaluation.Grade(ctx, lists.Filter(tasks, func(t eval.Task) bool { return t.Case.DB == d.name && t.Prediction != nil }))
		l.close()
		check(err)
		for _, verdict := range score.Cases {
			system := strings.TrimRight(strings.TrimPrefix(verdict.Prediction, "spider-"), "0123456789")
			graded[system]++
			if verdict.Correct {
				right[system]++
			}
		}
	}
	fmt.Println("| Answers | Right | Of |\n|---|---|---|")
	for _, system := range slices.Sorted(maps.Keys(graded)) {
		fmt.Printf("| %s | %d | %d |\n", strings.TrimSuffix(system, "-"), right[system], graded[system])
	}
	return nil
}

func spiderTasks(set string) []eval.Task {
	tasks, _, err := eval.Load(set+"/queries.jsonl", set+"/predictions.jsonl")
	check(err)
	for i, task := range tasks { // Spider's own rule
		tasks[i].Case.Ordered = strings.Contains(strings.ToLower(*task.Case.SQL), "order by")
	}
	return tasks
}
