package ingest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// refuseLake refuses a Parquet file or folder that is a table with a log, or lies within one. Only the log says which rows still count.
func refuseLake(path string) error {
	folder, err := filepath.EvalSymlinks(path)
	for isOwn := true; err == nil; isOwn = false {
		if format := lakeFormat(folder); format != "" {
			return flawed("Query it through Trino, or export it as plain Parquet.", "it belongs to %s table, whose files also hold rows that were deleted", format)
		}
		name := filepath.Base(folder)
		if !isOwn && name != "data" && !strings.Contains(name, "=") {
			break
		}
		folder = filepath.Dir(folder)
	}
	return nil
}

func lakeFormat(folder string) string {
	has := func(name string) bool {
		_, err := os.Stat(filepath.Join(folder, name))
		return err == nil
	}
	entries, _ := os.ReadDir(filepath.Join(folder, "metadata")) // most folders have none
	switch {
	case has("_delta_log"):
		return "a Delta"
	case has(".hoodie"):
		return "a Hudi"
	case slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return strings.Contains(entry.Name(), ".metadata.json") }):
		return "an Iceberg"
	default:
		return ""
	}
}
