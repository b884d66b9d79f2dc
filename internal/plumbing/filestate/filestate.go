// Package filestate decides whether a file has changed, and whether it is in the middle of being written.
// Start with [Take] and [Stat].
package filestate

import (
	"os"
	"time"
)

// State says whether a program is writing a file.
type State uint8

// The states of a file.
const (
	Finished State = iota
	Writing
	// Idle is a file that a program has open for writing, and has left alone for a minute.
	Idle
)

const (
	// pause is how long a writer is given to finish.
	pause     = 100 * time.Millisecond
	idleAfter = time.Minute
)

// Stat stamps a file that is open for reading, and gives its state.
// It asks the kernel where it can, and otherwise watches the file for a moment.
func Stat(file *os.File) (Stamp, State) {
	for waited := time.Duration(0); ; waited += pause / 10 {
		stamp, open := stampWithWriters(file)
		age := time.Since(time.Unix(0, stamp.Modified)).Abs()
		switch {
		case open == none, open == unknown && age > pause:
			stamp.outwait()
			return stamp, Finished
		case age > idleAfter:
			stamp.outwait()
			return stamp, Idle
		case waited > pause:
			return stamp, Writing
		}
		time.Sleep(pause / 10)
	}
}

// IsOpenForWriting reports whether the kernel knows of a program that has the file at a path open for writing.
func IsOpenForWriting(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	_, open := stampWithWriters(file)
	return open == some
}

// writers is what the kernel says of the programs that have a file open for writing.
type writers uint8

const (
	unknown writers = iota
	none
	some
)
