package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/reexec"
	"github.com/rowseal/rowseal/internal/sandbox/confine"
	"github.com/rowseal/rowseal/internal/sandbox/pyenv"
	"github.com/rowseal/rowseal/internal/sandbox/worker"
)

// scratchFiles is how many files and folders a script may make.
const scratchFiles = 4096

// zoneFolder is the only folder of time zones that a script may read. Conda's Python would look in its own.
const zoneFolder = "/usr/share/zoneinfo"

// environment is all that a script finds in os.environ, beside the paths of its own folders.
var environment = []string{
	"USER=rowseal", "LANG=C.UTF-8", "TZ=UTC", "PYTHONTZPATH=" + zoneFolder,
	"MPLBACKEND=Agg", "PYTHONUTF8=1",
	// The same step gives the same bytes.
	"PYTHONHASHSEED=0", "SOURCE_DATE_EPOCH=0",
	// A process with a second thread cannot fork safely, and each thread's stack counts as memory.
	"OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1", "MALLOC_ARENA_MAX=1", "JOBLIB_MULTIPROCESSING=0", "LOKY_MAX_CPU_COUNT=1",
	// A spare keeps the pages that its rehearsal has touched.
	"MALLOC_TRIM_THRESHOLD_=8388608", "MALLOC_MMAP_THRESHOLD_=1048576",
	"ARROW_DEFAULT_MEMORY_POOL=system", "JE_ARROW_MALLOC_CONF=background_thread:false",
}

// template is the host's end of template.py, which exits when the control socket closes.
type template struct {
	cmd         *exec.Cmd
	control     *net.UnixConn
	stderr      reexec.Head
	ended       chan struct{}
	environment api.Environment
}

func startTemplate(ctx context.Context, env *pyenv.Env, tier string, limits Limits) (origin, error) {
	variables := slices.Clone(environment)
	// These choose the arithmetic kernels on processors where OpenBLAS would choose wrongly.
	for _, name := range []string{"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"} {
		if value, ok := os.LookupEnv(name); ok {
			variables = append(variables, name+"="+value)
		}
	}
	shared := ""
	if tier == confine.Landlock {
		var err error
		shared, err = os.MkdirTemp("", "rowseal-")
		if err != nil {
			return nil, unavailable(err)
		}
	}
	cmd, err := confine.Command(confine.Spec{
		Tier: tier, Shared: shared, PythonPath: env.Path,
		Argv:         []string{env.Executable, "-S", "-B", "-P", "-m", worker.Main},
		Env:          variables,
		Readable:     slices.Concat(env.Libraries, []string{env.Executable, "/etc/ld.so.cache", zoneFolder}),
		FontCache:    env.FontCache,
		ScratchBytes: limits.DiskMB << 20,
		ScratchFiles: scratchFiles,
	})
	if err != nil {
		return nil, unavailable(err)
	}
	control, theirs, err := socketPair(true)
	if err != nil {
		return nil, err
	}
	t := &template{cmd: cmd, control: control, ended: make(chan struct{})}
	t.environment = api.Environment{ID: env.ID(), Tier: tier, Python: env.Python, Packages: env.Packages}
	cmd.ExtraFiles, cmd.Stderr = []*os.File{theirs}, &t.stderr
	err = cmd.Start()
	closeAll(theirs)
	if err != nil {
		closeAll(control)
		return nil, unavailable(err)
	}
	go func() { _ = cmd.Wait(); closeAll(control); remove(shared); close(t.ended) }() // its last words are in stderr

	defer context.AfterFunc(ctx, t.stop)()
	if _, err := control.Read(make([]byte, 8)); err != nil {
		t.stop()
		return nil, unavailable(fmt.Errorf("Python did not start (%s): %s", cmd.ProcessState, lastLine(t.stderr.String()))) //nolint:staticcheck // a name
	}
	return t, nil
}

func (t *template) fork(libraries []string, rehearse bool) (*child, error) {
	c, theirs, err := newLocal(t.environment.Tier == confine.Landlock)
	defer func() {
		for _, file := range theirs {
			closeAll(file)
		}
	}()
	if err != nil {
		return nil, err
	}
	request, err := json.Marshal(map[string]any{"libraries": libraries, "rehearse": rehearse})
	if err == nil {
		err = sendFiles(t.control, request, theirs)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (t *template) describe() api.Environment { return t.environment }

func (t *template) alive() bool { return !isClosed(t.ended) }

func (t *template) stop() {
	_ = t.cmd.Process.Kill() // it may have ended already
	<-t.ended
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
