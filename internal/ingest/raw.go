package ingest

import (
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/plumbing/filestate"
)

// Raw is a file that is open to be read as it is.
type Raw struct {
	openFile
	converter *converter
}

// openDirectly follows no link, and so cannot be led out of the source by one that was made after the listing.
func openDirectly(f *File) (*os.File, error) {
	descriptor, parts := unix.AT_FDCWD, strings.Split(f.Target, "/")
	parts[0] = "/"
	for i, name := range parts {
		flags := unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_CLOEXEC | unix.O_NONBLOCK
		if i < len(parts)-1 {
			flags |= unix.O_DIRECTORY | onlyToSearch
		}
		next, err := unix.Openat(descriptor, name, flags, 0)
		if i > 0 {
			_ = unix.Close(descriptor) // it was only read
		}
		if err != nil {
			return nil, err
		}
		descriptor = next
	}
	return onlyRegular(os.NewFile(uintptr(descriptor), f.path))
}

// Open opens a file that the caller has authorised.
func (l *Loader) Open(f *File) (*Raw, error) {
	file, err := openDirectly(f)
	if err != nil {
		return nil, Unreadable(f.Name, err)
	}
	stamp, _ := filestate.Stat(file)
	return &Raw{openFile{file, f, stamp}, l.converter}, nil
}

// IsAsRead reports whether the file is still the one whose tables a reading has.
func (r *Raw) IsAsRead(in *Loaded) bool {
	v := in.read[r.about.path]
	return v != nil && v.stamps[r.about.path] == r.stamp
}

// Changing is the error for a file that has changed while it was read.
func Changing(name string) *fault.Error {
	return fault.New(fault.SourceUnavailable, "%s is being written", name).WithHint("Try again once that is done.")
}

func (r *Raw) unchanged() error {
	if filestate.StampOfOpen(r.File) != r.stamp {
		return Changing(r.about.Name)
	}
	return nil
}

// Size is in bytes.
func (r *Raw) Size() int64 { return r.stamp.Size }

// Bytes returns the whole file. It refuses one that a program has open for writing, which may be only a part.
func (r *Raw) Bytes() ([]byte, error) {
	if _, state := filestate.Stat(r.File); state == filestate.Writing {
		return nil, Changing(r.about.Name)
	}
	content := make([]byte, r.stamp.Size)
	if _, err := r.ReadAt(content, 0); err != nil {
		return nil, Unreadable(r.about.Name, err)
	}
	return content, r.unchanged()
}

// Text returns up to some bytes of the start of a document, as far as it is in the source's encoding.
func (r *Raw) Text(most int64) string {
	text, err := r.job("").open()
	if err != nil {
		return ""
	}
	start, _ := io.ReadAll(io.LimitReader(text, most)) // reading its lines says what is wrong with the rest
	return string(start)
}

// job reads the file as text in this process, which takes no library that a file could crash.
func (r *Raw) job(encoding string) *job {
	j := &job{file: r.File, progress: func(string) {}}
	j.Size, j.Own = r.stamp.Size, Overlay(Format{Encoding: encoding}, r.converter.formatOf(r.about, r.about.table))
	return j
}
