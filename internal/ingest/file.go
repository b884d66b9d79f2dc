package ingest

import (
	"bytes"
	"compress/gzip"
	"io"
	"path/filepath"
	"slices"

	"github.com/rowseal/rowseal/internal/plumbing/lists"
)

// File is a data file, a folder of Parquet parts or a document of a source.
type File struct {
	// Name is its path within the source, with / between the parts.
	Name string
	// Target is where its path leads, with no link in it.
	Target string
	Use    Use
	// Reason says why it is no table or, if it is Closed, why it is not opened.
	Reason string
	// IsNested marks one in a subfolder.
	IsNested, IsLink bool

	path   string
	isData bool
	// table is the name of its own. It has none if patterns, which are named after their tables, take it.
	table    string
	patterns []string
}

// Tables names those that are made of the file. A workbook's sheets add to the name.
func (f *File) Tables() []string { return lists.Without(append([]string{f.table}, f.patterns...), "") }

// Is reports whether two listings mean the same file.
func (f *File) Is(other *File) bool { return f.Name == other.Name }

// IsFound reports whether only the search of subfolders has the file: the operator has named neither it nor a pattern for it.
func (f *File) IsFound() bool { return f.IsNested && f.patterns == nil }

// classify reports whether the file is of a format that a source names. extensions are the operator's further ones.
func (f *File) classify(isParts, isData bool, extensions []string) bool {
	_, extension := split(f.Name)
	switch d := documentOf(f.Name); {
	case isParts:
		f.isData, f.Use, f.Reason = true, Closed, "a folder of Parquet parts; query its table"
	case isData:
		f.isData, f.Use = true, kindOf(f.Name).use()
	case d != nil:
		f.Use, f.Reason = d.use, d.reason
	case slices.Contains(extensions, extension):
		f.Use, f.Reason = HasLines, textData
	case mayBeData(f.Name):
		f.Use, f.Reason = f.useByContent()
	default:
		return false
	}
	return true
}

// ownKey is what the settings call a file. Outside the subfolders that is its bare name, in whichever folder it is.
func (f *File) ownKey() string {
	if f.IsNested {
		return f.Name
	}
	return filepath.Base(f.path)
}

// useByContent judges a file of an unknown extension. Many programs keep their data as XML under one of their own, which the file then states.
func (f *File) useByContent() (Use, string) {
	_, extension := split(f.Name)
	unknown := "of an unknown format; if it is data, the operator can add " + extension + " to the source's extensions"
	file, err := openRegular(f)
	if err != nil {
		return Closed, unknown
	}
	defer file.Close()
	const headBytes = 4 << 10
	var content io.Reader = io.NewSectionReader(file, 0, headBytes)
	unzipped, err := gzip.NewReader(io.NewSectionReader(file, 0, headBytes))
	isZipped := err == nil
	if isZipped {
		content = unzipped
	}
	start, _ := io.ReadAll(io.LimitReader(content, 16)) // what cannot be read states nothing
	switch {
	case !bytes.HasPrefix(bytes.TrimPrefix(start, []byte("\ufeff")), []byte("<?xml ")):
		return Closed, unknown
	case isZipped && !gzipped(f.Name):
		return ForScripts, "XML in gzip, which a script can read"
	default:
		return HasLines, xmlData
	}
}
