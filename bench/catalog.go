package main

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/testenv/devdb"
)

func build(ctx context.Context, folder string) (string, error) {
	binary := filepath.Join(folder, "rowseal")
	return binary, exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/rowseal/rowseal/cmd/rowseal").Run()
}

func writeGigabyte(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 1))
	size, _ := out.WriteString("id,customer,day,city,amount,quantity,paid,note\n") // Flush reports any failure
	for id := 1; size < 1e9; id++ {
		n, _ := fmt.Fprintf(out, "%d,C%07d,2025-%02d-%02d,city %d,%.2f,%d,%t,\"order %x, sent by post\"\n", id, random.IntN(1e6), 1+random.IntN(12),
			1+random.IntN(28), random.IntN(300), random.Float64()*5000, random.IntN(40), id%7 > 0, random.Uint32())
		size += n
	}
	return errors.Join(out.Flush(), file.Close())
}

// files times the first and second query of a 1 GB CSV, beside DuckDB's own load of it into a file.
func files(ctx context.Context, folder string) error {
	data := filepath.Join(folder, "big.csv")
	binary, err := build(ctx, folder)
	check(errors.Join(err, writeGigabyte(data)))
	var ours, theirs, again []float64
	peak := int64(0)
	query := func() error {
		command := exec.CommandContext(ctx, binary, "query", "--store", folder, "--data", data, "SELECT count(*) FROM big")
		command.Env = append(os.Environ(), "ROWSEAL_CACHE="+folder+"/cache")
		if out, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, out)
		}
		peak = max(peak, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10)
		return nil
	}
	for range 3 {
		first, firstErr := timed(query)
		second, secondErr := timed(query)
		// DuckDB runs in a process of its own too: a child's peak memory starts from its parent's.
		peer, peerErr := timed(exec.CommandContext(ctx, os.Args[0], "duckdb-load", folder).Run)
		check(errors.Join(firstErr, secondErr, peerErr, os.RemoveAll(folder+"/cache"), os.Remove(folder+"/peer.duckdb")))
		ours, again, theirs = append(ours, first), append(again, second), append(theirs, peer)
	}
	fmt.Print(besideAPeer)
	printTimes("first load of a 1 GB CSV, beside DuckDB's", "%.1f s", median(ours), median(theirs))
	fmt.Printf("| its peak memory | %d MB | | |\n", peak)
	fmt.Printf("| opening it again, with a query | %.2f s | | |\n", median(again))
	return nil
}

func duckdbLoad(folder string) error {
	db, err := sql.Open("duckdb", folder+"/peer.duckdb")
	if err != nil {
		return err
	}
	_, err = db.Exec("CREATE TABLE big AS FROM read_csv(?, sample_size = -1)", folder+"/big.csv")
	return errors.Join(err, db.Close())
}

// governed times a principal's queries beside the operator's, which have the filter written in.
func governed(ctx context.Context, folder string) error {
	address, db, drop, err := devdb.Create(ctx, devdb.Server("postgres"), "governed")
	check(err)
	defer drop()
	must(db.ExecContext(ctx,
		`CREATE TABLE orders AS SELECT n AS id, 'region ' || n % 20 AS region, n % 50000 AS customer, n % 997 AS amount, 'x' || n AS secret
		FROM generate_series(1, 1000000) n; ALTER TABLE orders ADD PRIMARY KEY (id); CREATE INDEX ON orders (region); CREATE INDEX ON orders (customer); ANALYZE`))
	service := must(rowseal.Open(rowseal.Config{
		Sources: map[string]rowseal.Source{"shop": {URL: address}}, Store: folder,
		Roles: map[string]rowseal.Role{"regional": {Tables: []string{"orders"},
			Hide: []string{"orders.secret"}, Rows: map[string]string{"orders": "region = :region"}}},
		Principals: map[string]rowseal.Principal{"reader": {Role: "regional", Attributes: map[string]any{"region": "region 7"}}},
	}))
	defer service.Close()
	reader, operator := service.NewRun(rowseal.RunOptions{Principal: "reader"}), service.NewRun(rowseal.RunOptions{})
	fmt.Println("| On PostgreSQL | As a principal | With the filter written in | Ratio |\n|---|---|---|---|")
	for _, c := range [][2]string{
		{"a lookup by key", "SELECT id, amount FROM orders WHERE id = 500007%s"},
		{"an indexed range", "SELECT id, amount FROM orders WHERE customer BETWEEN 100 AND 300%s"},
		{"a group-by", "SELECT amount / 100, sum(amount) FROM orders WHERE amount > 5%s GROUP BY 1"},
	} {
		filtered, written := inTurn(200, querying(ctx, reader, fmt.Sprintf(c[1], "")), querying(ctx, operator, fmt.Sprintf(c[1], " AND region = 'region 7'")))
		ours, byHand := 1000*median(filtered), 1000*median(written)
		fmt.Printf("| %s | %.2f ms | %.2f ms | %.2f |\n", c[0], ours, byHand, ours/byHand)
	}
	return nil
}
