package tests

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rowseal/rowseal"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

func TestAFileThatIsBeingAppendedToGivesWholeVersions(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	write(t, folder+"/events_SECRET.csv", "n\n1\n")
	file := must(os.OpenFile(write(t, folder+"/events.csv", "n,twice\n1,2\n"), os.O_APPEND|os.O_WRONLY, 0))(t)
	run := as(open(t, rowseal.Config{
		Sources: map[string]rowseal.Source{"files": {Path: folder}},
		Roles:   map[string]rowseal.Role{"r": {Tables: []string{"events"}}}, Principals: map[string]rowseal.Principal{"p": {Role: "r"}},
	}), "p")
	done := make(chan struct{})
	var writer sync.WaitGroup
	last := 1
	writer.Go(func() {
		for tick := time.Tick(2 * time.Millisecond); ; {
			last++
			line := fmt.Sprintf("%d,%d\n", last, 2*last)
			_, _ = file.WriteString(line[:len(line)-2]) // so that a line is often caught half written
			<-tick
			_, _ = file.WriteString(line[len(line)-2:])
			select {
			case <-done:
				return
			default:
			}
		}
	})
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for range 4 {
				expect(t, read(t, run, "SELECT count(*) = max(n) AND bool_and(twice = 2 * n) FROM events"), `\[\[true\]\]`)
			}
		})
	}
	readers.Wait()
	close(done)
	writer.Wait()
	_ = file.Close()
	expect(t, read(t, run, "SELECT count(*) FROM events"), fmt.Sprintf(`\[\[%d\]\] \[\]$`, last))
}

func filesIn(folder string) (sizes map[string]int64) {
	sizes = map[string]int64{}
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil { // or it has just been dropped
				sizes[path] = info.Size()
			}
		}
		return nil
	})
	return sizes
}

func TestTheCacheIsSmallAndAChangeCostsOneFile(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	content := "id,name,amount\n" + series(200, "%[1]d,name %[1]d,%[1]d.25\n", "")
	for i := range 10 {
		write(t, fmt.Sprintf("%s/t%d.csv", folder, i), content)
	}
	service := open(t, rowseal.Config{Sources: map[string]rowseal.Source{"files": {Path: folder}}, Cache: t.TempDir()})
	run, cache := as(service, ""), service.Config().Cache+"/tables"
	must(run.ListTables(t.Context(), rowseal.TablesRequest{}))(t)
	expect(t, read(t, run, "SELECT count(*) FROM ("+series(10, "FROM t%d", " UNION ALL ")+")"), `\[\[2000\]\]`)
	before, total := filesIn(cache), 0
	for _, size := range before {
		total += int(size)
	}
	if total == 0 || total > 5*10*len(content) {
		t.Errorf("the cache has %d bytes for %d", total, 10*len(content))
	}

	write(t, folder+"/t0.csv", content+"200,late,1\n")
	expect(t, read(t, run, "SELECT count(*) FROM t0"), `\[\[201\]\]`)
	if added := len(filesIn(cache)) - len(before); added != 2 {
		t.Errorf("%d files were added to the cache, for one table and its manifest", added)
	}

	for i := range 9 {
		_ = os.Remove(fmt.Sprintf("%s/t%d.csv", folder, i))
	}
	service.Maintain()
	testenv.Await(t, "the copies of files that have gone to be dropped", func() bool { return len(filesIn(cache)) == 2 })
	expect(t, read(t, run, "SELECT count(*) FROM t9"), `\[\[200\]\]`)
}

func TestALongLivedServiceCollectsWhatHasExpired(t *testing.T) {
	t.Parallel()
	source, _ := database(t, "sqlite", "CREATE TABLE t (n)")
	service := open(t, rowseal.Config{Sources: map[string]rowseal.Source{"db": source}, Retention: rowseal.RetentionConfig{Interactive: time.Millisecond}})
	run := as(service, "")
	ref := stored(t, run, "SELECT 1")
	service.Maintain()
	testenv.Await(t, "a collection", func() bool {
		return strings.Contains(asJSON(must(run.ReadLog(t.Context(), rowseal.LogRequest{SkipReads: true}))(t)), `"collect_expired"`)
	})
	if code := codeOf(run.ReadArtifact(t.Context(), rowseal.ReadRequest{Ref: ref})); code != fault.Expired {
		t.Error(code)
	}
}

const timeout = 2 * time.Second

// inTime fails a call that outlasts its timeout by more than a second.
func inTime(t *testing.T, call func() string) string {
	t.Helper()
	began := time.Now()
	got := call()
	if took := time.Since(began); took > timeout+time.Second {
		t.Errorf("a call took %s under a timeout of %s: %.300s", took, timeout, got)
	}
	return got
}

func TestALockHoldsUpOnlyTheQueriesOfItsTable(t *testing.T) {
	t.Parallel()
	address, admin := testenv.Database(t, "postgres", `CREATE TABLE ev (id int, who text) PARTITION BY LIST (id);
		CREATE TABLE ev_1 PARTITION OF ev FOR VALUES IN (1); CREATE TABLE plain AS SELECT 1 AS id`)
	locker := must(admin.Begin())(t)
	defer locker.Rollback() //nolint:errcheck // the database is dropped
	must(locker.Exec("TRUNCATE ev_1"))(t)
	service := open(t, rowseal.Config{
		Sources: map[string]rowseal.Source{"db": {URL: address}}, SQL: rowseal.SQLConfig{Timeout: timeout},
		Datasets:   map[string]rowseal.Dataset{"recent": {SQL: "SELECT id FROM ev"}},
		Metrics:    map[string]rowseal.Metric{"events": {Version: "1", Table: "ev", Expression: "count(*)"}},
		Roles:      map[string]rowseal.Role{"r": {Tables: []string{"ev", "plain", "recent"}, Rows: map[string]string{"ev": "who = 'p'"}}},
		Principals: map[string]rowseal.Principal{"p": {Role: "r"}},
	})
	var callers sync.WaitGroup
	for _, principal := range []string{"", "p"} {
		run := as(service, principal)
		expect(t, read(t, run, "SELECT id FROM plain"), `\[\[1\]\]`)
		callers.Go(func() {
			expect(t, inTime(t, func() string { return read(t, run, "SELECT * FROM ev") }), "^timeout")
		})
		callers.Go(func() {
			expect(t, inTime(t, func() string {
				list, err := run.ListTables(t.Context(), rowseal.TablesRequest{})
				return fmt.Sprint(asJSON(list), err)
			}), `"name":"plain"`)
		})
	}
	callers.Wait()
}

func TestAFaultStaysWithItsSourceRoleOrTable(t *testing.T) {
	t.Parallel()
	cluster := testenv.NewCluster(t, "CREATE TABLE far AS SELECT 1 AS n; CREATE TABLE gone (n int)")
	near, _ := database(t, "sqlite", "CREATE TABLE near AS SELECT 2 AS n")
	config := rowseal.Config{
		Sources: map[string]rowseal.Source{"far": {URL: cluster.URL, Tables: []string{"far", "gone"}}, "near": near}, Store: t.TempDir(), SQL: rowseal.SQLConfig{Timeout: timeout},
		Roles: map[string]rowseal.Role{
			"sound":  {Tables: []string{"*"}, Rows: map[string]string{"far:far": "n > 0"}},
			"broken": {Tables: []string{"*"}, Hide: []string{"near:nosuch.n"}},
		},
		Principals: map[string]rowseal.Principal{"sound": {Role: "sound"}, "broken": {Role: "broken"}},
	}
	on := func(service *rowseal.Service, principal, source, sql string) string {
		result, err := as(service, principal).ExecuteSQL(t.Context(), rowseal.SQLRequest{SQL: sql, Source: source})
		if err != nil {
			return err.Error()
		}
		report := must(as(service, principal).PublishReport(t.Context(), rowseal.ReportRequest{Markdown: "# From " + source + "\n\n{{" + result.Ref + "#value}}"}))(t)
		return answerIn(report)
	}

	must(cluster.Admin.Exec("DROP TABLE gone"))(t)
	warm := open(t, config)
	expect(t, on(warm, "sound", "far", "SELECT n FROM far"), "1$")
	expect(t, on(warm, "sound", "far", "SELECT n FROM gone"), "^invalid_config")
	expect(t, on(warm, "broken", "near", "SELECT n FROM near"), "^invalid_config")
	expect(t, on(warm, "sound", "near", "SELECT n FROM near"), "2$")

	cluster.Freeze()
	var callers sync.WaitGroup
	for _, service := range []*rowseal.Service{warm, open(t, config)} {
		for range 2 {
			callers.Go(func() {
				expect(t, inTime(t, func() string { return on(service, "sound", "far", "SELECT n FROM far") }), "^(timeout|source_unavailable|busy)")
			})
		}
		callers.Go(func() { expect(t, on(service, "sound", "near", "SELECT n FROM near"), "2$") })
		callers.Go(func() {
			expect(t, inTime(t, func() string {
				list, err := as(service, "sound").ListArtifacts(t.Context(), rowseal.ListRequest{Reports: true})
				return fmt.Sprint(asJSON(list), err)
			}), `"From near".*<nil>$`)
		})
		callers.Go(func() {
			expect(t, inTime(t, func() string {
				list, err := as(service, "sound").ListTables(t.Context(), rowseal.TablesRequest{})
				return fmt.Sprint(asJSON(list), err)
			}), `"name":"near".*<nil>$`)
		})
	}
	callers.Wait()
	cluster.Thaw()
	testenv.Await(t, "the source to be used again", func() bool { return strings.HasSuffix(on(warm, "sound", "far", "SELECT n FROM far"), "1") })
}

func TestAFilterCannotBeMadeTrueOnceItsColumnHasGone(t *testing.T) {
	t.Parallel()
	address, admin := testenv.Database(t, "postgres", "CREATE TABLE t AS SELECT 'West' AS region, 'SECRET' AS note")
	run := as(open(t, rowseal.Config{
		Sources:    map[string]rowseal.Source{"db": {URL: address}},
		Roles:      map[string]rowseal.Role{"r": {Tables: []string{"t"}, Rows: map[string]string{"t": "region = 'East'"}}},
		Principals: map[string]rowseal.Principal{"p": {Role: "r"}},
	}), "p")
	const crafted = "SELECT (SELECT max(note) FROM t) FROM (SELECT 'East' AS region) mine"
	expect(t, read(t, run, crafted), `\[\[null\]\]`)
	must(admin.Exec("ALTER TABLE t RENAME region TO area"))(t)
	expect(t, read(t, run, crafted), "^(source_unavailable|invalid_config)")
}

func TestAnAuditorKeepsTheCallsToASourceThatIsRemoved(t *testing.T) {
	t.Parallel()
	old, _ := database(t, "sqlite", "CREATE TABLE t (n)")
	other, _ := database(t, "sqlite", "CREATE TABLE t (n)")
	config := rowseal.Config{
		Sources: map[string]rowseal.Source{"old": old}, Store: t.TempDir(),
		Principals: map[string]rowseal.Principal{"auditor": {Auditor: true}, "leaver": {}},
	}
	first := open(t, config)
	first.Maintain()
	stored(t, as(first, "leaver"), "SELECT n AS earlier FROM t")
	_ = first.Close()

	config.Sources = map[string]rowseal.Source{"other": other}
	config.Principals = map[string]rowseal.Principal{"auditor": {Auditor: true}, "newcomer": {Auditor: true}}
	second := open(t, config)
	for principal, want := range map[string]bool{"auditor": true, "newcomer": false} {
		log := asJSON(must(as(second, principal).ReadLog(t.Context(), rowseal.LogRequest{}))(t))
		if strings.Contains(log, "earlier") != want {
			t.Errorf("%s reads %s", principal, log)
		}
	}
}
