//go:build !linux

package steady

import (
	"io/fs"
	"os"
)

func statWithWriters(file *os.File) (fs.FileInfo, writers, error) {
	info, err := file.Stat()
	return info, unknown, err
}
