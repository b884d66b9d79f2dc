package duckdb

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/enginetest"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/testenv"
)

// fixture makes the table numbers in each form, and a file that no engine is given.
func fixture(t *testing.T) (folder string, unconfined *sql.DB) {
	folder = t.TempDir()
	db, err := sql.Open("duckdb", "")
	if err == nil {
		_, err = db.Exec(strings.ReplaceAll(`CREATE TABLE n AS SELECT range::INT AS n, 'row ' || range AS label FROM range(1, 1001);
			COPY n TO '@/numbers.parquet'; COPY n TO '@/small.parquet'; COPY (SELECT 'canary' AS c) TO '@/secret.csv';
			ATTACH '@/converted.duckdb' AS c; CREATE TABLE c.data AS FROM n; DETACH c;
			ATTACH '@/shop.duckdb' AS s; CREATE TABLE s.numbers AS FROM n; DETACH s`, "@", folder))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return folder, db
}

func subject(t *testing.T, options workerOptions) enginetest.Subject {
	options.Limits.MaxMemory = 256 << 20
	files := NewFiles(options.Limits)
	described, err := files.Describe(t.Context(), options.Files)
	if err != nil {
		t.Fatal(err)
	}
	var e engine.Engine = files.With(lists.Map(described, func(d Description) File { return d.File }))
	if options.Database != "" {
		e = OpenDatabase(options.Database, options.Limits)
	}
	t.Cleanup(func() { _ = e.Close() })
	return enginetest.Subject{Engine: e, Dialect: "duckdb", Endless: "SELECT count(*) FROM range(1000000000000) WHERE hash(range) = 1"}
}

func snapshot(t *testing.T, folder string) []byte {
	paths, _ := filepath.Glob(folder + "/*")
	var all []byte
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		all = append(append(all, path...), data...)
	}
	return all
}

func TestContract(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	folder, unconfined := fixture(t)
	var canary string
	if err := unconfined.QueryRow("FROM '" + folder + "/secret.csv'").Scan(&canary); canary != "canary" {
		t.Fatal("the control cannot read the canary:", err)
	}
	before := snapshot(t, folder)
	for file, options := range map[string]workerOptions{
		"numbers.parquet":  {Files: []File{{Table: "numbers", Path: folder + "/numbers.parquet", Form: InPlace}}},
		"small.parquet":    {Files: []File{{Table: "numbers", Path: folder + "/small.parquet", Form: InMemory}}},
		"converted.duckdb": {Files: []File{{Table: "numbers", Path: folder + "/converted.duckdb"}}},
		"shop.duckdb":      {Database: folder + "/shop.duckdb"},
	} {
		t.Run(file, func(t *testing.T) {
			if file == "numbers.parquet" && !ReadsInPlace() {
				t.Skip("needs Landlock")
			}
			options.Limits = Limits{MaxSpill: 64 << 20, Cache: t.TempDir()}
			s := subject(t, options)
			s.Forbidden = strings.Split(strings.NewReplacer("@", folder, "OWN", folder+"/"+file).Replace(`FROM '@/secret.csv'
				FROM read_text('@/secret.csv')
				FROM glob('@/*')
				COPY numbers TO '@/out.csv'
				WITH c AS (COPY numbers TO '@/out.csv') SELECT 1
				WITH c AS (COPY (SELECT 1) TO 'OWN' (FORMAT csv, USE_TMP_FILE false)) SELECT 1
				WITH c AS (COPY (SELECT 1) TO 'OWN' (FORMAT csv)) SELECT 1
				WITH c AS (COPY (SELECT 1) TO 'OWN.wal' (FORMAT csv)) SELECT 1
				WITH c AS (COPY (SELECT 1) TO '../out.csv') SELECT 1
				WITH c AS (DELETE FROM rowseal_files.main.data_0 RETURNING 1) FROM c
				ATTACH '@/new.duckdb'
				SET enable_external_access = true
				INSTALL httpfs
				CALL dbgen(sf = 0)
				FROM dbgen(sf = 0)`), "\n")
			enginetest.Run(t, s)
		})
	}
	if !bytes.Equal(before, snapshot(t, folder)) {
		t.Error("a file was changed or made")
	}
}

func TestTheWorkerIsLocked(t *testing.T) {
	subject(t, workerOptions{}).Expect(t, `SELECT current_setting('lock_configuration'), current_setting('autoload_known_extensions'),
		current_setting('autoinstall_known_extensions')`, "[[true,false,false]]")
	if runtime.GOOS != "linux" {
		return
	}
	var children, limits []byte
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		some, _ := os.ReadFile(list)
		children = append(children, some...)
	}
	for child := range strings.FieldsSeq(string(children)) {
		limits, _ = os.ReadFile("/proc/" + child + "/limits")
	}
	if !regexp.MustCompile(`Max file size +0 +0 `).Match(limits) {
		t.Errorf("a file can grow:\n%s", limits)
	}
}

func TestADatabaseCanBeWrittenBetweenQueries(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	folder, other := fixture(t)
	s := subject(t, workerOptions{Database: folder + "/shop.duckdb"})
	s.Expect(t, "SELECT count(*) FROM numbers", "[[1000]]")
	testenv.Await(t, "the worker to let go of the file", func() bool {
		_, err := other.Exec("ATTACH '" + folder + "/shop.duckdb' AS s; DELETE FROM s.numbers; DETACH s")
		return err == nil
	})
	s.Expect(t, "SELECT count(*) FROM numbers", "[[0]]")
}

func TestEveryTypeKeepsItsValue(t *testing.T) {
	t.Parallel()
	s := subject(t, workerOptions{})
	for expression, want := range map[string]string{
		"true, sum(2), 170141183460469231731687303715884105727::HUGEINT":                         `true,2,"170141183460469231731687303715884105727"`,
		"[-5::HUGEINT], 340282366920938463463374607431768211455::UHUGEINT":                       `[-5],"340282366920938463463374607431768211455"`,
		"-0.05::DECIMAL(38,10), 1.1::FLOAT, 'nan'::DOUBLE, '-inf'::DOUBLE":                       `"-0.0500000000",1.1,"NaN","-Infinity"`,
		"'-123456789012345678901234567890123456789012'::BIGNUM, '0101'::BIT":                     `"-123456789012345678901234567890123456789012","0101"`,
		"DATE '2025-02-03', 'infinity'::DATE, TIME '24:00:00', '01:02:03.5-05:30'::TIMETZ":       `"2025-02-03","infinity","24:00:00","01:02:03.5-05:30"`,
		"TIMESTAMP '2025-02-03 04:05:06.000007', TIMESTAMPTZ '2025-02-03 04:05:06+08'":           `"2025-02-03T04:05:06.000007","2025-02-02T20:05:06+00:00"`,
		"INTERVAL '14 months -3 days 61.5 seconds', '\\xFF'::BLOB, 'b'::ENUM('a', 'b')":          `"P1Y2M-3DT1M1.5S","/w==","b"`,
		`'550e8400-e29b-41d4-a716-446655440000'::UUID, '{"b": 1.10}'::JSON, {'a': [1]}::VARIANT`: `"550e8400-e29b-41d4-a716-446655440000","{\"b\": 1.10}","{\"a\":[1]}"`,
		"[{'b': 'nan'::DOUBLE, 't': TIMESTAMP '2025-01-01 20:00:00'}]::VARIANT":                  `"[{\"b\":\"NaN\",\"t\":\"2025-01-01T20:00:00\"}]"`,
		"{'z': [true, NULL], 'a': MAP {1: INTERVAL 1 DAY}}, [1, 2]::INT[2], union_value(k := 2)": `{"z":[true,null],"a":{"1":"P1D"}},[1,2],"2"`,
	} {
		s.Expect(t, "SELECT "+expression, "[["+want+"]]")
	}
	for _, rows := range []string{"3", "0"} {
		result, failure := s.Unguarded(t, "FROM test_all_types() LIMIT "+rows, enginetest.Limits)
		if failure != nil {
			t.Fatal(failure)
		}
		if _, err := result.Table.Parquet(); err != nil {
			t.Error(err)
		}
		for _, column := range result.Table.Columns {
			if column.Type == "" {
				t.Errorf("the type of %s has no name", column.Name)
			}
		}
	}
}

func TestLimitsHoldInsideAScalarFunction(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	s := subject(t, workerOptions{})
	for sql, want := range map[string]fault.Code{
		"SELECT length(repeat('x', 1000000000 + range::INT)) FROM range(1)":         fault.MemoryLimit,
		"SELECT list(range) FROM range(1000000000)":                                 fault.MemoryLimit,
		"SELECT levenshtein(repeat('a', 2000000), repeat('b', 2000000))":            fault.Timeout,
		"WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL FROM r) SELECT count(*) FROM r": fault.Timeout,
	} {
		limits := enginetest.Limits
		if want == fault.Timeout {
			limits = engine.Limits{Timeout: 500 * time.Millisecond, MaxBytes: 1 << 20}
		}
		if _, err := s.Unguarded(t, sql, limits); err == nil || err.Code != want {
			t.Errorf("%s: got %v, want %s", sql, err, want)
		}
		s.Expect(t, "SELECT list_transform([1], x -> x + 1)", "[[[2]]]")
	}
}

func TestAMissingTableBringsNoOtherToLight(t *testing.T) {
	t.Parallel()
	folder, _ := fixture(t)
	s := subject(t, workerOptions{Files: []File{
		{Table: "numbers", Path: folder + "/gone.duckdb"}, {Table: "numbers_secret", Path: folder + "/converted.duckdb"},
	}})
	if _, err := s.Unguarded(t, "FROM numbers", enginetest.Limits); err == nil || strings.Contains(err.Message+err.Hint, "secret") {
		t.Errorf("%+v", err)
	}
}
