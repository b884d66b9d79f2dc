// Command bench measures rowseal beside its peers. docs/benchmarks.md gives the method.
//
//	bench all FOLDER        each of these in turn
//	bench fidelity FOLDER   refusals, and answers beside those of the raw query
//	bench speed FOLDER      the time of a check through check --batch, beside sqlglot's
//	bench grants FOLDER     a principal's answers, beside those of a physical copy
//	bench accuracy FOLDER   the grades of published answers to Spider
//	bench search FOLDER     how often a search for a question finds all of its tables
//	bench doubts FOLDER     doubts on right and wrong answers to Spider, and on defog's gold queries
//	bench shapes FOLDER     the share of queries whose shape is read whole
//	bench python            the time of a Python step, beside plain Python's and PandasAI's
//	bench files             the load of a large CSV, beside DuckDB's
//	bench governed          the time of a principal's query, beside that of one with the filter written in
//	bench lookups           a lookup by key, with doubts on and off
//	bench warehouse         doubts on PostgreSQL and MySQL, among 5 million orders
//	bench store             show, list and lineage among 100,000 artifacts, beside 1,000
//	bench tpch              TPC-H at scale 1, beside plain DuckDB
//	bench handover          a million rows into Python, beside DuckDB's export and read_parquet
//	bench scale             time and memory at ten times the usual size
//	bench dbhub             a query through MCP, beside DBHub
//	bench join              a join of two stored results of a million rows, beside plain DuckDB
//	bench parts             a folder of 1,000 Parquet parts, beside plain DuckDB
//	bench tools             the tokens of the MCP tool list
//	bench masks             a first query among 3,006 tables, with 2,500 masks and with none
//	bench spill             a query that does not fit its memory, beside plain DuckDB
//	bench family            the first answers from a folder of 5,000 like CSVs, beside DuckDB's
//	bench manyfiles         the cache of 1,000 CSVs, and the cost of a change to one
//	bench reviews           a server's memory under six reviews of very long lists
//	bench soak              a server under five minutes of load and abuse
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

var (
	onCorpus = map[string]func(context.Context, []*database) error{
		"accuracy": accuracy, "fidelity": fidelity, "speed": speed, "grants": grants, "search": searchQuestions,
		"doubts": doubts, "shapes": shapes,
	}
	// These are given an empty folder.
	alone = map[string]func(context.Context, string) error{
		"python": python, "files": files, "governed": governed, "store": store, "dbhub": dbhub, "soak": soak, "tpch": tpch,
		"handover": handover, "scale": scale, "masks": masks, "spill": spill, "manyfiles": manyFiles, "reviews": reviews,
		"join": joinResults, "parts": partitions, "tools": toolList, "lookups": lookups, "family": family, "warehouse": warehouse,
	}
)

const besideAPeer = "| Measure | rowseal | Peer | Ratio |\n|---|---|---|---|\n"

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), append(os.Args[1:], "", "")); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, args []string) (err error) {
	defer catch(&err)
	switch name := args[0]; {
	case name == "all" && args[1] != "":
		var errs []error
		for _, each := range slices.Concat(slices.Sorted(maps.Keys(onCorpus)), slices.Sorted(maps.Keys(alone))) {
			fmt.Printf("\n## %s\n\n", each)
			one := exec.CommandContext(ctx, os.Args[0], each, args[1]) // so that none inherits another's memory or folder
			one.Stdout, one.Stderr = os.Stdout, os.Stderr
			errs = append(errs, one.Run())
		}
		return errors.Join(errs...)
	case name == "duckdb-load":
		return duckdbLoad(args[1])
	case alone[name] != nil:
		folder, err := os.MkdirTemp("", "bench")
		if err != nil {
			return err
		}
		defer os.RemoveAll(folder)
		return alone[name](ctx, folder)
	case onCorpus[name] != nil && args[1] != "":
		databases, err := readCorpus(args[1])
		if err != nil {
			return err
		}
		return onCorpus[name](ctx, databases)
	default:
		return errors.New("`go doc ./bench` lists the commands")
	}
}

var dialects = []string{"duckdb", "postgres", "mysql", "sqlite"}

// query is a line of SET/queries.jsonl or SET/predictions.jsonl.
type query struct {
	ID          string `json:"id"`
	Dialect     string `json:"dialect"`
	DB          string `json:"db"`
	SQL         string `json:"sql"`
	Question    string `json:"question"`
	Runs        bool   `json:"runs"`
	NotPlainSQL any    `json:"not_plain_sql"`
	// Right is set in answers.jsonl.
	Right bool `json:"right"`
	// isGold says that it is from queries.jsonl.
	isGold bool
}

// database is a script, SET/db/DB.DIALECT.sql, with the valid queries on what it makes.
type database struct {
	name, dialect, script string
	queries               []query
}

func readCorpus(folder string) (databases []*database, err error) {
	folder, err = filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	byScript := map[string]*database{}
	for _, name := range []string{"queries.jsonl", "predictions.jsonl"} {
		paths, _ := filepath.Glob(filepath.Join(folder, "*", name)) // the pattern is well formed
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			for line := range bytes.Lines(data) {
				q := query{isGold: name == "queries.jsonl"}
				if err := json.Unmarshal(line, &q); err != nil {
					return nil, err
				}
				if !q.Runs || q.NotPlainSQL != nil && q.NotPlainSQL != false {
					continue
				}
				script := filepath.Join(filepath.Dir(path), "db", q.DB+"."+q.Dialect+".sql")
				if byScript[script] == nil {
					byScript[script] = &database{name: q.DB, dialect: q.Dialect, script: script}
					databases = append(databases, byScript[script])
				}
				byScript[script].queries = append(byScript[script].queries, q)
			}
		}
	}
	if len(databases) == 0 {
		return nil, errors.New(folder + " has no SET/queries.jsonl")
	}
	return databases, nil
}
