// Package atomicfile writes files that are whole or absent, even after a crash.
package atomicfile

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Write puts data at path by way of a temporary file, and syncs both it and its folder.
func Write(path string, data []byte, perm os.FileMode) error {
	return Copy(path, bytes.NewReader(data), perm)
}

// Copy is [Write] for what a reader has.
func Copy(path string, data io.Reader, perm os.FileMode) error {
	temporary := filepath.Join(filepath.Dir(path), ".tmp-"+rand.Text())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	defer os.Remove(temporary)
	_, err = io.Copy(file, data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(temporary, path); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
