// Package steady tells whether a file is in the middle of being written. Start with [Stat].
package steady

import (
	"io/fs"
	"os"
	"time"
)

const (
	// pause is how long a writer is given to finish.
	pause = 100 * time.Millisecond
	// forgotten is the age at which a file counts as finished, though some program still has it open.
	forgotten = time.Minute
)

// Stat describes a file that is open for reading, and reports whether a program is writing it.
// It asks the kernel where it can, and otherwise watches the file for a moment.
func Stat(file *os.File) (info fs.FileInfo, writing bool, err error) {
	for waited := time.Duration(0); ; waited += pause / 10 {
		var state writers
		info, state, err = statWithWriters(file)
		if err != nil {
			return nil, false, err
		}
		age := time.Since(info.ModTime()).Abs()
		switch {
		case state == none, state == unknown && age > pause, age > forgotten:
			return info, false, nil
		case waited > pause:
			return info, true, nil
		}
		time.Sleep(pause / 10)
	}
}

// IsOpenForWriting reports whether the kernel knows of a program that has the file open for writing, however long it has been idle.
func IsOpenForWriting(file *os.File) bool {
	_, state, _ := statWithWriters(file) // with an error, the state is unknown
	return state == some
}

// writers is what the kernel says of the programs that have a file open for writing.
type writers uint8

const (
	unknown writers = iota
	none
	some
)

// Same reports whether two descriptions are of one file with the same size and time.
func Same(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}
