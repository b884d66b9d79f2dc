package cli

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/internal/testenv"
)

// latestRelease is a commit.
const latestRelease = "cc8e6e4"

// What the release's own docs and examples show must still work.
func TestWhatTheReleaseDocumented(t *testing.T) {
	t.Parallel()
	testenv.Python(t)
	if exec.Command("git", "cat-file", "-e", latestRelease).Run() != nil {
		t.Skip("this checkout lacks the history that has the release")
	}
	root := t.TempDir()
	unpack := exec.Command("sh", "-c", `git archive "$0" README.md README.zh-CN.md docs examples | tar -xC "$1"`, latestRelease, root)
	unpack.Dir = "../.."
	if out, err := unpack.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Run("commands", func(t *testing.T) { commandsInDocs(t, root) })
	t.Run("clients", func(t *testing.T) { pythonClients(t, root) })
	t.Run("programs", func(t *testing.T) {
		for want, arguments := range map[string][]string{
			"18 products":                     {root + "/examples/embedded/main.go", root + "/examples/shop"},
			"SELECT id FROM orders LIMIT 101": {root + "/examples/guardonly/main.go", "mysql", "SELECT id FROM orders"},
		} {
			program := exec.Command("go", append([]string{"run"}, arguments...)...)
			program.Env = append(os.Environ(), "ROWSEAL_STORE="+t.TempDir(), "ROWSEAL_CACHE="+testenv.OwnCache(t))
			if out, err := program.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
				t.Errorf("%s: %v\n%s", arguments[0], err, out)
			}
		}
	})
}
