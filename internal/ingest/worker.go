package ingest

import (
	"database/sql"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strconv"
	"syscall"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/worker"
	"github.com/rowseal/rowseal/internal/plumbing/filestate"
	"github.com/rowseal/rowseal/internal/plumbing/reexec"
)

const role = "convert"

func init() { reexec.Register(role, serve) }

// order asks a worker for the tables of the first Size bytes of a file, in Folder.
type order struct {
	// Path names the file, and Target is where that leads for the host.
	Path, Target string
	Inode        uint64
	Size         int64
	Name, Folder string
	// Workbook is the path of the .xlsx that a foreign spreadsheet has been turned into.
	Workbook string
	// Settings is a [settings] as JSON, since gob takes a pointer to zero for no pointer.
	Settings []byte
}

// settings has the source's format, the file's own, and those under files, where a sheet may have one.
type settings struct {
	Shared, Own Format
	Files       map[string]Format
}

// reply is a line of Progress, or else the outcome of an order.
type reply struct {
	Progress string
	Parts    []part
	// Moved says that the path now leads to another file.
	Moved bool
	Error *fault.Error
}

// databaseMemory is the most that DuckDB holds of a table while it is made.
const databaseMemory = 500 << 20

// serve is a worker's life. Its argument is its limit on memory, and it starts in a folder of its own.
func serve() error {
	signal.Ignore(os.Interrupt, syscall.SIGTERM) // they are the host's to act on
	memory, err := strconv.ParseInt(os.Args[1], 10, 64)
	if err != nil {
		return err
	}
	db, err := sql.Open("duckdb", "?"+url.Values{
		"autoload_known_extensions": {"false"}, "autoinstall_known_extensions": {"false"},
		"memory_limit": {fmt.Sprint(min(databaseMemory, memory/2), "B")}, "temp_directory": {"spill"},
	}.Encode())
	if err != nil {
		return err
	}
	debug.SetMemoryLimit(memory / 4 * 3)
	if err := worker.LimitMemory(memory); err != nil {
		return err
	}
	replies := gob.NewEncoder(os.Stdout)
	progress := func(line string) { _ = replies.Encode(reply{Progress: line}) } // the last reply meets any error again
	for o := range worker.Listen[order](gob.NewDecoder(os.Stdin)) {
		parts, err := o.carryOut(db, progress)
		outcome := reply{Parts: parts, Moved: errors.Is(err, errMoved)}
		if !outcome.Moved {
			outcome.Error = fault.From(err)
		}
		if metFullDisk(err, parts) {
			outcome = reply{Error: fullCache()}
		}
		if err := replies.Encode(outcome); err != nil {
			return err
		}
	}
	return nil
}

func (o order) carryOut(db *sql.DB, progress func(string)) ([]part, error) {
	descriptor, err := syscall.Open(o.Target, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, errMoved
	}
	file := os.NewFile(uintptr(descriptor), o.Path)
	defer file.Close()
	if filestate.StampOfOpen(file).Inode != o.Inode {
		return nil, errMoved
	}
	j := &job{order: o, db: db, file: file, progress: progress}
	if err := json.Unmarshal(o.Settings, &j.settings); err != nil {
		return nil, err
	}
	parts, err := j.convert()
	if err == nil {
		j.advance(1)
	}
	return parts, err
}

// metFullDisk goes by words, since DuckDB and the workbook library pass on nothing else. A full disk must not be kept as a flaw of the file.
func metFullDisk(err error, parts []part) bool {
	isFull := func(message string) bool { return worker.FullDisk.MatchString(message) }
	return err != nil && isFull(err.Error()) || slices.ContainsFunc(parts, func(p part) bool { return p.Failure != nil && isFull(p.Failure.Message) })
}
