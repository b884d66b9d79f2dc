package ingest

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/worker"
	"github.com/rowseal/rowseal/internal/plumbing/reexec"
	"github.com/rowseal/rowseal/internal/plumbing/scratch"
)

// holdWorkers keeps the workers from one file to the next, until release is called.
func (c *converter) holdWorkers() (release func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holders++
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.holders--
		if c.holders > 0 {
			return
		}
		for _, p := range c.idle {
			p.stop()
		}
		c.idle = nil
	}
}

// send has a worker carry out an order. Its error has the code unreadable_file if the file is to blame.
func (c *converter) send(ctx context.Context, o order, how settings, isLarge bool) (reply, error) {
	how.Shared = c.Format
	o.Settings, _ = json.Marshal(how) // plain values cannot fail
	lane := c.small
	if isLarge {
		lane = c.large
	}
	select {
	case lane <- struct{}{}:
		defer func() { <-lane }()
	case <-ctx.Done():
		return reply{}, ctx.Err()
	}
	p, err := c.takeWorker()
	if err != nil {
		return reply{}, err
	}
	ctx, stop := keepRoom(ctx, c.Cache)
	defer stop()
	last, err := p.exchange(ctx, o, c.Progress)
	if err != nil || last.Error != nil || isLarge { // it would keep the memory that it took
		p.stop()
	} else {
		c.putBack(p)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return reply{}, context.Cause(ctx)
	case err != nil:
		return reply{}, c.causeOfDeath(p, o.Shown)
	case last.Error != nil:
		return reply{}, last.Error
	case last.Moved:
		return reply{}, errMoved
	default:
		return last, nil
	}
}

func (c *converter) causeOfDeath(p *process, path string) error {
	if worker.AllocationFailure.MatchString(p.stderr.String()) {
		const hint = "Split it, or save it as CSV or Parquet. The operator can raise sql.max_memory_mb."
		return errors.Join(Unreadable(path, flawed(hint, "converting it needs more than %d MB of memory", c.MaxMemory>>20)), errCostly)
	}
	cause, _, _ := strings.Cut(p.stderr.String(), "\n")
	return Unreadable(path, flawed("Try again, or save it in another format.", "its conversion stopped unexpectedly (%s) %s", p.cmd.ProcessState, cause))
}

// spareRoom is what a conversion must leave free, since the store may be on the same disk.
const spareRoom = 256 << 20

// keepRoom returns a context that ends when the cache's disk is nearly full.
func keepRoom(ctx context.Context, cache string) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	atFirst, _ := scratch.FreeBytes(cache)
	go func() {
		for looks := time.Tick(50 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case <-looks:
				if free, known := scratch.FreeBytes(cache); known && free < min(spareRoom, atFirst/8) {
					cancel(fullCache())
				}
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

func fullCache() *fault.Error {
	return fault.New(fault.DiskLimit, "the cache's disk has no room for the converted copy of a file").
		WithHint("The operator can free some space there, or name another folder with the setting cache.")
}

func (c *converter) putBack(p *process) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.idle = append(c.idle, p)
}

func (c *converter) takeWorker() (*process, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) == 0 {
		return c.startWorker()
	}
	p := c.idle[0]
	c.idle = c.idle[1:]
	return p, nil
}

// process is the host's end of one worker.
type process struct {
	cmd     *exec.Cmd
	folder  *scratch.Folder
	orders  *gob.Encoder
	replies *gob.Decoder
	stderr  reexec.Head
}

func (c *converter) startWorker() (*process, error) {
	cmd, err := worker.Command(role)
	if err != nil {
		return nil, err
	}
	folder, err := scratch.New(c.Cache)
	if err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, folder: folder}
	cmd.Dir, cmd.Stderr, cmd.Args = folder.Path, &p.stderr, append(cmd.Args, fmt.Sprint(c.MaxMemory))
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		folder.Remove()
		return nil, fmt.Errorf("starting the worker that converts files: %w", err)
	}
	p.orders, p.replies = gob.NewEncoder(stdin), gob.NewDecoder(stdout)
	return p, nil
}

// exchange returns the last reply to an order, or an error if the worker has died.
func (p *process) exchange(ctx context.Context, o order, progress func(string)) (reply, error) {
	watching := context.AfterFunc(ctx, p.kill)
	defer watching()
	if err := p.orders.Encode(o); err != nil {
		return reply{}, err
	}
	for {
		var r reply
		if err := p.replies.Decode(&r); err != nil {
			return r, err
		}
		switch {
		case r.Progress != "":
			progress(r.Progress)
		case watching():
			return r, nil
		default:
			return r, ctx.Err()
		}
	}
}

func (p *process) kill() { _ = p.cmd.Process.Kill() } // it may have ended already

func (p *process) stop() {
	p.kill()
	_ = p.cmd.Wait() // the way it ended is read from cmd
	p.folder.Remove()
}
