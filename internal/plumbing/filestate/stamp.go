package filestate

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Stamp identifies one state of a file. It is zero for a file that cannot be reached.
//
// A program can give a new file the size and the modification time of an old one, as cp -p, rsync and tar do.
// It cannot choose the inode's change time, which the kernel sets at every write.
type Stamp struct {
	Inode uint64
	Size  int64
	// Modified and Changed are mtime and ctime, in nanoseconds.
	Modified, Changed int64
}

// StampOf returns the stamp of the file that a path leads to now.
func StampOf(path string) Stamp {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return Stamp{}
	}
	return stampFrom(&info)
}

// StampOfOpen is [StampOf] for a file that is open, whatever has become of its path.
func StampOfOpen(file *os.File) Stamp {
	var info unix.Stat_t
	if unix.Fstat(int(file.Fd()), &info) != nil {
		return Stamp{}
	}
	return stampFrom(&info)
}

func stampFrom(info *unix.Stat_t) Stamp {
	return Stamp{Inode: info.Ino, Size: info.Size, Modified: info.Mtim.Nano(), Changed: info.Ctim.Nano()}
}

// tick is a little over the longest step of the clock by which the kernel dates files.
const tick = 12 * time.Millisecond

// outwait returns once a write would give the file another stamp. Two writes within one tick may share theirs.
func (s Stamp) outwait() {
	if age := time.Since(time.Unix(0, s.Changed)); age.Abs() < tick {
		time.Sleep(tick - age)
	}
}

// Stamps has the stamps of all the files that something was made from, by their paths.
type Stamps map[string]Stamp

// Take stamps some files. Call it before they are read.
func Take(paths ...string) Stamps {
	stamps := Stamps{}
	stamps.Add(paths...)
	return stamps
}

// Add is [Take] for more files.
func (s Stamps) Add(paths ...string) {
	for _, path := range paths {
		s[path] = StampOf(path)
		s[path].outwait()
	}
}

// Changed reports whether any of the files has been written, replaced, made or removed since.
func (s Stamps) Changed() bool {
	for path, stamp := range s {
		if StampOf(path) != stamp {
			return true
		}
	}
	return false
}
