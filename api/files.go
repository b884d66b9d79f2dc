package api

import (
	"github.com/rowseal/rowseal/fault"
)

// FileRequest asks for a page of a file's lines or, with AsTable, for a table of it.
type FileRequest struct {
	// Path is relative to the source, with /. With AsTable it may be a pattern.
	Path string `json:"path"`
	// Source is needed only where several have files.
	Source string `json:"source,omitempty"`
	// Sheet defaults to the first.
	Sheet    string `json:"sheet,omitempty"`
	Encoding string `json:"encoding,omitempty"`
	// Offset is how many lines to pass over. Limit is how many to give, or for a table how many rows to show.
	Offset  int            `json:"offset,omitempty" jsonschema:"minimum=0"`
	Limit   int            `json:"limit,omitempty"`
	AsTable *TableSettings `json:"as_table,omitempty"`
	// Numbered calls a table's columns column1, column2 and so on, since their names are text of the file.
	Numbered bool `json:"numbered,omitempty"`
}

// TableSettings say how to read a part of a file as a table.
type TableSettings struct {
	FileFormat
	Sheet string `json:"sheet,omitempty"`
	// Range is such as A3:D9, A3:D or 3:9. Its first row is the header, unless HeaderRow says otherwise.
	Range string `json:"range,omitempty"`
}

// FileLines is a page of a file, or of one of its sheets.
type FileLines struct {
	Path  string `json:"path"`
	Sheet string `json:"sheet,omitempty"`
	// Sheets are those of a workbook that the caller may read.
	Sheets []string `json:"sheets,omitempty"`
	// NextOffset is set if more lines follow.
	NextOffset int    `json:"next_offset,omitempty"`
	Lines      []Line `json:"lines"`
}

// Line has the Text of one, or the Cells of a sheet's row.
type Line struct {
	Line  int      `json:"line"`
	Text  *string  `json:"text,omitempty"`
	Cells []string `json:"cells,omitempty"`
	// Cut says that only its start is given.
	Cut bool `json:"cut,omitempty"`
}

// ListedFile is a file that is no table, or not wholly one. For a family, Path is a pattern.
type ListedFile struct {
	Path string `json:"path"`
	// Source is set where there are several.
	Source string `json:"source,omitempty"`
	// Code is set for one that cannot be read.
	Code   fault.Code `json:"code,omitempty"`
	Reason string     `json:"reason"`
	Hint   string     `json:"hint,omitempty"`
	// IsPartly says that the rest of it is in tables.
	IsPartly bool `json:"-"`
	// Names are those of the files that a pattern stands for.
	Names []string `json:"-"`
}

// Note is a passage of a document that fits a search.
type Note struct {
	Path   string `json:"path"`
	Source string `json:"source,omitempty"`
	Line   int    `json:"line"`
	Text   string `json:"text"`
}

// FileRead is a file that a table was read from, or that a script was given. Ref is its stored copy, for a script.
type FileRead struct {
	Path        string `json:"path"`
	ContentHash string `json:"content_hash"`
	Ref         string `json:"ref,omitempty"`
}
