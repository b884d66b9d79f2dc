package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/evidence"
)

// store opens the store anew for each call, as a command does, and takes turns between the two sizes.
func store(ctx context.Context, folder string) error {
	var refs [2][]string
	places := [2]string{filepath.Join(folder, "small"), filepath.Join(folder, "large")}
	for i, size := range []int{1000, 100_000} {
		var err error
		refs[i], err = fillStore(ctx, places[i], size)
		if err != nil {
			return err
		}
	}
	fmt.Println("| Call | 1,000 artifacts | 100,000 | Ratio |\n|---|---|---|---|")
	for _, name := range []string{"show", "list", "lineage"} {
		var times [2][]float64
		for n := range 400 {
			began, ref := time.Now(), refs[n%2][rand.N(len(refs[n%2]))]
			service, err := rowseal.Open(rowseal.Config{Store: places[n%2], Cache: folder})
			if err != nil {
				return err
			}
			switch run := service.NewRun(rowseal.RunOptions{}); name {
			case "show":
				_, err = run.ReadArtifact(ctx, rowseal.ReadRequest{Ref: ref})
			case "list":
				_, err = run.ListArtifacts(ctx, rowseal.ListRequest{})
			default:
				_, err = run.Lineage(ctx, ref)
			}
			if err := errors.Join(err, service.Close()); err != nil {
				return err
			}
			times[n%2] = append(times[n%2], 1000*time.Since(began).Seconds())
		}
		fmt.Printf("| %s | %.2f ms | %.2f ms | %.2f |\n", name, median(times[0]), median(times[1]), median(times[1])/median(times[0]))
	}
	return nil
}

// fillStore copies one real result into chains of five, each with its entry in the log.
func fillStore(ctx context.Context, place string, size int) (refs []string, _ error) {
	service, err := rowseal.Open(rowseal.Config{Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}, Store: place, Cache: filepath.Dir(place)})
	if err != nil {
		return nil, err
	}
	defer service.Close()
	run := service.NewRun(rowseal.RunOptions{})
	result, err := run.ExecuteSQL(ctx, rowseal.SQLRequest{SQL: "FROM products"})
	if err != nil {
		return nil, err
	}
	direct, err := evidence.Open(ctx, place, "")
	if err != nil {
		return nil, err
	}
	defer direct.Close()
	model, err := direct.Get(ctx, result.Ref)
	if err != nil {
		return nil, err
	}
	err = direct.Load(ctx, model)
	for len(refs) < size && err == nil {
		var chain []*evidence.Artifact
		for i, name := 0, evidence.NewRun(); i < 5; i++ {
			a := &evidence.Artifact{Record: model.Record, Content: model.Content}
			a.Ref, a.Run = (evidence.Ref{Run: name, Name: fmt.Sprint("q", i)}).String(), name
			if i > 0 {
				a.Inputs = []api.Input{{Name: "data", Ref: chain[i-1].Ref, ContentHash: a.ContentHash}}
			}
			chain, refs = append(chain, a), append(refs, a.Ref)
		}
		err = direct.Commit(ctx, &evidence.Entry{LogEntry: api.LogEntry{Time: evidence.Now(), Tool: "execute_sql"}}, chain...)
	}
	return refs, err
}
