package sandbox

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/internal/plumbing/reexec"
	"github.com/rowseal/rowseal/internal/sandbox/confine"
	"github.com/rowseal/rowseal/internal/sandbox/pyenv"
)

// containers gives each child a container of its own, into which nothing of the host's is mounted.
type containers struct {
	image   *pyenv.Image
	limits  Limits
	running sync.WaitGroup
}

func (o *containers) describe() api.Environment {
	return api.Environment{ID: o.image.ID(), Tier: confine.Container, Python: o.image.Python, Packages: o.image.Packages}
}

func (o *containers) alive() bool { return true }

func (o *containers) stop() { o.running.Wait() }

func (o *containers) fork(libraries []string, rehearse bool) (*child, error) {
	spec := confine.Spec{FontCache: o.image.FontCache, ScratchBytes: o.limits.DiskMB << 20}
	options, policy, err := confine.ContainerOptions(spec, o.limits.MemoryMB)
	request, _ := json.Marshal(map[string]any{"libraries": libraries, "rehearse": rehearse, "files": scratchFiles}) // plain values cannot fail
	// env -i drops what the engine adds, such as the host's proxy and its password.
	cmd := exec.Command(o.image.Engine, slices.Concat([]string{"run"}, options, []string{o.image.Name, "-i"}, environment, []string{
		"PYTHONPATH=" + strings.Join(append([]string{confine.Worker}, o.image.Path...), ":"),
		o.image.Executable, "-S", "-B", "-P", "-m", "rowseal_worker.relay", string(request), policy,
	})...)
	c := &child{ended: make(chan struct{})}
	r := &relay{child: c, measured: make(chan []byte, 1), streams: map[byte]*io.PipeWriter{}}
	cmd.Stderr, cmd.SysProcAttr = &r.complaints, &syscall.SysProcAttr{Setsid: true} // a Ctrl-C is the host's to act on
	if err != nil {
		return nil, err
	}
	r.input, err = cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "rowseal-") // for copies of the files that the child saves
	if err != nil {
		return nil, err
	}
	c.scratch, err = os.OpenRoot(folder)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		remove(folder)
		return nil, err
	}
	r.PipeReader, r.streams['c'] = io.Pipe()
	c.stdout.pipe, r.streams['o'] = io.Pipe()
	c.stderr.pipe, r.streams['e'] = io.Pipe()
	c.keeper, c.channel, r.gone = r, r, make(chan struct{})
	o.running.Go(func() {
		r.listen(bufio.NewReader(output), o.limits.DiskMB<<20)
		closeAll(r.input, output, r.streams['c'], r.streams['o'], r.streams['e'])
		close(c.ended)
		_ = cmd.Wait() // its last words are in complaints
		close(r.gone)
	})
	return c, nil
}

// relay is the host's end of relay.py, and the child's channel by way of it.
//
// The host sends the frames c (bytes of the channel), i (an input), m (measure) and s (stop). It gets c, o
// and e (the child's streams, each ended by an empty frame), m, f (a saved file) and x (how the child ended).
type relay struct {
	*child
	*io.PipeReader
	input      io.WriteCloser
	streams    map[byte]*io.PipeWriter
	measured   chan []byte
	complaints reexec.Head
	gone       chan struct{}
}

func (r *relay) frame(kind byte, parts ...[]byte) error {
	body := slices.Concat(parts...)
	_, err := r.input.Write(append(binary.LittleEndian.AppendUint32([]byte{kind}, uint32(len(body))), body...))
	return err
}

func (r *relay) Write(p []byte) (int, error) { return len(p), r.frame('c', p) }

func (r *relay) listen(output io.Reader, mostDisk int64) {
	header, unsaved := make([]byte, 5), false
	for {
		_, err := io.ReadFull(output, header)
		length := int64(binary.LittleEndian.Uint32(header[1:]))
		if err != nil || length > mostDisk+1<<20 {
			return
		}
		body := make([]byte, length)
		if _, err := io.ReadFull(output, body); err != nil {
			return
		}
		switch kind := header[0]; {
		case r.streams[kind] != nil && length == 0:
			closeAll(r.streams[kind])
		case r.streams[kind] != nil:
			_, _ = r.streams[kind].Write(body) // it fails once the step no longer listens
		case kind == 'm' && len(r.measured) == 0:
			r.measured <- body
		case kind == 'f':
			name, content, _ := bytes.Cut(body, []byte{0})
			unsaved = unsaved || r.save(string(name), content) != nil
		default:
			if report := new(exit); kind == 'x' && json.Unmarshal(body, report) == nil && !unsaved {
				r.exit = report
			}
			return
		}
	}
}

func (r *relay) save(name string, content []byte) error {
	if err := r.scratch.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	return r.scratch.WriteFile(name, content, 0o600)
}

func (r *relay) greet() error {
	ready, _, err := receive(r, 1<<10)
	if err == nil {
		err = r.frame('m')
	}
	if err != nil {
		r.kill()
		<-r.gone
		return fmt.Errorf("the container did not start: %s", lastLine(r.complaints.String()))
	}
	var page int64
	select {
	case statm := <-r.measured:
		_, err = fmt.Sscan(string(statm), &page, &r.size, &r.resident)
	case <-r.ended:
		err = errors.New("the container has ended")
	}
	r.size, r.resident, r.cpu = r.size*page, r.resident*page, ready.CPU
	return err
}

func (r *relay) give(name string, content []byte) error {
	return r.frame('i', []byte(name+"\x00"), content)
}

func (r *relay) watchDisk(<-chan struct{}, int64, func()) {}

func (r *relay) diskIsFull(int64) bool { return r.exit.Full }

func (r *relay) halt() {
	closeAll(r.PipeReader)
	_ = r.frame('s') // it fails only if the container has ended already
}

func (r *relay) kill() { closeAll(r.input, r.PipeReader) }

func (r *relay) close() {
	closeAll(r.input, r.PipeReader, r.stdout.pipe, r.stderr.pipe)
	<-r.ended
	closeAll(r.scratch)
	remove(r.scratch.Name())
}
