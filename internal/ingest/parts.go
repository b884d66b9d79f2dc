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
	"github.com/rowseal/rowseal/internal/plumbing/filestate"
	"github.com/rowseal/rowseal/internal/plumbing/lists"
	"github.com/rowseal/rowseal/internal/sql/sqltext"
)

// mostParts bounds the files of one table.
const mostParts = 20_000

// partName matches the names that Spark, Hive, Dask, DuckDB and pandas give to parts. Hive's have no extension.
var partName = regexp.MustCompile(`^(?:(?:part[-._]\d|data_\d|[0-9a-f]{32}(?:-\d+)?\.|[0-9a-f]{8}-[0-9a-f-]{27}).*parquet|\d{6}_\d+(?:_copy_\d+)?)$`)

// unionFolder matches the subfolders that Hive makes for the branches of a UNION ALL.
var unionFolder = regexp.MustCompile(`^HIVE_UNION_SUBDIR_\d+$`)

// entriesOf lists a folder with each link as what it leads to.
func entriesOf(folder string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(folder)
	for i, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			entries[i] = followed(folder, entry)
		}
	}
	return entries, err
}

// followed returns what a link leads to, or else the link.
func followed(folder string, link fs.DirEntry) fs.DirEntry {
	if info, err := os.Stat(filepath.Join(folder, link.Name())); err == nil {
		return fs.FileInfoToDirEntry(info)
	}
	return link
}

func isPartition(entry fs.DirEntry) bool {
	return (entry.IsDir() || entry.Type() == fs.ModeSymlink) && (strings.Index(entry.Name(), "=") > 0 || unionFolder.MatchString(entry.Name()))
}

// isMarker is true of what a writer keeps beside its parts, such as _SUCCESS and _temporary.
func isMarker(entry fs.DirEntry) bool {
	return isHidden(entry.Name()) || entry.Name()[0] == '_' && !isPartition(entry)
}

// isPart goes by a file's name or, where that says nothing, by its first bytes.
func isPart(folder string, entry fs.DirEntry) bool {
	if entry.IsDir() || isMarker(entry) || isPartition(entry) {
		return false
	}
	kind := kindOf(entry.Name())
	return kind == parquetFile || partName.MatchString(entry.Name()) || kind == otherFile && entry.Type().IsRegular() && startsAsParquet(filepath.Join(folder, entry.Name()))
}

func startsAsParquet(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return true // so that the table is refused, and not read without it
	}
	defer file.Close()
	magic := make([]byte, 4)
	_, _ = file.Read(magic) // a shorter file is no part
	return string(magic) == "PAR1"
}

// isPartsFolder reports whether all the data in a folder is the parts of one table, or partitions of those.
func isPartsFolder(folder string) bool {
	entries, _ := entriesOf(folder) // one that cannot be listed is refused as a folder of files
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return isMarker(entry) || !entry.IsDir() && !isDataFile(entry) && !partName.MatchString(entry.Name())
	})
	belongs := func(entry fs.DirEntry) bool { return isPartition(entry) || partName.MatchString(entry.Name()) }
	return len(entries) > 0 && lists.Every(entries, belongs) && hasParts(folder, deepestPartition)
}

// deepestPartition also ends a loop of links.
const deepestPartition = 16

func hasParts(folder string, depth int) bool {
	entries, _ := entriesOf(folder) // listing its parts meets any error again
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return isPart(folder, entry) || entry.IsDir() && !isMarker(entry) && depth > 0 && hasParts(filepath.Join(folder, entry.Name()), depth-1)
	})
}

// readParts makes one table of a folder.
func (c *converter) readParts(ctx context.Context, f *File, name string, stamps filestate.Stamps) (*version, error) {
	folder := f.path
	v := &version{Path: folder, stamps: stamps}
	paths, err := listParts(folder, stamps, map[string]bool{})
	if err == nil && paths == nil {
		err = errors.New("it has no Parquet part")
	}
	isOutside := func(part string) bool { return !strings.HasPrefix(resolved(part), f.Target+string(filepath.Separator)) }
	if err == nil && f.IsNested && slices.ContainsFunc(paths, isOutside) {
		err = flawed("The operator can add the folder to the source's paths.", "a link leads out of it")
	}
	if err != nil {
		return nil, Unreadable(f.Name, err)
	}
	p := part{File: duckdb.File{Table: name, Path: folder, Form: duckdb.Parts, Version: rand.Text()}, Report: reportOn(f.Name, "")}
	p.Report.note("one table of %d Parquet parts", len(paths))
	if lists.Every(paths, canReadInPlace) {
		for _, path := range paths {
			p.Members = append(p.Members, duckdb.File{Path: path, Form: duckdb.InPlace})
		}
		v.Parts = []part{p}
		return v, nil
	}
	members := lists.Map(paths, func(path string) *File { return &File{Name: filepath.Base(path), path: path} })
	v.members, err = c.loadMembers(ctx, members, name)
	v.Parts = []part{unite(p, v.members, func(path string) [][2]string { return partitionsOf(folder, path) })}
	return v, err
}

// listParts also stamps each part and partition, before it is read. It refuses what it would otherwise leave out, or read twice.
func listParts(folder string, stamps filestate.Stamps, seen map[string]bool) (paths []string, _ error) {
	target, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, flawed("Mend the link, or remove it.", "its partition %s is a link that leads nowhere", filepath.Base(folder))
	}
	if seen[target] {
		return nil, flawed("Remove the link.", "its partition %s is there twice, by a link", filepath.Base(folder))
	}
	seen[target] = true
	entries, err := entriesOf(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		switch path := filepath.Join(folder, entry.Name()); {
		case isMarker(entry):
		case isPartition(entry):
			stamps.Add(path)
			within, err := listParts(path, stamps, seen)
			if err != nil {
				return nil, err
			}
			paths = append(paths, within...)
		case isPart(folder, entry):
			if !entry.Type().IsRegular() { // opening a pipe would wait for ever
				return nil, flawed("Remove it.", "its part %s is not an ordinary file", entry.Name())
			}
			stamps.Add(path)
			paths = append(paths, path)
		case isDataFile(entry), entry.IsDir() && hasParts(path, deepestPartition):
			return nil, flawed("Move it out of the folder.", "%s is among its Parquet parts", entry.Name())
		}
		if len(paths) > mostParts {
			return nil, flawed("Write it in fewer, larger parts.", "it has more than %d parts", mostParts)
		}
	}
	return paths, nil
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
