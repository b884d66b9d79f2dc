package evidence

import (
	"bufio"
	"context"
	crand "crypto/rand"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/testenv"
)

// TestMain runs every test on both kinds of store. It also lets the test binary be a writer that goes on until it is killed or its disk is full.
func TestMain(m *testing.M) {
	folder := os.Getenv("WRITE_TO")
	if folder == "" {
		status := m.Run()
		onShared = true
		if status == 0 && os.Getenv("SMALL_DISK") == "" {
			status = m.Run()
		}
		os.Exit(status)
	}
	fmt.Println("started")
	store, err := openAt(context.Background(), folder)
	for err == nil {
		var ref string
		ref, err = writeSomething(context.Background(), store, 2*inlineBytes)
		if err == nil {
			fmt.Println(ref)
		}
	}
	fmt.Println(err)
}

// writeSomething stores one artifact for good and one that has expired, and at times collects or retracts.
func writeSomething(ctx context.Context, store *Store, large int) (string, error) {
	made := func() *Artifact {
		content := make([]byte, []int{10, 5000, 5000, large}[rand.N(4)])
		_, _ = crand.Read(content)
		return New(Ref{NewRun(), "a"}, api.KindFile, "text/plain", content)
	}
	kept, loose := made(), made()
	loose.Step, loose.Expires = kept.Ref, Now()
	err := store.Commit(ctx, &Entry{}, kept, loose)
	if err == nil && rand.N(8) == 0 {
		_, err = store.Collect(ctx, &Entry{}, time.Time{})
	} else if err == nil && rand.N(8) == 0 {
		_, err = store.Retract(ctx, &Entry{}, kept.Ref, "why")
	}
	return kept.Ref, err
}

func checkSound(t *testing.T, store *Store, acknowledged []string) {
	if found, err := store.Inspect(t.Context(), ""); err != nil || found.Problems != nil || len(acknowledged) == 0 {
		t.Fatal(found, err, len(acknowledged))
	}
	for _, ref := range acknowledged {
		if _, err := whole(t, store, ref); err != nil {
			t.Fatal(ref, err)
		}
	}
}

func TestTwoHundredKillsOfSeveralWriters(t *testing.T) {
	testenv.Slow(t)
	folder := fresh(t)
	var acknowledged [4][]string
	var writers sync.WaitGroup
	for i := range acknowledged {
		writers.Go(func() {
			for range 50 {
				writer := exec.Command(os.Args[0])
				writer.Env = append(os.Environ(), "WRITE_TO="+folder)
				out, _ := writer.StdoutPipe()
				if err := writer.Start(); err != nil {
					t.Error(err)
					return
				}
				lines := bufio.NewScanner(out)
				lines.Scan()
				if onShared { // connecting takes longer than the wait below
					lines.Scan()
				}
				time.AfterFunc(rand.N(60*time.Millisecond), func() { _ = writer.Process.Kill() })
				for lines.Scan() {
					acknowledged[i] = append(acknowledged[i], lines.Text())
				}
				_ = writer.Wait()
			}
		})
	}
	writers.Wait()
	checkSound(t, open(t, folder), append(append(acknowledged[0], acknowledged[1]...), append(acknowledged[2], acknowledged[3]...)...))
}

// A writer can die after its commit is in SQLite's journal, and before the journal's index says so.
func TestACommitThatShowsLateHasItsBlob(t *testing.T) {
	if onShared {
		t.Skip("a shared store has no journal of its own")
	}
	folder, afterRestart := fresh(t), fresh(t)
	store := open(t, folder)
	if err := store.Commit(t.Context(), &Entry{}, file("first", 1)); err != nil {
		t.Fatal(err)
	}
	index, err := os.OpenFile(folder+"/records.sqlite-shm", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer index.Close()
	header := make([]byte, 96)
	if _, err := index.ReadAt(header, 0); err != nil {
		t.Fatal(err)
	}
	if err := store.Commit(t.Context(), &Entry{}, file("late", 2*inlineBytes)); err != nil {
		t.Fatal(err)
	}
	if _, err := index.WriteAt(header, 0); err != nil {
		t.Fatal(err)
	}
	if freed, err := store.removeUnusedBlobs(t.Context()); err != nil || freed == 0 {
		t.Fatal("the blob should look unused:", freed, err)
	}
	if err := os.CopyFS(afterRestart, os.DirFS(folder)); err != nil {
		t.Fatal(err)
	}
	checkSound(t, open(t, afterRestart), []string{"artifact://run/first"})
}

func TestAFullDisk(t *testing.T) {
	folder := os.Getenv("SMALL_DISK")
	if onShared {
		t.Skip("a shared store has no disk of its own")
	}
	if folder == "" { // only within its own namespaces may the test mount one
		inner := exec.Command(os.Args[0], "-test.run=^TestAFullDisk$")
		inner.Env, inner.SysProcAttr = append(os.Environ(), "SMALL_DISK="+t.TempDir()), &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		if out, err := inner.CombinedOutput(); err != nil && (inner.ProcessState == nil || inner.ProcessState.ExitCode() == 3) && os.Getenv("ROWSEAL_TEST_NO_SKIP") == "" {
			t.Skip("no user namespaces:", err)
		} else if err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	if syscall.Mount("tmpfs", folder, "tmpfs", 0, "size=6m") != nil {
		os.Exit(3)
	}
	for _, large := range []int{inlineBytes, 4 * inlineBytes} { // it fills up in the database, and then in a blob
		place, ballast := filepath.Join(folder, "store"), filepath.Join(folder, "ballast")
		if os.RemoveAll(place) != nil || os.WriteFile(ballast, make([]byte, 3<<20), 0o600) != nil {
			t.Fatal("cannot prepare the disk")
		}
		store := open(t, place)
		var acknowledged []string
		for failures := 0; failures < 20; {
			if ref, err := writeSomething(t.Context(), store, large); err == nil {
				acknowledged = append(acknowledged, ref)
			} else {
				wantCode(t, err, fault.DiskLimit)
				failures++
			}
		}
		checkSound(t, store, acknowledged)
		_ = os.Remove(ballast)
		ref, err := writeSomething(t.Context(), store, 1)
		if err != nil || store.Close() != nil {
			t.Fatal("it does not recover:", err)
		}
		store = open(t, place)
		checkSound(t, store, append(acknowledged, ref))
		_ = store.Close()
	}
}
