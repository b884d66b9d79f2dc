// Package ingest turns files into tables that the DuckDB engine can open. Start with [NewLoader].
//
// [Loader.Open] gives a file as it is. A source file is only ever read. Text and workbooks are converted once, into the cache, by a worker process.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
)

// Options says what to load.
type Options struct {
	// Paths are data files, and folders of them. TopOnly leaves their subfolders alone.
	Paths   []string
	TopOnly bool
	// Extensions are those of further formats of data as text.
	Extensions []string
	// Own are rowseal's own files and folders, which are no data wherever they lie.
	Own []string
	// Tables, unless it is nil, names all the tables that may be read.
	Tables []string
	// Format holds for every file. Files overrides it for one, by its name or its table's.
	Format     Format
	Files      map[string]Format
	AsWorkbook AsWorkbook
	// Describe finds the columns of the tables that are read in place.
	Describe func(context.Context, []duckdb.File) ([]duckdb.Description, error)
	Cache    string
	// MaxMemory bounds the conversion of one file, in bytes.
	MaxMemory int64
	Progress  func(string)
}

// AsWorkbook turns an .xls, .xlsb or .ods file into an .xlsx file.
type AsWorkbook func(ctx context.Context, content []byte) ([]byte, error)

// Unreadable is the error for a file that cannot be used.
func Unreadable(path string, cause error) *fault.Error {
	if flaw, ok := errors.AsType[*flaw](cause); ok {
		return fault.New(fault.UnreadableFile, "%s cannot be read: %s", path, flaw.cause).WithHint("%s", flaw.hint)
	}
	return fault.New(fault.UnreadableFile, "%s cannot be read: %s", path, causeOf(cause))
}

// causeOf words an error without its path.
func causeOf(err error) string {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return err.Error()
}

// flaw is a fault in a file's content, which trying again would meet again.
type flaw struct {
	cause, hint string
	mend        Mend
}

func (f *flaw) Error() string { return f.cause }

func flawed(hint, format string, args ...any) error {
	return &flaw{cause: fmt.Sprintf(format, args...), hint: hint}
}
