package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// local is the keeper of a child that the template forked on this machine.
type local struct {
	*child
	socket, status *net.UnixConn
	pid            int
	inputs         *os.Root
	// onDisk says that the two folders are the host's to watch and to remove.
	onDisk bool
}

// newLocal returns a child and the ends that the template needs, in the order of template.py.
func newLocal(onDisk bool) (*child, []*os.File, error) {
	c := &child{ended: make(chan struct{})}
	l, theirs := &local{child: c, onDisk: onDisk}, make([]*os.File, 4)
	var errs [4]error
	l.status, theirs[0], errs[0] = socketPair(true)
	l.socket, theirs[1], errs[1] = socketPair(false)
	c.stdout.pipe, theirs[2], errs[2] = os.Pipe()
	c.stderr.pipe, theirs[3], errs[3] = os.Pipe()
	if err := errors.Join(errs[:]...); err != nil {
		return nil, theirs, err // the ends that did open close when they are collected
	}
	c.keeper, c.channel = l, l.socket
	go func() {
		defer close(c.ended)
		c.exit = readExit(l.status)
	}()
	return c, theirs, nil
}

// readExit returns the template's report on a child, or nil. If the child ends just as it is told to halt, the template
// hangs up with that unread. The kernel then reports a reset first, and the report after it.
func readExit(status io.Reader) *exit {
	var report exit
	err := json.NewDecoder(status).Decode(&report)
	if errors.Is(err, syscall.ECONNRESET) {
		err = json.NewDecoder(status).Decode(&report)
	}
	if err != nil {
		return nil
	}
	return &report
}

func (l *local) greet() (err error) {
	l.pid, l.scratch, l.inputs, err = receiveFolders(l.socket, l.onDisk)
	if err != nil {
		return err
	}
	ready, _, err := receive(l.socket, 1<<10)
	if err != nil {
		return err
	}
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", l.pid))
	if err != nil {
		return err
	}
	_, err = fmt.Sscan(string(statm), &l.size, &l.resident)
	page := int64(os.Getpagesize())
	l.size, l.resident, l.cpu = l.size*page, l.resident*page, ready.CPU
	return err
}

func (l *local) give(name string, content []byte) error {
	if err := l.inputs.WriteFile(name, content, 0o444); err != nil {
		return err
	}
	return l.inputs.Chmod(name, 0o444)
}

func (l *local) halt() {
	_, _ = l.status.Write([]byte{1}) // it fails only if the child has ended already
}

func (l *local) kill() {
	_ = l.status.CloseWrite() // it fails only if the template has gone, and the child with it
	closeAll(l.socket)
}

// close frees the child's folders too. In memory, they exist only while something holds them.
func (l *local) close() {
	closeAll(l.status, l.socket, l.stdout.pipe, l.stderr.pipe)
	if l.scratch != nil {
		closeAll(l.scratch, l.inputs)
	}
	if l.scratch != nil && l.onDisk {
		remove(filepath.Dir(l.scratch.Name()))
	}
}
