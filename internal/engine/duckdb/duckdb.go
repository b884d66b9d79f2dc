// Package duckdb runs queries in DuckDB, in worker processes that can be killed. Start with
// [OpenDatabase] or [NewFiles].
//
// DuckDB's own memory limit and cancellation do not hold inside a scalar function, and its list of
// allowed paths grants writing too, so the operating system backs all three.
package duckdb

import (
	"cmp"

	dialect "github.com/rowseal/rowseal/guard/duckdb"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/worker"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
)

// Limits are those of one query.
type Limits = engine.Options

// workerOptions says what a worker opens: Files, or else the Database at a path.
type workerOptions struct {
	Files    []File
	Database string
	Limits   Limits
}

func init() { worker.Register(dialect.Dialect(), open) }

// OpenDatabase returns an engine on a DuckDB database. It starts when it is first used.
func OpenDatabase(path string, limits Limits) engine.Engine {
	limits.Zone = cmp.Or(limits.Zone, timezone.UTC)
	return worker.Engine{Pool: newPool(limits, true), Options: workerOptions{Database: path, Limits: limits}, Zone: limits.Zone}
}

func newPool(limits Limits, locks bool) *worker.Pool {
	spec := worker.Spec{Dialect: dialect.Dialect(), MaxMemory: limits.MaxMemory, Locks: locks}
	// Only the kernel can keep a worker that writes its spill from writing elsewhere.
	if limits.MaxSpill > 0 && ReadsInPlace() {
		spec.Cache = limits.Cache
	}
	return worker.NewPool(spec)
}
