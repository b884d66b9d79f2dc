package ingest

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/lists"
	"github.com/rowseal/rowseal/internal/steady"
)

// version is the tables of one whole state of a file. Its JSON is the manifest of a converted file.
type version struct {
	// Path is the file's. Size and Hash are those of the bytes that were converted.
	Path  string
	Size  int64
	Hash  string
	Parts []part

	// name is the file's table's, and stamp describes the file. There is no stamp while it is being written.
	name  string
	stamp fs.FileInfo
	// within describes what a folder of parts has. members are the files of a pattern, and matches lists those as they are now.
	within  map[string]fs.FileInfo
	members []*version
	matches func() []string
}

// part is a file's table or one of its sheets.
type part struct {
	duckdb.File
	Report  Report
	Failure *fault.Error
}

// current reports whether the file is as it was, and the cache still has its tables.
func (v *version) current() bool {
	if v.matches != nil && !slices.Equal(v.matches(), lists.Map(v.members, func(m *version) string { return m.Path })) {
		return false
	}
	for path, stamp := range v.within {
		if !isUnchanged(path, stamp) {
			return false
		}
	}
	isOutdated := func(member *version) bool { return !member.current() }
	return (v.matches != nil || isUnchanged(v.Path, v.stamp) && v.intact()) && !slices.ContainsFunc(v.members, isOutdated)
}

func isUnchanged(path string, stamp fs.FileInfo) bool {
	info, err := os.Stat(path)
	return err == nil && stamp != nil && steady.Same(stamp, info)
}

func (v *version) intact() bool {
	return !slices.ContainsFunc(v.Parts, func(p part) bool {
		_, err := os.Stat(p.Path)
		return err != nil && p.Failure == nil
	})
}

func (v *version) failed() bool {
	return slices.ContainsFunc(v.Parts, func(p part) bool { return p.Failure != nil })
}

// warn says of each table that its file is being written.
func (v *version) warn(shown string) *version {
	for i := range v.Parts {
		v.Parts[i].Report.warn("file_changing", "a program is still writing it, so this is %s", shown)
	}
	return v
}

// errMoved says that a file's bytes changed while they were being read.
var errMoved = errors.New("it changes faster than it can be read")

// load returns one whole version of a file. If the file cannot be read, its parts say why.
func (c *converter) load(ctx context.Context, path, name string) (*version, error) {
	earlier := c.earlier(path, name)
	if earlier != nil && earlier.current() {
		return earlier, nil
	}
	const attempts = 3
	var v *version
	err := errMoved
	for i := 0; i < attempts && errors.Is(err, errMoved); i++ {
		v, err = c.read(ctx, path, name)
	}
	if errors.Is(err, errMoved) {
		err = Unreadable(path, err)
	}
	if failure := fault.From(err); err != nil && failure.Code == fault.UnreadableFile {
		v, err = c.unreadable(path, name, failure), nil
	}
	if err != nil {
		return nil, err
	}
	v.name = name
	if v.failed() && kindOf(path) == foreignFile { // or each look at the folder would start a sandbox for it
		v.stamp, _ = os.Stat(path)
	}
	if earlier != nil && v.failed() && reflect.DeepEqual(v, earlier) { // it is as unreadable as it was
		return earlier, nil
	}
	return v, nil
}

func (c *converter) earlier(path, name string) *version {
	if c.Earlier == nil {
		return nil
	}
	if v := c.Earlier.versions[path]; v != nil && v.name == name {
		return v
	}
	return nil
}

func (c *converter) unreadable(path, name string, failure *fault.Error) *version {
	v := &version{Path: path}
	for _, table := range c.wanted(path, name) {
		v.Parts = append(v.Parts, part{File: duckdb.File{Table: table}, Report: Report{Name: filepath.Base(path)}, Failure: failure})
	}
	return v
}

func (c *converter) read(ctx context.Context, path, name string) (*version, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, Unreadable(path, err)
	case info.IsDir():
		return c.readParts(ctx, path, info, name)
	case !info.Mode().IsRegular(): // opening a pipe would wait for ever
		return nil, Unreadable(path, errors.New("it is not an ordinary file"))
	case kindOf(path) == parquetFile && info.Size() > 0 && canReadInPlace(path):
		file := duckdb.File{Table: name, Path: path, Form: duckdb.InPlace, Version: rand.Text()}
		return &version{Path: path, stamp: info, Parts: []part{{File: file, Report: Report{Name: filepath.Base(path)}}}}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, Unreadable(path, err)
	}
	defer file.Close()
	info, writing, err := steady.Stat(file)
	if err != nil {
		return nil, Unreadable(path, err)
	}
	if writing {
		return c.readUnfinished(ctx, file, info, name)
	}
	v, err := c.cached(ctx, file, info, info.Size(), name)
	if err != nil {
		return nil, err
	}
	v.stamp = info
	return v, nil
}

// canReadInPlace is false of a path that DuckDB would take for a pattern, and have to list a folder for.
func canReadInPlace(path string) bool {
	return duckdb.ReadsInPlace() && !strings.ContainsAny(path, "*?[")
}

// readUnfinished reads a file that a program has open for writing. If lines are being added to it,
// that is its whole lines so far. If it is being written anew, that is the version before.
func (c *converter) readUnfinished(ctx context.Context, file *os.File, info fs.FileInfo, name string) (*version, error) {
	before := c.shelfFor(file.Name(), name).latest()
	size, asBefore := info.Size(), "the version before"
	if hasLines(file.Name()) {
		size = endOfLastLine(file, size)
		if before != nil && (size < before.Size || hashOf(file, before.Size) != before.Hash) {
			return before.warn(asBefore), nil
		}
	}
	v, err := c.cached(ctx, file, info, size, name)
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

func endOfLastLine(file *os.File, size int64) int64 {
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
func hashOf(file *os.File, size int64) string {
	hash := sha256.New()
	if n, _ := io.Copy(hash, io.NewSectionReader(file, 0, size)); n < size {
		return ""
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// convert makes the tables of a file's first bytes in folder, or returns errMoved.
func (c *converter) convert(ctx context.Context, file *os.File, info fs.FileInfo, size int64, name, folder string) (*version, error) {
	hashed := make(chan string, 1)
	go func() { hashed <- hashOf(file, size) }()
	j := &job{converter: c, ctx: ctx, file: file, size: size, name: name, format: c.formatOf(file.Name(), name), folder: folder}
	parts, err := j.convert()
	if err != nil {
		return nil, errors.Join(ctx.Err(), err)
	}
	v := &version{Path: file.Name(), Size: size, Hash: <-hashed, Parts: parts}
	after, err := file.Stat()
	if err != nil || v.Hash == "" || !steady.Same(info, after) && (after.Size() <= info.Size() || hashOf(file, size) != v.Hash) {
		return nil, errMoved
	}
	for i := range parts {
		parts[i].Report.ContentHash = v.Hash
	}
	j.advance(1)
	return v, nil
}

func (o Options) formatOf(path, name string) Format {
	return Overlay(o.Files[name], Overlay(o.Files[filepath.Base(path)], o.Format))
}
