package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A folder on the host's disk has no size of its own, so it is measured this often.
const diskInterval = 25 * time.Millisecond

func (l *local) watchDisk(done <-chan struct{}, most int64, overflow func()) {
	for ticks := time.Tick(diskInterval); l.onDisk; {
		select {
		case <-ticks:
			if l.diskIsFull(most) {
				overflow()
			}
		case <-done:
			return
		}
	}
}

func (l *local) diskIsFull(most int64) bool {
	if !l.onDisk {
		return isFull(l.scratch)
	}
	used, entries := int64(0), 0
	err := filepath.WalkDir(l.scratch.Name(), func(_ string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		entries++
		if err != nil || entries >= scratchFiles {
			return fs.ErrPermission // a folder that cannot be measured could hold anything
		}
		if info, err := entry.Info(); err == nil {
			used += info.Size()
		}
		return nil
	})
	// A file that was removed still takes room while it is open.
	open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", l.pid))
	for _, fd := range open {
		target, _ := os.Readlink(fd)
		if info, err := os.Stat(fd); err == nil && strings.HasPrefix(target, l.scratch.Name()) && strings.HasSuffix(target, " (deleted)") {
			used += info.Size()
		}
	}
	return err != nil || used >= most
}

// remove deletes a folder, whatever modes a script gave the folders within it.
func remove(folder string) {
	if folder == "" || os.RemoveAll(folder) == nil {
		return
	}
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(folder) // what is left goes with the system's other temporary files
}
