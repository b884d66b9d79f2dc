package pyenv

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rowseal/rowseal/fault"
)

const supported = `import sys, sysconfig
sys.exit(not (sys.implementation.name == "cpython" and (3, 11) <= sys.version_info < (3, 15)
              and not sysconfig.get_config_var("Py_GIL_DISABLED")))`

// Base returns the first Python on the PATH that the lock serves.
func Base(ctx context.Context) (string, error) {
	for _, name := range []string{"python3", "python3.14", "python3.13", "python3.12", "python3.11", "python"} {
		if path, err := exec.LookPath(name); err == nil && exec.CommandContext(ctx, path, "-I", "-c", supported).Run() == nil {
			return path, nil
		}
	}
	return "", unavailable("there is no CPython 3.11 to 3.14 on the PATH").WithHint("Install one, or name one under python.interpreter.")
}

func build(ctx context.Context, folder, venv string, progress func(string)) error {
	base, err := Base(ctx)
	if err != nil {
		return err
	}
	progress("Building the Python environment in " + folder + " (once; about 150 MB to download)")
	requirements := filepath.Join(folder, "requirements.txt")
	if err := os.RemoveAll(filepath.Join(folder, "ready.json")); err != nil {
		return err
	}
	if err := os.WriteFile(requirements, []byte(lock), 0o600); err != nil {
		return err
	}
	if _, err := exec.CommandContext(ctx, base, "-I", "-m", "venv", "--clear", venv).Output(); err != nil {
		return failed(ctx, err, "%s cannot make a virtual environment", base).WithHint("On Debian and Ubuntu, install python3-venv.")
	}

	pip := exec.CommandContext(ctx, filepath.Join(venv, "bin", "python"), "-I", "-u", "-m", "pip", "install", "--require-hashes",
		"--no-deps", "--only-binary=:all:", "--no-input", "--no-user", "--disable-pip-version-check", "--progress-bar=off", "-r", requirements)
	var stderr bytes.Buffer
	pip.Stderr = &stderr
	stdout, err := pip.StdoutPipe()
	if err == nil {
		err = pip.Start()
	}
	if err != nil {
		return err
	}
	report(bufio.NewScanner(stdout), progress)
	if err := pip.Wait(); err != nil {
		return failed(ctx, &exec.ExitError{ProcessState: pip.ProcessState, Stderr: stderr.Bytes()}, "pip could not install the libraries").
			WithHint("%s", hintForPip(stderr.String()))
	}
	return share(venv)
}

var (
	unreached = regexp.MustCompile(`Retrying|connection broken|Could not fetch URL|SSLError|ProxyError|401|403`)
	noWheel   = regexp.MustCompile(`No matching distribution found|requires a different Python`)
)

// hintForPip tells an index that answers and has no wheel from one that does not answer.
func hintForPip(stderr string) string {
	if noWheel.MatchString(stderr) && !unreached.MatchString(stderr) {
		return "The index has no wheel of that library for this system, as on musl (Alpine). " +
			"Use a system with glibc, set python.tier to container, or name a Python that has the libraries under python.interpreter."
	}
	return "Check the network and pip's index settings, and run `rowseal doctor --setup`. Offline, set python.interpreter."
}

var pinned = regexp.MustCompile(`(?m)^(?:Collecting )?([a-z0-9-]+)==`)

func report(lines *bufio.Scanner, progress func(string)) {
	packages := map[string]bool{}
	for _, match := range pinned.FindAllStringSubmatch(lock, -1) {
		packages[match[1]] = true
	}
	for n := 1; lines.Scan(); {
		if match := pinned.FindStringSubmatch(lines.Text()); match != nil {
			progress(fmt.Sprintf("Downloading %d of %d: %s", n, len(packages), match[1]))
			n++
		} else if strings.HasPrefix(lines.Text(), "Installing") {
			progress("Installing and compiling the libraries")
		}
	}
}

// failed adds the last line that a command printed, which is where Python names the cause.
func failed(ctx context.Context, err error, format string, args ...any) *fault.Error {
	if ctx.Err() != nil {
		return fault.From(ctx.Err())
	}
	cause := err.Error()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(bytes.TrimSpace(exit.Stderr)) > 0 {
		text := strings.TrimSpace(string(exit.Stderr))
		cause = text[strings.LastIndexByte(text, '\n')+1:]
	}
	return unavailable("%s: %s", fmt.Sprintf(format, args...), cause)
}
