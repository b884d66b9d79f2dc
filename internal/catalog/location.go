package catalog

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/drivers"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/ingest"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/plumbing/timezone"
)

// Spec says where a source's data is.
type Spec struct {
	// URL names a server.
	URL string
	// Paths are files and folders that form one database, or else a single database file.
	Paths []string
	// TopOnly leaves their subfolders alone. Own are rowseal's own files and folders, which may lie among them.
	TopOnly bool
	Own     []string
	// Extensions are those of further formats of data as text.
	Extensions []string
	// Tables are all that may be read, by anyone. Nil means every table.
	Tables []string
	// DBT is the path of a manifest that describes them.
	DBT string
	// Zone is its own time zone, or empty.
	Zone string
	// Format says how to read the files, and Files how to read one, by its name or its table's.
	Format ingest.Format
	Files  map[string]ingest.Format
}

func (s Spec) isDatabaseFile() bool { return len(s.Paths) == 1 && drivers.ForFile(s.Paths[0]) != nil }

func (s Spec) isDataFiles() bool { return s.URL == "" && !s.isDatabaseFile() }

// mainTables is the grant of a source that has only the schema main.
func (s Spec) mainTables() []string {
	return lists.Map(s.Tables, func(name string) string { return strings.TrimPrefix(name, "main.") })
}

// locate works out a source's driver and identity without opening it.
func (s *Source) locate() (err error) {
	var place string
	switch {
	case slices.ContainsFunc(s.spec.Paths, drivers.IsAddress):
		return invalid("the source %s has a server's address under path", s.Name).WithHint("Put it under url.")
	case (s.spec.URL == "") == (len(s.spec.Paths) == 0):
		return invalid("the source %s needs either a url or a path", s.Name)
	case s.spec.URL != "":
		s.Driver, place, err = s.locateServer()
	default:
		s.Driver, place = s.locateFiles()
	}
	if err != nil {
		return err
	}
	s.ID = fmt.Sprintf("%s-%.8x", s.Driver.Name(), sha256.Sum256([]byte(place)))
	if s.spec.Format.Pattern != "" {
		return invalid("the source %s has a pattern of its own", s.Name).WithHint("Put it under files, below the name of the table that it makes.")
	}
	for _, format := range append(slices.Collect(maps.Values(s.spec.Files)), s.spec.Format) {
		if err := ingest.CheckFormat(format); err != nil {
			return err
		}
	}
	for _, extension := range s.spec.Extensions {
		if err := ingest.CheckExtension(extension); err != nil {
			return err
		}
	}
	return checkZone(s.spec.Zone)
}

func checkZone(name string) error {
	if name != "" && timezone.Load(name) == nil {
		return invalid("timezone cannot be %q", name).WithHint("Give a name such as Europe/Berlin or UTC, or an offset such as +05:30.")
	}
	return nil
}

func (s *Source) locateServer() (_ *engine.Driver, place string, _ error) {
	u, err := engine.ParseURL(s.spec.URL)
	if err != nil {
		return nil, "", err
	}
	driver := drivers.ForScheme(u.Scheme)
	if driver == nil || u.Opaque != "" {
		return nil, "", invalid("the URL of the source %s must start with %s", s.Name, drivers.Schemes())
	}
	options := u.Query()
	place = fmt.Sprintln(u.User.Username(), u.Host, u.Path, options["host"], options["port"], options["dbname"], options["user"], options["socket"])
	return driver, place, nil
}

func (s *Source) locateFiles() (driver *engine.Driver, place string) {
	paths := slices.Clone(s.spec.Paths)
	for i := range paths {
		paths[i], _ = filepath.Abs(paths[i]) // opening it reports a bad one
	}
	slices.Sort(paths)
	driver = duckdb.Driver // which reads data files
	if s.spec.isDatabaseFile() {
		driver = drivers.ForFile(paths[0])
	}
	return driver, fmt.Sprintf("%q", paths)
}

// opening is all that an engine is opened with. Sources with equal ones can share it.
type opening struct {
	Spec
	driver *engine.Driver
	limits engine.Options
}

// open is for a server or a database file.
func (o opening) open(ctx context.Context) (engine.Engine, error) {
	if o.URL != "" {
		return o.driver.Open(ctx, o.URL, o.limits)
	}
	path, err := filepath.Abs(o.Paths[0])
	if err != nil {
		return nil, ingest.Unreadable(o.Paths[0], err)
	}
	return o.driver.Open(ctx, path, o.limits)
}
