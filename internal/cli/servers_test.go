package cli

import (
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/internal/testenv"
)

func TestServersFromTheCommandLineAndThePasswordNowhere(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	for _, server := range testenv.Servers {
		t.Run(server, func(t *testing.T) {
			address, _ := testenv.Database(t, server, "CREATE TABLE t (n DECIMAL(5, 2)); INSERT INTO t VALUES (1.25), (2)")
			u, _ := url.Parse(address)
			password, _ := u.User.Password()
			with := func(other string) string { return strings.Replace(address, password, other, 1) }
			folder := t.TempDir()
			store := filepath.Join(folder, "store")
			for name, text := range map[string]string{
				"total.py": "result = execute_sql_query('SELECT n FROM t').n.sum()",
				"url.yaml": "sources: {a: {url: '" + address + "'}}", "path.yaml": "sources: {a: {path: '" + address + "'}}",
			} {
				if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			for _, c := range [][]string{
				{`"rows":\[\["3.25"\]\]`, "query", "--data", address, "SELECT sum(n) FROM t"},
				{`"value":3.25`, "run", "--config", "url.yaml", "total.py"},
				{`"name":"t"`, "tables", "--data", address},
				{`the account can write.*GRANT SELECT ON`, "doctor", "--data", address},
				{`source_unavailable`, "query", "--data", with(password + "wrong"), "SELECT 1"},
				{`"failed".*cannot be used`, "doctor", "--data", address + "_absent"},
				{`source_unavailable`, "query", "--data", with("a@" + password), "SELECT 1"},
				{`invalid_config`, "query", "--data", address + "?sslmode=nosuch", "SELECT 1"},
				{`invalid_config`, "query", "--data", with("a/" + password), "SELECT 1"},
				{`invalid_config`, "query", "--data", with("1/" + password), "SELECT 1"},
				{`invalid_config`, "query", "--data", with("1?" + password), "SELECT 1"},
				{`invalid_config`, "query", "--data", with("1#" + password), "SELECT 1"},
				{`invalid_config`, "query", "--data", with("%zz" + password), "SELECT 1"},
				{`invalid_config`, "query", "--data", "other+" + address, "SELECT 1"},
				{`invalid_config`, "query", "--data", "host=localhost password=" + password, "SELECT 1"},
				{`invalid_config`, "tables", "--data", "admin:" + password + "@tcp(" + u.Host + ")" + u.Path},
				{`invalid_config`, "tables", "--config", "path.yaml"},
				{`invalid_argument`, "mcp", address},
				{`belongs after --data`, "check", "--dialect", "postgres", address},
				{`unreadable_file`, "run", address},
			} {
				command := exec.Command("rowseal", append(c[1:], "--store", store, "--json")...)
				command.Dir = folder
				if out, _ := command.CombinedOutput(); !regexp.MustCompile(c[0]).Match(out) || strings.Contains(string(out), password) {
					t.Errorf("%q: %s", c, out)
				}
			}
			files, _ := filepath.Glob(store + "/records*")
			for _, file := range append(files, store+"/records.sqlite") {
				if data, err := os.ReadFile(file); err != nil || strings.Contains(string(data), password) {
					t.Errorf("%s: the password is stored, or %v", file, err)
				}
			}
		})
	}
}
