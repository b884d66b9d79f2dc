package tests

import (
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/internal/testenv/devdb"
)

// execute runs statements on a database as its owner would.
func execute(t *testing.T, engine string, source rowseal.Source, statements string) {
	t.Helper()
	var db *sql.DB
	if source.URL != "" {
		db = must(devdb.Connect(must(url.Parse(source.URL))(t)))(t)
	} else {
		db = must(sql.Open(strings.Replace(engine, "sqlite", "sqlite3", 1), source.Path))(t)
	}
	must(db.Exec(statements))(t)
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
}

func TestAFileOfTheSameSizeAndTimeIsAnotherFile(t *testing.T) {
	t.Parallel()
	for way, replace := range map[string]func(path, content string){
		"in place": func(path, content string) { write(t, path, content) },
		"renamed":  func(path, content string) { _ = os.Rename(write(t, path+".new", content), path) },
	} {
		folder := t.TempDir()
		write(t, folder+"/sales.csv", "region,amount\nEast,1\nWest,2\n")
		allowed := write(t, folder+"/allowed.csv", "login,region\nann,East\n")
		config := rowseal.Config{
			Sources:    map[string]rowseal.Source{"files": {Path: folder}},
			Roles:      map[string]rowseal.Role{"r": {Tables: []string{"sales"}, Rows: map[string]string{"sales": "region IN (SELECT region FROM allowed WHERE login = :login)"}}},
			Principals: map[string]rowseal.Principal{"ann": {Role: "r", Attributes: map[string]any{"login": "ann"}}},
		}
		running := as(open(t, config), "ann")
		expect(t, read(t, running, "SELECT count(*) FROM sales"), `\[\[1\]\]`)
		before := must(os.Stat(allowed))(t)
		replace(allowed, "login,region\nbob,East\n")
		_ = os.Chtimes(allowed, before.ModTime(), before.ModTime())
		for _, run := range []*rowseal.Run{running, as(open(t, config), "ann")} {
			expect(t, way+read(t, run, "SELECT count(*) FROM sales"), `\[\[0\]\]`)
		}
	}
}

func TestACommitInDuckDBsJournalShows(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "duckdb", "CREATE TABLE t AS SELECT 'old' AS word")
	run := onFiles(t, source)
	listed := func() string { return asJSON(must(run.ListTables(t.Context(), rowseal.TablesRequest{}))(t)) }
	expect(t, listed(), `"samples":\["old"\]`)

	// The copy has the same file, which a worker keeps locked here, and so its journal fits.
	twin := rowseal.Source{Path: write(t, filepath.Join(t.TempDir(), "shop.duckdb"), string(must(os.ReadFile(source.Path))(t)))}
	execute(t, "duckdb", twin, "PRAGMA disable_checkpoint_on_shutdown; UPDATE t SET word = 'new'; CREATE TABLE later AS SELECT 1 AS n")
	write(t, source.Path+".wal", string(must(os.ReadFile(twin.Path+".wal"))(t)))
	expect(t, listed(), `"name":"later".*"samples":\["new"\]`)
}

func TestASQLiteFileThatIsOverwrittenShows(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "sqlite", "CREATE TABLE t AS SELECT 'old' AS word")
	next, _ := database(t, "sqlite", "CREATE TABLE t AS SELECT 'new' AS word")
	run := onFiles(t, source)
	expect(t, read(t, run, "SELECT * FROM t"), "old")
	write(t, source.Path, string(must(os.ReadFile(next.Path))(t)))
	expect(t, read(t, run, "SELECT * FROM t"), "new")
}

func TestAQueryLoadsOnlyTheFilesBehindItsTables(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	for _, name := range []string{"sales", "allowed", "total", "payroll", "other"} {
		write(t, folder+"/"+name+".csv", "region,amount\nEast,1\n")
	}
	service := open(t, rowseal.Config{
		Sources: map[string]rowseal.Source{"files": {Path: folder}}, Cache: t.TempDir(),
		Datasets:   map[string]rowseal.Dataset{"paid": {SQL: "FROM sales"}},
		Metrics:    map[string]rowseal.Metric{"gross": {Version: "1", Table: "other", Expression: "sum(amount)"}},
		Roles:      map[string]rowseal.Role{"r": {Tables: []string{"paid", "total", "other"}, Rows: map[string]string{"sales": "region IN (SELECT region FROM allowed)"}}},
		Principals: map[string]rowseal.Principal{"p": {Role: "r"}},
	})
	run := as(service, "p")
	converted := func() string { return fmt.Sprint(len(must(os.ReadDir(service.Config().Cache + "/tables"))(t))) }
	result := must(run.ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: "SELECT sum(amount) AS total FROM Paid"}))(t)
	must(run.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: result.Ref}))(t)
	expect(t, read(t, run, "FROM payroll"), "^table_not_allowed")
	expect(t, converted(), "^2$")
	expect(t, read(t, run, "SELECT metric('gross') FROM other")+converted(), `\[\["?1"?\]\].*3$`)
}

func TestAFolderAboveATableIsNoPartitionOfIt(t *testing.T) {
	t.Parallel()
	above := filepath.Join(t.TempDir(), "region=EU", "year=2030")
	_ = os.MkdirAll(above, 0o700)
	execute(t, "duckdb", rowseal.Source{}, fmt.Sprintf(
		"COPY (FROM (VALUES ('EU', 2024, 1), ('US', 2025, 2)) v(region, year, amount)) TO '%s/sales' (FORMAT parquet, PARTITION_BY year)", above))
	for _, path := range []string{above, above + "/sales"} {
		service := open(t, rowseal.Config{
			Sources:    map[string]rowseal.Source{"files": {Path: path}},
			Roles:      map[string]rowseal.Role{"r": {Tables: []string{"sales"}, Rows: map[string]string{"sales": "region = :region"}}},
			Principals: map[string]rowseal.Principal{"eu": {Role: "r", Attributes: map[string]any{"region": "EU"}}},
		})
		expect(t, read(t, as(service, ""), "FROM sales ORDER BY amount"), `\[\["EU",1,2024\],\["US",2,2025\]\]`)
		expect(t, read(t, as(service, "eu"), "FROM sales"), `\[\["EU",1,2024\]\]`)
	}
}
