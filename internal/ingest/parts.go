package ingest

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rowseal/rowseal/internal/engine/duckdb"
	"github.com/rowseal/rowseal/internal/sqltext"
	"github.com/rowseal/rowseal/internal/steady"
)

// mostParts bounds the files of one table.
const mostParts = 20_000

// partName matches the names that Spark, Hive, Dask, DuckDB and pandas give to parts. Hive's have no extension.
var partName = regexp.MustCompile(`^(?:(?:part[-._]\d|data_\d|[0-9a-f]{32}(?:-\d+)?\.|[0-9a-f]{8}-[0-9a-f-]{27}).*parquet|\d{6}_\d+(?:_copy_\d+)?)$`)

func isPartition(entry fs.DirEntry) bool {
	return entry.IsDir() && strings.Index(entry.Name(), "=") > 0
}

// isMarker is true of what a writer keeps beside its parts, such as _SUCCESS and _temporary.
func isMarker(entry fs.DirEntry) bool {
	return isHidden(entry) || entry.Name()[0] == '_' && !isPartition(entry)
}

func isPart(entry fs.DirEntry) bool {
	return !entry.IsDir() && !isMarker(entry) && (kindOf(entry.Name()) == parquetFile || partName.MatchString(entry.Name()))
}

// isPartsFolder reports whether all the data in a folder is the parts of one table, or partitions of those.
func isPartsFolder(folder string) bool {
	entries, _ := os.ReadDir(folder) // one that cannot be listed is refused as a folder of files
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return isMarker(entry) || !entry.IsDir() && !isDataFile(entry) && !isPart(entry)
	})
	isOther := func(entry fs.DirEntry) bool { return !isPartition(entry) && !partName.MatchString(entry.Name()) }
	if len(entries) == 0 || slices.ContainsFunc(entries, isOther) {
		return false
	}
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return isPart(entry) || hasParts(filepath.Join(folder, entry.Name())) })
}

func hasParts(partition string) bool {
	entries, _ := os.ReadDir(partition)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return isPart(entry) || isPartition(entry) && hasParts(filepath.Join(partition, entry.Name()))
	})
}

// readParts makes one table of a folder.
func (c *converter) readParts(ctx context.Context, folder, name string, stamps steady.Stamps) (*version, error) {
	v := &version{Path: folder, stamps: stamps}
	paths, err := listParts(folder, stamps)
	if err != nil {
		return nil, Unreadable(folder, err)
	}
	p := part{File: duckdb.File{Table: name, Path: folder, Form: duckdb.Parts, Version: rand.Text()}, Report: Report{Name: filepath.Base(folder)}}
	p.Report.note("one table of %d Parquet parts", len(paths))
	if !slices.ContainsFunc(paths, func(path string) bool { return !canReadInPlace(path) }) {
		for _, path := range paths {
			p.Members = append(p.Members, duckdb.File{Path: path, Form: duckdb.InPlace})
		}
		v.Parts = []part{p}
		return v, nil
	}
	v.members, err = c.loadMembers(ctx, paths, name)
	v.Parts = []part{unite(p, v.members, func(path string) [][2]string { return partitionsOf(folder, path) })}
	return v, err
}

// listParts also stamps each part and partition, before it is read.
func listParts(folder string, stamps steady.Stamps) (paths []string, _ error) {
	err := filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || filepath.Clean(path) == folder:
			return err
		case entry.Name() == "_delta_log" || entry.Name() == ".hoodie":
			return flawed("Query it through Trino, or export it as plain Parquet.",
				"it is a Delta or Hudi table, whose folder also holds rows that were deleted")
		case entry.IsDir() && !isPartition(entry):
			return fs.SkipDir
		case isDataFile(entry) && !isPart(entry) && !isMarker(entry):
			return flawed("Move it out of the folder.", "%s is among its Parquet parts", entry.Name())
		case isPart(entry) && len(paths) == mostParts:
			return flawed("Write it in fewer, larger parts.", "it has more than %d parts", mostParts)
		case !entry.IsDir() && !isPart(entry):
			return nil
		}
		stamps.Add(path)
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() {
			paths = append(paths, path)
		}
		return err
	})
	if err == nil && paths == nil {
		return nil, errors.New("it has no Parquet part")
	}
	return paths, err
}

// partitionsOf reads the columns that a part has in its path, as DuckDB would for one in place.
func partitionsOf(folder, path string) (columns [][2]string) {
	for partition := range strings.SplitSeq(filepath.Dir(strings.TrimPrefix(path, folder)), string(filepath.Separator)) {
		name, value, isPartition := strings.Cut(partition, "=")
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = unescaped
		}
		if number, err := strconv.ParseInt(value, 10, 64); value == "__HIVE_DEFAULT_PARTITION__" {
			value = "NULL"
		} else if err == nil && strconv.FormatInt(number, 10) == value {
			value = "CAST(" + value + " AS BIGINT)"
		} else {
			value = sqltext.QuoteString(value)
		}
		if isPartition {
			columns = append(columns, [2]string{name, value})
		}
	}
	return columns
}
