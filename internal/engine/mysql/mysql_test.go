package mysql

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/internal/engine/enginetest"
	"github.com/rowseal/rowseal/internal/testenv"
)

const setup = `CREATE TABLE numbers (n INT, label VARCHAR(20));
	INSERT INTO numbers WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 1000) SELECT n, concat('row ', n) FROM r;
	ANALYZE TABLE numbers;
	CREATE FUNCTION wipe() RETURNS INT MODIFIES SQL DATA BEGIN DELETE FROM numbers; RETURN 1; END;
	SET sql_mode = '';
	CREATE TABLE odd (zero DATE, zero_time DATETIME, stamp TIMESTAMP(6) NULL, y YEAR, bits BIT(9), e ENUM('a'), f FLOAT, j JSON, padded DECIMAL(5,2) ZEROFILL);
	INSERT INTO odd VALUES ('0000-00-00', '0000-00-00 00:00:00', '2025-02-03 04:05:06.000007', 2025, 257, 'a', 1.1, '{"a": 1}', 1.5);`

func open(t *testing.T, address string) *Engine {
	e, err := Open(t.Context(), address, "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	return e
}

func eachServer(t *testing.T, test func(t *testing.T, server string)) {
	for _, server := range []string{"mysql", "mariadb"} {
		t.Run(server, func(t *testing.T) { test(t, server) })
	}
}

func TestContract(t *testing.T) {
	eachServer(t, func(t *testing.T, server string) {
		address, admin := testenv.Database(t, server, setup)
		out := t.TempDir() + "/out"
		if _, err := admin.Exec("SELECT 1 INTO OUTFILE '" + out + "'"); err != nil || os.Remove(out) != nil {
			t.Fatal("the control cannot write a file:", err)
		}
		s := enginetest.Subject{
			Engine: open(t, address), Dialect: "mysql",
			Endless: "SELECT max(a.n + b.n + c.n + d.n) AS endless FROM numbers a, numbers b, numbers c, numbers d",
			Forbidden: []string{
				"SELECT wipe()", "SET SESSION TRANSACTION READ WRITE", "COMMIT", "USE mysql", "WITH a AS (SELECT 1) DELETE FROM numbers",
				"SELECT 1 INTO OUTFILE '" + out + "'", "SELECT 1 /*! INTO OUTFILE '" + out + "' */", "SELECT 1e0INTO DUMPFILE '" + out + "'",
			},
			Values: map[string]string{
				`18446744073709551615, CAST('-1234567890123456789012345678.0123456789' AS DECIMAL(38,10)), 0.1e0 + 0.2e0`: `"18446744073709551615","-1234567890123456789012345678.0123456789",0.30000000000000004`,
				`CAST(repeat('9', 50) AS DECIMAL(65,10)), x'00ff', 'a\'b', "c"`:                                           `"` + strings.Repeat("9", 50) + `.0000000000","AP8=","a'b","c"`,
				`DATE '2025-02-03', TIMESTAMP '2025-02-03 04:05:06', TIME '04:05:06.7', TIME '-838:59:59'`:                `"2025-02-03","2025-02-03T04:05:06","04:05:06.7","-838:59:59"`,
				`* FROM odd`: `"0000-00-00","0000-00-00T00:00:00","2025-02-03T04:05:06.000007+08:00",2025,257,"a",1.1,"{\"a\": 1}","1.50"`,
			},
		}
		enginetest.Run(t, s)
		if _, err := os.Stat(out); err == nil {
			t.Error("a file was written")
		}
		admin.SetMaxOpenConns(1)
		const ours = " FROM information_schema.processlist WHERE db = database() AND id <> connection_id()"
		enginetest.RunServer(t, s, enginetest.Server{
			Admin: admin, Running: "SELECT count(*)" + ours + " AND info LIKE '%endless%'",
			Disconnect: func() {
				var kills string
				_ = admin.QueryRow("SELECT group_concat('KILL ', id SEPARATOR ';')" + ours).Scan(&kills)
				for kill := range strings.SplitSeq(kills, ";") {
					_, _ = admin.Exec(kill)
				}
			},
		})
	})
}

func TestASessionCannotChangeTheSchema(t *testing.T) {
	eachServer(t, func(t *testing.T, server string) {
		address, _ := testenv.Database(t, server, setup)
		conn, _, err := open(t, address).session(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		for range 2 { // the first may end the transaction
			if _, err := conn.ExecContext(t.Context(), "DROP TABLE numbers"); err == nil {
				t.Fatal("the table was dropped")
			}
		}
	})
}

func TestNoAnswerIsCutOrMisreadInSilence(t *testing.T) {
	eachServer(t, func(t *testing.T, server string) {
		address, _ := testenv.Database(t, server, setup)
		s := enginetest.Subject{Engine: open(t, address), Dialect: "mysql"}
		s.Expect(t, "SELECT length(group_concat(repeat('x', 2000) SEPARATOR '')) FROM numbers", "[[2000000]]")
		s.Expect(t, "SELECT max(bits) + 0 FROM odd", "[[257]]")
		for sql, want := range map[string]string{
			"WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 2000) SELECT max(n) FROM r": "[2000]",
			"SELECT length(repeat('x', 2000000000))": "[2000000000]",
			"SELECT max(bits) FROM odd":              "[257]",
			"SELECT (SELECT bits FROM odd)":          "[257]",
			"SELECT coalesce(bits, bits) FROM odd":   "[257]",
		} {
			if result, err := s.Unguarded(t, sql, enginetest.Limits); err == nil && fmt.Sprint(result.Table.Row(0)) != want || err != nil && err.Retryable && err.Code != "query_failed" {
				t.Errorf("%s must give %s, or be refused: %v %v", sql, want, result, err)
			}
		}
	})
}

func TestModesThatReadTextDifferentlyAreOff(t *testing.T) {
	for _, mode := range []string{"ANSI,NO_BACKSLASH_ESCAPES", "ORACLE", "MSSQL"} {
		if got := "," + pinnedMode(mode+",ANSI_QUOTES,ONLY_FULL_GROUP_BY"); got != ",ONLY_FULL_GROUP_BY" {
			t.Errorf("%s: %s", mode, got)
		}
	}
	eachServer(t, func(t *testing.T, server string) {
		address, _ := testenv.Database(t, server, "SELECT 1")
		config, _ := configOf(address)
		config.Params = map[string]string{"sql_mode": "'ANSI_QUOTES'"} // as if it were the server's default
		e, err := connect(t.Context(), config, "")
		if err != nil {
			t.Fatal(err)
		}
		defer e.Close()
		if _, err := e.db.Exec("SET NAMES gbk, sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'"); err != nil {
			t.Fatal(err)
		}
		enginetest.Subject{Engine: e, Dialect: "mysql"}.Expect(t, `SELECT "上\"", @@character_set_client`, `[["上\"","utf8mb4"]]`)
	})
}

func TestTheRemedyMakesAnAccountThatOnlyReads(t *testing.T) {
	eachServer(t, func(t *testing.T, server string) {
		address, admin := testenv.Database(t, server, setup)
		privileges, remedy, err := open(t, address).Excess(t.Context())
		if err != nil || len(privileges) == 0 {
			t.Fatal(privileges, err)
		}
		user := "reader_" + strings.ToLower(rand.Text()[:10])
		if _, err := admin.Exec(strings.ReplaceAll(remedy, "rowseal_reader", user)); err != nil {
			t.Fatal(err)
		}
		u, _ := url.Parse(address)
		u.User = url.UserPassword(user, "choose one")
		reader := open(t, u.String())
		enginetest.Subject{Engine: reader, Dialect: "mysql"}.Expect(t, "SELECT count(*) FROM numbers", "[[1000]]")
		for _, want := range []string{"[]", "[UPDATE]"} {
			if privileges, _, err := reader.Excess(t.Context()); err != nil || fmt.Sprint(privileges) != want {
				t.Error(privileges, err)
			}
			_, _ = admin.Exec("GRANT UPDATE (n, label) ON numbers TO " + user)
		}
	})
}
