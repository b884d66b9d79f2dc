package testenv

import (
	"crypto/rand"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"github.com/rowseal/rowseal/internal/testenv/devdb"
)

// Servers names the ordinary database servers that scripts/servers starts.
var Servers = []string{"postgres", "mysql", "mariadb"}

// Database makes a database that ends with the test, on one of [Servers] or on trino, and runs setup in it.
// It returns the database's URL and an unguarded connection to it.
func Database(t testing.TB, server, setup string) (string, *sql.DB) {
	t.Helper()
	admin := Server(t, server)
	address, db, drop, err := devdb.Create(t.Context(), admin, "test_"+strings.ToLower(rand.Text()[:10]))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(drop)
	statements := []string{setup}
	if server == "trino" {
		statements = strings.Split(setup, ";")
	}
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			t.Fatal(err)
		}
	}
	return address, db
}

// Server returns the administrator's URL.
func Server(t testing.TB, name string) string {
	t.Helper()
	address := serverOrSkip(t, name)
	if name == "trino" {
		holdTrino(t, (*flock.Flock).RLock)
	}
	return address
}

// TrinoAlone is [Server] for a test that kills the worker. No test of any package uses Trino beside it.
func TrinoAlone(t testing.TB) string {
	t.Helper()
	address := serverOrSkip(t, "trino")
	holdTrino(t, (*flock.Flock).Lock)
	return address
}

func serverOrSkip(t testing.TB, name string) string {
	t.Helper()
	Slow(t)
	if devdb.Server(name) == "" {
		Skip(t, `no `+name+` server; start one with eval "$(scripts/servers start)"`)
	}
	return devdb.Server(name)
}

func holdTrino(t testing.TB, take func(*flock.Flock) error) {
	lock := flock.New(filepath.Join(os.Getenv("ROWSEAL_TEST_SERVERS"), "trino.lock"))
	if err := take(lock); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = lock.Close() })
}

// ClientPython returns a Python that has the packages which CI installs for the tests, such as pandas.
func ClientPython(t testing.TB) string {
	t.Helper()
	Slow(t)
	python := os.Getenv("ROWSEAL_TEST_PYTHON")
	if python == "" {
		Skip(t, "ROWSEAL_TEST_PYTHON does not name a Python with the packages of .ci/run")
	}
	return python
}
