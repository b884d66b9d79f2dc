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

	"github.com/rowseal/rowseal/api"
	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine/worker"
	"github.com/rowseal/rowseal/internal/plumbing/filestate"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/reexec"
)

const role = "convert"

func init() { reexec.Register(role, serve) }

// order asks a worker for the tables of the first Size bytes of a file, in Folder, or for another Task.
type order struct {
	Task task
	// Path names the file, and Target is where that leads for the host. Shown is its name within the source.
	Path, Target, Shown string
	Inode               uint64
	Size                int64
	Name, Folder        string
	// Workbook is the path of the .xlsx that a foreign spreadsheet has been turned into.
	Workbook string
	// Settings is a [settings] as JSON, since gob takes a pointer to zero for no pointer.
	Settings []byte
}

type task uint8

const (
	convertFile task = iota
	// surveyMembers finds the header of each of some files, and stackMembers makes one table of them.
	surveyMembers
	stackMembers
	showSheet
)

// settings has the source's format, the file's own, and those under files, where a sheet may have one.
type settings struct {
	Shared, Own Format
	Files       map[string]Format
	Members     []member
	// Choice is set where a caller says what is to be read.
	Choice *choice
}

// reply is a line of Progress, or else the outcome of an order.
type reply struct {
	Progress string
	Parts    []part
	Headers  []header
	Lines    api.FileLines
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
		outcome, err := o.carryOut(db, progress)
		outcome.Moved = errors.Is(err, errMoved)
		if !outcome.Moved {
			outcome.Error = fault.From(err)
		}
		if metFullDisk(err, outcome.Parts) {
			outcome = reply{Error: fullCache()}
		}
		if err := replies.Encode(outcome); err != nil {
			return err
		}
	}
	return nil
}

func (o order) carryOut(db *sql.DB, progress func(string)) (done reply, err error) {
	j := &job{order: o, db: db, progress: progress}
	if err := json.Unmarshal(o.Settings, &j.settings); err != nil {
		return done, err
	}
	if j.Members == nil {
		j.file, err = reopen(o.Path, o.Target, o.Inode)
		if err != nil {
			return done, err
		}
		defer j.file.Close()
	}
	switch o.Task {
	case surveyMembers:
		return reply{Headers: lists.Map(j.Members, j.headerOf)}, nil
	case showSheet:
		done.Lines, err = j.showSheet()
		return done, err
	case stackMembers:
		done.Parts, err = j.parts(j.Name, "", j.loadMembers)
	case convertFile:
		done.Parts, err = j.convert()
	}
	if err == nil {
		j.advance(1)
	}
	return done, err
}

// reopen opens the very file that the host has.
func reopen(path, target string, inode uint64) (*os.File, error) {
	descriptor, err := syscall.Open(target, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, errMoved
	}
	file := os.NewFile(uintptr(descriptor), path)
	if filestate.StampOfOpen(file).Inode != inode {
		return nil, errors.Join(errMoved, file.Close())
	}
	return file, nil
}

// metFullDisk goes by words, since DuckDB and the workbook library pass on nothing else. A full disk must not be kept as a flaw of the file.
func metFullDisk(err error, parts []part) bool {
	isFull := func(message string) bool { return worker.FullDisk.MatchString(message) }
	return err != nil && isFull(err.Error()) || slices.ContainsFunc(parts, func(p part) bool { return p.Failure != nil && isFull(p.Failure.Message) })
}
