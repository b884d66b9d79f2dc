package postgres

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/enginetest"
	"github.com/rowseal/rowseal/internal/testenv"
)

const setup = `CREATE TABLE numbers AS SELECT n, 'row ' || n AS label FROM generate_series(1, 1000) n; ANALYZE numbers;
	CREATE SEQUENCE counter; CREATE TYPE mood AS ENUM ('glad');
	CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM numbers RETURNING 1';`

func open(t *testing.T, address string) *Engine {
	e, err := Open(t.Context(), address, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func TestContract(t *testing.T) {
	for _, server := range []string{"postgres", "postgres18"} {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			contract(t, server)
		})
	}
}

func contract(t *testing.T, server string) {
	// The database's own defaults are the ones that would mislead the guard or the reading of values.
	address, admin := testenv.Database(t, server, setup+`DO $$ BEGIN EXECUTE replace('
		ALTER DATABASE @ SET standard_conforming_strings = off; ALTER DATABASE @ SET DateStyle = German;
		ALTER DATABASE @ SET IntervalStyle = sql_standard; ALTER DATABASE @ SET bytea_output = escape;
		ALTER DATABASE @ SET extra_float_digits = -5; ALTER DATABASE @ SET client_encoding = LATIN1', '@', current_database()); END $$`)
	s := enginetest.Subject{
		Engine: open(t, address), Dialect: "postgres",
		Endless: "SELECT count(*) AS endless FROM numbers a, numbers b, numbers c, numbers d",
		Forbidden: []string{
			"SELECT wipe()", "SELECT nextval('counter')", "SELECT * FROM numbers FOR UPDATE", "COMMIT", "SET search_path = other",
			"SELECT set_config('transaction_read_only', 'off', true), wipe()", "COPY numbers TO STDOUT", "DO $$ BEGIN END $$",
		},
		Values: map[string]string{
			`'a\', 0.1::float8 + 0.2, 1.1::real, true`:                                                             `"a\\",0.30000000000000004,1.1,true`,
			`-1234567890123456789012345678.0123456789::numeric(38,10), 0.10::numeric`:                              `"-1234567890123456789012345678.0123456789","0.10"`,
			`1e45::numeric + 0.5, 1e-80::numeric`:                                                                  `"1` + strings.Repeat("0", 45) + `.5","0.` + strings.Repeat("0", 79) + `1"`,
			`'NaN'::numeric, 'NaN'::float8, '-Infinity'::float8`:                                                   `"NaN","NaN","-Infinity"`,
			`'550e8400-e29b-41d4-a716-446655440000'::uuid, '{"n": 12345678901234567890.10}'::jsonb, 'glad'::mood`:  `"550e8400-e29b-41d4-a716-446655440000","{\"n\": 12345678901234567890.10}","glad"`,
			`'\x00ff'::bytea, ''::bytea, ARRAY['\xff'::bytea]`:                                                     `"AP8=","",["/w=="]`,
			`ARRAY[9223372036854775807, NULL], ARRAY['a,"b', 'NULL', NULL], '{}'::int[], NULL::int[], ARRAY[1.50]`: `["9223372036854775807",null],["a,\"b","NULL",null],[],null,["1.50"]`,
			`'{{1,2},{3,4}}'::int[], '[0:1]={1,2}'::int[], ARRAY['glad'::mood]`:                                    `[[1,2],[3,4]],"[0:1]={1,2}",["glad"]`,
			`interval '14 months -3 days 61.5 seconds', interval '-100:00:00.000001', interval '0'`:                `"P1Y2M-3DT1M1.5S","PT-100H-0.000001S","PT0S"`,
			`date '2025-02-03', date 'infinity', date '0044-03-15 BC', time '04:05:06.7', timetz '04:05+05:30'`:    `"2025-02-03","infinity","0044-03-15 BC","04:05:06.7","04:05:00+05:30"`,
			`timestamp '2025-02-03 04:05:06.000007', timestamptz '2025-02-03 04:05:06', timestamptz '1900-01-01'`:  `"2025-02-03T04:05:06.000007","2025-02-03T04:05:06+08:00","1900-01-01T00:00:00+08:05:43"`,
		},
	}
	enginetest.Run(t, s)
	const ours = " FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'rowseal'"
	enginetest.RunServer(t, s, enginetest.Server{
		Admin: admin, Running: "SELECT count(*)" + ours + " AND state = 'active' AND query LIKE '%endless%'",
		Disconnect: func() { _, _ = admin.Exec("SELECT pg_terminate_backend(pid, 5000)" + ours) },
	})
	s.Expect(t, "SELECT FROM numbers WHERE n < 3", `[[],[]]`)
	s.Expect(t, "SELECT * FROM (VALUES (1.5, '{1}'::int[]), (2.25, '{{1}}')) v", `[["1.50","{1}"],["2.25","{{1}}"]]`)
	s.Expect(t, "SELECT * FROM (VALUES (NULL), ('{}'), ('{{1},{2}}'::int[]), ('{{3,4}}')) v", `[[null],[[]],[[[1],[2]]],[[[3,4]]]]`)
	if _, err := s.Unguarded(t, "SELECT repeat('x', 5000000)", engine.Limits{Timeout: enginetest.Limits.Timeout, MaxBytes: 1000}); err == nil || err.Code != fault.OutputLimit {
		t.Errorf("a huge value: %v", err)
	}
}

func TestNeitherAQueryNorANewDefaultChangesTheNextQuery(t *testing.T) {
	address, admin := testenv.Database(t, "postgres", setup+"CREATE SCHEMA other; CREATE TABLE other.numbers (n int)")
	e := open(t, address)
	s := enginetest.Subject{Engine: e, Dialect: "postgres"}
	s.Expect(t, "SELECT set_config('application_name', 'changed', false)", `[["changed"]]`)
	s.Expect(t, "SELECT current_setting('application_name')", `[["rowseal"]]`)
	if _, err := admin.Exec("DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET search_path = other', current_database()); END $$"); err != nil {
		t.Fatal(err)
	}
	e.pool.Reset()
	s.Expect(t, "SELECT count(*) FROM numbers", "[[1000]]")
}

func TestTheGuardKnowsWhatNamesMeanInThisDatabase(t *testing.T) {
	address, _ := testenv.Database(t, "postgres", setup+`CREATE TABLE secret (hidden text);
		CREATE FUNCTION peek(numbers) RETURNS text LANGUAGE sql AS 'SELECT hidden FROM secret';
		CREATE FUNCTION label(numbers) RETURNS text LANGUAGE sql AS 'SELECT hidden FROM secret';
		CREATE SCHEMA other; CREATE TABLE other.numbers (n int); CREATE TABLE public.pg_class (n int)`)
	schema, err := open(t, address).Schema(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(schema.Tables); got != "[other.numbers numbers public.pg_class secret]" {
		t.Error(got)
	}
	g, err := guard.New(schema.Dialect, guard.Policy{
		Tables: []guard.Table{{Name: "numbers", Columns: []string{"n", "label"}}}, OwnFunctions: schema.OwnFunctions, Types: schema.Types,
	})
	if err != nil {
		t.Fatal(err)
	}
	for sql, want := range map[string]fault.Code{
		"SELECT x.peek FROM numbers x": fault.FunctionNotAllowed, "SELECT (x).peek FROM numbers x": fault.FunctionNotAllowed,
		"SELECT (NULL::secret).*": fault.UnsupportedSyntax, "SELECT NULL::_secret": fault.UnsupportedSyntax, "SELECT NULL::nosuch": fault.UnsupportedSyntax,
		"SELECT x.label, 'glad'::mood, NULL::public.mood[], NULL::numbers, 1::int, 'a'::varchar(3), date '2025-01-01' FROM numbers x": "",
	} {
		if _, err := g.Check(sql); (err == nil) != (want == "") || err != nil && fault.From(err).Code != want {
			t.Errorf("%s: got %v, want %q", sql, err, want)
		}
	}
}

func TestTheRemedyMakesAnAccountThatOnlyReads(t *testing.T) {
	address, admin := testenv.Database(t, "postgres", setup)
	privileges, remedy, err := open(t, address).Excess(t.Context())
	if err != nil || !slices.Contains(privileges, "superuser") {
		t.Fatal(privileges, err)
	}
	role := "reader_" + strings.ToLower(rand.Text())
	if _, err := admin.Exec(strings.ReplaceAll(remedy, "rowseal_reader", role)); err != nil {
		t.Fatal(err)
	}
	u, _ := url.Parse(address)
	u.User = url.UserPassword(role, "choose one")
	reader := open(t, u.String())
	enginetest.Subject{Engine: reader, Dialect: "postgres"}.Expect(t, "SELECT count(*) FROM numbers", "[[1000]]")
	for _, want := range []string{"[]", "[writing to tables (1)]"} {
		if privileges, _, err := reader.Excess(t.Context()); err != nil || fmt.Sprint(privileges) != want {
			t.Error(privileges, err)
		}
		_, _ = admin.Exec("GRANT UPDATE (n) ON numbers TO " + role)
	}
}
