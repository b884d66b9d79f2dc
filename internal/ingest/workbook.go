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
	// sheets names those that have anything in them.
	sheets []string
}

// loadWorkbook makes a table of each sheet that has anything in it: FILE for the only one, or else FILE_SHEET.
func (j *job) loadWorkbook() (parts []part, err error) {
	j.advance(0)
	book, err := j.openWorkbook()
	if err != nil {
		return j.parts(j.Name, "", func(*part) error { return err })
	}
	defer book.Close()
	j.tables = len(book.sheets)
	for i, name := range book.sheets {
		if j.Choice != nil && name != j.Choice.Sheet {
			continue
		}
		table := j.Name + "_" + tidy(name)
		s := book.sheet(name, Overlay(j.Files[table], j.Own))
		j.Choice.apply(s)
		if len(book.sheets) == 1 {
			table = j.Name
		}
		own, err := j.parts(table, name, func(p *part) error { return j.loadSheet(p, s) })
		if err != nil {
			return nil, err
		}
		for _, p := range own {
			p.OnRequest, p.BesideHidden = s.stated.veryHidden, book.hasVeryHidden()
			parts = append(parts, p)
		}
		j.advance(0.9 * float64(i+1) / float64(len(book.sheets)))
	}
	return parts, nil
}

func (b *workbook) hasVeryHidden() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(b.stated)), func(s *stated) bool { return s.veryHidden })
}

func (b *workbook) sheet(name string, format Format) *sheet {
	said := cmp.Or(b.stated[name], &stated{})
	s := &sheet{stored: true, stated: said, format: format, merger: newMerger(said.merges)}
	s.rows = func(use func(row) error) error {
		s.merger.restart()
		return b.rows(name, func(r row) error {
			if format.Decimal == "comma" {
				said.withCommas(r)
			}
			r.isTotal = said.totals[r.line]
			return use(s.merger.apply(r))
		})
	}
	return s
}

// openWorkbook opens the file or, for another kind of spreadsheet, the workbook that the host has made of it.
func (j *job) openWorkbook() (book *workbook, err error) {
	content := j.content()
	var original []*stated
	if j.Workbook != "" {
		converted, err := os.ReadFile(j.Workbook)
		if err != nil {
			return nil, err
		}
		content, original = io.NewSectionReader(bytes.NewReader(converted), 0, int64(len(converted))), statedInXLS(j.content())
	}
	err = guarded(func() (err error) { book, err = j.readWorkbook(content, original); return err })
	if err != nil && book != nil {
		_ = book.Close() // the first error is the one to tell
	}
	return book, err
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

// readWorkbook takes, as original, what the file that the workbook was made from states of its sheets, or nil.
func (j *job) readWorkbook(content *io.SectionReader, original []*stated) (book *workbook, err error) {
	if err := refuseHugeCell(content); err != nil {
		return nil, err
	}
	file, err := excelize.OpenReader(content, excelize.Options{UnzipSizeLimit: largestWorkbook, TmpDir: j.Folder})
	if err != nil {
		return nil, err
	}
	properties, err := file.GetWorkbookProps()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	book = &workbook{File: file, from1904: properties.Date1904 != nil && *properties.Date1904}
	book.reduceFormats()
	hasCommas := func(f Format) bool { return f.Decimal == "comma" }
	book.stated, err = statedInXLSX(content, hasCommas(j.Own) || slices.ContainsFunc(slices.Collect(maps.Values(j.Files)), hasCommas))
	if err != nil {
		return book, err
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
			book.sheets = append(book.sheets, name)
		}
	}
	if len(book.sheets) == 0 {
		return book, flawed("", "it is empty")
	}
	return book, nil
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
