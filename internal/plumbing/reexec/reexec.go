// Package reexec runs the current binary again as a worker. A package calls [Register] from its
// init, so a program that embeds rowseal, or a test binary, adds nothing to its main.
package reexec

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

const variable = "ROWSEAL_INTERNAL_WORKER"

// Register runs work and exits, if this process was started by [Command] for role.
func Register(role string, work func() error) {
	if os.Getenv(variable) != role {
		return
	}
	if err := work(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Command returns the command for a worker. It inherits none of this process's environment.
func Command(role string) (*exec.Cmd, error) {
	self := "/proc/self/exe" // still this program after an upgrade has replaced the file
	if runtime.GOOS != "linux" {
		var err error
		self, err = os.Executable()
		if err != nil {
			return nil, err
		}
	}
	return &exec.Cmd{Path: self, Args: []string{"rowseal-" + role}, Env: []string{variable + "=" + role}, Dir: "/"}, nil
}

// Head keeps the first bytes that a worker writes, which is where a crash names its cause.
type Head struct{ kept []byte }

const headBytes = 8 << 10

func (h *Head) Write(p []byte) (int, error) {
	h.kept = append(h.kept, p[:min(len(p), headBytes-len(h.kept))]...)
	return len(p), nil
}

// String returns what was kept. Call it only after the worker has been waited for.
func (h *Head) String() string { return string(h.kept) }
