//go:build !linux

package filestate

import "os"

func stampWithWriters(file *os.File) (Stamp, writers) { return StampOfOpen(file), unknown }
