package cli

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/rowseal/rowseal/internal/testenv"
)

func TestAFullStoreShowsAndCanBeCollected(t *testing.T) {
	t.Parallel()
	store := t.TempDir()
	if err := syscall.Mount("tmpfs", store, "tmpfs", 0, "size=24m"); err != nil {
		testenv.Skip(t, "cannot mount a small disk: "+err.Error())
	}
	t.Cleanup(func() { _ = syscall.Unmount(store, syscall.MNT_DETACH) })
	s := serve(t, "", "--store", store)
	for range 3 {
		s.expect(`POST /v1/execute_sql {"sql": "SELECT md5(random()::text) FROM range(50000)"}`, "200")
	}
	if os.WriteFile(store+"/other", make([]byte, 24<<20), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}
	testenv.Await(t, "the store to fill", func() bool { return strings.Contains(s.send(t.Context(), small), "disk_limit") })
	s.expect("GET /readyz", "503.*disk is full")
	s.log.await(t, "store's disk is full")

	if out, err := exec.Command("rowseal", "artifact", "gc", "--store", store, "--older-than", "1ms").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	s.await("GET /readyz", "200")
	s.expect(small, "200")
}
