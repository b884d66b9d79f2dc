// Package sqlite runs queries on a SQLite file, read-only, in worker processes. Start with [Open].
package sqlite

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/mattn/go-sqlite3"

	"github.com/rowseal/rowseal/fault"
	dialect "github.com/rowseal/rowseal/guard/sqlite"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/worker"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// Options says what a worker opens.
type Options struct {
	// Path is absolute.
	Path string
	// Tables, unless it is nil, lists all that a query may read.
	Tables []string
	// MaxMemory is the memory of one query, in bytes.
	MaxMemory int64
	// Zone is what the modifier localtime means. The default is UTC.
	Zone string
}

func init() { worker.Register(dialect.Dialect(), open) }

// Open returns an engine, which starts when it is first used.
func Open(options Options) engine.Engine {
	options.Zone = cmp.Or(options.Zone, timezone.UTC)
	pool := worker.NewPool(worker.Spec{Dialect: dialect.Dialect(), MaxMemory: options.MaxMemory})
	return worker.Engine{Pool: pool, Options: options, Zone: options.Zone}
}

// database is the worker's one connection.
type database struct {
	conn    *sqlite3.SQLiteConn
	options Options
	// trusted is set while this package's own SQL runs.
	trusted bool
}

func open(options Options) (worker.Database, error) {
	if err := os.Setenv("TZ", timezone.POSIX(options.Zone)); err != nil {
		return nil, err
	}
	address := url.URL{Scheme: "file", Path: options.Path, RawQuery: "mode=ro&_query_only=1&_busy_timeout=5000"}
	opened, err := (&sqlite3.SQLiteDriver{}).Open(address.String())
	if err != nil {
		return nil, unreadable(options.Path, err)
	}
	db := &database{conn: opened.(*sqlite3.SQLiteConn), options: options}
	// A read-only connection would still attach, and so create, another file.
	db.conn.SetLimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
	db.conn.RegisterAuthorizer(db.authorize)
	if _, err := db.rows("PRAGMA temp_store = MEMORY"); err != nil {
		return nil, unreadable(options.Path, err)
	}
	if err := registerMath(db.conn); err != nil {
		return nil, err
	}
	if err := db.conn.RegisterFunc(Hash, hash, true); err != nil {
		return nil, err
	}
	return db, worker.LimitMemory(options.MaxMemory)
}

// Hash is the function that gives a text's SHA-256 in hexadecimal, which SQLite lacks.
const Hash = "rowseal_sha256"

func hash(value any) any {
	if text, ok := value.(string); ok {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
	}
	return nil
}

func bound(values []any) []driver.NamedValue {
	named := make([]driver.NamedValue, len(values))
	for i, value := range values {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
	}
	return named
}

func unreadable(path string, cause error) *fault.Error {
	failure := fault.New(fault.UnreadableFile, "%s cannot be read as a SQLite database: %v", path, cause)
	if usesWAL(path) && needsFolder.MatchString(cause.Error()) {
		return failure.WithHint("It is in WAL mode, which needs a folder that can be written to, even to read. " +
			"Copy it to one, with its -wal file if it has one, or have its owner run PRAGMA journal_mode = DELETE.")
	}
	return failure
}

var needsFolder = regexp.MustCompile(`unable to open|readonly`)

func usesWAL(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	version := make([]byte, 1)
	_, err = file.ReadAt(version, 18)
	return err == nil && version[0] == 2
}

// Reset does nothing, since each statement is a transaction of its own.
func (db *database) Reset() error { return nil }

// Query runs one statement that only reads.
func (db *database) Query(request worker.Request) (*engine.Result, error) {
	if len(sqltext.Scan(request.SQL, dialect.Dialect().Grammar().Lexis).Statements()) != 1 {
		return nil, fault.New(fault.MultipleStatements, "the engine runs one statement at a time")
	}
	statement, err := db.conn.Prepare(request.SQL)
	if err != nil {
		return nil, classify(err, request)
	}
	defer statement.Close()
	if !statement.(*sqlite3.SQLiteStmt).Readonly() {
		return nil, fault.New(fault.NotSelect, "the engine runs only queries")
	}
	if err := db.checkReads(request); err != nil {
		return nil, err
	}
	result, err := collect(statement.(*sqlite3.SQLiteStmt), request)
	if err != nil {
		return nil, classify(err, request)
	}
	return result, nil
}

// rows runs this package's own SQL. No request reaches it.
func (db *database) rows(sql string, values ...any) (all [][]driver.Value, err error) {
	db.trusted = true
	defer func() { db.trusted = false }()
	rows, err := db.conn.QueryContext(context.Background(), sql, bound(values))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		row := make([]driver.Value, len(rows.Columns()))
		if err := rows.Next(row); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
}

func classify(err error, request worker.Request) *fault.Error {
	cause, _ := errors.AsType[sqlite3.Error](err)
	switch {
	case cause.Code == sqlite3.ErrNomem:
		return fault.New(fault.MemoryLimit, "%v", err)
	case cause.Code == sqlite3.ErrTooBig:
		return engine.RowTooLarge(request.MaxBytes)
	case cause.Code == sqlite3.ErrBusy, cause.Code == sqlite3.ErrLocked:
		return fault.New(fault.SourceUnavailable, "%v", err).WithHint("Another program is writing to the file. Try again.")
	case strings.HasPrefix(err.Error(), "no such column"):
		return fault.New(fault.ColumnNotFound, "%v", err)
	default:
		return fault.New(fault.QueryFailed, "%v", err)
	}
}
