package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tiktoken-go/tokenizer"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/tools"
	"github.com/rowseal/rowseal/internal/tools/reply"
)

// searchQuestions merges each set's SQLite databases into one, and searches it for each question.
func searchQuestions(ctx context.Context, databases []*database) error {
	fmt.Println("| Set | Tables | Questions | All of the gold query's tables are among the first eight | The mean reply |\n|---|---|---|---|---|")
	for _, set := range []string{"defog", "spider"} {
		searchSet(ctx, set, lists.Filter(databases, func(d *database) bool { return d.dialect == "sqlite" && setOf(d) == set }))
	}
	return nil
}

// needs is a question with the tables of its gold query, by their names in the merged database.
type needs struct {
	question string
	tables   []string
}

func searchSet(ctx context.Context, set string, members []*database) {
	folder := must(os.MkdirTemp("", "bench"))
	defer os.RemoveAll(folder)
	merged := must(sql.Open("sqlite3", folder+"/merged.sqlite?_synchronous=OFF"))
	defer merged.Close()
	merged.SetMaxOpenConns(1) // which has the attachment
	taken := map[string]bool{}
	var questions []needs
	for _, d := range members {
		questions = append(questions, mergeDatabase(ctx, merged, d, taken)...)
	}
	service := must(rowseal.Open(rowseal.Config{Sources: map[string]rowseal.Source{set: {Path: folder + "/merged.sqlite"}}, Store: folder}))
	defer service.Close()
	found, bytes := 0, 0
	for _, q := range questions {
		list := must(service.NewRun(rowseal.RunOptions{}).ListTables(ctx, rowseal.TablesRequest{Search: q.question, Limit: 25}))
		bytes += len(reply.JSON(list, nil))
		described := lists.Map(list.Tables[:min(len(list.Tables), 8)], func(t rowseal.Table) string { return t.Name })
		if missed := lists.Without(q.tables, described...); len(missed) > 0 {
			log.Printf("%.150s: missed %s, in %s", q.question, missed, described)
		} else {
			found++
		}
	}
	count := float64(len(questions))
	fmt.Printf("| %s | %d | %d | %.1f%% | %.1f KB |\n", set, len(taken), len(questions), 100*float64(found)/count, float64(bytes)/count/1000)
}

// mergeDatabase copies a database's tables, without their keys. A name that is taken gets the database's before it.
func mergeDatabase(ctx context.Context, merged *sql.DB, d *database, taken map[string]bool) (questions []needs) {
	l := must(load(ctx, d, "sqlite"))
	defer l.close()
	must(merged.ExecContext(ctx, "ATTACH ? AS own", l.service.Config().Sources[d.name].Path))
	tables := must(firstColumn(ctx, l.raw, "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"))
	renamed := map[string]string{}
	for _, table := range tables {
		name := table.(string)
		if taken[strings.ToLower(name)] {
			name = d.name + "_" + name
		}
		taken[strings.ToLower(name)], renamed[table.(string)] = true, name
		must(merged.ExecContext(ctx, fmt.Sprintf("CREATE TABLE main.%q AS SELECT * FROM own.%q", name, table)))
	}
	for _, q := range d.queries {
		if approval, err := l.run.ValidateSQL(ctx, rowseal.SQLRequest{SQL: q.SQL}); err == nil && q.isGold && q.Question != "" {
			questions = append(questions, needs{q.Question, lists.Map(approval.Tables, func(name string) string { return renamed[name] })})
		}
	}
	must(merged.ExecContext(ctx, "DETACH own"))
	return questions
}

// toolList counts the tokens of the tools for the example shop, as MCP lists them.
func toolList(ctx context.Context, folder string) error {
	service := must(rowseal.Open(rowseal.Config{Sources: exampleShop(), Store: folder}))
	defer service.Close()
	listed := lists.Map(tools.For(ctx, service, service.NewRun(rowseal.RunOptions{}), &tools.Asking{}), func(t tools.Tool) *mcp.Tool {
		hints := &mcp.ToolAnnotations{ReadOnlyHint: t.ReadOnly, OpenWorldHint: new(false)}
		return &mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema, Annotations: hints}
	})
	text := must(json.Marshal(listed))
	codec := must(tokenizer.Get(tokenizer.O200kBase))
	tokens, err := codec.Count(string(text))
	fmt.Printf("| Tools | Bytes of JSON | Tokens (o200k_base) |\n|---|---|---|\n| %d | %d | %d |\n", len(listed), len(text), tokens)
	return err
}
