package cli

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/rowseal/rowseal/internal/testenv"
)

func smallDisk(t *testing.T) string {
	testenv.Slow(t)
	folder := t.TempDir()
	if err := syscall.Mount("tmpfs", folder, "tmpfs", 0, "size=24m"); err != nil {
		testenv.Skip(t, "cannot mount a small disk: "+err.Error())
	}
	t.Cleanup(func() { _ = syscall.Unmount(folder, syscall.MNT_DETACH) })
	return folder
}

func fillDisk(t *testing.T, disk string) {
	if os.WriteFile(disk+"/other", make([]byte, 25<<20), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}
}

func TestAFullStoreShowsAndCanBeCollected(t *testing.T) {
	t.Parallel()
	store := smallDisk(t)
	s := serve(t, "", "--store", store)
	for range 3 {
		s.expect(`POST /v1/execute_sql {"sql": "SELECT md5(random()::text) FROM range(50000)"}`, "200")
	}
	fillDisk(t, store)
	testenv.Await(t, "the store to fill", func() bool { return strings.Contains(s.send(t.Context(), small), "disk_limit") })
	s.expect("GET /readyz", "503.*disk is full")
	s.log.await(t, "store's disk is full")

	if out, err := exec.Command("rowseal", "artifact", "gc", "--store", store, "--older-than", "1ms").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	s.await("GET /readyz", "200")
	s.expect(small, "200")
}

func says(t *testing.T, want string, args ...string) {
	t.Helper()
	if out, _ := exec.Command("rowseal", args...).CombinedOutput(); !regexp.MustCompile(want).Match(out) {
		t.Errorf("%s: %s", args, out)
	}
}

func TestAFullStoreWithNoReserveCanBeCollected(t *testing.T) {
	t.Parallel()
	first, small := smallDisk(t), smallDisk(t)
	if err := os.CopyFS(first, os.DirFS("../../testdata/stores/1")); err != nil {
		t.Fatal(err)
	}
	for range 4 { // each is kept in the database, and has no blob
		says(t, "Evidence", "query", "--store", small, "--data", "../../examples/shop", "SELECT md5(random()::text) FROM range(2500)")
	}
	_ = os.Remove(small + "/reserve")
	for _, store := range []string{first, small} {
		fillDisk(t, store)
		says(t, `^Expired: [1-9]`, "artifact", "gc", "--store", store, "--older-than", "1ms")
		if info, err := os.Lstat(store + "/records.sqlite"); err != nil || !info.Mode().IsRegular() {
			t.Error("the database must be back in the store", err)
		}
		says(t, `^\{"ok":true`, "artifact", "fsck", "--store", store, "--json")
	}
	says(t, "Units", "report", "list", "--store", first)
}

func TestAFullCacheIsNamedAndIsNoFlawOfAFile(t *testing.T) {
	t.Parallel()
	cache, folder := smallDisk(t), t.TempDir()
	config := folder + "/rowseal.yaml"
	for name, content := range map[string]string{
		"rowseal.yaml": "cache: " + cache + "\nstore: store\nsources: {files: {path: .}}\n",
		"a.csv":        "n\n1\n", "b.json": `[{"n": 1}]`, "large.csv": "n,text\n" + strings.Repeat("1,"+strings.Repeat("x", 100)+"\n", 300_000),
	} {
		if err := os.WriteFile(folder+"/"+name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	says(t, `disk_limit.*cache's disk`, "query", "--config", config, "FROM large")
	fillDisk(t, cache)
	for _, table := range []string{"a", "b"} {
		says(t, `disk_limit.*cache's disk`, "query", "--config", config, "FROM "+table)
	}
	_ = os.Remove(cache + "/other")
	says(t, `"rows":\[\[1,1\]\]`, "query", "--config", config, "--json", "FROM a, b")
}
