// Package drivers lists the engines, and finds the one for a URL or a file. Start with [All].
package drivers

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/engine"
	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/engine/mysql"
	"github.com/rowseal/rowseal/internal/engine/postgres"
	"github.com/rowseal/rowseal/internal/engine/sqlite"
	"github.com/rowseal/rowseal/internal/engine/trino"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// All is the one list of engines.
var All = []*engine.Driver{postgres.Driver, mysql.Driver, trino.Driver, duckdb.Driver, sqlite.Driver}

func find(fits func(*engine.Driver) bool) *engine.Driver {
	if i := slices.IndexFunc(All, fits); i >= 0 {
		return All[i]
	}
	return nil
}

// Named returns the driver of a dialect, or nil.
func Named(name string) *engine.Driver {
	return find(func(d *engine.Driver) bool { return d.Name() == name })
}

// ForScheme returns the driver of a server's URL, or nil.
func ForScheme(scheme string) *engine.Driver {
	return find(func(d *engine.Driver) bool { return slices.Contains(d.Schemes, scheme) })
}

// ForFile returns the driver of a database file, and nil for any other path.
func ForFile(path string) *engine.Driver {
	extension := strings.ToLower(filepath.Ext(path))
	if extension == ".db" && duckdb.IsDatabase(path) { // which both engines' users choose
		return duckdb.Driver
	}
	return find(func(d *engine.Driver) bool { return slices.Contains(d.Extensions, extension) })
}

// Names lists the dialects in order.
func Names() []string { return slices.Sorted(slices.Values(lists.Map(All, (*engine.Driver).Name))) }

// Schemes words the starts of a server's URL: "postgres://, mysql:// or trino://".
func Schemes() string {
	var starts []string
	for _, d := range All {
		if d.Schemes != nil {
			starts = append(starts, d.Schemes[0]+"://")
		}
	}
	last := len(starts) - 1
	return strings.Join(starts[:last], ", ") + " or " + starts[last]
}

// IsAddress reports whether text was meant to name a server, and so may hold a password.
func IsAddress(text string) bool { return strings.Contains(text, ":/") || engine.Redact(text) != text }

// OwnName returns a name for a source that is a database by itself, and nothing for a data file or a folder.
func OwnName(data string) string {
	if !IsAddress(data) {
		if ForFile(data) == nil {
			return ""
		}
		return strings.TrimSuffix(filepath.Base(data), filepath.Ext(data))
	}
	if u, err := engine.ParseURL(data); err == nil && ForScheme(u.Scheme) != nil {
		return cmp.Or(strings.ReplaceAll(strings.Trim(u.Path, "/"), "/", "_"), u.Scheme)
	}
	return "database"
}
