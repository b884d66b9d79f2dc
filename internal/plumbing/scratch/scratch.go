// Package scratch makes private folders in the cache, and removes those that a crash left. Start with [New].
package scratch

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// Folder is one that only its owner can enter. It is locked for as long as it is in use.
type Folder struct {
	Path string
	lock *flock.Flock
}

func parent(cache string) string { return filepath.Join(cache, "scratch") }

// Lock returns the lock of a folder that exists. It takes no file of its own.
func Lock(folder string) *flock.Flock { return flock.New(folder, flock.SetFlag(os.O_RDONLY)) }

// New makes an empty folder.
func New(cache string) (*Folder, error) {
	if err := os.MkdirAll(parent(cache), 0o700); err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(parent(cache), "")
	if err != nil {
		return nil, err
	}
	f := &Folder{Path: path, lock: Lock(path)}
	if err := f.lock.Lock(); err != nil {
		f.Remove()
		return nil, err
	}
	return f, nil
}

// Remove deletes the folder. What it cannot delete is left to [Sweep].
func (f *Folder) Remove() {
	_ = os.RemoveAll(f.Path)
	_ = f.lock.Close()
}

// Sweep removes the folders that nobody holds.
func Sweep(cache string) error {
	entries, _ := os.ReadDir(parent(cache)) // there may be none yet
	var errs []error
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || time.Since(info.ModTime()) < time.Minute { // its maker may be about to lock it
			continue
		}
		errs = append(errs, RemoveUnlessLocked(filepath.Join(parent(cache), entry.Name())))
	}
	return errors.Join(errs...)
}

// RemoveUnlessLocked deletes a folder whose [Lock] nobody holds.
func RemoveUnlessLocked(folder string) error {
	lock := Lock(folder)
	defer lock.Close()
	if free, _ := lock.TryLock(); !free {
		return nil
	}
	return os.RemoveAll(folder)
}

// FreeBytes returns the room on the disk of a folder, where that can be known.
func FreeBytes(folder string) (bytes int64, known bool) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(folder, &disk)
	return int64(disk.Bavail) * int64(disk.Bsize), err == nil && disk.Blocks > 0 //nolint:unconvert // the types differ between systems
}
