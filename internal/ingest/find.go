package ingest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rowseal/rowseal/internal/sql/facts"
)

type fileKind uint8

const (
	otherFile fileKind = iota
	delimitedFile
	jsonFile
	parquetFile
	workbookFile
	// foreignFile is a spreadsheet that is turned into a workbook first.
	foreignFile
)

var kinds = map[string]fileKind{
	".csv": delimitedFile, ".tsv": delimitedFile, ".txt": delimitedFile, ".json": jsonFile, ".jsonl": jsonFile, ".ndjson": jsonFile,
	".parquet": parquetFile, ".xlsx": workbookFile, ".xlsm": workbookFile, ".xls": foreignFile, ".xlsb": foreignFile, ".ods": foreignFile,
}

func gzipped(path string) bool { return strings.EqualFold(filepath.Ext(path), ".gz") }

// split returns a file's name without its extension, and that in lower case. Neither has any .gz.
func split(path string) (stem, extension string) {
	stem = filepath.Base(path)
	if gzipped(stem) {
		stem = stem[:len(stem)-len(".gz")]
	}
	return strings.TrimSuffix(stem, filepath.Ext(stem)), strings.ToLower(filepath.Ext(stem))
}

func kindOf(path string) fileKind {
	_, extension := split(path)
	if gzipped(path) && kinds[extension] > jsonFile {
		return otherFile
	}
	return kinds[extension]
}

// tableNames names each file's table after it: with its extension too, where another has the same stem.
func tableNames(paths []string) map[string]string {
	names, count := map[string]string{}, map[string]int{}
	for _, path := range paths {
		stem, _ := split(path)
		names[path] = tidy(stem)
		count[facts.FoldASCII(names[path])]++
	}
	for path, name := range names {
		if stem, _ := split(path); count[facts.FoldASCII(name)] > 1 {
			names[path] += strings.ReplaceAll(strings.ToLower(filepath.Base(path)[len(stem):]), ".", "_")
		}
	}
	return names
}

// find lists what is among paths and in the folders among them, in full and in order.
func find(paths []string) (f listing, _ error) {
	for _, given := range paths {
		path, err := filepath.Abs(given)
		if err != nil {
			return f, err
		}
		if err := f.add(path); err != nil {
			return f, Unreadable(given, err)
		}
	}
	slices.Sort(f.files)
	f.files = slices.Compact(f.files)
	return f, nil
}

const knownKinds = "CSV, TSV, JSON, Parquet or spreadsheet file"

func (f *listing) add(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.IsDir() && kindOf(path) == otherFile:
		return errors.New("it is not a " + knownKinds)
	case !info.IsDir() || isOneTable(path):
		f.files = append(f.files, path)
		return nil
	}
	entries, err := entriesOf(path)
	before := len(f.files) + len(f.passedOver)
	for _, entry := range entries {
		switch within := filepath.Join(path, entry.Name()); {
		case isDataFile(entry), entry.IsDir() && !isHidden(entry.Name()) && isOneTable(within):
			f.files = append(f.files, within)
		case entry.IsDir() && !isHidden(entry.Name()) && hasData(within, 2):
			f.passedOver = append(f.passedOver, within)
		}
	}
	if err == nil && len(f.files)+len(f.passedOver) == before {
		return errors.New("the folder has no " + knownKinds)
	}
	return err
}

func isOneTable(folder string) bool { return isPartsFolder(folder) || lakeFormat(folder) != "" }

// isHidden is also true of the lock that Excel keeps as ~$NAME.
func isHidden(name string) bool { return name[0] == '.' || strings.HasPrefix(name, "~$") }

// isDataFile judges one in a folder, where .txt is more often prose than a table.
func isDataFile(entry fs.DirEntry) bool {
	_, extension := split(entry.Name())
	return !entry.IsDir() && !isHidden(entry.Name()) && kindOf(entry.Name()) != otherFile && extension != ".txt" && !strings.HasSuffix(entry.Name(), ".schema.json")
}

// hasData reports whether a folder has a data file, down to some depth.
func hasData(folder string, depth int) bool {
	entries, _ := os.ReadDir(folder) // one that cannot be listed has none to tell of
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return isDataFile(entry) || entry.IsDir() && !isHidden(entry.Name()) && depth > 1 && hasData(filepath.Join(folder, entry.Name()), depth-1)
	})
}
