package ingest

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// largestWorkbook bounds what a workbook may unpack to.
const largestWorkbook = 4 << 30

type workbook struct {
	*excelize.File
	from1904 bool
	// stated has what it says of each sheet, by its name.
	stated map[string]*stated
}

// loadWorkbook makes a table of each sheet that has anything in it: FILE for the only one, or else FILE_SHEET.
// original is what the file that it was made from states of its sheets, or nil.
func (j *job) loadWorkbook(content *io.SectionReader, original []*stated) (parts []part, err error) {
	var book *workbook
	var sheets []string
	j.advance(0)
	err = guarded(func() (err error) { book, sheets, err = j.openWorkbook(content, original); return err })
	if book != nil {
		defer book.Close()
	}
	if err != nil {
		p, err := j.part(0, j.Name, "", func(*part) error { return err })
		return []part{p}, err
	}
	j.tables = len(sheets)
	for i, name := range sheets {
		table := j.Name + "_" + tidy(name)
		said := cmp.Or(book.stated[name], &stated{})
		s := &sheet{stored: true, format: Overlay(j.Files[table], j.Own), merger: newMerger(said.merges)}
		if len(sheets) == 1 {
			table = j.Name
		}
		s.rows = func(use func(row) error) error {
			s.merger.restart()
			return book.rows(name, func(r row) error {
				if s.format.Decimal == "comma" {
					said.withCommas(r)
				}
				r.isTotal = said.totals[r.line]
				return use(s.merger.apply(r))
			})
		}
		p, err := j.part(i, table, ", sheet "+name, func(p *part) error {
			said.describe(&p.Report)
			return j.loadSheet(p, s)
		})
		p.OnRequest = said.veryHidden
		if err != nil {
			return nil, err
		}
		j.advance(0.9 * float64(i+1) / float64(len(sheets)))
		parts = append(parts, p)
	}
	return parts, nil
}

// loadForeign reads the workbook that the host has made of another kind of spreadsheet.
func (j *job) loadForeign() ([]part, error) {
	content, err := os.ReadFile(j.Workbook)
	if err != nil {
		return nil, err
	}
	return j.loadWorkbook(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), statedInXLS(j.content()))
}

// guarded takes the library's error, or its panic, for a flaw in the workbook.
func guarded(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = flawed("", "it is a damaged workbook: %v", cause)
		}
	}()
	err = read()
	if err == nil || errors.As(err, new(*flaw)) {
		return err
	}
	return flawed("Save it again as .xlsx, without a password.", "it is not a sound workbook: %v", err)
}

func (j *job) openWorkbook(content *io.SectionReader, original []*stated) (book *workbook, sheets []string, err error) {
	if err := refuseHugeCell(content); err != nil {
		return nil, nil, err
	}
	file, err := excelize.OpenReader(content, excelize.Options{UnzipSizeLimit: largestWorkbook, TmpDir: j.Folder})
	if err != nil {
		return nil, nil, err
	}
	properties, err := file.GetWorkbookProps()
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	book = &workbook{File: file, from1904: properties.Date1904 != nil && *properties.Date1904}
	book.reduceFormats()
	hasCommas := func(f Format) bool { return f.Decimal == "comma" }
	book.stated, err = statedInXLSX(content, hasCommas(j.Own) || slices.ContainsFunc(slices.Collect(maps.Values(j.Files)), hasCommas))
	if err != nil {
		return book, nil, err
	}
	for i, name := range file.GetSheetList() {
		if own := book.stated[name]; own != nil && i < len(original) {
			own.merges, own.hidden, own.totals, own.uncalculated = original[i].merges, original[i].hidden, original[i].totals, original[i].uncalculated
		}
		found := book.rows(name, func(r row) error {
			if strings.TrimSpace(r.first()) != "" {
				return errEnough
			}
			return nil
		})
		if found != nil { // one that cannot be read is listed, with its error
			sheets = append(sheets, name)
		}
	}
	if len(sheets) == 0 {
		return book, nil, flawed("", "it is empty")
	}
	return book, sheets, nil
}

// rows reads a sheet twice over, side by side: for the stored values, and for what kind they are.
func (b *workbook) rows(name string, use func(row) error) error {
	var stored, shown *excelize.Rows
	if err := guarded(func() (err error) {
		stored, err = b.Rows(name)
		if err == nil {
			shown, err = b.Rows(name)
		}
		return err
	}); err != nil {
		return err
	}
	defer stored.Close()
	defer shown.Close()
	for line, more := 1, true; more; line++ {
		var cells, kinds []string
		err := guarded(func() (err error) {
			more = stored.Next() && shown.Next()
			if !more {
				return stored.Error()
			}
			cells, err = stored.Columns(excelize.Options{RawCellValue: true})
			if err == nil {
				kinds, err = shown.Columns(excelize.Options{})
			}
			return err
		})
		for i := range min(len(cells), len(kinds)) {
			cells[i] = b.value(cells[i], kinds[i])
		}
		if err == nil && len(cells) > 0 {
			err = use(row{line: line, cells: cells, isStored: true})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
