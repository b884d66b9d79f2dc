package confine

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/rowseal/rowseal/internal/plumbing/reexec"
	"github.com/rowseal/rowseal/internal/sandbox/worker"
)

// Probe returns the reason why this machine lacks a tier, or nil. It builds a root for real, since
// some systems grant the namespace and then deny the mounts.
func Probe(tier string) error {
	if err := new(policy).restrict(tier, nil); err != nil || tier == Landlock {
		return err
	}
	cmd, err := Command(Spec{Tier: tier})
	if err != nil {
		return err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("user namespaces cannot be used: %w %s", err, strings.TrimSpace(string(out)))
	}
	return nil
}

// Command returns a command that runs spec in its tier.
func Command(spec Spec) (*exec.Cmd, error) {
	p, source := policy{Scratch: Scratch, Inputs: Inputs, FontCache: spec.FontCache}, Worker
	if spec.Tier == Landlock {
		p.Shared, p.Scratch, source = spec.Shared, spec.Shared, filepath.Join(spec.Shared, "python")
	}
	spec.Readable = outermost(slices.Concat(spec.Readable, spec.PythonPath, []string{spec.FontCache}))
	spec.Env = append(slices.Clip(spec.Env), "PYTHONPATH="+strings.Join(append([]string{source}, spec.PythonPath...), ":"))
	var err error
	p.Seccomp, err = encodedFilter(spec.Tier)
	if err != nil {
		return nil, err
	}
	if err := p.restrict(spec.Tier, spec.Readable); err != nil {
		return nil, err
	}
	p.Rules = append(p.Rules, rule{source, p.InputsAccess})
	if spec.Tier == Namespaces {
		return inNamespaces(spec, p)
	}
	// Root stays root, without its capabilities: no other user may be able to reach its Python.
	encoded, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(spec.Argv[0], append(spec.Argv[1:], string(encoded))...)
	cmd.Env, cmd.Dir, cmd.SysProcAttr = spec.Env, "/", &syscall.SysProcAttr{Setsid: true}
	return cmd, os.CopyFS(source, worker.Source)
}

// inNamespaces runs spec as the first process of new namespaces.
func inNamespaces(spec Spec, p policy) (*exec.Cmd, error) {
	cmd, err := reexec.Command(role)
	if err != nil {
		return nil, err
	}
	attributes := &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET |
			unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP,
		Setsid:      true,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	if os.Geteuid() == 0 {
		p.UID = nobody
		unprivileged := syscall.SysProcIDMap{ContainerID: nobody, HostID: nobody, Size: 1}
		attributes.UidMappings = append(attributes.UidMappings, unprivileged)
		attributes.GidMappings = append(attributes.GidMappings, unprivileged)
		attributes.GidMappingsEnableSetgroups = true
	}
	p.ScratchOptions = fmt.Sprintf("mode=700,uid=%d,gid=%[1]d,size=%d,nr_inodes=%d", p.UID, spec.ScratchBytes, spec.ScratchFiles)

	if len(spec.Argv) > 0 {
		encoded, err := json.Marshal(p)
		if err != nil {
			return nil, err
		}
		spec.Argv = append(slices.Clip(spec.Argv), string(encoded))
	}
	encoded, err := json.Marshal(spec)
	cmd.Args, cmd.SysProcAttr = append(cmd.Args, string(encoded)), attributes
	return cmd, err
}

// outermost keeps the paths that exist and lie within no other.
func outermost(paths []string) []string {
	var kept []string
	for _, path := range slices.Sorted(slices.Values(paths)) {
		path = filepath.Clean(path)
		inside := func(outer string) bool { return strings.HasPrefix(path+"/", outer+"/") }
		if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) && path != "/" && !slices.ContainsFunc(kept, inside) {
			kept = append(kept, path)
		}
	}
	return kept
}
