package confine

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/rowseal/rowseal/internal/plumbing/reexec"
	"github.com/rowseal/rowseal/internal/sandbox/worker"
)

const role = "sandbox"

var devices = []string{"/dev/null", "/dev/zero", "/dev/urandom"}

func init() { reexec.Register(role, enter) }

// enter runs in the new namespaces. It swaps the host's root for a minimal one and becomes Python.
func enter() error {
	var spec Spec
	if err := json.Unmarshal([]byte(os.Args[1]), &spec); err != nil {
		return err
	}
	unix.Umask(0o022)
	if err := buildRoot(spec.Readable); err != nil {
		return fmt.Errorf("building the sandbox's root: %w", err)
	}
	if err := unix.Sethostname([]byte("rowseal")); err != nil || len(spec.Argv) == 0 {
		return err
	}
	return fmt.Errorf("starting %s: %w", spec.Argv[0], unix.Exec(spec.Argv[0], spec.Argv, spec.Env))
}

func buildRoot(readable []string) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	// Everything is picked up first, because the new root is assembled over a folder of the old one.
	paths := slices.Concat(readable, devices)
	trees := make([]int, len(paths))
	for i, path := range paths {
		var err error
		trees[i], err = readOnlyTree(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	const root = "/dev"
	if err := unix.Mount("tmpfs", root, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "mode=755"); err != nil {
		return err
	}
	for i, path := range paths {
		if err := attach(trees[i], root+path); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	for _, step := range []func() error{
		func() error { return os.CopyFS(root+Worker, worker.Source) },
		func() error { return os.Mkdir(root+Inputs, 0o755) },
		func() error { return os.Mkdir(root+Scratch, 0o755) },
		func() error { return unix.Chdir(root) },
		func() error { return unix.PivotRoot(".", ".") },
		func() error { return unix.Unmount(".", unix.MNT_DETACH) },
		func() error { return unix.Chdir("/") },
		func() error { return unix.MountSetattr(-1, "/", 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}) },
		// The template's own scratch folder. Each child covers it with another.
		func() error { return unix.Mount("tmpfs", Scratch, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "size=16m") },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func readOnlyTree(path string) (int, error) {
	tree, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
	if err != nil {
		return 0, err
	}
	attributes := unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID}
	if !slices.Contains(devices, path) {
		attributes.Attr_set |= unix.MOUNT_ATTR_NODEV
	}
	return tree, unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attributes)
}

func attach(tree int, target string) error {
	var stat unix.Stat_t
	if err := unix.Fstat(tree, &stat); err != nil {
		return err
	}
	err := os.MkdirAll(filepath.Dir(target), 0o755)
	if err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		err = os.Mkdir(target, 0o755)
	} else {
		err = os.WriteFile(target, nil, 0o644)
	}
	if err != nil {
		return err
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH)
}
