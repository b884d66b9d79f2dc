package ingest

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/plumbing/filestate"
)

// converter reads one whole version of a file: in place, from the cache, or by way of a worker.
// Workers are processes of their own, so that a file which takes too much memory, or crashes a library, ends only that.
type converter struct {
	Options
	// small and large have a place for each file that may be converted at once. A small one never waits for a large one.
	small, large chan struct{}

	// mu guards the idle workers, and the count of those who hold them.
	mu      sync.Mutex
	holders int
	idle    []*process
}

const conversionsAtOnce = 3

func newConverter(o Options) *converter {
	return &converter{Options: o, small: make(chan struct{}, conversionsAtOnce), large: make(chan struct{}, conversionsAtOnce)}
}

// errMoved says that a file's bytes changed while they were being read.
var errMoved = errors.New("it changes faster than it can be read")

// errCostly goes with a failure that is not worth meeting again until the file has changed.
var errCostly = errors.New("it took long to fail")

// attempts is how often a file that changes is read.
const attempts = 3

// load returns one whole version of a file. If the file cannot be read, its parts say why.
func (c *converter) load(ctx context.Context, f *File, name string) (*version, error) {
	for range attempts {
		stamps := filestate.Take(f.path)
		v, err := c.read(ctx, f, name, stamps)
		switch failure := fault.From(err); {
		case errors.Is(err, errMoved):
		case err == nil:
			return v, nil
		case failure.Code == fault.DiskLimit:
			return c.unreadable(f, name, fullCache(), nil), nil
		case failure.Code == fault.UnreadableFile && errors.Is(err, errCostly):
			return c.unreadable(f, name, failure, stamps), nil
		case failure.Code == fault.UnreadableFile:
			return c.unreadable(f, name, failure, nil), nil
		default:
			return nil, err
		}
	}
	return c.unreadable(f, name, Unreadable(f.Name, errMoved), nil), nil
}

// unreadable is a version that stands for as long as its stamps do, if it has any.
func (c *converter) unreadable(f *File, name string, failure *fault.Error, stamps filestate.Stamps) *version {
	v := &version{Path: f.path, stamps: stamps}
	for _, table := range c.granted(f.path, name) {
		v.Parts = append(v.Parts, part{File: duckdb.File{Table: table}, Report: reportOn(f.Name, ""), Failure: failure})
	}
	return v
}

// read takes the stamp of path, and adds those of a folder's parts.
func (c *converter) read(ctx context.Context, f *File, name string, stamps filestate.Stamps) (*version, error) {
	path := f.path
	info, err := os.Stat(path)
	if err == nil && (info.IsDir() || kindOf(path) == parquetFile) {
		err = refuseLake(path)
	}
	switch {
	case err != nil:
		return nil, Unreadable(f.Name, err)
	case info.IsDir():
		return c.readParts(ctx, f, name, stamps)
	case !info.Mode().IsRegular(): // opening a pipe would wait for ever
		return nil, Unreadable(f.Name, errors.New("it is not an ordinary file"))
	case kindOf(path) == parquetFile && info.Size() > 0 && canReadInPlace(path):
		file := duckdb.File{Table: name, Path: path, Form: duckdb.InPlace, Version: rand.Text()}
		return &version{Path: path, stamps: stamps, Parts: []part{{File: file, Report: reportOn(f.Name, "")}}}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, Unreadable(f.Name, err)
	}
	defer file.Close()
	stamp, state := filestate.Stat(file)
	var v *version
	if state == filestate.Finished {
		v, err = c.cached(ctx, openFile{file, f, stamp}, stamp.Size, name)
	} else {
		v, err = c.readUnfinished(ctx, openFile{file, f, stamp}, state, name)
	}
	if err == nil && state != filestate.Writing {
		v.stamps, v.heldOpen = filestate.Stamps{path: stamp}, state == filestate.Idle
	}
	return v, err
}

// openFile is a file with the stamp that it had when it was opened.
type openFile struct {
	*os.File
	about *File
	stamp filestate.Stamp
}

// canReadInPlace is false of a path that DuckDB would take for a pattern, and have to list a folder for.
func canReadInPlace(path string) bool {
	return duckdb.ReadsInPlace() && !strings.ContainsAny(path, "*?[")
}

// readUnfinished reads a file that a program has open for writing. If lines are being added to it,
// that is its whole lines so far. If it is being written anew, that is the version before, until the
// program falls idle: an editor keeps a file open after it has saved it.
func (c *converter) readUnfinished(ctx context.Context, file openFile, state filestate.State, name string) (*version, error) {
	before := c.shelfFor(file.about, name).latest()
	size, asBefore := file.stamp.Size, "the version before"
	if hasLines(file.Name()) {
		size = endOfLastLine(file, size)
		if before != nil && state == filestate.Writing && (size < before.Size || hashOf(file, before.Size) != before.Hash) {
			return before.warn(asBefore), nil
		}
	}
	v, err := c.cached(ctx, file, size, name)
	if before != nil && ctx.Err() == nil && (err != nil || v.failed()) {
		return before.warn(asBefore), nil
	}
	if err != nil {
		return nil, err
	}
	return v.warn("what it has written so far"), nil
}

// hasLines reports whether a part of a file could pass for the whole. Other formats show that they are cut short.
func hasLines(path string) bool {
	return !gzipped(path) && (kindOf(path) == delimitedFile || kindOf(path) == jsonFile)
}

func endOfLastLine(file io.ReaderAt, size int64) int64 {
	block := make([]byte, 64<<10)
	for end := size; end > 0; end -= int64(len(block)) {
		start := max(end-int64(len(block)), 0)
		n, _ := file.ReadAt(block[:end-start], start) // converting meets any error again
		if i := bytes.LastIndexByte(block[:n], '\n'); i >= 0 {
			return start + int64(i) + 1
		}
	}
	return 0
}

// hashOf returns the hash of a file's first bytes, or nothing if it does not have so many.
func hashOf(file io.ReaderAt, size int64) string {
	hash := sha256.New()
	if n, _ := io.Copy(hash, io.NewSectionReader(file, 0, size)); n < size {
		return ""
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// convert makes the tables of a file's first bytes, or returns errMoved.
func (c *converter) convert(ctx context.Context, file openFile, o order, how settings) (*version, error) {
	hashed := make(chan string, 1)
	go func() { hashed <- hashOf(file, o.Size) }()
	done, err := c.sendFile(ctx, file, o, how)
	if err != nil {
		return nil, err
	}
	v := &version{Path: file.Name(), Size: o.Size, Hash: <-hashed, Parts: done.Parts}
	if v.Hash == "" || wasRewritten(file, v) {
		return nil, errMoved
	}
	for i := range v.Parts {
		v.Parts[i].Report.ContentHash = v.Hash
	}
	return v, nil
}

// sendFile completes an order for one file, and has a worker carry it out.
func (c *converter) sendFile(ctx context.Context, file openFile, o order, how settings) (_ reply, err error) {
	o.Path, o.Shown, o.Inode = file.Name(), file.about.Name, file.stamp.Inode
	o.Target, err = filepath.EvalSymlinks(file.Name())
	if err != nil {
		return reply{}, errMoved
	}
	if kindOf(file.Name()) == foreignFile {
		o.Workbook = filepath.Join(o.Folder, "foreign.xlsx")
		if err := c.saveAsWorkbook(ctx, file, o.Size, o.Workbook); err != nil {
			return reply{}, errors.Join(err, errCostly)
		}
	}
	return c.send(ctx, o, how, unpackedSize(file.File, o.Size) >= noticeable)
}

// wasRewritten reports whether the bytes of a version may have changed while they were read. The file may have grown, or lost its name.
func wasRewritten(file openFile, v *version) bool {
	before, after := file.stamp, filestate.StampOfOpen(file.File)
	if after == before {
		return false
	}
	if after.Modified != before.Modified && after.Size <= before.Size {
		return true
	}
	return hashOf(file, v.Size) != v.Hash
}

// largestForeign bounds a spreadsheet that must be turned into a workbook first.
const largestForeign = 50 << 20

// saveAsWorkbook keeps no failure in the cache, since the cause may be the sandbox's and not the file's.
func (c *converter) saveAsWorkbook(ctx context.Context, file openFile, size int64, path string) error {
	const hint = "Save it as .xlsx or .csv."
	if size > largestForeign {
		return Unreadable(file.about.Name, flawed(hint, "a file of its kind may have %d MB", largestForeign>>20))
	}
	content, err := io.ReadAll(io.NewSectionReader(file, 0, size))
	if err != nil {
		return Unreadable(file.about.Name, err)
	}
	content, err = c.AsWorkbook(ctx, content)
	switch failure := fault.From(err); {
	case err == nil:
		return os.WriteFile(path, content, 0o600)
	case failure.Code == fault.PythonError:
		return Unreadable(file.about.Name, flawed(hint, "it is damaged, has a password, or is a web page or a text under a spreadsheet's name"))
	default:
		return Unreadable(file.about.Name, flawed(hint, "%s", failure.Message))
	}
}
