package duckdb

import (
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/enginetest"
	"github.com/rowseal/rowseal/internal/testenv"
)

func TestWhatDoesNotFitMemoryIsSpilledWithinABound(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	if !ReadsInPlace() {
		t.Skip("needs Landlock")
	}
	const large = "SELECT count(DISTINCT hash(range)) FROM range(20000000)"
	for spill, want := range map[int64]fault.Code{0: fault.MemoryLimit, 16 << 20: fault.DiskLimit, 4 << 30: ""} {
		cache := t.TempDir()
		s := subject(t, workerOptions{Limits: Limits{MaxSpill: spill, Cache: cache}})
		if want == "" {
			s.Expect(t, large, "[[20000000]]")
			if room := roomOfWorkerIn(t, cache); room < 16<<20 {
				t.Errorf("DuckDB's allocator left the others %d bytes", room)
			}
		} else if _, err := s.Unguarded(t, large, enginetest.Limits); err == nil || err.Code != want {
			t.Errorf("with %d bytes of spill: got %v, want %s", spill, err, want)
		}
		_ = s.Engine.Close()
		if left, _ := filepath.Glob(cache + "/*/*"); len(left) > 0 {
			t.Error("left behind:", left)
		}
	}
}

// roomOfWorkerIn returns how much more the worker whose folder is in cache may map.
func roomOfWorkerIn(t *testing.T, cache string) int {
	numberIn := func(path, pattern string) int {
		text, _ := os.ReadFile(path)
		match := regexp.MustCompile(pattern).FindStringSubmatch(string(text))
		if match == nil {
			t.Fatalf("%s has no %s", path, pattern)
		}
		n, _ := strconv.Atoi(match[1])
		return n
	}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, p := range processes {
		if folder, _ := os.Readlink(p + "/cwd"); strings.HasPrefix(folder, cache) {
			return numberIn(p+"/limits", `Max data size +(\d+)`) - numberIn(p+"/status", `VmData:\s+(\d+)`)<<10
		}
	}
	t.Fatal("no worker is in", cache)
	return 0
}

func TestASpillThatCannotBeReadForWantOfMemoryIsNotCalledCorrupt(t *testing.T) {
	const said = `{"exception_type":"IO","exception_message":"Corrupt temporary file: failed to decompress block (Allocation error : not enough memory)"}`
	if got := classify(said, ""); got.Code != fault.MemoryLimit || strings.Contains(got.Message, "Corrupt") {
		t.Error(got)
	}
}
