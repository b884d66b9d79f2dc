package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rowseal/rowseal/internal/testenv/devdb"
)

// dbhub has one MCP client take turns between rowseal and DBHub, on the same PostgreSQL table.
func dbhub(ctx context.Context, folder string) error {
	address, db, drop, err := devdb.Create(ctx, devdb.Server("postgres"), "bench_dbhub")
	check(err)
	defer drop()
	must(db.ExecContext(ctx, `CREATE TABLE sales AS SELECT i AS id, 'category ' || i % 12 AS category, date '2025-01-01' + i % 28 AS day,
		(i * 37 % 500 + 0.25)::numeric(10, 2) AS amount FROM generate_series(1, 1500) i; ALTER TABLE sales ADD PRIMARY KEY (id); ANALYZE`))
	binary := must(build(ctx, folder))
	check(os.WriteFile(folder+"/all.yaml", []byte("sql: {preview_rows: 1500}"), 0o600))
	var sessions []*mcp.ClientSession
	for _, command := range [][]string{
		{binary, "mcp", "--data", address, "--store", folder},
		{binary, "mcp", "--data", address, "--store", folder + "/all", "--config", folder + "/all.yaml"},
		{cmp.Or(os.Getenv("DBHUB"), "dbhub"), "--transport", "stdio", "--dsn", address + "?sslmode=disable"},
	} {
		session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx,
			&mcp.CommandTransport{Command: exec.Command(command[0], command[1:]...)}, nil)
		if err != nil {
			return fmt.Errorf("%s (DBHUB names the peer's command): %w", command[0], err)
		}
		defer session.Close()
		sessions = append(sessions, session)
	}
	time.Sleep(15 * time.Second) // Python warms up meanwhile
	fmt.Printf("| Query | rowseal | DBHub %s | Ratio |\n|---|---|---|---|\n", sessions[2].InitializeResult().ServerInfo.Version)
	for _, c := range []struct {
		name, sql string
		ours      int
	}{
		{"one row by key", "SELECT * FROM sales WHERE id = 7", 0},
		{"1,500 rows, 200 of them sent", "SELECT * FROM sales", 0},
		{"1,500 rows, all sent", "SELECT * FROM sales", 1},
	} {
		const warmUp, turns = 100, 300
		calling := func(session *mcp.ClientSession) func() error {
			return func() error {
				reply, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "execute_sql", Arguments: map[string]string{"sql": c.sql}})
				if err == nil && reply.IsError {
					return fmt.Errorf("%s failed", c.sql)
				}
				return err
			}
		}
		ourTimes, theirTimes := inTurn(warmUp+turns, calling(sessions[c.ours]), calling(sessions[2]))
		ours, theirs := 1000*median(ourTimes[warmUp:]), 1000*median(theirTimes[warmUp:])
		fmt.Printf("| %s | %.2f ms | %.2f ms | %.2f |\n", c.name, ours, theirs, ours/theirs)
	}
	return nil
}
