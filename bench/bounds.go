package main

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/server/auth"
	"github.com/rowseal/rowseal/internal/testenv/devdb"
)

// masks times a principal's first query among 3,006 tables, with and without the rules that init would draft.
func masks(ctx context.Context, folder string) error {
	const tables, masked = 3006, 2500
	address, db, drop, err := devdb.Create(ctx, devdb.Server("postgres"), "masks")
	check(err)
	defer drop()
	free := rowseal.Role{Tables: []string{"*"}}
	ruled := rowseal.Role{Columns: map[string][]string{}, Mask: map[string]string{}}
	for i := range tables {
		name := fmt.Sprint("t", i)
		must(db.ExecContext(ctx, "CREATE TABLE "+name+" (id int, email varchar(80), amount int)"))
		ruled.Tables = append(ruled.Tables, name)
		ruled.Columns[name] = []string{"id", "email", "amount"}
		if i < masked {
			ruled.Mask[name+".email"] = "hash"
		}
	}
	firstQuery := func(role rowseal.Role) func() error {
		return func() error {
			service := must(rowseal.Open(rowseal.Config{
				Sources: map[string]rowseal.Source{"db": {URL: address}}, Store: folder,
				Roles: map[string]rowseal.Role{"r": role}, Principals: map[string]rowseal.Principal{"p": {Role: "r"}},
			}))
			defer service.Close()
			return querying(ctx, service.NewRun(rowseal.RunOptions{Principal: "p"}), "SELECT email FROM t7")()
		}
	}
	times := must(medians(firstQuery(ruled), firstQuery(free)))
	fmt.Print(besideAPeer)
	printTimes("a first query among 3,006 tables with 2,500 masks, beside none", "%.0f ms", times[0], times[1])
	return nil
}

// spill times a query that does not fit its memory, beside plain DuckDB with the same limit.
func spill(ctx context.Context, folder string) error {
	const query, megabytes = "SELECT count(DISTINCT md5(range::VARCHAR)) FROM range(20000000)", 512
	plain := must(sql.Open("duckdb", fmt.Sprintf("?memory_limit=%dMiB&temp_directory=%s/spill", megabytes, folder)))
	defer plain.Close()
	service := must(rowseal.Open(rowseal.Config{
		Sources: exampleShop(), Store: folder, Cache: folder,
		SQL: rowseal.SQLConfig{MaxMemoryMB: megabytes, Timeout: soakTime},
	}))
	defer service.Close()
	ours, theirs := inTurn(3,
		func() error { return querying(ctx, service.NewRun(rowseal.RunOptions{}), query)() },
		func() error { return plain.QueryRowContext(ctx, query).Scan(new(int64)) })
	fmt.Print(besideAPeer)
	printTimes("20 million distinct texts in 512 MB, beside plain DuckDB", "%.1f s", median(ours), median(theirs))
	return nil
}

// manyFiles measures the cache of 1,000 small CSVs, and a query after one of them has changed, beside the same with that file alone.
func manyFiles(ctx context.Context, folder string) error {
	content := "id,name,amount\n" + series(200, "%[1]d,name %[1]d,%[1]d.25", "\n") + "\n"
	var changes []func() error
	for _, count := range []int{1000, 1} {
		own := filepath.Join(folder, fmt.Sprint(count))
		check(os.Mkdir(own, 0o700))
		for i := range count {
			check(os.WriteFile(fmt.Sprintf("%s/t%d.csv", own, i), []byte(content), 0o600))
		}
		service := must(rowseal.Open(rowseal.Config{Sources: map[string]rowseal.Source{"files": {Path: own}}, Store: own + "/store", Cache: own + "/cache"}))
		defer service.Close()
		query := func() error { return querying(ctx, service.NewRun(rowseal.RunOptions{}), "SELECT count(*) FROM t0")() }
		must(service.NewRun(rowseal.RunOptions{}).ListTables(ctx, rowseal.TablesRequest{Members: true}))
		check(query())
		if count > 1 {
			cache, data := float64(onDisk(own+"/cache"))/1e6, float64(count*len(content))/1e6
			fmt.Printf(besideAPeer+"| the cache of 1,000 CSVs on disk, beside the files' bytes | %.1f MB | %.1f MB | %.1fx the size |\n",
				cache, data, cache/data)
		}
		changes = append(changes, func() error {
			check(os.WriteFile(own+"/t0.csv", []byte(content), 0o600))
			return query()
		})
	}
	times := must(medians(changes...))
	printTimes("a query after one of them changes, beside a folder of that one", "%.0f ms", times[0], times[1])
	return nil
}

// onDisk counts whole blocks, and folders too.
func onDisk(folder string) (bytes int64) {
	_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += 512 * info.Sys().(*syscall.Stat_t).Blocks
		}
		return nil
	})
	return bytes
}

// reviews gives a server's peak memory after six reviews at once of the longest list that the guard parses, and of a longer one.
func reviews(ctx context.Context, folder string) error {
	fmt.Println("| Six reviews at once | Outcome | The server's peak memory |\n|---|---|---|")
	for _, items := range []int{1, 49_000, 131_000} {
		server := startServer(ctx, folder, fmt.Sprintf("principals: {p: {token_sha256: %q}}", auth.Hash("1")))
		outcomes := make([]string, 6)
		var clients sync.WaitGroup
		for i := range outcomes {
			clients.Go(func() {
				outcomes[i], _ = server.send(job{"validate_sql", "FROM orders WHERE 1 IN (1" + strings.Repeat(",1", items-1) + ")"}, 1)
			})
		}
		clients.Wait()
		peak := peakMegabytes(server.process.Process.Pid)
		server.stop()
		fmt.Printf("| an IN list of %d | %s | %d MB |\n", items, strings.Join(outcomes, " "), peak)
	}
	return nil
}
