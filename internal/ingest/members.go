package ingest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/plumbing/filestate"
	"github.com/rowseal/rowseal/internal/plumbing/jsontext"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// member is one of the files of an order. Its fields are those of an order for that file alone.
type member struct {
	Path, Target, Shown string
	Inode               uint64
	Size                int64
	Own                 Format
}

// memberSet is some files, as they were at one moment.
type memberSet struct {
	members []member
	// versions have the stamps alone.
	versions []*version
	// unfinished names those that a program has open for writing.
	unfinished []string
	size       int64
	// key names that state in the cache, so that later states sort last.
	key string
}

// look takes the state of each file. One that cannot be opened has no inode.
func (c *converter) look(files []*File, open func(*File) (*os.File, error)) *memberSet {
	set, hash, latest := &memberSet{}, sha256.New(), int64(0)
	for _, f := range files {
		m := member{Path: f.path, Target: f.Target, Shown: f.Name, Own: c.formatOf(f, f.table)}
		v := &version{Path: f.path, stamps: filestate.Stamps{f.path: filestate.StampOf(f.path)}}
		if file, err := open(f); err == nil {
			stamp, state := filestate.Stat(file)
			m.Inode, m.Size, v.stamps[f.path], v.heldOpen = stamp.Inode, stamp.Size, stamp, state != filestate.Finished
			if v.heldOpen && hasLines(f.path) {
				m.Size = endOfLastLine(file, m.Size)
			}
			if v.heldOpen {
				set.unfinished = append(set.unfinished, f.Name)
			}
			_ = file.Close() // it was only read
		}
		_, _ = hash.Write(jsontext.Of([]any{m, v.stamps[f.path]})) // which cannot fail
		latest, set.size = max(latest, v.stamps[f.path].Changed), set.size+m.Size
		set.members, set.versions = append(set.members, m), append(set.versions, v)
	}
	set.key = fmt.Sprintf("%d-%.12x", latest, hash.Sum(nil))
	return set
}

// hasMoved reports whether a finished file has changed since the look.
func (s *memberSet) hasMoved() bool {
	return slices.ContainsFunc(s.versions, func(v *version) bool { return !v.heldOpen && v.stamps.Changed() })
}

// openRegular does not wait, as opening a pipe would.
func openRegular(f *File) (*os.File, error) {
	file, err := os.OpenFile(f.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	return onlyRegular(file)
}

func onlyRegular(file *os.File) (*os.File, error) {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, errors.Join(errors.New("it is not an ordinary file"), file.Close())
	}
	return file, nil
}

// sendMembers has a worker carry out an order for some files.
func (c *converter) sendMembers(ctx context.Context, set *memberSet, o order, how settings) (*version, error) {
	o.Size, how.Members = set.size, set.members
	done, err := c.send(ctx, o, how, o.Task == stackMembers && set.size >= noticeable)
	if err == nil && o.Task == stackMembers && set.hasMoved() {
		err = errMoved
	}
	paths := lists.Map(set.members, func(m member) string { return m.Path })
	return &version{Path: filepath.Dir(paths[0]), Paths: paths, Parts: done.Parts, Headers: done.Headers}, err
}

// cachedMembers is sendMembers for an item, by way of the cache.
func (c *converter) cachedMembers(ctx context.Context, it *item, set *memberSet, o order) (*version, error) {
	s := shelf{
		folder: filepath.Join(shelves(c.Cache), fmt.Sprintf("%.12x", sha256.Sum256(jsontext.Of([]any{it.key, o.Shown, c.Format})))),
		prefix: fmt.Sprint(revision, "-"),
	}
	return c.shelved(ctx, s, set.key, func(folder string) (*version, error) {
		o.Folder = folder
		return c.sendMembers(ctx, set, o, settings{})
	})
}

// surveyHeaders finds no headers if a file takes the worker down. The files are then tables by themselves.
func (c *converter) surveyHeaders(ctx context.Context, it *item, files []*File) (*version, error) {
	set := c.look(files, openRegular)
	v, err := c.cachedMembers(ctx, it, set, order{Task: surveyMembers, Shown: files[0].Name})
	if isOfFiles(err) {
		v, err = &version{}, nil
	}
	if err != nil {
		return nil, err
	}
	v.members = set.versions
	return v, nil
}

// isOfFiles reports whether an error is the files' or the cache's, so that other tables may still be read.
func isOfFiles(err error) bool {
	return err != nil && (errors.Is(err, errMoved) || slices.Contains([]fault.Code{fault.UnreadableFile, fault.DiskLimit}, fault.From(err).Code))
}

// stack makes the table of a family whose rows are typed together.
func (c *converter) stack(ctx context.Context, it *item) (v *version, err error) {
	var set *memberSet
	shown := cmp.Or(it.family.pattern, it.family.Glob)
	for attempt := 0; attempt == 0 || errors.Is(err, errMoved) && attempt < attempts; attempt++ {
		set = c.look(it.files, openRegular)
		v, err = c.cachedMembers(ctx, it, set, order{Task: stackMembers, Name: it.name, Shown: shown})
	}
	if errors.Is(err, errMoved) {
		err = Unreadable(shown, err)
	}
	if isOfFiles(err) {
		return &version{Parts: []part{{File: duckdb.File{Table: it.name}, Report: reportOn(shown, ""), Failure: fault.From(err)}}}, nil
	}
	if err != nil {
		return nil, err
	}
	v.stamps, v.members = filestate.Stamps{}, set.versions
	report := &v.Parts[0].Report
	report.Name = it.family.Glob
	for i, n := range report.Notices {
		if n.Name != shown {
			continue
		}
		report.Notices[i].Name = it.family.Glob
		if it.family.pattern == "" || kindOf(it.files[0].path) != delimitedFile { // no call reads just these files together
			report.Notices[i].Place.Path = it.files[0].Name
		}
	}
	set.warnOfWriters(report)
	return v, nil
}

func (s *memberSet) warnOfWriters(report *Report) {
	if s.unfinished != nil {
		report.warn("file_changing", "a program is still writing %s, so this has what it has written so far", Some(s.unfinished))
	}
}
