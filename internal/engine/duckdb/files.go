package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	bindings "github.com/duckdb/duckdb-go-bindings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/guard"
	dialect "github.com/rowseal/rowseal/guard/duckdb"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/worker"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/table"
)

// File is a table that lives in a file of its own.
type File struct {
	Table, Path string
	Form        Form
	// Version differs whenever the content at Path does.
	Version string
	// Columns and Rows describe the table. [Files.Describe] finds them.
	Columns []table.Column
	Rows    int64
	// Zones are the time zones that it names.
	Zones []string
	// Replaced is SQL that gives some columns other values, as "expression AS name, …".
	Replaced string
	// Members are the files of a table in the form Parts or Union.
	Members []File
	// Constants are columns that a member of a union adds to its own: by name, the SQL of their value.
	Constants [][2]string
}

// IsReadInPlace reports whether each query reads a source's own file for it.
func (f File) IsReadInPlace() bool { return f.inPlace() != nil }

func (f File) inPlace() (paths []string) {
	if f.Form == InPlace {
		return []string{f.Path}
	}
	for _, member := range f.Members {
		paths = append(paths, member.inPlace()...)
	}
	return paths
}

// Form is how a [File] holds its table.
type Form uint8

// The forms of a file.
const (
	// Attached is a DuckDB database with one table, called data.
	Attached Form = iota
	// InPlace is a Parquet file that each query reads. It needs [ReadsInPlace].
	InPlace
	// InMemory is a small Parquet file that a worker reads once, when it starts.
	InMemory
	// Parts is a folder whose members are in place, and have their partitions in their paths.
	Parts
	// Union is the rows of members of any form, with the columns matched by name.
	Union
)

func (f File) key() string { return f.Table + "\x00" + f.Path + "\x00" + f.Version + f.Replaced }

// filesPerWorker is how many files a worker opens, unless its first query needs more.
// So a worker starts quickly however many there are, and a change to one file leaves the others running.
const filesPerWorker = 32

// Files is an engine on one version of each of some files.
type Files struct {
	pool   *worker.Pool
	limits Limits
	// files is in the order of their tables' names.
	files []File
}

// NewFiles returns an engine with no file. See [Files.With].
func NewFiles(limits Limits) *Files { return &Files{pool: newPool(limits, false), limits: limits} }

// With returns an engine on other files. They must have their columns. It shares the workers of e.
func (e *Files) With(files []File) *Files {
	next := &Files{pool: e.pool, limits: e.limits, files: slices.Clone(files)}
	slices.SortFunc(next.files, func(a, b File) int { return cmp.Compare(a.Table, b.Table) })
	return next
}

func (e *Files) find(name string) (int, bool) {
	return slices.BinarySearchFunc(e.files, name, func(f File, name string) int { return cmp.Compare(f.Table, name) })
}

// workerFor has a new worker open the needed files, and then the extra ones.
func (e *Files) workerFor(needed, extra []File) worker.Engine {
	all, zone := slices.Concat(needed, extra), e.zoneFor(needed)
	keys := append([]string{zone}, lists.Map(all, File.key)...)
	return e.workerWith(all, zone, keys, keys[:1+len(needed)])
}

// Alone returns an engine whose workers have just these files. It shares the pool of e, and must not be closed.
func (e *Files) Alone(files []File, zone string) engine.Engine {
	all := []string{fmt.Sprintf("%s %q", zone, lists.Map(files, File.key))}
	return e.workerWith(files, zone, all, all)
}

func (e *Files) workerWith(files []File, zone string, holds, needs []string) worker.Engine {
	limits := e.limits
	limits.Zone = zone
	return worker.Engine{Pool: e.pool, Options: workerOptions{Files: files, Limits: limits}, Holds: holds, Needs: needs, Zone: zone}
}

// Schema implements [engine.Engine].
func (e *Files) Schema(context.Context) (*engine.Schema, error) {
	schema := &engine.Schema{Dialect: dialect.Dialect(), Version: version(), Database: "memory"}
	for _, file := range e.files {
		t := engine.Table{Schema: "main", Name: file.Table, Rows: file.Rows}
		if e.limits.Zone == "" {
			t.Zones = file.Zones
		}
		for _, column := range file.Columns {
			schema.AddColumn(t, column)
		}
	}
	return schema, nil
}

// Description is a file with its columns and rows, or else why it cannot be read.
type Description struct {
	File
	Failure *fault.Error
}

// Describe looks into files that came without their columns. One that takes its worker down fails alone.
func (e *Files) Describe(ctx context.Context, files []File) (all []Description, _ error) {
	found, err := e.workerFor(files, nil).Schema(ctx)
	if err != nil && len(files) == 1 { // the worker may have died of something else
		found, err = e.workerFor(files, nil).Schema(ctx)
	}
	if err != nil && (ctx.Err() != nil || fault.From(err).Code == fault.Internal) {
		return nil, err
	}
	for _, file := range files {
		switch {
		case err == nil:
			all = append(all, describedIn(found, file))
		case len(files) == 1:
			all = append(all, Description{file, unreadable(file.Path, err)})
		default:
			one, err := e.Describe(ctx, []File{file})
			if err != nil {
				return nil, err
			}
			all = append(all, one...)
		}
	}
	return all, nil
}

func describedIn(schema *engine.Schema, file File) Description {
	i := slices.IndexFunc(schema.Tables, func(t engine.Table) bool { return t.Name == file.Table })
	if failure := schema.Unreadable[file.Table]; failure != nil || i < 0 {
		return Description{file, cmp.Or(failure, fault.New(fault.UnreadableFile, "%s has no columns", file.Path))}
	}
	file.Columns, file.Rows, file.Zones = schema.Tables[i].Columns, schema.Tables[i].Rows, schema.Tables[i].Zones
	return Description{File: file}
}

// Query implements [engine.Engine].
func (e *Files) Query(ctx context.Context, query *guard.Query, maxBytes int64) (*engine.Result, error) {
	names := engine.StoredTables(query)
	var needed, extra []File
	last := 0
	for _, name := range names {
		if i, found := e.find(name); found {
			needed, last = append(needed, e.files[i]), i
		}
	}
	for n := 0; n < len(e.files) && len(needed)+len(extra) < filesPerWorker; n++ {
		if file := e.files[(last+n)%len(e.files)]; !slices.Contains(names, file.Table) && file.Members == nil {
			extra = append(extra, file)
		}
	}
	return e.workerFor(needed, extra).Query(ctx, query, maxBytes)
}

// Close implements [engine.Engine]. It closes every engine that shares the workers.
func (e *Files) Close() error { return e.pool.Close() }

func version() string { return "DuckDB " + bindings.LibraryVersion() }
