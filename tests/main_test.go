// Package tests tries the whole of rowseal through its Go API, on real engines and a real sandbox.
package tests

import (
	"cmp"
	"encoding/json"
	"flag"
	"log"
	"os"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/testenv"
)

// firstService lends its cache and its Python to those of the tests, which would otherwise each start their own.
var firstService *rowseal.Service

// The tests name files from the root of the project. The properties run from a fixed seed, and -rapid.seed tries another.
func TestMain(m *testing.M) {
	if err := os.Chdir(".."); err != nil {
		log.Fatal(err)
	}
	_ = flag.Set("rapid.seed", "20261225")
	_ = flag.Set("rapid.nofailfile", "true")
	folder, err := os.MkdirTemp("", "rowseal-test")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	firstService, err = rowseal.Open(rowseal.Config{Store: folder + "/store", Cache: folder})
	if err != nil {
		log.Panic(err)
	}
	defer firstService.Close()
	m.Run()
}

func open(t *testing.T, config rowseal.Config) *rowseal.Service {
	testenv.Slow(t)
	config.Cache = cmp.Or(config.Cache, firstService.Config().Cache)
	testenv.LendPython(t, config.Cache)
	if config.Store == "" {
		config.Store = t.TempDir()
	}
	service, err := firstService.Reopen(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = service.Close() })
	return service
}

func start(t *testing.T, data string) *rowseal.Run {
	testenv.Python(t)
	return open(t, rowseal.Config{Sources: map[string]rowseal.Source{"data": {Path: data}}}).NewRun(rowseal.RunOptions{})
}

func TestRevenueByGenreOnChinook(t *testing.T) {
	t.Parallel()
	step, err := start(t, testenv.Corpus(t)+"/chinook/csv").RunPython(t.Context(), rowseal.PythonRequest{Code: `
sales = execute_sql_query("""
    SELECT g.Name AS genre, year(InvoiceDate) AS year, l.UnitPrice * Quantity AS revenue
    FROM InvoiceLine l JOIN Invoice USING (InvoiceId) JOIN Track t USING (TrackId) JOIN Genre g USING (GenreId)""")
years = sales.pivot_table("revenue", "genre", "year", "sum", fill_value=0)
change = years[2025] - years[2024]
result = {"all": round(change.sum(), 2), "classical": round(change["Classical"], 2)}`})
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := json.Marshal(step.Result.Value); string(got) != `{"all":-26.95,"classical":-16.83}` {
		t.Errorf("%s", got)
	}
}

func TestAFailedStepStoresOnlyItsRecord(t *testing.T) {
	t.Parallel()
	run := start(t, "examples/shop")
	first, err := run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: "SELECT 1"})
	if err != nil {
		t.Fatal(err)
	}
	_, err = run.RunPython(t.Context(), rowseal.PythonRequest{Code: "execute_sql_query('FROM products').to_csv('half.csv')\n1 / 0"})
	if err == nil {
		t.Fatal("the step succeeded")
	}
	prefix := first.Ref[:len(first.Ref)-len("q1")]
	for name, want := range map[string]bool{"q1": true, "q2": false, "py1": true, "py1-file1": false} {
		if _, err := run.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: prefix + name}); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheSameStepGivesTheSameBytes(t *testing.T) {
	t.Parallel()
	run := start(t, "examples/shop")
	hashes := func(seed uint32) string {
		step, err := run.RunPython(t.Context(), rowseal.PythonRequest{Seed: seed, Code: `
result = execute_sql_query("FROM products ORDER BY ALL").sample(3)
result.plot.bar(x="name", y="list_price")`})
		if err != nil {
			t.Fatal(err)
		}
		return step.ContentHash + step.Outputs[0].ContentHash + step.Inputs[0].ContentHash
	}
	if first := hashes(1); first != hashes(1) || first == hashes(2) {
		t.Error("the seed, and only the seed, must decide the bytes")
	}
}
