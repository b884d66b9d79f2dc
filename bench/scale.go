package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// growth is a job that can be made any size. prepare writes its files into a folder, and gives the command's arguments.
type growth struct {
	name    string
	usual   int
	prepare func(folder string, n int) ([]string, error)
}

// series joins n copies of format, each with its own number.
func series(n int, format, between string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format+between, i)
	}
	return strings.TrimSuffix(text.String(), between)
}

var growths = []growth{
	{"rows of a CSV, loaded and all stored", 100_000, func(folder string, n int) ([]string, error) {
		return []string{"query", "--max-rows", "2000000", "FROM t"},
			os.WriteFile(folder+"/t.csv", []byte("id,name,amount\n"+series(n, "%[1]d,name %[1]d,%[1]d.25", "\n")), 0o600)
	}},
	{"columns of a CSV of 100 rows", 200, func(folder string, n int) ([]string, error) {
		return []string{"query", "FROM t"}, os.WriteFile(folder+"/t.csv", []byte(series(n, "c%d", ",")+strings.Repeat("\n"+series(n, "%d", ","), 100)), 0o600)
	}},
	{"CSV files, loaded and listed", 50, func(folder string, n int) (_ []string, err error) {
		for i := 0; i < n && err == nil; i++ {
			err = os.WriteFile(fmt.Sprintf("%s/t%d.csv", folder, i), fmt.Appendf(nil, "id,t%d_id\n%s", i/2, series(20, "%[1]d,%[1]d", "\n")), 0o600)
		}
		return []string{"tables"}, err
	}},
	{"branches of a CASE, each 25 bytes of SQL", 500, func(folder string, n int) ([]string, error) {
		return []string{"query", "SELECT CASE " + series(n, "WHEN id = %04[1]d THEN %04[1]d", " ") + " END AS n FROM t"},
			os.WriteFile(folder+"/t.csv", []byte("id\n1\n"), 0o600)
	}},
}

// scale runs each job as a command with an empty cache, at a usual size and at ten times that. Memory is its largest process's.
func scale(ctx context.Context, folder string) error {
	binary := must(build(ctx, folder))
	fmt.Println("| Job | Usual size | Time | Memory | At ten times that | Memory | Growth in time | In memory |\n|---|---|---|---|---|---|---|---|")
	for _, g := range growths {
		var seconds, megabytes [2][]float64
		for turn := range 6 {
			own := must(os.MkdirTemp(folder, ""))
			arguments := must(g.prepare(own, g.usual*[]int{1, 10}[turn%2]))
			command := exec.CommandContext(ctx, binary, append(arguments, "--json", "--data", own, "--store", own+"/store")...)
			command.Env = append(os.Environ(), "ROWSEAL_CACHE="+own+"/cache")
			took, err := timed(command.Run)
			if err != nil {
				return fmt.Errorf("%s: %w", g.name, err)
			}
			seconds[turn%2], megabytes[turn%2] = append(seconds[turn%2], took),
				append(megabytes[turn%2], float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10))
		}
		s, m := [2]float64{median(seconds[0]), median(seconds[1])}, [2]float64{median(megabytes[0]), median(megabytes[1])}
		fmt.Printf("| %s | %d | %.2f s | %.0f MB | %.2f s | %.0f MB | %.1fx | %.1fx |\n", g.name, g.usual, s[0], m[0], s[1], m[1], s[1]/s[0], m[1]/m[0])
	}
	return nil
}
