package catalog

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/steady"
)

// reading is what a source held at one moment. It is never changed.
type reading struct {
	engine engine.Engine
	schema *engine.Schema
	// unreadable says why each table that could not be opened is so, by name.
	unreadable map[string]*fault.Error
	// files is set for data files, and stamp for a database file.
	files *ingest.Loaded
	stamp fs.FileInfo
}

// read returns last itself if nothing has changed, so that all which was built on it is kept.
func (c *connection) read(last *reading) (*reading, error) {
	switch {
	case c.isDataFiles():
		return c.readFiles(last)
	case c.isDatabaseFile():
		return c.readDatabaseFile(last)
	default:
		return c.readServer(last)
	}
}

// serverPatience bounds an attempt on a server, which may fall silent. Loading files only takes long.
const serverPatience = time.Minute

func (c *connection) readServer(last *reading) (*reading, error) {
	ctx, cancel := context.WithTimeout(c.life, serverPatience)
	defer cancel()
	if c.currentEngine() == nil {
		opened, err := c.open(ctx)
		if err != nil {
			return nil, err
		}
		c.useEngine(opened)
	}
	return describe(ctx, &reading{engine: c.currentEngine()}, last)
}

func (c *connection) readDatabaseFile(last *reading) (*reading, error) {
	if last != nil && c.isSameFile(last) {
		if c.driver.Immutable {
			return last, nil
		}
		return describe(c.life, &reading{engine: last.engine, stamp: last.stamp}, last)
	}
	stamp, err := os.Stat(c.Paths[0])
	if err != nil {
		return nil, ingest.Unreadable(c.Paths[0], err)
	}
	opened, err := c.open(c.life)
	if err != nil {
		return nil, err
	}
	c.useEngine(opened)
	return describe(c.life, &reading{engine: opened, stamp: stamp}, nil)
}

// isSameFile reports whether a reading's engine still has the database. One that is not immutable sees what is written to it.
func (c *connection) isSameFile(r *reading) bool {
	info, err := os.Stat(c.Paths[0])
	return err == nil && (steady.Same(info, r.stamp) || !c.driver.Immutable && os.SameFile(info, r.stamp))
}

func (c *connection) readFiles(last *reading) (*reading, error) {
	// A file outside the grant is never given to the engine, which so could not read it if the guard let it.
	options := ingest.Options{
		Paths: c.Paths, Tables: c.mainTables(), Format: c.Format, Files: c.Files,
		AsWorkbook: c.asWorkbook, Cache: c.limits.Cache, Progress: c.progress,
	}
	if c.currentEngine() == nil {
		c.useEngine(duckdb.NewFiles(c.limits))
	}
	workers := c.currentEngine()
	if last != nil {
		options.Earlier, workers = last.files, last.engine
	}
	files, err := ingest.Load(c.life, options)
	if err != nil {
		return nil, err
	}
	if files == options.Earlier {
		return last, nil
	}
	return describe(c.life, &reading{engine: workers.(*duckdb.Files).With(files.Files), files: files}, nil)
}

// describe completes r with its engine's schema. It returns same in its place if that has an equal one.
func describe(ctx context.Context, r, same *reading) (_ *reading, err error) {
	r.schema, err = r.engine.Schema(ctx)
	if failure := fault.From(err); err != nil && (failure.Code == fault.QueryFailed || failure.Code == fault.ColumnNotFound) {
		return nil, engine.Unusable("the source", errors.New("listing its tables fails: "+failure.Message))
	}
	if err != nil {
		return nil, err
	}
	if same != nil && reflect.DeepEqual(r.schema, same.schema) {
		return same, nil
	}
	r.unreadable = map[string]*fault.Error{}
	maps.Copy(r.unreadable, r.schema.Unreadable)
	if r.files != nil {
		maps.Copy(r.unreadable, r.files.Unreadable)
	}
	if len(r.schema.Tables) == 0 && len(r.unreadable) > 0 {
		return nil, r.unreadable[sorted(r.unreadable)[0]]
	}
	return r, nil
}
