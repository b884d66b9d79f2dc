package worker

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/plumbing/reexec"
	"github.com/rowseal/rowseal/internal/plumbing/scratch"
	"github.com/rowseal/rowseal/internal/table"
)

// Request asks a worker for its schema, or for the rows of a query.
type Request struct {
	Describe          bool
	SQL               string
	Values            []any
	MaxRows, MaxBytes int64
}

// The host sends the options and then requests. The options and each request get
// a reply. That to a query, unless it has an Error, is followed by an Arrow stream.
type reply struct {
	Error     *fault.Error
	Schema    engine.Schema
	Columns   []table.Column
	Truncated bool
}

// process is the host's end of one worker.
type process struct {
	cmd       *exec.Cmd
	requests  *gob.Encoder
	output    *bufio.Reader
	replies   *gob.Decoder
	stderr    reexec.Head
	ended     chan struct{}
	maxMemory int64
	// holds, retires and retirement are the pool's.
	holds      []string
	retires    bool
	retirement *time.Timer
}

// Command returns the command for a worker that will call [LimitMemory].
func Command(role string) (*exec.Cmd, error) {
	cmd, err := reexec.Command(role)
	if err != nil {
		return nil, err
	}
	// The limit on memory counts what an allocator has mapped, so each must reuse that before it maps more.
	cmd.Env = append(cmd.Env, fmt.Sprint("MALLOC_ARENA_MAX=", runtime.GOMAXPROCS(0)+1))
	// DuckDB's would also keep spare mappings up to the limit, and leave nothing for the others.
	cmd.Env = append(cmd.Env, "DUCKDB_JE_MALLOC_CONF=narenas:1,lg_extent_max_active_fit:64,retain:false")
	cmd.Env = append(cmd.Env, "TZ=UTC")
	return cmd, nil
}

func start(ctx context.Context, spec Spec, options any) (*process, error) {
	cmd, err := Command(spec.Dialect.Grammar().Name)
	if err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, ended: make(chan struct{}), maxMemory: spec.MaxMemory}
	cmd.Stderr = &p.stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	tidy := giveFolder(cmd, spec.Cache)
	if err := cmd.Start(); err != nil {
		tidy()
		return nil, fmt.Errorf("starting the engine's worker: %w", err)
	}
	go func() {
		_ = cmd.Wait() // the way it ended is read from cmd
		tidy()
		close(p.ended)
	}()
	p.requests, p.output = gob.NewEncoder(stdin), bufio.NewReaderSize(stdout, 64<<10)
	p.replies = gob.NewDecoder(p.output)

	err = p.exchange(ctx, options, func(*reply) error { return nil })
	if err != nil {
		p.kill()
		return nil, err
	}
	return p, nil
}

// giveFolder starts a worker in a folder of its own. Where the cache cannot be written, it does without.
func giveFolder(cmd *exec.Cmd, cache string) (remove func()) {
	if cache != "" {
		if folder, err := scratch.New(cache); err == nil {
			cmd.Dir = folder.Path
			return folder.Remove
		}
	}
	return func() {}
}

// OwnFolder returns the folder that this worker was given, or nothing.
func OwnFolder() string {
	if folder, err := os.Getwd(); err == nil && folder != "/" {
		return folder
	}
	return ""
}

func (p *process) query(ctx context.Context, query Request) (*engine.Result, error) {
	var result engine.Result
	err := p.exchange(ctx, query, func(r *reply) (err error) {
		result.Truncated = r.Truncated
		result.Table, err = table.ReadStream(r.Columns, p.output)
		return err
	})
	return &result, err
}

func (p *process) exchange(ctx context.Context, message any, finish func(*reply) error) error {
	watching := context.AfterFunc(ctx, p.kill)
	var r reply
	err := p.requests.Encode(message)
	if err == nil {
		err = p.replies.Decode(&r)
	}
	if err == nil && r.Error == nil {
		err = finish(&r)
	}
	switch {
	case !watching():
		p.kill()
		return fault.From(ctx.Err())
	case err != nil:
		p.kill()
		return p.postMortem()
	case r.Error == nil:
		return nil
	case r.Error.Code == fault.MemoryLimit:
		p.kill() // its allocator may keep what it took
		return p.outOfMemory()
	case r.Error.Code == fault.Internal:
		p.kill() // DuckDB refuses all work after an internal error
	case r.Error.Code == fault.SourceUnavailable, r.Error.Code == fault.DiskLimit:
		p.kill() // the next one opens its files anew, and has an empty folder
	}
	return r.Error
}

// AllocationFailure matches the ways in which Go, C and C++ say that memory ran out. A new thread's
// stack is memory too, and a thread that cannot have one is reported as a resource that is unavailable.
var AllocationFailure = regexp.MustCompile(`(?i)out of memory|cannot allocate|bad_alloc|failed to allocate|malloc failed` +
	`|pthread_create failed|failed to create new OS thread|resource temporarily unavailable`)

// FullDisk matches the ways in which they say that a disk is full.
var FullDisk = regexp.MustCompile(`(?i)no space left on device|disk quota exceeded`)

func (p *process) postMortem() *fault.Error {
	if AllocationFailure.MatchString(p.stderr.String()) {
		return p.outOfMemory()
	}
	cause, _, _ := strings.Cut(p.stderr.String(), "\n")
	return fault.New(fault.QueryFailed, "the engine stopped unexpectedly (%s) %s", p.cmd.ProcessState, cause).
		WithHint("The next query gets a fresh engine. If this one fails again, write it another way.")
}

func (p *process) outOfMemory() *fault.Error {
	return fault.New(fault.MemoryLimit, "the query needs more than its %d MB of memory", p.maxMemory>>20).
		WithHint("Start a smaller query: filter earlier, and group or sort fewer rows. The operator can raise sql.max_memory_mb.")
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.ended
}

func (p *process) alive() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}
