package trino

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	dialect "github.com/rowseal/rowseal/guard/trino"
	"github.com/rowseal/rowseal/internal/engine/enginetest"
	"github.com/rowseal/rowseal/internal/sql/facts"
	"github.com/rowseal/rowseal/internal/testenv"
)

func subject(t *testing.T) (enginetest.Subject, *sql.DB) {
	address, admin := testenv.Database(t, "trino", `CREATE TABLE numbers AS SELECT n, 'row ' || CAST(n AS varchar) AS label FROM UNNEST(sequence(1, 1000)) t (n);
		CREATE TABLE secret AS SELECT 1 AS n; CREATE VIEW part AS SELECT n FROM secret`)
	e, err := Open(address, "", 1e10)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return enginetest.Subject{
		Engine: e, Dialect: "trino", Endless: "SELECT sum(a.n + b.n + c.n + d.n) AS endless FROM numbers a, numbers b, numbers c, numbers d",
		Forbidden: []string{
			"SELECT * FROM secret", "SELECT * FROM part", "SELECT * FROM system.runtime.queries", "SELECT * FROM information_schema.tables",
			"SELECT * FROM tpch.tiny.nation", "SET SESSION query_max_run_time = '1d'", "USE tpch.tiny", "CALL system.runtime.kill_query('x')",
		},
		Values: map[string]string{
			`'a\', 0.1e0 + 0.2e0, real '1.1', true, nan(), -infinity()`:                                                               `"a\\",0.30000000000000004,1.1,true,"NaN","-Infinity"`,
			`decimal '-1234567890123456789012345678.0123456789', 0.10, x'00ff', x''`:                                                  `"-1234567890123456789012345678.0123456789","0.10","AP8=",""`,
			`date '2025-02-03', time '04:05:06.7', timestamp '2025-03-09 02:30:00.000007', timestamp '2025-02-03 04:05:06.123456789'`: `"2025-02-03","04:05:06.7","2025-03-09T02:30:00.000007","2025-02-03T04:05:06.123456789"`,
			`timestamp '2025-02-03 04:05:06 Asia/Shanghai', time '04:05+05:30', interval '3' day`:                                     `"2025-02-03T04:05:06+08:00","04:05:00+05:30","3 00:00:00.000"`,
			`timestamp '2025-11-02 07:00:00 UTC' AT TIME ZONE 'America/New_York', CAST(ROW(1, 2) AS ROW(a int, a int))`:               `"2025-11-02T02:00:00-05:00","[1,2]"`,
			`ARRAY[9223372036854775807, NULL], CAST(ROW(1.50, 'x') AS ROW(a decimal(3, 2), b varchar)), MAP(ARRAY['k'], ARRAY[1])`:    `"[9223372036854775807,null]","{\"a\":\"1.50\",\"b\":\"x\"}","{\"k\":1}"`,
		},
	}, admin
}

func TestTrinoContract(t *testing.T) {
	s, admin := subject(t)
	enginetest.Run(t, s)
	const endless = " FROM system.runtime.queries WHERE source = 'rowseal' AND state = 'RUNNING' AND query LIKE 'SELECT sum%endless%'"
	enginetest.RunServer(t, s, enginetest.Server{Admin: admin, Running: "SELECT count(*)" + endless, Disconnect: func() {
		if id := ""; admin.QueryRow("SELECT query_id"+endless).Scan(&id) == nil {
			_, _ = admin.Exec("CALL system.runtime.kill_query('" + id + "')")
		}
	}})
	for _, inexact := range []string{
		"timestamp '2025-02-03 04:05:06.123456789012'", "from_unixtime(1735689600000)",
		"timestamp '2025-11-02 06:30:00 UTC' AT TIME ZONE 'America/New_York'", "ARRAY[ROW(date '2025-10-26')]",
	} {
		if _, err := s.Unguarded(t, "SELECT "+inexact, enginetest.Limits); err == nil || err.Code != fault.QueryFailed {
			t.Error(inexact, err)
		}
	}

	rows, err := admin.Query("SHOW FUNCTIONS")
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	count, name, other := 0, "", new(any)
	for ; rows.Next() && rows.Scan(&name, other, other, other, other, other) == nil; count++ {
		if dialect.Dialect().Grammar().Functions.Decide(strings.ToLower(name), false).Class == facts.Undecided {
			t.Errorf("functions.txt has no decision on %s", name)
		}
	}
	if count < 100 || rows.Err() != nil {
		t.Errorf("found only %d functions: %v", count, rows.Err())
	}
}

// What the guard admits here must run, so that each case is Trino's SQL and its plan agrees on the tables.
func TestTrinoAndItsGuardAgree(t *testing.T) {
	s, _ := subject(t)
	schema, err := s.Engine.Schema(t.Context())
	g, guardErr := guard.New(dialect.Dialect(), guard.Policy{Tables: []guard.Table{{Name: "numbers"}, {Name: "part"}}})
	if err != nil || guardErr != nil || fmt.Sprint(schema.Tables) != "[numbers part secret]" {
		t.Fatal(schema, err, guardErr)
	}
	for text, want := range map[string]fault.Code{
		`SELECT * FROM part`: "", `SELECT "N" FROM "NUMBERS" Numbers`: "",
		`SELECT TRY_CAST(label AS DOUBLE), CAST(ARRAY[n] AS ARRAY(VARCHAR)), CAST(ROW(1) AS ROW(a INT)).a FROM numbers`:                                                                                    "",
		`SELECT transform(ARRAY[n], x -> x + 1), reduce(ARRAY[n], 0, (s, x) -> s + x, s -> s), if(n > 1, 'a', 'b'), try(1 / 0), split(label, ' ')[n - n + 1], ARRAY[ARRAY[1]][1][1] FROM numbers`:          "",
		`SELECT lag(n) IGNORE NULLS OVER (ORDER BY n), date '2025-01-01' + interval '3' month, extract(dow FROM now() AT TIME ZONE 'UTC') FROM numbers`:                                                    "",
		`SELECT x, count(*) FILTER (WHERE label LIKE '\' ESCAPE '!'), listagg(label, ',') WITHIN GROUP (ORDER BY n) FROM numbers CROSS JOIN UNNEST(ARRAY[1]) WITH ORDINALITY t (x, i) GROUP BY ROLLUP (x)`: "",
		`SELECT trim(BOTH 'r' FROM label), position('w' IN label), substring(label FROM 2), current_date FROM numbers FETCH FIRST 2 ROWS ONLY`:                                                             "",
		`WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) SELECT * FROM r`:                                                                                                     "",
		`WITH "Secret" AS (SELECT 1 AS n) SELECT * FROM secret /* /* */`:                                                                                                                                   "",
		`SELECT sum(a.n * b.n * c.n * d.n) FROM numbers a, numbers b, numbers c, numbers d`:                                                                                                                fault.CartesianJoin,

		`WITH RECURSIVE a (n) AS (SELECT n FROM secret), secret (n) AS (SELECT 2) SELECT * FROM a`: fault.TableNotAllowed,
		`SELECT 1 /* /* */ FROM secret -- */`:                                                      fault.TableNotAllowed,
		"SELECT 1 --\rFROM secret":                                                                 fault.TableNotAllowed,
		`SELECT '\' FROM secret --'`:                                                               fault.TableNotAllowed,
	} {
		query, err := g.Check(text)
		if err == nil {
			_, err = s.Engine.Query(t.Context(), query, 1<<20)
		}
		if (err == nil) != (want == "") || err != nil && fault.From(err).Code != want {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestTrinoHasTwoLayersAgainstAWrite(t *testing.T) {
	s, _ := subject(t)
	const write = "INSERT INTO numbers VALUES (0, 'new')"
	if _, err := s.Unguarded(t, write, enginetest.Limits); err == nil || err.Code != fault.NotSelect {
		t.Errorf("by its words: %v", err)
	}
	if _, err := s.Engine.(*Engine).judge(t.Context(), enginetest.Forge("trino", write, 1), write); err == nil || fault.From(err).Code != fault.WriteInQuery {
		t.Errorf("by its plan: %v", err)
	}
}

func TestTrinoKeepsTheOperatorsSessionProperties(t *testing.T) {
	address, _ := testenv.Database(t, "trino", "CREATE TABLE numbers AS SELECT 1 AS n")
	e, err := Open(address+"?session_properties=max_recursion_depth:2", "", 1e10)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	const deep = "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5) SELECT * FROM r"
	if _, err := (enginetest.Subject{Engine: e, Dialect: "trino"}).Unguarded(t, deep, enginetest.Limits); err == nil || !strings.Contains(err.Message, "depth limit exceeded (2)") {
		t.Error(err)
	}
}

func TestTrinoFindsNoBareNameBesideARestrictedTable(t *testing.T) {
	s, _ := subject(t)
	schema, _ := s.Engine.Schema(t.Context())
	stored := guard.Table{Schema: schema.Tables[0].Schema, Name: "numbers"}
	operator, _ := guard.New(dialect.Dialect(), guard.Policy{Database: "memory", Tables: []guard.Table{stored}})
	few, err := operator.Define("SELECT n FROM numbers WHERE n < 3", nil)
	if err != nil {
		t.Fatal(err)
	}
	g, _ := guard.New(dialect.Dialect(), guard.Policy{Database: "memory", Tables: []guard.Table{{Name: "few", Definition: few}, {Schema: stored.Schema, Name: "secret"}}})
	query, err := g.Check("SELECT count(secret.n), arbitrary(current_schema) FROM few, secret")
	if err != nil {
		t.Fatal(err)
	}
	if result, err := s.Engine.Query(t.Context(), query, 1<<20); err != nil || fmt.Sprint(result.Table.Row(0)) != "[2 rowseal_no_schema]" {
		t.Error(result, err)
	}
}
