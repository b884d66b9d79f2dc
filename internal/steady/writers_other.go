//go:build !linux

package steady

import "os"

func stampWithWriters(file *os.File) (Stamp, writers) { return StampOfOpen(file), unknown }
