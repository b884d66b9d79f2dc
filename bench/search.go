package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"slices"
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
		members := slices.DeleteFunc(slices.Clone(databases), func(d *database) bool {
			return d.dialect != "sqlite" || setOf(d) != set
		})
		if err := searchSet(ctx, set, members); err != nil {
			return err
		}
	}
	return nil
}

// needs is a question with the tables of its gold query, by their names in the merged database.
type needs struct {
	question string
	tables   []string
}

func searchSet(ctx context.Context, set string, members []*database) error {
	folder, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	merged, err := sql.Open("sqlite3", folder+"/merged.sqlite?_synchronous=OFF")
	if err != nil {
		return err
	}
	defer merged.Close()
	merged.SetMaxOpenConns(1) // which has the attachment
	taken := map[string]bool{}
	var questions []needs
	for _, d := range members {
		more, err := mergeDatabase(ctx, merged, d, taken)
		if err != nil {
			return err
		}
		questions = append(questions, more...)
	}
	service, err := rowseal.Open(rowseal.Config{Sources: map[string]rowseal.Source{set: {Path: folder + "/merged.sqlite"}}, Store: folder})
	if err != nil {
		return err
	}
	defer service.Close()
	found, bytes := 0, 0
	for _, q := range questions {
		list, err := service.NewRun(rowseal.RunOptions{}).ListTables(ctx, rowseal.TablesRequest{Search: q.question, Limit: 25})
		if err != nil {
			return err
		}
		bytes += len(reply.JSON(list, nil))
		described := lists.Map(list.Tables[:min(len(list.Tables), 8)], func(t rowseal.Table) string { return t.Name })
		if missed := slices.DeleteFunc(q.tables, func(name string) bool { return slices.Contains(described, name) }); len(missed) > 0 {
			log.Printf("%.150s: missed %s, in %s", q.question, missed, described)
		} else {
			found++
		}
	}
	count := float64(len(questions))
	fmt.Printf("| %s | %d | %d | %.1f%% | %.1f KB |\n", set, len(taken), len(questions), 100*float64(found)/count, float64(bytes)/count/1000)
	return nil
}

// mergeDatabase copies a database's tables, without their keys. A name that is taken gets the database's before it.
func mergeDatabase(ctx context.Context, merged *sql.DB, d *database, taken map[string]bool) (questions []needs, _ error) {
	l, err := load(ctx, d, "sqlite")
	if err != nil {
		return nil, err
	}
	defer l.close()
	if _, err := merged.ExecContext(ctx, "ATTACH ? AS own", l.service.Config().Sources[d.name].Path); err != nil {
		return nil, err
	}
	tables, err := firstColumn(ctx, l.raw, "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
	if err != nil {
		return nil, err
	}
	renamed := map[string]string{}
	for _, table := range tables {
		name := table.(string)
		if taken[strings.ToLower(name)] {
			name = d.name + "_" + name
		}
		taken[strings.ToLower(name)], renamed[table.(string)] = true, name
		if _, err := merged.ExecContext(ctx, fmt.Sprintf("CREATE TABLE main.%q AS SELECT * FROM own.%q", name, table)); err != nil {
			return nil, err
		}
	}
	for _, q := range d.queries {
		if approval, err := l.run.ValidateSQL(ctx, rowseal.SQLRequest{SQL: q.SQL}); err == nil && q.isGold && q.Question != "" {
			questions = append(questions, needs{q.Question, lists.Map(approval.Tables, func(name string) string { return renamed[name] })})
		}
	}
	_, err = merged.ExecContext(ctx, "DETACH own")
	return questions, err
}

// toolList counts the tokens of the tools for the example shop, as MCP lists them.
func toolList(ctx context.Context, folder string) error {
	service, err := rowseal.Open(rowseal.Config{Sources: map[string]rowseal.Source{"shop": {Path: "examples/shop"}}, Store: folder})
	if err != nil {
		return err
	}
	defer service.Close()
	listed := lists.Map(tools.For(ctx, service, service.NewRun(rowseal.RunOptions{}), &tools.Asking{}), func(t tools.Tool) *mcp.Tool {
		hints := &mcp.ToolAnnotations{ReadOnlyHint: t.ReadOnly, OpenWorldHint: new(false)}
		return &mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema, Annotations: hints}
	})
	text, err := json.Marshal(listed)
	if err != nil {
		return err
	}
	codec, err := tokenizer.Get(tokenizer.O200kBase)
	if err != nil {
		return err
	}
	tokens, err := codec.Count(string(text))
	fmt.Printf("| Tools | Bytes of JSON | Tokens (o200k_base) |\n|---|---|---|\n| %d | %d | %d |\n", len(listed), len(text), tokens)
	return err
}
