package catalog

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"reflect"
	"time"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/filestate"
)

// reading is what a source held at one moment. It is never changed.
type reading struct {
	engine engine.Engine
	schema *engine.Schema
	// unreadable says why each table that could not be opened is so, by name.
	unreadable map[string]*fault.Error
	// files is set for data files, and stamps for a database file.
	files  *ingest.Loaded
	stamps filestate.Stamps
}

// read returns last itself if nothing has changed, so that all which was built on it is kept.
func (c *connection) read(last *reading) (*reading, error) {
	switch {
	case c.loader != nil:
		return c.load(c.life, everything)
	case c.isDatabaseFile():
		return c.readDatabaseFile(last)
	default:
		return c.readServer(last)
	}
}

// serverPatience bounds an attempt on a server, which may fall silent.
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
	if last != nil && !last.stamps.Changed() {
		if c.driver.Immutable {
			return last, nil
		}
		return describe(c.life, &reading{engine: last.engine, stamps: last.stamps}, last)
	}
	target, err := filepath.EvalSymlinks(c.Paths[0])
	if err != nil {
		return nil, ingest.Unreadable(c.Paths[0], err)
	}
	stamps := filestate.Take(c.Paths[0], c.Paths[0]+c.driver.Journal, target+c.driver.Journal)
	opened, err := c.open(c.life)
	if err != nil {
		return nil, err
	}
	c.useEngine(opened)
	return describe(c.life, &reading{engine: opened, stamps: stamps}, nil)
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
	if len(r.schema.Tables) == 0 && len(r.unreadable) > 0 && r.files == nil { // a file that is no table can still be read
		return nil, r.unreadable[sorted(r.unreadable)[0]]
	}
	return r, nil
}
