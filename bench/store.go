package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/evidence"
)

// store opens the store anew for each call, as a command does, and takes turns between the two sizes.
func store(ctx context.Context, folder string) error {
	small, large := filepath.Join(folder, "small"), filepath.Join(folder, "large")
	smallRefs, largeRefs := fillStore(ctx, small, 1000), fillStore(ctx, large, 100_000)
	fmt.Println("| Call | 1,000 artifacts | 100,000 | Ratio |\n|---|---|---|---|")
	for _, name := range []string{"show", "list", "lineage"} {
		call := func(place string, refs []string) (err error) {
			ref := refs[rand.N(len(refs))]
			service := must(rowseal.Open(rowseal.Config{Store: place, Cache: folder}))
			switch run := service.NewRun(rowseal.RunOptions{}); name {
			case "show":
				_, err = run.ReadArtifact(ctx, rowseal.ReadRequest{Ref: ref})
			case "list":
				_, err = run.ListArtifacts(ctx, rowseal.ListRequest{})
			default:
				_, err = run.Lineage(ctx, ref)
			}
			return errors.Join(err, service.Close())
		}
		few, many := inTurn(200, func() error { return call(small, smallRefs) }, func() error { return call(large, largeRefs) })
		fmt.Printf("| %s | %.2f ms | %.2f ms | %.2f |\n", name, 1000*median(few), 1000*median(many), median(many)/median(few))
	}
	return nil
}

// fillStore copies one real result into chains of five, each with its entry in the log.
func fillStore(ctx context.Context, place string, size int) (refs []string) {
	service := must(rowseal.Open(rowseal.Config{Sources: exampleShop(), Store: place, Cache: filepath.Dir(place)}))
	defer service.Close()
	run := service.NewRun(rowseal.RunOptions{})
	result := must(run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: "FROM products"}))
	direct := must(evidence.Open(ctx, place, ""))
	defer direct.Close()
	model := must(direct.Get(ctx, result.Ref))
	check(direct.Load(ctx, model))
	for len(refs) < size {
		var chain []*evidence.Artifact
		for i, name := 0, evidence.NewRun(); i < 5; i++ {
			a := &evidence.Artifact{Record: model.Record, Content: model.Content}
			a.Ref, a.Run = (evidence.Ref{Run: name, Name: fmt.Sprint("q", i)}).String(), name
			if i > 0 {
				a.Inputs = []api.Input{{Name: "data", Ref: chain[i-1].Ref, ContentHash: a.ContentHash}}
			}
			chain, refs = append(chain, a), append(refs, a.Ref)
		}
		check(direct.Commit(ctx, &evidence.Entry{LogEntry: api.LogEntry{Time: evidence.Now(), Tool: "execute_sql"}}, chain...))
	}
	return refs
}
