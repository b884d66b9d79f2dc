package filestate

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// remote are the file systems that may refuse a lease for reasons of their own, or miss a writer elsewhere.
var remote = []int64{unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.V9FS_MAGIC, unix.FUSE_SUPER_MAGIC}

// stampWithWriters takes a read lease, which the kernel grants only while nobody has the file open
// for writing. Only root and the file's owner may ask for one.
func stampWithWriters(file *os.File) (Stamp, writers) {
	state := unknown
	var system unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &system) == nil && !slices.Contains(remote, system.Type) {
		switch _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK); {
		case err == nil:
			state = none
			defer unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK) //nolint:errcheck // closing the file ends it too
		case errors.Is(err, unix.EAGAIN):
			state = some
		}
	}
	return StampOfOpen(file), state
}
