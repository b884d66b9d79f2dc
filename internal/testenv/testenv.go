// Package testenv gives tests what they need from the machine, or skips them and says why.
package testenv

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rowseal/rowseal/internal/sandbox/confine"
	"github.com/rowseal/rowseal/internal/sandbox/pyenv"
)

// Skip skips a test that this machine cannot run, or fails it where ROWSEAL_TEST_NO_SKIP is set.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("ROWSEAL_TEST_NO_SKIP") != "" {
		t.Fatal("may not skip:", reason)
	}
	// go test shows a passing package's output only with -v, so this goes to its own standard error.
	if stderr, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/2", os.Getppid()), os.O_WRONLY|os.O_APPEND, 0); err == nil && !testing.Verbose() {
		fmt.Fprintf(stderr, "skipped %s: %s\n", t.Name(), reason)
		_ = stderr.Close()
	}
	t.Skip(reason)
}

// Slow skips a test under -short, which is for those that need no Python and no server, and take a moment.
func Slow(t testing.TB) {
	if testing.Short() {
		t.Skip("slow")
	}
}

// SkipsCase reports whether to pass over a case of a list. Trino takes a second for each, and its SQL differs little,
// so it gets every eighth unless ROWSEAL_TEST_ALL_ON_TRINO is set.
func SkipsCase(engine string, index int) bool {
	return engine == "trino" && index%8 != 0 && os.Getenv("ROWSEAL_TEST_ALL_ON_TRINO") == ""
}

// Cache is the user's own cache, so that the Python environment is built once and not for each test.
var Cache = sync.OnceValue(func() string {
	folder, _ := os.UserCacheDir()
	return cmp.Or(os.Getenv("ROWSEAL_CACHE"), filepath.Join(folder, "rowseal"))
})

// Python returns the environment, built if need be, on a machine that has a sandbox.
func Python(t testing.TB) *pyenv.Env {
	t.Helper()
	Slow(t)
	if err := confine.Probe(confine.Landlock); err != nil && confine.Probe(confine.Namespaces) != nil {
		Skip(t, "no sandbox: "+err.Error())
	}
	env, err := pyenv.Ensure(t.Context(), pyenv.Options{Cache: Cache()}, func(line string) { t.Log(line) })
	if err != nil {
		t.Fatal(err)
	}
	return env
}

// OwnCache returns a cache that ends with the test, and borrows the user's Python environment.
func OwnCache(t testing.TB) string {
	own := t.TempDir()
	LendPython(t, own)
	return own
}

// LendPython links the user's Python environment, if it has been built, into another cache.
func LendPython(t testing.TB, cache string) {
	built, _ := filepath.Glob(filepath.Join(Cache(), "python-*"))
	for _, folder := range built {
		if err := os.Symlink(folder, filepath.Join(cache, filepath.Base(folder))); err != nil && !os.IsExist(err) {
			t.Error(err)
		}
	}
}

// Corpus returns the folder of public test data that ROWSEAL_CORPUS names. It is not part of the
// project, so a test that needs it skips even in CI.
func Corpus(t testing.TB) string {
	Slow(t)
	folder := os.Getenv("ROWSEAL_CORPUS")
	if folder == "" {
		t.Skip("ROWSEAL_CORPUS is not set")
	}
	return folder
}
