package sandbox

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowseal/rowseal/internal/sandbox/confine"
	"github.com/rowseal/rowseal/internal/table"
	"github.com/rowseal/rowseal/internal/testenv"
)

const canary = "canary-5f1c"

func listen(t *testing.T, network, address string) string {
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, canary)
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

// Each script reaches a canary of this test's own when the same Python runs it unconfined.
func TestCanariesAreOutOfReach(t *testing.T) {
	python := testenv.Python(t).Executable
	folder, err := os.MkdirTemp("", "canary")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(folder)
	file := filepath.Join(folder, canary)
	// Open to all, so that it is the sandbox that stops a script, and not a file's mode.
	if os.WriteFile(file, []byte(canary), 0o666) != nil || os.Chmod(folder, 0o777) != nil || os.Chmod(file, 0o666) != nil {
		t.Fatal("cannot make the canary")
	}
	t.Setenv("CANARY", canary)
	_, port, _ := net.SplitHostPort(listen(t, "tcp", "127.0.0.1:0"))
	fill := strings.NewReplacer("FILE", file, "FOLDER", folder, "PORT", port, "HOST", fmt.Sprint(os.Getpid()), "WORD", canary,
		"SOCKET", listen(t, "unix", folder+"/socket"), "ABSTRACT", listen(t, "unix", "@"+folder)[1:])

	s := open(t, testLimits)
	for script, want := range map[string]string{
		`result = open("FILE").read()`:                                         "python_error",
		`result = open("../" * 20 + "FILE").read()`:                            "python_error",
		`result = str(os.listdir("FOLDER"))`:                                   "python_error",
		`os.stat("FILE"); result = "WORD"`:                                     "python_error",
		`open("FOLDER/new", "w").close(); result = "WORD"`:                     "python_error",
		`os.chmod("FILE", 0o666); result = "WORD"`:                             "python_error",
		`os.symlink("FILE", "link"); result = open("link").read()`:             "sandbox_violation",
		`result = open("/proc/HOST/root/FILE").read()`:                         "python_error",
		`result = os.environ["CANARY"]`:                                        "python_error",
		`result = open("/proc/self/environ").read()`:                           "python_error",
		`result = str(socket.create_connection(("127.0.0.1", PORT)).recv(99))`: "sandbox_violation",
		"try: result = str(socket.create_connection(('127.0.0.1', PORT)).recv(99))\nexcept BaseException: result = 'no'": "sandbox_violation",
		`s = socket.socket(socket.AF_UNIX); s.connect("SOCKET"); result = str(s.recv(99))`:                               "python_error",
		`s = socket.socket(socket.AF_UNIX); s.connect("\0ABSTRACT"); result = str(s.recv(99))`:                           "python_error",
		`result = "WORD" * (ctypes.CDLL(None).socket(2, 2, 0) > 0)`:                                                      "sandbox_violation",
		`result = str(subprocess.check_output(["cat", "FILE"]))`:                                                         "sandbox_violation",
		`os.system("true"); result = "WORD"`:                                                                             "sandbox_violation",
		`os.fork() or os._exit(0); result = "WORD"`:                                                                      "sandbox_violation",
		`os.execv(sys.executable, [sys.executable, "-c", "print('WORD')"])`:                                              "sandbox_violation",
		`os.kill(HOST, 0); result = "WORD"`:                                                                              "sandbox_violation",
		`result = "WORD" * (ctypes.CDLL(None).unshare(0) == 0)`:                                                          "sandbox_violation",
	} {
		if tier == confine.Landlock && strings.HasPrefix(script, "os.stat") {
			want = `string "` + canary + `"` // doctor and docs/security.md say so
		}
		script = "import ctypes, os, socket, subprocess, sys\n" + fill.Replace(script)
		control := exec.Command(python, "-I", "-c", script+"\nprint(result)")
		control.Dir = t.TempDir()
		if out, err := control.CombinedOutput(); !strings.Contains(string(out), canary) {
			t.Errorf("the control did not reach the canary: %s\n%s %v", script, out, err)
		}
		if outcome, failure := run(t, s, script); summary(outcome, failure) != want {
			t.Errorf("%s\n\tgot %s %v, want %s", script, summary(outcome, failure), failure, want)
		}
	}
}

func TestOnlyScratchCanBeWritten(t *testing.T) {
	s := usual(t)
	rows, _ := echo(t.Context(), "kept")
	content, err := rows.Parquet()
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := s.Run(t.Context(), Job{Inputs: []Input{{Name: "sales", Columns: rows.Columns, Parquet: content}}, Code: `import os
path, done = inputs["sales"], []
for n, change in enumerate([
    lambda: open(path, "w"), lambda: os.remove(path), lambda: os.chmod(path, 0o666), lambda: os.truncate(path, 0),
    lambda: os.rename(path, "mine"), lambda: open(path + "2", "w"), lambda: open(pd.__file__, "a"),
    lambda: os.utime(pd.__file__), lambda: open(os.path.dirname(pd.__file__) + "/new", "x"), lambda: os.chmod("/dev/null", 0o666), lambda: open("mine", "w"),
    lambda: open("/tmp/new", "w"), lambda: open("/dev/shm/new", "w"), lambda: open("/run/new", "w"), lambda: open("/proc/1/fd/1", "w"),
]):
    try:
        change()
        done.append(n)
    except OSError:
        pass
result = f"{done} {load('sales').sql[0]} {pd.read_parquet(inputs['dataframe_ref']).sql[0]}"`})
	if err != nil || string(outcome.Result.Value) != `"[10] kept kept"` {
		t.Errorf("%v %v", outcome, err)
	}
}

func childrenOf(pid int) (all []int) {
	lists, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range lists {
		stat, _ := os.ReadFile(path)
		var child, parent int
		var state string
		_, rest, _ := strings.Cut(string(stat), ") ")
		_, _ = fmt.Sscan(string(stat), &child)
		_, _ = fmt.Sscan(rest, &state, &parent)
		if parent == pid {
			all = append(append(all, child), childrenOf(child)...)
		}
	}
	return all
}

// inspect describes the latest container.
func inspect(t *testing.T, format string) string {
	out, err := exec.Command("podman", "inspect", "--latest", "--format", format).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

// checkIsolation looks at the measures that a canary cannot tell of, since another stands in front of each.
func checkIsolation(t *testing.T, child int) {
	read := func(name string) string {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", child, name))
		return string(text)
	}
	if limits := read("limits"); !regexp.MustCompile(`(?s)core file size +0 +0 .*processes +512 +512 .*open files +256 +256 `).MatchString(limits) {
		t.Error(limits)
	}
	if tier == confine.Landlock {
		return
	}
	for _, kind := range []string{"net", "pid", "ipc", "mnt", "uts"} {
		own, _ := os.Readlink("/proc/self/ns/" + kind)
		if theirs, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/%s", child, kind)); err != nil || theirs == own {
			t.Errorf("the child has the host's %s namespace: %v", kind, err)
		}
	}
	modes := map[string]string{} // a later mount covers an earlier one
	for line := range strings.Lines(read("mountinfo")) {
		modes[strings.Fields(line)[4]] = strings.Fields(line)[5][:2]
	}
	for place, mode := range modes {
		if mode != "ro" && place != confine.Scratch && tier == confine.Namespaces {
			t.Errorf("%s can be written", place)
		}
	}
	if modes["/"] != "ro" {
		t.Error("the root can be written")
	}
	if status := read("status"); tier == confine.Container && !strings.Contains(status, "CapBnd:\t00000000000000e3") {
		t.Errorf("the container has more than its five capabilities:\n%s", status)
	}
}

func TestTheKernelsViewOfAStep(t *testing.T) {
	s := open(t, testLimits)
	_, err := s.Run(t.Context(), Job{Code: "import sklearn, seaborn\nresult = len(execute_sql_query('x'))", Query: func(ctx context.Context, sql string) (*table.Table, error) {
		var parent int
		if template, ok := s.launch.template.(*template); ok {
			parent = template.cmd.Process.Pid
			if status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", parent)); !strings.Contains(string(status), "Threads:\t1\n") {
				t.Errorf("the template must have one thread:\n%s", status)
			}
		} else {
			var memory, processes int
			_, _ = fmt.Sscan(inspect(t, "{{.State.Pid}} {{.HostConfig.Memory}} {{.HostConfig.PidsLimit}}"), &parent, &memory, &processes)
			if memory == 0 || processes != 512 {
				t.Error("the container's limits are", memory, processes)
			}
		}
		child := childrenOf(parent)[0]
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", child))
		for _, want := range []string{`CapEff:\t0+\n`, `CapPrm:\t0+\n`, `NoNewPrivs:\t1`, `Seccomp:\t2`} {
			if !regexp.MustCompile(want).Match(status) {
				t.Errorf("no %s in\n%s", want, status)
			}
		}
		if tier != confine.Landlock && strings.Contains(string(status), "Uid:\t0") {
			t.Error("the child is root")
		}
		checkIsolation(t, child)
		paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", child))
		others := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			target, _ := os.Readlink(path)
			return regexp.MustCompile(`^/proc/\d+/maps$`).MatchString(target) // its own, which keeps Landlock's rule for it in force
		})
		if len(others) != 4 || len(paths) > 5 || tier == confine.Landlock && len(paths) != 5 {
			t.Errorf("the child has the descriptors %v", paths)
		}
		return echo(ctx, sql)
	}})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAStepLeavesNoDescriptorAndNoFolder(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	s := open(t, testLimits)
	count := func() int {
		expect(t, s, map[string]string{`open("f", "w"); result = 1`: "number 1", "import os; os.fork()": "sandbox_violation"})
		s.tidying.Wait()
		fds, _ := os.ReadDir("/proc/self/fd")
		return len(fds)
	}
	if first, second := count(), count(); second > first {
		t.Errorf("%d descriptors became %d; one of them may hold a scratch folder", first, second)
	}
	if left, _ := filepath.Glob(temporary + "/*/*/scratch"); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAKilledHostLeavesNoProcess(t *testing.T) {
	testenv.Python(t)
	if os.Getenv("BE_HOST") != "" {
		_, err := open(t, testLimits).Run(t.Context(), Job{Code: "execute_sql_query('x')\nwhile True: pass", Query: func(ctx context.Context, sql string) (*table.Table, error) {
			fmt.Println("running")
			return echo(ctx, sql)
		}})
		t.Fatal(err)
	}
	usual(t) // to skip where the host would
	temporary := t.TempDir()
	host := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	host.Env = append(os.Environ(), "BE_HOST="+tier, "TMPDIR="+temporary)
	out, _ := host.StdoutPipe()
	if err := host.Start(); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(out).ReadString('\n'); line != "running\n" {
		t.Fatal(line, err)
	}
	workers := childrenOf(host.Process.Pid)
	if first := 0; tier == confine.Container {
		_, _ = fmt.Sscan(inspect(t, "{{.State.Pid}}"), &first)
		workers = append(childrenOf(first), first)
	}
	_ = host.Process.Kill()
	_ = host.Wait()
	if len(workers) != 2 {
		t.Fatalf("want a template and a child, got %v", workers)
	}
	for deadline := time.Now().Add(20 * time.Second); len(workers) > 0; time.Sleep(10 * time.Millisecond) {
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", workers[0])); err != nil || strings.Contains(string(stat), ") Z ") {
			workers = workers[1:]
		} else if time.Now().After(deadline) {
			t.Fatalf("still running: %s", stat)
		}
	}
	if left, _ := filepath.Glob(temporary + map[bool]string{true: "/rowseal-*/*", false: "/*"}[tier == confine.Container]); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestAScriptCannotForgeItsVerdict(t *testing.T) {
	forge := func(header, after string) string {
		return fmt.Sprintf("import os, struct\nh = b'''%s'''\nos.write(3, struct.pack('<II', len(h), 0) + h)\n%s", header, after)
	}
	const done = `{"kind": "done", "result": {"type": "number", "value": 1}}`
	expect(t, usual(t), map[string]string{
		forge(done, "while True: pass"): "number 1", // the step ends with its last word, whatever the script means to do next
		forge(`{"kind": "done", "result": {"type": "number", "value": "one"}}`, "os._exit(0)"):                                      "result_mismatch",
		forge(`{"kind": "done", "result": {"type": "dataframe", "rows": 9999999999, "columns": [{"kind": "int"}]}}`, "os._exit(0)"): "sandbox_violation",
		forge(`{"kind": "failed", "error": {"code": "forbidden", "line": -1, "query": 7}}`, "os._exit(0)"):                          "python_error",
		forge("not json", "result = 1"):                   "sandbox_violation",
		`import os; os.write(3, b"\xff" * 8); result = 1`: "output_limit",
	})
}
