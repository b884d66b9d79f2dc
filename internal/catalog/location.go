package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/fault"
	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/engine/mysql"
	"github.com/rowseal/rowseal/internal/engine/postgres"
	"github.com/rowseal/rowseal/internal/engine/sqlite"
	"github.com/rowseal/rowseal/internal/engine/trino"
	"github.com/rowseal/rowseal/internal/ingest"
)

var (
	schemes       = map[string]string{"postgres": "postgres", "postgresql": "postgres", "mysql": "mysql", "mariadb": "mysql", "trino": "trino"}
	databaseFiles = map[string]string{".duckdb": "duckdb", ".ddb": "duckdb", ".sqlite": "sqlite", ".sqlite3": "sqlite", ".db": "sqlite"}
)

// IsAddress reports whether text was meant to name a server, and so may hold a password.
func IsAddress(text string) bool { return strings.Contains(text, ":/") || engine.Redact(text) != text }

// OwnName returns a name for a source that is a database by itself, and nothing for a data file or a folder.
func OwnName(data string) string {
	if !IsAddress(data) {
		if databaseFiles[strings.ToLower(filepath.Ext(data))] == "" {
			return ""
		}
		return strings.TrimSuffix(filepath.Base(data), filepath.Ext(data))
	}
	if u, err := engine.ParseURL(data); err == nil && schemes[u.Scheme] != "" {
		return cmp.Or(strings.ReplaceAll(strings.Trim(u.Path, "/"), "/", "_"), u.Scheme)
	}
	return "database"
}

// Spec says where a source's data is.
type Spec struct {
	// URL names a server.
	URL string
	// Paths are files and folders that form one database, or else a single database file.
	Paths []string
	// Tables are all that may be read, by anyone. Nil means every table.
	Tables []string
	// Format says how to read the files, and Files how to read one, by its name or its table's.
	Format ingest.Format
	Files  map[string]ingest.Format
}

func (s Spec) isDatabaseFile() bool { return len(s.Paths) == 1 && OwnName(s.Paths[0]) != "" }

func (s Spec) isDataFiles() bool { return s.URL == "" && !s.isDatabaseFile() }

// mainTables is the grant of a source that has only the schema main.
func (s Spec) mainTables() []string {
	names := slices.Clone(s.Tables)
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, "main.")
	}
	return names
}

// locate works out a source's dialect and identity without opening it.
func (s *Source) locate() error {
	place := ""
	switch paths := slices.Clone(s.spec.Paths); {
	case slices.ContainsFunc(paths, IsAddress):
		return fault.New(fault.InvalidConfig, "the source %s has a server's address under path", s.Name).WithHint("Put it under url.")
	case (s.spec.URL == "") == (len(paths) == 0):
		return fault.New(fault.InvalidConfig, "the source %s needs either a url or a path", s.Name)
	case s.spec.URL != "":
		u, err := engine.ParseURL(s.spec.URL)
		if err != nil {
			return err
		}
		if s.Dialect = schemes[u.Scheme]; s.Dialect == "" || u.Opaque != "" {
			return fault.New(fault.InvalidConfig, "the URL of the source %s must start with postgres://, mysql:// or trino://", s.Name)
		}
		options := u.Query()
		place = fmt.Sprintln(u.User.Username(), u.Host, u.Path, options["host"], options["port"], options["dbname"], options["user"], options["socket"])
	default:
		for i := range paths {
			paths[i], _ = filepath.Abs(paths[i]) // opening it reports a bad one
		}
		if s.Dialect = "duckdb"; len(paths) == 1 {
			s.Dialect = cmp.Or(databaseFiles[strings.ToLower(filepath.Ext(paths[0]))], s.Dialect)
		}
		place = fmt.Sprintf("%q", slices.Sorted(slices.Values(paths)))
	}
	s.ID = fmt.Sprintf("%s-%.8x", s.Dialect, sha256.Sum256([]byte(place)))
	for _, format := range append(slices.Collect(maps.Values(s.spec.Files)), s.spec.Format) {
		if err := ingest.CheckFormat(format); err != nil {
			return err
		}
	}
	return nil
}

// opening is all that an engine is opened with. Sources with equal ones can share it.
type opening struct {
	Spec
	dialect string
	limits  duckdb.Limits
	maxCost float64
}

// open is for a server or a database file.
func (o opening) open(ctx context.Context) (engine.Engine, error) {
	switch o.dialect {
	case "postgres":
		return postgres.Open(ctx, o.URL)
	case "mysql":
		return mysql.Open(ctx, o.URL)
	case "trino":
		return trino.Open(o.URL, o.maxCost)
	}
	path, err := filepath.Abs(o.Paths[0])
	if err != nil {
		return nil, ingest.Unreadable(o.Paths[0], err)
	}
	if o.dialect == "duckdb" {
		return duckdb.OpenDatabase(path, o.limits), nil
	}
	return sqlite.Open(sqlite.Options{Path: path, Tables: o.mainTables(), MaxMemory: o.limits.MaxMemory}), nil
}
