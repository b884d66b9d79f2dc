package cli

import (
	"runtime/debug"
	"time"

	"github.com/rowseal/rowseal"
)

// shrinkWhenIdle returns an observer of calls. Without it, a server keeps the memory that a large result took:
// about seven times its usual heap, after one of 100,000 rows.
func shrinkWhenIdle() func(rowseal.LogEntry, []*rowseal.Record) {
	const pause = time.Second
	shrink := time.AfterFunc(pause, debug.FreeOSMemory)
	shrink.Stop()
	return func(rowseal.LogEntry, []*rowseal.Record) { shrink.Reset(pause) }
}
